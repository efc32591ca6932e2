"""What a pair's token similarities say of it: YiSi's precision and recall, and where they fail."""

import numpy as np

from pairsift.data_schemas.features import FEATURES
from pairsift.models import yisi
from pairsift.models.compiled import kernel
from pairsift.models.text.bags import Bags

MEASURES = ("precision", "recall", "gap", "mutual", "drift", "worst", "spread")
COUNT = len(MEASURES)


@kernel
def _longest_gap(best: np.ndarray, weights: np.ndarray, threshold: float) -> float:
    """The worst run of tokens: its summed shortfall from `threshold`, in average tokens."""
    run = worst = total = 0.0
    for i in range(len(best)):
        run = max(0.0, run + weights[i] * (threshold - best[i]))
        worst = max(worst, run)
        total += weights[i]
    return worst * len(best) / total


@kernel
def measure_all(matches: tuple, source: Bags, target: Bags, threshold: float) -> np.ndarray:
    """(pairs, MEASURES), from all the pairs' `yisi.best_matches`, and the sides' weights."""
    out = np.zeros((len(source.offsets) - 1, COUNT))
    for n in range(len(out)):
        a, b, c, d = (
            source.offsets[n],
            source.offsets[n + 1],
            target.offsets[n],
            target.offsets[n + 1],
        )
        own = matches[0][a:b], matches[1][c:d], matches[2][a:b]
        measure(own, source.items[a:b], target.items[c:d], threshold, out[n])
    return out


@kernel
def measure(
    matches: tuple,
    source_weights: np.ndarray,
    target_weights: np.ndarray,
    threshold: float,
    out: np.ndarray,
) -> None:
    """Fill `out` with the MEASURES of a (source, target) matrix, from its `yisi.best_matches`.

    A match below `threshold` counts as a gap. `out` is left as it is if a side has no tokens.
    """
    row_best, column_best, partners = matches
    rows, columns = len(row_best), len(column_best)
    if not rows or not columns:
        return
    out[0] = yisi.weighted_mean(column_best, target_weights)
    out[1] = yisi.weighted_mean(row_best, source_weights)
    source_gap = _longest_gap(row_best, source_weights, threshold)
    out[2] = max(source_gap, _longest_gap(column_best, target_weights, threshold))
    mutual = drift = 0.0
    for i in range(rows):
        j = partners[i]
        if row_best[i] >= column_best[j]:
            strength = row_best[i] * (source_weights[i] + target_weights[j])
            mutual += strength
            drift += strength * abs((i + 0.5) / rows - (j + 0.5) / columns)
    out[3] = mutual / (source_weights.sum() + target_weights.sum())
    out[4] = drift / mutual if mutual else 1 / 3  # what links drawn at random would give
    worst, total, squares = 1.0, 0.0, 0.0
    for best in (row_best, column_best):
        for value in best:
            worst, total, squares = min(worst, value), total + value, squares + value * value
    out[5] = worst
    out[6] = np.sqrt(max(0.0, squares / (rows + columns) - (total / (rows + columns)) ** 2))


def as_columns(name: str, measures: np.ndarray) -> dict[str, np.ndarray]:
    """F1, and those of the (pairs, MEASURES) that are declared as features of this similarity."""
    named = zip((f"{name}_{it}" for it in MEASURES), measures.T, strict=True)
    columns = {feature: values for feature, values in named if feature in FEATURES}
    return {name: yisi.f_score(measures[:, 0], measures[:, 1])} | columns
