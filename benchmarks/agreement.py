"""Every metric against human scores, on five test sets: `python -m benchmarks.agreement`.

With an encoder's name, only BERTScore and YiSi-1 over it, on the sets with segment scores.
"""

import sys

import numpy as np

import pairsift
from benchmarks.common import CACHE, DATA, print_table

REFERENCES = {
    "wmt21-news.en-de": "ref-C",
    "wmt21-news.zh-en": "ref-B",
    "wmt21-ted.en-de": "ref-A",
    "wmt21-ted.zh-en": "ref-B",
    "wmt18-news.de-en": "ref",
}
METRICS = ["bleu", "chrf", "ter", "yisi0", "bertscore", "yisi1", "yisi2"]


def main(encoder: str | None = None) -> None:
    found, metrics = {}, ["bertscore", "yisi1"] if encoder else METRICS
    for name, reference in list(REFERENCES.items())[: 4 if encoder else None]:
        folder = DATA / "metrics" / name
        found[name] = pairsift.evaluate(
            source=next(folder.glob("source.*")),
            references=next(folder.glob(f"references/{reference}.*")),
            systems=sorted(folder.glob("systems/*")),
            langs=name.rpartition(".")[2].split("-"),
            metrics=metrics,
            **({"encoder": encoder} if encoder else {}),
            human=folder / "human.tsv",
            out=CACHE / "evaluations" / name,
        ).correlations
    for measure in ("system_pearson", "pairwise_accuracy", "segment_kendall", "segment_darr"):
        sets = {name: it for name, it in found.items() if it["yisi1"][measure] is not None}
        rows = [[it[metric][measure] for it in sets.values()] for metric in metrics]
        print_table(
            [measure, *sets, "Mean"],
            ([it, *row, np.mean(row)] for it, row in zip(metrics, rows, strict=True)),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
