"""A second opinion on the top of a ranking."""

import numpy as np

from pairsift.data_schemas.columns import SCORE_DECIMALS


def reorder(quality: np.ndarray, other: np.ndarray, weight: float) -> np.ndarray:
    """The same values, dealt out by a blend of the two ranks. Ties go to the earlier pair.

    The values are raised by the least that makes them all differ, and exceed the lowest of them,
    so that the new order holds and stays above every pair that tied with the last one.
    """
    from scipy.stats import rankdata  # slow to import

    blend = (1 - weight) * rankdata(quality) + weight * rankdata(other)
    worst_first = np.lexsort((-np.arange(len(quality)), quality, blend))
    units, steps = np.rint(np.sort(quality) * 10**SCORE_DECIMALS), np.arange(len(quality))
    dealt = np.empty(len(quality))
    dealt[worst_first] = (np.maximum.accumulate(units - steps) + steps + 1) / 10**SCORE_DECIMALS
    return dealt
