"""The presets on a synthetic crawl with labelled pairs mixed in: `python -m benchmarks.crawl`.

Whole commands are timed from nothing, and sentence-transformers' default LaBSE on a sample of the
same crawl. Coverage is on, as users run it; the AUC is of the quality before coverage, by
combiners that never saw the pair's label. The shipped one still picks what `balanced` encodes.
"""

import argparse
from collections.abc import Callable

import numpy as np

from benchmarks.combiner import held_out_scores
from benchmarks.common import CACHE, print_table, write_rows
from benchmarks.labelled import (
    LabelledSet,
    auc,
    labelled_sets,
    resampled_aucs,
    run_labse,
    top,
    with_interval,
)
from benchmarks.runs import RUNS, Scored, clean_model, mix_into_crawl, time_filter
from benchmarks.synthetic import SHARES
from pairsift.models.cascade import teaching_pairs
from pairsift.models.combiner import Combiners
from pairsift.models.combiner_fitting import teach
from pairsift.models.text.hashing import seeded_uniform

PEER_SAMPLE = 400


def taught_by(run: Scored) -> Callable[[Combiners], Combiners]:
    """Repeat, for a held-out combiner, the teaching that the run gave the shipped one."""
    if "yisi2" not in run.features:
        return lambda combiners: combiners
    kept = np.flatnonzero(run.reasons == "")
    rows = kept[np.argsort(seeded_uniform(kept, 0))[: teaching_pairs(len(kept), None)]]
    sample = run.take(rows).features
    return lambda it: Combiners(cheap=teach(it.cheap, it.encoder, sample), encoder=it.encoder)


def measure(run: Scored, sets: list[LabelledSet], places: list[np.ndarray]) -> list[str]:
    found = []
    for number, (it, rows) in enumerate(zip(sets, places, strict=True)):
        own = run.take(rows)
        counted = own.counted(it.labels)
        labels, scores = it.labels[counted], held_out_scores(it, own, taught_by(run))[counted]
        found.append((auc(labels, scores), resampled_aucs(labels, scores, number)))
    paracrawl = (np.mean(values, axis=0) for values in zip(*found[1:], strict=True))
    return [with_interval(*found[0]), with_interval(*paracrawl)]


def recall_by_kind(scores: np.ndarray, kinds: np.ndarray) -> list[str]:
    """Cutting at as many pairs as are good: the good ones kept, and each other kind's dropped."""
    synthetic = kinds != "labelled"
    scores, kinds = scores[synthetic], kinds[synthetic]
    kept = np.zeros(len(kinds), bool)
    kept[top(scores, (kinds == "good").mean())] = True
    return [f"{(kept[kinds == kind] == (kind == 'good')).mean():.1%}" for kind in SHARES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    size = parser.parse_args().pairs
    sets = [it for it in labelled_sets() if it.language == "de"]
    rows, places = mix_into_crawl(sets, size, seed=1)
    table, kinds = (
        write_rows(RUNS / "crawl.tsv", (r[:2] for r in rows)),
        np.array([r[2] for r in rows]),
    )
    presets = {
        "`fast --model`": ["--preset", "fast", "--model", clean_model("de")],
        "`fast`": ["--preset", "fast"],
        "`balanced`": ["--preset", "balanced"],
    }
    peer = (
        PEER_SAMPLE / run_labse([row[:2] for row in rows[:PEER_SAMPLE]], CACHE / "sample.json")[0]
    )
    del rows
    results, recalls = [], []
    for number, (name, options) in enumerate(presets.items()):
        seconds, summary = time_filter(table, out := RUNS / f"crawl-{number}", *options)
        print(name, summary["seconds"], summary["tiers"], flush=True)
        run, rate = Scored.read(out), size / seconds
        results.append(
            [
                name,
                *measure(run, sets, places),
                f"{seconds:.0f}",
                f"{rate:,.0f}",
                f"{rate / peer:,.0f}",
            ]
        )
        recalls.append([name, *recall_by_kind(run.quality, kinds)])
    header = [
        "Preset",
        "AUC, WMT18",
        "AUC, ParaCrawl de",
        "Seconds",
        "Pairs/s",
        f"Times LaBSE ({peer:.1f} pairs/s)",
    ]
    print_table(header, results)
    print_table(["Recall", *SHARES], recalls)


if __name__ == "__main__":
    main()
