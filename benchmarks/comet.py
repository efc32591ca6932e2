"""COMET and TaU beside unbabel-comet: `python -m benchmarks.comet [base|large]`.

The checkpoint is XLM-R under an untrained estimator with wmt22-comet-da's settings, built and
saved by unbabel-comet. The peer, and the paper's TaU in both, are timed on some of the segments
and scaled by their characters.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from benchmarks.common import CACHE, DATA, ROOT, pairsift, peer, print_table, read_lines, timed
from pairsift.data_schemas.comet import TauSettings
from pairsift.models.comet.model import Comet
from pairsift.models.comet.tau import adapt_and_score
from pairsift.models.threads import thread_map

FOLDER = DATA / "metrics" / "wmt21-ted.en-de"
SOURCE, REFERENCE = FOLDER / "source.txt", FOLDER / "references" / "ref-A.txt"
SYSTEMS = sorted(FOLDER.glob("systems/*"))
PUBLISHED = {"layer_transformation": "sparsemax", "layer_norm": False, "hidden_sizes": [3072, 1024]}


def run_peer(*jobs: dict[str, Any]) -> tuple[list[dict[str, Any]], float]:
    with tempfile.TemporaryDirectory() as scratch:
        asked, result = Path(scratch, "jobs.json"), Path(scratch, "result.json")
        asked.write_text(json.dumps(jobs, default=str))
        script = ROOT / "benchmarks" / "peers" / "unbabel.py"
        seconds = timed(peer("comet") / "python", script, asked, result)
        return json.loads(result.read_text()), seconds


def checkpoint(size: str) -> Path:
    folder = CACHE / "comet" / size
    if not (folder / "hparams.yaml").exists():
        own = {"kind": "regression_metric", "pretrained_model": f"FacebookAI/xlm-roberta-{size}"}
        run_peer({"folder": folder, "build": own | PUBLISHED | {"gain": 2}})
    return folder


def samples(system: Path, rows: slice | np.ndarray) -> list[dict[str, str]]:
    lines = np.array([read_lines(it) for it in (SOURCE, system, REFERENCE)], object).T[rows]
    return [{"src": src, "mt": mt, "ref": ref} for src, mt, ref in lines]


def texts_of(system: list[dict[str, str]]) -> tuple:
    hypotheses, sources, references = ([it[key] for it in system] for key in ("mt", "src", "ref"))
    return hypotheses, sources, [references]


def characters(*systems: list[dict[str, str]]) -> int:
    return sum(len(text) for system in systems for it in system for text in it.values())


def evaluate(model: Path, out: Path, *options: object) -> float:
    files = "-s", SOURCE, "-r", REFERENCE, "-t", *SYSTEMS, "--langs", "en", "de"
    return pairsift("evaluate", *files, "--comet", model, "--out", out, *options)


def compare(model: Path, scratch: Path, with_tau: bool) -> Iterator[list[str]]:
    everything = characters(*(samples(it, slice(None)) for it in SYSTEMS))
    # Whole batches of 16 from the order of length, so that the peer pads no more than it would.
    order = np.argsort([len(it) for it in read_lines(SOURCE)], kind="stable")
    rows = np.sort(np.concatenate([order[start : start + 16] for start in (64, 256, 448)]))
    part = [samples(it, rows) for it in SYSTEMS]
    ours = evaluate(model, scratch / "plain", "--metrics", "comet")
    yield ["pairsift, comet", f"{ours:.0f}", ""]
    int8 = evaluate(model, scratch / "int8", "--metrics", "comet", "--precision", "int8")
    yield ["pairsift, comet in int8", f"{int8:.0f}", ""]
    [exact], whole = run_peer({"folder": model, "samples": part, "cache": True})
    theirs = whole + exact["seconds"] * (everything / characters(*part) - 1)
    yield ["unbabel-comet, float32, cached", f"{theirs:.0f}", f"{theirs / ours:.1f}"]
    few = [part[0][16:32]]
    both = run_peer(*({"folder": model, "samples": few, "half": it} for it in (False, True)))[0]
    theirs = whole + (theirs - whole + exact["seconds"]) * both[1]["seconds"] / both[0]["seconds"]
    theirs -= exact["seconds"]
    yield ["unbabel-comet, float16, cached", f"{theirs:.0f}", f"{theirs / ours:.1f}"]

    cheap = evaluate(model, scratch / "cheap", "--metrics", "comet-tau", "--tau-method", "cheap")
    yield [f"pairsift, cheap TaU: {cheap / ours:.2f} times comet", f"{cheap:.0f}", ""]
    if with_tau:
        spec = Comet.load(model).spec
        start = time.perf_counter()
        adapt_and_score(spec, TauSettings(), 0, [texts_of(it[16:32]) for it in part], thread_map())
        share = characters(*(it[16:32] for it in part)) / everything
        ours = (time.perf_counter() - start) / share
        yield ["pairsift, TaU", f"{ours:.0f}", ""]
        [found], whole = run_peer({"folder": model, "samples": few[0], "tau": 30})
        theirs = whole + found["seconds"] * (everything / characters(*few) - 1)
        yield ["TaU through unbabel-comet", f"{theirs:.0f}", f"{theirs / ours:.1f}"]

    expected = np.reshape(exact["scores"], (len(SYSTEMS), -1))
    found = Comet.load(model, precision="float32").score(*texts_of(part[0]), thread_map())
    print(f"\nfloat32 differs from unbabel-comet by at most {abs(found - expected[0]).max():.1e}.")
    print(f"Scores have a standard deviation of {expected.std():.3f}. Over {len(rows)} segments,")
    for run in ("plain", "int8"):
        table = pq.read_table(scratch / run / "segments").sort_by("system")
        gaps = (table["comet"].to_numpy().reshape(len(SYSTEMS), -1)[:, rows] - expected).mean(1)
        print(f"the {run} run moves a system's score by at most {abs(gaps).max():.1e}")


def main(size: str = "base") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rows = compare(checkpoint(size), Path(scratch), with_tau=size == "base")
        print_table([f"XLM-R {size}, 13 systems", "Seconds", "pairsift's lead"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
