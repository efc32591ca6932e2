"""The HMM alignment model (Vogel et al. 1996) on one sentence pair.

Each word f of one side either comes from the NULL word, which leaves the position where it is, or
jumps to a position i of the other side e and is a translation of e[i]. State 0 is the start and
state i + 1 is position i. Emissions are divided by f's unigram probability, so the likelihood is a
ratio against drawing the words with no regard to e.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from pairsift.models.compiled import kernel, vector_kernel

MAX_JUMP = 10  # longer jumps share a weight
LANES = 32  # states are padded to a multiple of this, as a loop's remainder does not use SIMD


class Emissions(NamedTuple):
    """Word j of f can come from the positions in `starts[j]` to `starts[j + 1]` alone."""

    starts: np.ndarray
    positions: np.ndarray
    values: np.ndarray


@kernel
def by_word(made: np.ndarray, given: np.ndarray, values: np.ndarray, words: int) -> Emissions:
    """From each link's place in f and in e, in any order. Links of 0 are left out."""
    starts = np.zeros(words + 2, np.int32)
    for link, word in enumerate(made):
        starts[word + 2] += values[link] > 0
    for word in range(words):
        starts[word + 2] += starts[word + 1]
    positions, kept = np.empty(starts[-1], np.int32), np.empty(starts[-1], f32)
    for link, word in enumerate(made):
        if values[link] > 0:
            positions[starts[word + 1]], kept[starts[word + 1]] = given[link], values[link]
            starts[word + 1] += 1
    return Emissions(starts, positions, kept)


@kernel
def spread_jumps(jumps: np.ndarray, longest: int) -> np.ndarray:
    """The weight of each jump from `longest` down to `-longest`, and some more."""
    spread = np.empty(2 * longest + 1 + LANES, f32)
    for n in range(len(spread)):
        spread[n] = jumps[MAX_JUMP + max(-MAX_JUMP, min(MAX_JUMP, longest - n))]
    return spread


@vector_kernel
def _exit_shares(spread: np.ndarray, positions: int) -> np.ndarray:
    """For each state, one over the summed weights of the jumps that stay in the sentence."""
    middle = (len(spread) - LANES) // 2
    shares = np.zeros((positions // LANES + 1) * LANES, f32)
    total = spread[middle - positions : middle].astype(np.float64).sum()
    for state in range(positions + 1):
        shares[state] = 1 / total
        total += spread[middle + state] - spread[middle + state - positions]
    return shares


@vector_kernel
def forward(
    emit: Emissions, stay: np.ndarray, positions: int, spread: np.ndarray
) -> tuple[float, np.ndarray]:
    """The log likelihood ratio, and in row j, the states' probabilities after j words.

    `stay` is each word's NULL emission, and `positions` the length of e.
    """
    middle, shares = (len(spread) - LANES) // 2, _exit_shares(spread, positions)
    alpha, leaving = np.empty((len(stay) + 1, len(shares)), f32), np.empty(len(shares), f32)
    alpha[0] = 0
    alpha[0, 0] = 1
    log, product = 0.0, 1.0
    for j, null in enumerate(stay):
        before, after, total = alpha[j], alpha[j + 1], null
        for state in range(len(shares)):
            leaving[state] = before[state] * shares[state]
            # The floor keeps abandoned states from sinking into slow subnormal numbers.
            after[state] = before[state] * null + f32(1e-20)
        for link in range(emit.starts[j], emit.starts[j + 1]):
            i = emit.positions[link]
            first, arriving = np.uint64(middle - i - 1), f32(0)
            for state in range(len(shares)):
                arriving += leaving[state] * spread[first + np.uint64(state)]
            after[i + 1] += arriving * emit.values[link]
            total += arriving * emit.values[link]
        inverse = f32(1) / total
        for state in range(len(shares)):
            after[state] *= inverse
        product *= total
        if not 1e-200 < product < 1e200:
            log, product = log + np.log(product), 1.0
    return log + np.log(product), alpha


@kernel
def nonzero(dense: np.ndarray) -> Emissions:
    """From (words of f, words of e)."""
    starts, count = np.zeros(len(dense) + 1, np.int32), 0
    positions, values = np.empty(dense.size + 1, np.int32), np.empty(dense.size + 1, f32)
    for j in range(len(dense)):
        for i in range(dense.shape[1]):
            positions[np.uint64(count)], values[np.uint64(count)] = i, dense[j, i]
            count += dense[j, i] > 0
        starts[j + 1] = count
    return Emissions(starts, positions, values)


@vector_kernel
def posteriors(dense: np.ndarray, stay: np.ndarray, spread: np.ndarray, jumps: np.ndarray) -> None:
    """Overwrite the (words of f, words of e) emissions with each link's probability.

    `jumps` has two rows laid out as `spread`: the first gains each jump's expected count, and the
    second the opportunities for it, so that their ratio is its new weight.
    """
    emit, positions = nonzero(dense), dense.shape[1]
    middle, shares = (len(spread) - LANES) // 2, _exit_shares(spread, positions)
    alpha, states = forward(emit, stay, positions, spread)[1], len(shares)
    beta, onward, left = np.ones(states, f32), np.empty(states, f32), np.zeros(states, f32)
    taken = np.zeros(2 * states + 1, f32)
    for j in range(len(stay) - 1, -1, -1):
        links, before, total = range(emit.starts[j], emit.starts[j + 1]), alpha[j], f32(0)
        onward[:] = 0
        for link in links:
            i = emit.positions[link]
            first, gain = np.uint64(middle - i - 1), emit.values[link] * beta[i + 1]
            for state in range(states):
                onward[state] += spread[first + np.uint64(state)] * gain
        for state in range(states):
            onward[state] *= shares[state]
            total += before[state] * (onward[state] + beta[state] * stay[j])
        for link in links:
            i, chance = emit.positions[link], f32(0)
            first, gain = np.uint64(middle - i - 1), emit.values[link] * beta[i + 1] / total
            for state in range(states):
                count = before[state] * shares[state] * spread[first + np.uint64(state)] * gain
                taken[np.uint64(positions - i - 1) + np.uint64(state)] += count
                chance += count
            dense[j, i] = chance
        for state in range(states):
            left[state] += before[state] * onward[state] / total
            beta[state] = (onward[state] + beta[state] * stay[j]) / total + f32(1e-20)
    for n in range(2 * positions):
        jumps[0, middle - positions + n] += taken[n]
    for i in range(positions):
        for state in range(positions + 1):
            jumps[1, np.uint64(middle - i - 1 + state)] += left[state] * shares[state]


def estimate_jumps(counts: np.ndarray) -> np.ndarray:
    """New weights for jumps of -MAX_JUMP to MAX_JUMP, from what `posteriors` gathered."""
    longest = (counts.shape[1] - LANES) // 2
    buckets = (longest - np.arange(counts.shape[1])).clip(-MAX_JUMP, MAX_JUMP) + MAX_JUMP
    taken, offered = (np.bincount(buckets, row, 2 * MAX_JUMP + 1) for row in counts)
    prior = 5 * (taken.sum() + 1) / (offered.sum() + 1)
    weights = (taken + 5) / (offered + 25 / prior)
    return (weights / weights.max()).astype(f32)
