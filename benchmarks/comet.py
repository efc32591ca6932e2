"""COMET and TaU beside unbabel-comet: `python -m benchmarks.comet [base|large]`.

The checkpoint is XLM-R under an untrained estimator with wmt22-comet-da's settings, built and
saved by unbabel-comet. unbabel-comet is timed on two systems, and the paper's TaU in both on one
batch of median length; those times are scaled to all 13. At `large`, only the scores are compared.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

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


def compare(model: Path, scratch: Path) -> Iterator[list[str]]:
    ours = evaluate(model, scratch / "plain", "--metrics", "comet")
    yield ["pairsift, comet", f"{ours:.0f}", ""]
    int8 = evaluate(model, scratch / "int8", "--metrics", "comet", "--precision", "int8")
    yield ["pairsift, comet in int8", f"{int8:.0f}", ""]
    cheap = evaluate(model, scratch / "cheap", "--metrics", "comet-tau", "--tau-method", "cheap")
    yield [f"pairsift, cheap TaU: {cheap / ours:.2f} times comet", f"{cheap:.0f}", ""]

    # With its cache, the peer's first system pays for the sources and references.
    two = [samples(it, slice(None)) for it in SYSTEMS[:2]]
    [exact], whole = run_peer({"folder": model, "samples": two, "cache": True})
    theirs = whole + exact["seconds"][1] * (len(SYSTEMS) - 2)
    yield ["unbabel-comet, float32, cached", f"{theirs:.0f}", f"{theirs / ours:.1f}"]
    rows = np.argsort([len(it) for it in read_lines(SOURCE)], kind="stable")[256:272]
    batch = [samples(it, rows) for it in SYSTEMS]
    both = run_peer(*({"folder": model, "samples": batch[:1], "half": it} for it in (False, True)))[
        0
    ]
    theirs *= both[1]["seconds"][0] / both[0]["seconds"][0]
    yield ["unbabel-comet, float16, cached", f"{theirs:.0f}", f"{theirs / ours:.1f}"]

    share = characters(*batch) / characters(*(samples(it, slice(None)) for it in SYSTEMS))
    spec, start = Comet.load(model).spec, time.perf_counter()
    adapt_and_score(spec, TauSettings(), 0, list(map(texts_of, batch)), thread_map())
    ours = (time.perf_counter() - start) / share
    yield ["pairsift, TaU", f"{ours:.0f}", ""]
    [found], _ = run_peer({"folder": model, "samples": batch[0], "tau": 30})
    theirs = found["seconds"][0] * len(SYSTEMS) / share
    yield ["TaU through unbabel-comet", f"{theirs:.0f}", f"{theirs / ours:.1f}"]


def agree(model: Path, rows: slice) -> Iterator[list[str]]:
    part = samples(SYSTEMS[0], rows)
    expected = np.array(run_peer({"folder": model, "samples": [part]})[0][0]["scores"])
    for precision in ("float32", "auto", "int8"):
        comet = Comet.load(model, precision=precision)
        gaps = comet.score(*texts_of(part), thread_map()) - expected
        yield [
            comet.spec.precision,
            f"{abs(gaps).max():.1e}",
            f"{abs(gaps.mean()):.1e}",
            f"{expected.std():.3f}",
        ]


def main(size: str = "base") -> None:
    model = checkpoint(size)
    header = [f"XLM-R {size}", "A segment's gap, at most", "The system's gap", "Scores' deviation"]
    print_table(header, agree(model, slice(None, None, 4)))
    if size == "base":
        with tempfile.TemporaryDirectory() as scratch:
            print_table(["13 systems", "Seconds", "pairsift's lead"], compare(model, Path(scratch)))


if __name__ == "__main__":
    main(*sys.argv[1:])
