"""The `best` preset on the labelled sets, against LaBSE cosine: `python -m benchmarks.ranking`.

With --float32 it also measures what the default precision costs.
"""

import argparse
from collections.abc import Iterator

import numpy as np

from benchmarks.combiner import gather_examples, held_out_scores
from benchmarks.common import print_table
from benchmarks.labelled import auc, resampled_aucs, top, with_interval
from benchmarks.runs import run_filter


def auc_rows() -> Iterator[list[object]]:
    paracrawl = []
    for number, examples in enumerate(gather_examples()[:-1]):
        it, best = examples.of, examples.best
        rows = best.counted(it.labels)
        rankings = [
            it.labse_cosines(),
            np.nan_to_num(best.features["yisi2"], nan=-2),
            held_out_scores(it, examples.cheap[0]),
            held_out_scores(it, best),
        ]
        aucs = [auc(it.labels[rows], scores[rows]) for scores in rankings]
        resampled = resampled_aucs(it.labels[rows], rankings[-1][rows], number)
        lost = (best.reasons != "")[rows & (it.labels == 1)].mean()
        yield [it.name, *aucs[:-1], with_interval(aucs[-1], resampled), f"{lost:.1%}"]
        paracrawl += [(aucs, resampled)] * it.name.startswith("paracrawl")
    aucs, resampled = (np.mean(values, axis=0) for values in zip(*paracrawl, strict=True))
    yield ["ParaCrawl, mean", *aucs[:-1], with_interval(aucs[-1], resampled), ""]


def top_rows() -> Iterator[list[object]]:
    for examples in gather_examples()[:-1]:
        it, rows = examples.of, examples.best.counted(examples.of.labels)
        words = np.array([len(pair[1].split()) for pair in it.pairs])[rows]
        rankings = it.labse_cosines()[rows], held_out_scores(it, examples.best)[rows]
        tops = [top(scores, share) for share in (0.1, 0.5) for scores in rankings]
        yield [it.name, *(f"{it.labels[rows][n].mean():.3f} ({words[n].mean():.1f})" for n in tops)]


def precision_rows() -> Iterator[list[object]]:
    for examples in gather_examples()[:-1]:
        it, rows = examples.of, examples.best.counted(examples.of.labels)
        exact = run_filter(
            f"float32.{it.name}", it.pairs, it.language, preset="best", precision="float32"
        )
        rankings = [np.nan_to_num(run.features["yisi2"], nan=-2) for run in (exact, examples.best)]
        rankings += [held_out_scores(it, run) for run in (exact, examples.best)]
        aucs = [auc(it.labels[rows], scores[rows]) for scores in rankings]
        yield [it.name, f"{aucs[1] - aucs[0]:+.4f}", f"{aucs[3] - aucs[2]:+.4f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--float32", action="store_true")
    options = parser.parse_args()
    header = [
        "Set",
        "LaBSE cosine",
        "YiSi-2 alone",
        "`fast`",
        "`best` (95%)",
        "Valid pairs rejected",
    ]
    print_table(header, auc_rows())
    tops = [f"{tool}, top {share}" for share in ("10%", "half") for tool in ("LaBSE", "`best`")]
    print_table(["Precision (mean English words)", *tops], top_rows())
    if options.float32:
        print_table(
            ["AUC, default precision less float32", "YiSi-2 alone", "`best`"], precision_rows()
        )


if __name__ == "__main__":
    main()
