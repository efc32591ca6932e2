"""Nepali, Sinhala and Chinese under seeded noise: `python -m benchmarks.languages`.

None of these languages took part in fitting the combiner. Each corpus uses a clean pair at most
once, and `--model` learns from clean pairs that are not in it.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.common import print_table
from benchmarks.labelled import auc, resampled_aucs, with_interval
from benchmarks.runs import clean_model, run_filter
from benchmarks.synthetic import split_clean, synthetic_crawl


def rows() -> Iterator[list[object]]:
    for language in ("ne", "si", "zh"):
        crawl = list(synthetic_crawl(language, len(split_clean(language)[0]), seed=1))
        labels = np.array([row[2] == "good" for row in crawl], int)
        presets: dict[str, dict[str, object]] = {
            "best": {"preset": "best"},
            "balanced": {"encoder_budget": len(crawl) // 10},
            "trained": {"preset": "fast", "model": clean_model(language)},
            "fast": {"preset": "fast"},
        }
        runs = [
            run_filter(f"{name}.{language}", crawl, language, **it) for name, it in presets.items()
        ]
        counted = runs[0].counted(labels)
        cosine = auc(labels[counted], np.nan_to_num(runs[0].features["cosine"], nan=-2)[counted])
        pairs = [(labels[counted], run.scores[counted]) for run in runs]
        lost = (runs[0].reasons != "")[counted & (labels == 1)].mean()
        yield [
            language,
            f"{len(crawl):,}",
            cosine,
            *(with_interval(auc(*it), resampled_aucs(*it)) for it in pairs),
            f"{lost:.1%}",
        ]


if __name__ == "__main__":
    presets = ["`best`", "`balanced`, a tenth encoded", "`fast --model`", "`fast`"]
    print_table(
        ["Language", "Pairs", "Rules, then LaBSE cosine", *presets, "Good pairs rejected"], rows()
    )
