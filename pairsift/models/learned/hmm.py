"""The HMM alignment model (Vogel et al. 1996) on one sentence pair.

Each word f of one side either comes from the NULL word, which leaves the position where it is, or
jumps to a position i of the other side e and is a translation of e[i]. State 0 is the start and
state i + 1 is position i. Emissions are divided by f's unigram probability, so the likelihood is a
ratio against drawing the words with no regard to e.
"""

import numpy as np
from numpy import float32 as f32

from pairsift.models.compiled import kernel, vector_kernel

MAX_JUMP = 10  # longer jumps share a weight


@kernel
def spread_jumps(jumps: np.ndarray, longest: int) -> np.ndarray:
    """The weight of each jump from `longest` down to `-longest`."""
    spread = np.empty(2 * longest + 1, f32)
    for n in range(len(spread)):
        spread[n] = jumps[MAX_JUMP + max(-MAX_JUMP, min(MAX_JUMP, longest - n))]
    return spread


@vector_kernel
def _exit_shares(spread: np.ndarray, positions: int) -> np.ndarray:
    """For each state, one over the summed weights of the jumps that stay in the sentence."""
    middle = len(spread) // 2
    shares = np.empty(positions + 1, f32)
    total = spread[middle - positions : middle].astype(np.float64).sum()
    for state in range(positions + 1):
        shares[state] = 1 / total
        total += spread[middle + state] - spread[middle + state - positions]
    return shares


@vector_kernel
def forward(emit: np.ndarray, stay: np.ndarray, spread: np.ndarray, alpha: np.ndarray) -> float:
    """The log likelihood ratio.

    `emit` is (words of f, words of e) and mostly zero; `stay` is each word's NULL emission. Row j
    of `alpha`, (words of f + 1, words of e + 1), gets the states' probabilities after j words.
    """
    words, positions = emit.shape
    middle, shares = len(spread) // 2, _exit_shares(spread, positions)
    alpha[0] = 0
    alpha[0, 0] = 1
    log, product = 0.0, 1.0
    for j in range(words):
        total = stay[j]
        for state in range(positions + 1):
            # The floor keeps abandoned states from sinking into slow subnormal numbers.
            alpha[j + 1, state] = alpha[j, state] * stay[j] + f32(1e-20)
        for i in range(positions):
            if emit[j, i] > 0:
                first, arriving = np.uint64(middle - i - 1), f32(0)
                for state in range(positions + 1):
                    arriving += alpha[j, state] * shares[state] * spread[first + np.uint64(state)]
                alpha[j + 1, i + 1] += arriving * emit[j, i]
                total += arriving * emit[j, i]
        inverse = f32(1) / total
        for state in range(positions + 1):
            alpha[j + 1, state] *= inverse
        product *= total
        if not 1e-200 < product < 1e200:
            log, product = log + np.log(product), 1.0
    return log + np.log(product)


@vector_kernel
def posteriors(emit: np.ndarray, stay: np.ndarray, spread: np.ndarray, jumps: np.ndarray) -> None:
    """Overwrite `emit` with each link's probability.

    `jumps` has two rows laid out as `spread`: the first gains each jump's expected count, and the
    second the opportunities for it, so that their ratio is its new weight.
    """
    words, positions = emit.shape
    middle, shares = len(spread) // 2, _exit_shares(spread, positions)
    alpha = np.empty((words + 1, positions + 1), f32)
    forward(emit, stay, spread, alpha)
    beta, onward = np.ones(positions + 1, f32), np.empty(positions + 1, f32)
    leaving = np.zeros(positions + 1, f32)
    for j in range(words - 1, -1, -1):
        onward[:] = 0
        for i in range(positions):
            if emit[j, i] > 0:
                first, gain = np.uint64(middle - i - 1), emit[j, i] * beta[i + 1]
                for state in range(positions + 1):
                    onward[state] += spread[first + np.uint64(state)] * shares[state] * gain
        total = f32(0)
        for state in range(positions + 1):
            total += alpha[j, state] * (onward[state] + beta[state] * stay[j])
        for i in range(positions):
            if emit[j, i] > 0:
                first, gain = np.uint64(middle - i - 1), emit[j, i] * beta[i + 1] / total
                link = f32(0)
                for state in range(positions + 1):
                    at = first + np.uint64(state)
                    count = alpha[j, state] * shares[state] * spread[at] * gain
                    jumps[0, at] += count
                    link += count
                emit[j, i] = link
        for state in range(positions + 1):
            leaving[state] += alpha[j, state] * onward[state] / total
            beta[state] = (onward[state] + beta[state] * stay[j]) / total + f32(1e-20)
    for state in range(positions + 1):
        for i in range(positions):
            jumps[1, middle - i - 1 + state] += leaving[state] * shares[state]


def estimate_jumps(counts: np.ndarray) -> np.ndarray:
    """New weights for jumps of -MAX_JUMP to MAX_JUMP, from what `posteriors` gathered."""
    longest = counts.shape[1] // 2
    buckets = np.arange(longest, -longest - 1, -1).clip(-MAX_JUMP, MAX_JUMP) + MAX_JUMP
    taken, offered = (np.bincount(buckets, row, 2 * MAX_JUMP + 1) for row in counts)
    prior = 5 * (taken.sum() + 1) / (offered.sum() + 1)
    weights = (taken + 5) / (offered + 25 / prior)
    return (weights / weights.max()).astype(f32)
