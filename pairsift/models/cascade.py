"""Which pairs are worth the encoder's time."""

import numpy as np

BASE_BUDGET, BUDGET_SHARE = 10_000, 0.02
MAX_TEACHING = 20_000
BINS = 4096
LOG_ODDS_LIMIT = 16
ABOVE_CUT = 2  # pairs checked above the cut for each one below, as it is the top that is kept


def encoder_budget(pairs: int, given: int | None) -> int:
    return min(pairs, BASE_BUDGET + round(BUDGET_SHARE * pairs) if given is None else given)


def teaching_pairs(pairs: int, given: int | None) -> int:
    """The part of the budget that goes to a random sample: all of it if it covers the corpus."""
    budget = encoder_budget(pairs, given)
    return budget if budget == pairs else min(budget // 4, MAX_TEACHING)


def bin_of(log_odds: np.ndarray) -> np.ndarray:
    """Bin 0 holds the best pairs."""
    return (BINS * (0.5 - log_odds / (2 * LOG_ODDS_LIMIT))).clip(0, BINS - 1).astype(np.int64)


def bins_by_need(pairs: np.ndarray, words: np.ndarray, word_budget: int | None) -> np.ndarray:
    """From each bin's counts: the bins nearest the cut first, or else those nearest even odds."""
    if not word_budget or words.sum() <= word_budget:
        return np.argsort(abs(np.arange(BINS) + 0.5 - BINS / 2), kind="stable")
    ranks = np.cumsum(pairs) - pairs / 2
    below = ranks - ranks[np.argmax(np.cumsum(words) > word_budget)]
    return np.argsort(np.maximum(below, -below / ABOVE_CUT), kind="stable")
