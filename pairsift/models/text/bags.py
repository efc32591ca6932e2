"""A list of hashes for each sentence."""

from typing import NamedTuple

import numpy as np

from pairsift.models.compiled import inline, kernel


class Bags(NamedTuple):
    """Sentence i has `items[offsets[i]:offsets[i + 1]]`."""

    items: np.ndarray
    offsets: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def owners(self) -> np.ndarray:
        """The sentence of each item."""
        return np.repeat(np.arange(len(self.offsets) - 1), self.sizes)

    @property
    def firsts(self) -> np.ndarray:
        """True for each item that opens its sentence."""
        firsts = np.zeros(len(self.items), bool)
        firsts[self.offsets[:-1][self.sizes > 0]] = True
        return firsts

    def previous(self, start: int) -> np.ndarray:
        """For each item the one before it, or `start` for a sentence's first."""
        return np.where(self.firsts, start, np.roll(self.items, 1))

    def of(self, sentence: int) -> np.ndarray:
        return self.items[self.offsets[sentence] : self.offsets[sentence + 1]]

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each sentence, the sum of a value given for each item."""
        return _sums(values.astype(np.float64), self.offsets)

    def means(self, values: np.ndarray) -> np.ndarray:
        return self.sums(values) / np.maximum(self.sizes, 1)

    def keep(self, mask: np.ndarray) -> "Bags":
        """Only the items where `mask` is true."""
        return Bags(self.items[mask], np.concatenate([[0], np.cumsum(mask)])[self.offsets])

    def take(self, sentences: np.ndarray) -> "Bags":
        sizes = self.offsets[sentences + 1] - self.offsets[sentences]
        offsets = np.concatenate([[0], np.cumsum(sizes)])
        shifts = np.repeat(self.offsets[sentences] - offsets[:-1], sizes)
        return Bags(self.items[np.arange(offsets[-1]) + shifts], offsets)


@kernel
def _sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    sums = np.zeros(len(offsets) - 1)
    for n in range(len(sums)):
        for at in range(offsets[n], offsets[n + 1]):
            sums[n] += values[at]
    return sums


@kernel
def find_shared(a: Bags, b: Bags) -> np.ndarray:
    """For each item of `a`, whether it has a partner of its own in `b`'s bag for that sentence."""
    shared = np.zeros(len(a.items), np.bool_)
    size, largest = 64, np.diff(b.offsets).max() if len(b.items) else 0
    while size < 4 * largest:
        size *= 2
    keys, counts = np.zeros(size, np.uint64), np.zeros(size, np.int32)
    owners = np.full(size, -1, np.int64)
    for n in range(len(a.offsets) - 1):
        if a.offsets[n] == a.offsets[n + 1] or b.offsets[n] == b.offsets[n + 1]:
            continue
        for key in b.items[b.offsets[n] : b.offsets[n + 1]]:
            slot = _find_slot(keys, owners, key, n)
            counts[slot] = counts[slot] + 1 if owners[slot] == n else 1
            keys[slot], owners[slot] = key, n
        for at in range(a.offsets[n], a.offsets[n + 1]):
            slot = _find_slot(keys, owners, a.items[at], n)
            if owners[slot] == n and counts[slot]:
                counts[slot] -= 1
                shared[at] = True
    return shared


@inline
def _find_slot(keys: np.ndarray, owners: np.ndarray, key: np.uint64, owner: int) -> np.int64:
    slot = np.int64((key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)) & (len(keys) - 1)
    while owners[slot] == owner and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return slot


def count_shared(a: Bags, b: Bags) -> np.ndarray:
    """For each sentence, the size of the two bags' intersection, with repeats."""
    return a.sums(find_shared(a, b))


def count_unshared(a: Bags, b: Bags) -> np.ndarray:
    """For each sentence, the items of either bag that have no partner in the other."""
    return a.sizes + b.sizes - 2 * count_shared(a, b)
