"""A list of hashes for each sentence."""

from typing import NamedTuple

import numpy as np

from pairsift.models.compiled import kernel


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

    def of(self, sentence: int) -> np.ndarray:
        return self.items[self.offsets[sentence] : self.offsets[sentence + 1]]

    def keep(self, mask: np.ndarray) -> "Bags":
        """Only the items where `mask` is true."""
        return Bags(self.items[mask], np.concatenate([[0], np.cumsum(mask)])[self.offsets])

    def take(self, sentences: np.ndarray) -> "Bags":
        sizes = self.offsets[sentences + 1] - self.offsets[sentences]
        offsets = np.concatenate([[0], np.cumsum(sizes)])
        shifts = np.repeat(self.offsets[sentences] - offsets[:-1], sizes)
        return Bags(self.items[np.arange(offsets[-1]) + shifts], offsets)


@kernel
def count_shared(a: Bags, b: Bags) -> np.ndarray:
    """For each sentence, the size of the two bags' intersection, with repeats."""
    shared = np.zeros(len(a.offsets) - 1, np.int64)
    for n in range(len(shared)):
        if a.offsets[n] == a.offsets[n + 1] or b.offsets[n] == b.offsets[n + 1]:
            continue
        left = np.sort(a.items[a.offsets[n] : a.offsets[n + 1]])
        right = np.sort(b.items[b.offsets[n] : b.offsets[n + 1]])
        i = j = 0
        while i < len(left) and j < len(right):
            x, y = left[i], right[j]
            shared[n] += x == y
            i += x <= y
            j += y <= x
    return shared


def count_unshared(a: Bags, b: Bags) -> np.ndarray:
    """For each sentence, the items of either bag that have no partner in the other."""
    return a.sizes + b.sizes - 2 * count_shared(a, b)
