"""The metrics' speed, beside sacrebleu and bert-score: `python -m benchmarks.metric_speed`."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import sacrebleu

import pairsift as api
from benchmarks.common import DATA, ROOT, pairsift, peer, print_table, read_lines, timed

MODEL, LAYER = "google-bert/bert-base-multilingual-cased", 9


def one_core() -> Iterator[list[str]]:
    """Raw text in, scores out, idf included, over four systems' output for WMT18."""
    folder, vectors = DATA / "metrics" / "wmt18-news.de-en", DATA / "yisi-conformance" / "data"
    outputs = [read_lines(path) for path in sorted(folder.glob("systems/*"))[:4]]
    hypotheses = [line for output in outputs for line in output]
    references, sources = (
        read_lines(folder / it) * len(outputs) for it in ("references/ref.txt.gz", "source.txt.gz")
    )
    options = {"langs": ("de", "en"), "ngram": 3}
    static = {"metrics": "yisi2", "vectors": (vectors / "mini.d300.de", vectors / "mini.d300.en")}
    jobs: dict[str, Callable[[slice], object]] = {
        "sacrebleu's BLEU": lambda rows: sacrebleu.corpus_bleu(
            hypotheses[rows], [references[rows]]
        ),
        "YiSi-0": lambda rows: api.score(
            hypotheses[rows], references[rows], metrics="yisi0", **options
        ),
        "static YiSi-2, 300 dimensions": lambda rows: api.score(
            hypotheses[rows], sources=sources[rows], **static, **options
        ),
    }
    for name, job in jobs.items():
        job(slice(5))
        start = time.perf_counter()
        job(slice(None))
        yield [name, f"{len(hypotheses) / (time.perf_counter() - start):,.0f}"]


def whole_commands(scratch: Path) -> Iterator[list[str]]:
    for name, reference in (
        ("wmt21-ted.en-de", "ref-A"),
        ("wmt21-news.zh-en", "ref-B"),
        ("wmt18-news.de-en", "ref"),
    ):
        folder = DATA / "metrics" / name
        files = [
            next(folder.glob(f"references/{reference}.*")),
            *sorted(folder.glob("systems/*"))[:13],
        ]
        langs = name.rpartition(".")[2].split("-")
        options = "-r", files[0], "-t", *files[1:], "--langs", *langs
        peers = files[0], "-i", *files[1:], "-m", "bleu", "chrf", "--paired-bs", "-f", "text"
        rounds = [
            (
                pairsift("evaluate", *options, "--metrics", "bleu,chrf,yisi0", "--out", out),
                timed(peer("pairsift") / "sacrebleu", *peers),
            )
            for out in (scratch / f"{name}-{n}" for n in range(3))
        ]
        ours, theirs = np.median(rounds, 0)
        yield [f"{name}, sacrebleu", f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.1f}"]

    folder, result = DATA / "metrics" / "wmt21-ted.en-de", scratch / "peer.json"
    reference, systems = folder / "references" / "ref-A.txt", sorted(folder.glob("systems/*"))
    script = peer("bert-score") / "python", ROOT / "benchmarks" / "peers" / "bertscore.py"
    theirs = timed(*script, MODEL, LAYER, result, reference, *systems)
    options = (
        "-r",
        reference,
        "-t",
        *systems,
        "--langs",
        "en",
        "de",
        "--encoder",
        MODEL,
        "--layer",
        LAYER,
    )
    ours = pairsift("evaluate", *options, "--metrics", "yisi1", "--out", scratch / "yisi1")
    yield ["wmt21-ted.en-de, bert-score", f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.1f}"]

    exact = {"metrics": "bertscore", "encoder": MODEL, "layer": LAYER, "precision": "float32"}
    own = api.score(
        read_lines(systems[0])[:200], read_lines(reference)[:200], langs=("en", "de"), **exact
    )
    gap = np.abs(own["bertscore"].segments - json.loads(result.read_text())[:200]).max()
    print(f"\nBERTScore in float32 differs from bert-score's by at most {gap:.1e}")


def main() -> None:
    print_table(["Trigrams, one core", "Pairs/s"], one_core())
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["13 systems", "Peer, s", "pairsift, s", "Lead"], whole_commands(Path(scratch)))


if __name__ == "__main__":
    main()
