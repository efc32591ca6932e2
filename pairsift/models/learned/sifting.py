"""Find the parallel pairs in a noisy sample, with nothing to go on but the sample.

Each half of the sample teaches a lexicon that judges the other half, since a lexicon favours
whatever it was trained on. The next round learns from the pairs that passed.
"""

import numpy as np

from pairsift.models.learned.lexicon import Lexicon
from pairsift.models.learned.model import fold_of
from pairsift.models.pairs import Pairs

ROUNDS = 2
MIN_PAIRS = 1000  # fewer teach too little to judge each other
MAX_TEACHERS = 40_000
MISMATCHES = 5000
BINS = 20
# Token matches at which the encoder takes a pair for a translation, fit to learn from.
ENCODER_ACCEPTS = 0.6


def first_choice(matches: np.ndarray) -> np.ndarray:
    """All but the pairs that the encoder turned down. `matches` is its YiSi-2, or NaN."""
    known = matches[np.isfinite(matches)]
    # An encoder whose similarities run low still leaves a third of its pairs to learn from.
    return ~(matches < min(ENCODER_ACCEPTS, np.quantile(known, 2 / 3) if len(known) else 0))


def sift_half(sample: Pairs, chosen: np.ndarray, settled: np.ndarray, half: int) -> np.ndarray:
    """The rows of one half that are worth learning from, going by the `chosen` of the other.

    `settled` rows keep their verdict, which came from the encoder.
    """
    inside = fold_of(sample, 2) == half
    rows, passed = np.flatnonzero(inside & ~settled), chosen & inside
    if len(sample) >= MIN_PAIRS and len(rows) >= BINS and (chosen & ~inside).any():
        teachers = np.flatnonzero(chosen & ~inside)[:MAX_TEACHERS]
        lexicon = Lexicon.learn(sample.take(teachers), ibm1=3, hmms=0)
        by_chance = lexicon.score(sample.take(rows[:MISMATCHES]).mismatched())["hmm_gain"]
        passed[rows] = likely_parallel(lexicon.score(sample.take(rows))["hmm_gain"], by_chance)
    return np.flatnonzero(passed)


def likely_parallel(scores: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    """True from the score on where fewer than half of the pairs are accounted for by chance."""
    # Mismatched pairs fall evenly into bins cut at their own quantiles, and fill the lower half.
    bins = np.searchsorted(np.quantile(by_chance, np.arange(1, BINS) / BINS), scores)
    counts = np.bincount(bins, minlength=BINS)
    noisy = np.flatnonzero(counts[:-1] < 2 * counts[: BINS // 2].mean())
    return bins > noisy.max(initial=-1)
