"""Every command and entry point, small and large: `python -m benchmarks.everything [PART ...]`.

The parts are `targets`, `corpora` and `entries`. The peer for `filter` is OpusFilter doing only
duplicates, rules and language ID.
"""

import json
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import torch

import pairsift as api
from benchmarks.cleaning import opusfilter_config
from benchmarks.common import (
    DATA,
    pairsift,
    peer,
    print_table,
    read_lines,
    read_rows,
    timed,
    write_rows,
)
from benchmarks.runs import clean_model
from benchmarks.synthetic import clean_pairs, crawl_file, synthetic_crawl
from benchmarks.tau import ENCODER
from pairsift.models.encoder.encoder import Encoder

Row = list[str]


def clock(work: Callable[[], object], repeats: int = 1) -> float:
    found = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        found.append(time.perf_counter() - start)
    return median(found)


def run_filter(inputs: list, language: str, out: Path, *options: object) -> float:
    shutil.rmtree(out, ignore_errors=True)
    return pairsift("filter", *inputs, "--langs", language, "en", "--out", out, *options)


def side_by_side(
    folder: Path, rows: list, language: str, model: Path, longest: int = 150
) -> tuple[float, float]:
    files = [
        write_rows(folder / f"crawl.{it}", ([row[n]] for row in rows))
        for n, it in enumerate((language, "en"))
    ]
    (folder / "config.yaml").write_text(json.dumps(opusfilter_config(folder, language, longest)))
    theirs = timed(peer("opusfilter") / "opusfilter", "--overwrite", folder / "config.yaml")
    return run_filter(files, language, folder / "run", "--preset", "fast", "--model", model), theirs


def encoder_share() -> float:
    """The encoder's multiplications a second, over those of a bare product of its shapes."""
    torch.set_num_threads(1)
    encoder, rows = (
        Encoder.load(device="cpu"),
        read_rows(DATA / "labelled" / "paracrawl-v6.de-en.tsv"),
    )
    ids = encoder.subwords([text for row in rows[:200] for text in row[:2]])
    arithmetic = encoder.network.transformer.arithmetic
    work = (ids.sizes.sum() + 2 * len(ids.sizes)) * encoder.spec.depth * 12 * 768**2
    if encoder.spec.precision == "int8":
        x, weight = (torch.randint(-9, 9, (it, 768), dtype=torch.int8) for it in (2048, 3072))
        product = partial(arithmetic.product, x.numpy(), arithmetic.pack(weight))
    else:
        linear = arithmetic.prepare(torch.randn(3072, 768), torch.zeros(3072))
        product = partial(arithmetic.project, arithmetic.place(torch.randn(2048, 768)), linear)
    # In turns, as a shared machine's speed drifts.
    return median(
        work / clock(lambda: encoder.encode_ids(ids)) / (2048 * 768 * 3072 / clock(product, 50))
        for _ in range(5)
    )


def _ratios(slow: np.ndarray, quick: np.ndarray) -> str:
    low, middle, high = np.percentile(slow / quick, [0, 50, 100])
    return f"{middle:.2f} ({low:.2f} to {high:.2f}): {median(quick):.1f} s and {median(slow):.1f} s"


def targets(folder: Path) -> Iterator[Row]:
    model, out = clean_model("de"), folder / "run"
    small = write_rows(folder / "small.tsv", (it[:2] for it in synthetic_crawl("de", 1000, 5)))
    seconds = clock(lambda: run_filter([small], "de", out, "--preset", "fast"), 5)
    yield ["`filter --preset fast`, 1,000 pairs", f"{seconds:.1f} s", "5 s"]
    seconds = clock(lambda: run_filter([small], "de", out, "--preset", "fast", "--workers", 16), 3)
    yield ["The same, with `--workers 16`", f"{seconds:.1f} s", ""]
    seconds = clock(lambda: pairsift("select", out, "--to", folder / "a", folder / "b"), 5)
    yield ["`select` on that run", f"{seconds:.2f} s", "1.5 s"]
    yield ["`--help`", f"{clock(lambda: pairsift('--help'), 5):.2f} s", "0.4 s"]
    rows, rounds = read_rows(crawl_file(10**6), header=False), []
    files, options = (
        [folder / "crawl.de", folder / "crawl.en"],
        ("--preset", "fast", "--model", model),
    )
    for _ in range(3):
        both = side_by_side(folder, rows, "de", model)
        rounds.append([*both, run_filter(files, "de", out, *options, "--workers", 1)])
    ours, theirs, alone = np.transpose(rounds)
    yield ["`fast --model` against OpusFilter, a million pairs", _ratios(theirs, ours), "2"]
    yield ["The same, two workers against one", _ratios(alone, ours), "1.8"]
    yield ["The encoder against the bare matrix product", f"{encoder_share():.0%}", "70%"]


def corpora(folder: Path) -> Iterator[Row]:
    draw, german = random.Random(0), clean_pairs("de")

    def joined(count: int) -> tuple[str, ...]:
        return tuple(map(" ".join, zip(*draw.choices(german, k=count), strict=True)))

    def short() -> list[str]:
        name = "".join(draw.choices("abcdefghiklmnoprstu", k=6)).title()
        return [f"{name} " + " ".join(it.split()[:2]) for it in draw.choice(german)]

    cases = {
        "Russian, 200,000 pairs": ("ru", lambda: list(synthetic_crawl("ru", 200_000, 7))),
        "Chinese, 200,000 pairs": ("zh", lambda: list(synthetic_crawl("zh", 200_000, 7))),
        "Three words a side, 500,000 pairs": ("de", lambda: [short() for _ in range(500_000)]),
        "About 300 words a side, 20,000 pairs": ("de", lambda: [joined(19) for _ in range(20_000)]),
        "Russian, 1,000 pairs": ("ru", lambda: list(synthetic_crawl("ru", 1000, 7))),
    }
    for name, (language, make) in cases.items():
        ours, theirs = side_by_side(folder, rows := make(), language, clean_model(language), 1000)
        kept = len(read_lines(folder / "peer.en")) / len(rows)
        yield [name, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}", f"{kept:.0%}"]
    rows = [it[:2] for it in synthetic_crawl("de", 200_000, 7)]
    for files in (1, 2000):
        for n in range(files):
            write_rows(folder / f"{files}" / f"{n}.tsv", rows[n::files])
        options = "--preset", "fast", "--model", clean_model("de")
        seconds = run_filter([folder / f"{files}"], "de", folder / "run", *options)
        yield [f"German, 200,000 pairs in {files:,} files", f"{seconds:.1f}", "", "", ""]


def entries(folder: Path) -> Iterator[Row]:
    """Python's times are of a second call, so they leave out imports and loading."""
    test, outs = DATA / "metrics" / "wmt21-news.zh-en", (folder / str(n) for n in range(1000))
    reference, systems = next(test.glob("references/ref-B*")), sorted(test.glob("systems/*"))
    clean, zh = write_rows(folder / "clean.tsv", clean_pairs("zh")), {"langs": ("zh", "en")}
    few = write_rows(folder / "few.tsv", clean_pairs("zh")[:100])
    ratings = write_rows(
        folder / "ratings.tsv", read_rows(DATA / "ratings" / "mlqe-da.dev.tsv.gz", False)[:301]
    )
    pair, run, large = clean_pairs("zh")[0], folder / "large", crawl_file(10**6)
    run_filter([large], "de", run, "--preset", "fast", "--model", clean_model("de"))
    jobs: dict[str, tuple[Callable, tuple, dict]] = {
        "`filter`, 100 Chinese pairs": (api.filter, (few,), zh),
        "`train filter`, 2,000 Chinese pairs": (api.train_filter, (clean,), zh),
        "`train comet`, 300 ratings, MiniLM": (api.train_comet, (ratings,), {"encoder": ENCODER}),
        "`evaluate`, 13 systems, BLEU and chrF": (
            api.evaluate,
            (),
            zh | {"references": reference, "systems": systems, "metrics": "bleu,chrf"},
        ),
        "`explain`": (api.explain, pair, zh),
        "`select`, 10M words, shuffled, as TSV": (
            api.select,
            (run,),
            {"words": "10M", "order": "shuffle", "to": folder / "a.tsv"},
        ),
    }
    for name, (function, given, options) in jobs.items():
        writes = function not in (api.explain, api.select)
        flags = [
            it
            for key, value in options.items()
            for it in (f"--{key}", *(value if isinstance(value, list | tuple) else [value]))
        ]
        command = pairsift(
            *function.__name__.split("_"), *given, *flags, *["--out", next(outs)] * writes
        )
        for _ in range(2):
            start = time.perf_counter()
            function(*given, **options | ({"out": next(outs)} if writes else {}))
        yield [name, f"{command:.1f}", f"{time.perf_counter() - start:.2f}"]
    texts = read_lines(systems[0]), read_lines(reference)
    api.score(*texts, metrics="yisi0", **zh)
    yield [
        "`score`, 650 segments, YiSi-0",
        "",
        f"{clock(lambda: api.score(*texts, metrics='yisi0', **zh)):.2f}",
    ]
    seconds = run_filter([large], "de", next(outs), "--sample", 2000)
    yield ["`filter --sample 2000`, of a million pairs", f"{seconds:.1f}", ""]


PARTS = {
    "targets": (["Work", "Measured", "Target"], targets),
    "corpora": (["`fast --model`", "Seconds", "OpusFilter", "Lead", "It kept"], corpora),
    "entries": (["Work", "Command, s", "Python, s"], entries),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            print_table(PARTS[part][0], PARTS[part][1](Path(scratch)))
