"""64-bit hashes that stand for words, bigrams and sentences. They never change between runs."""

import numba
import numpy as np

from pairsift.models.compiled import inline, kernel
from pairsift.models.text.characters import Sentences, utf8_buffers

EMPTY = np.uint64(0x243F6A8885A308D3)


@inline
def extend(state: np.uint64, value: int | np.uint64) -> np.uint64:
    """The hash of a sequence that is one item longer."""
    state = (state ^ numba.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return state ^ (state >> np.uint64(29))


@inline
def finish(state: np.uint64) -> np.uint64:
    """Spread a hash, so that any of its bits can pick a bucket."""
    state *= np.uint64(0xD6E8FEB86659FD93)
    return state ^ (state >> np.uint64(32))


@kernel
def combine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A hash of each ordered pair of hashes."""
    out = np.empty(len(first), np.uint64)
    for i in range(len(first)):
        out[i] = finish(extend(extend(EMPTY, first[i]), second[i]))
    return out


def seeded_uniform(ids: np.ndarray, seed: int) -> np.ndarray:
    """A number in [0, 1) for each id, the same on whichever worker it is drawn."""
    seeds = np.full(len(ids), seed, np.uint64)
    return (combine(seeds, ids.astype(np.uint64)) >> np.uint64(11)) / 2.0**53


def hash_exact(sentences: Sentences) -> np.ndarray:
    return _hash_bytes(*utf8_buffers(sentences))


@kernel
def _hash_bytes(data: np.ndarray, starts: np.ndarray) -> np.ndarray:
    out = np.empty(len(starts) - 1, np.uint64)
    for sentence in range(len(out)):
        state = EMPTY
        for byte in data[starts[sentence] : starts[sentence + 1]]:
            state = extend(state, byte)
        out[sentence] = finish(state)
    return out
