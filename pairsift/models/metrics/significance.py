"""Which differences between systems are real: the paired bootstrap, with Holm's correction."""

from collections.abc import Callable

import numpy as np
from scipy.special import stdtr

RESAMPLES = 1000
LEVEL = 0.05
BLOCKS = 5000  # a longer test set is resampled in this many interleaved blocks of segments


def draw_resamples(blocks: int, seed: int) -> np.ndarray:
    """(resamples, blocks): how often each block is drawn. Every system gets the same draws."""
    draws = np.random.default_rng(seed).integers(blocks, size=(RESAMPLES, blocks))
    return np.array([np.bincount(row, minlength=blocks) for row in draws], float)


def resample(
    statistics: np.ndarray, draws: np.ndarray, score: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """From (systems, blocks, statistics): each system's score, and its (resamples,) scores."""
    return score(statistics.sum(1)), np.array([score(draws @ system) for system in statistics])


def compare_all(
    scores: np.ndarray, resampled: np.ndarray, blocks: int
) -> list[tuple[int, int, float]]:
    """(higher, lower, p) for every two systems, with p corrected for that many comparisons.

    p comes from the difference's bootstrap standard error. Counting resamples could never give
    less than one in `RESAMPLES`, which the correction would turn into no finding at all.
    """
    order = np.argsort(-scores, kind="stable")
    higher, lower = (order[it] for it in np.triu_indices(len(scores), 1))
    covariance = np.atleast_2d(np.cov(resampled))
    variances = (
        covariance[higher, higher] + covariance[lower, lower] - 2 * covariance[higher, lower]
    )
    errors = np.sqrt(variances.clip(min=1e-20) * blocks / max(blocks - 1, 1))
    p = (
        2 * stdtr(blocks - 1, -(scores[higher] - scores[lower]) / errors)
        if blocks > 1
        else np.ones(len(errors))
    )
    return list(zip(higher.tolist(), lower.tolist(), holm(p).tolist(), strict=True))


def holm(p: np.ndarray) -> np.ndarray:
    order, corrected = np.argsort(p), np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return corrected
