"""The MT system trained on each filter's choice: `python -m benchmarks.translation`.

The crawl is synthetic, and made of short sentences (Multi30k and Tatoeba) so that a small model
learns something on a CPU. Every selection has the same word budget and draws on the pairs that
passed pairsift's rules and duplicate removal. It uses a GPU if there is one.
"""

import argparse
import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import sacrebleu

import pairsift
from benchmarks.common import CORES, DATA, print_table, read_rows, write_rows
from benchmarks.runs import RUNS, Scored
from benchmarks.small_mt import train_and_translate
from benchmarks.synthetic import Crawl, foreign_sentences

TEST_PAIRS = 2000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=100_000)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()

    rows = read_rows(DATA / "clean" / "mixed.de-en.tsv.gz")
    short = {row[0]: (row[0], row[1]) for row in rows if row[2].startswith(("multi30k", "tatoeba"))}
    test = random.Random(0).sample(list(short.values()), TEST_PAIRS)
    held = {sentence for pair in test for sentence in pair}
    clean = [pair for pair in short.values() if held.isdisjoint(pair)]
    noise = Crawl(clean, foreign_sentences("de"), seed=1)
    crawl = [row for _ in range(2) for row in noise.generate(len(clean), vary=False)]
    table = write_rows(RUNS / "mt.tsv", crawl)

    runs = {}
    for coverage in ("off", "soft", "hard"):
        pairsift.filter(
            table, langs=("de", "en"), out=RUNS / "mt", preset="best", coverage=coverage
        )
        runs[coverage] = Scored.read(RUNS / "mt")
    kept = np.flatnonzero(runs["off"].reasons == "")
    rankings = {
        "random": np.random.default_rng(0).random(len(crawl)),
        "LaBSE cosine": runs["off"].features["cosine"],
        **{f"pairsift, coverage {name}": run.scores for name, run in runs.items()},
    }
    words, jobs, chosen = np.array([len(row[1].split()) for row in crawl]), {}, {}
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn")) as pool:
        for name, scores in rankings.items():
            order = kept[np.argsort(-scores[kept], kind="stable")]
            chosen[name] = [crawl[n] for n in order[np.cumsum(words[order]) <= options.words]]
            job = [row[:2] for row in chosen[name]], [pair[0] for pair in test], options.epochs
            jobs[name] = [
                pool.submit(train_and_translate, *job, seed) for seed in range(options.seeds)
            ]

        def result(name: str) -> list[object]:
            outputs, references = [job.result() for job in jobs[name]], [[pair[1] for pair in test]]
            cells = []
            for metric in (sacrebleu.corpus_bleu, sacrebleu.corpus_chrf):
                scores = [metric(output, references).score for output in outputs]
                cells.append(f"{np.mean(scores):.1f} ({', '.join(f'{it:.1f}' for it in scores)})")
            good = np.mean([row[2] == "good" for row in chosen[name]])
            return [name, f"{len(chosen[name]):,}", f"{good:.1%}", *cells]

        print(f"{len(crawl):,} pairs in the crawl, {len(kept):,} after the rules")
        print_table(
            ["Selection", "Pairs", "Good", "BLEU (each seed)", "chrF (each seed)"],
            map(result, rankings),
        )


if __name__ == "__main__":
    main()
