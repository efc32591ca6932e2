"""Numbers for hashed words or n-grams, learned from a bounded sample."""

from dataclasses import dataclass

import numpy as np

from pairsift.models import yisi
from pairsift.models.compiled import kernel
from pairsift.models.once import lazy
from pairsift.models.text.bags import Bags

UNKNOWN = 0


@dataclass(frozen=True)
class Vocabulary:
    """Entry 0 of each array stands for every unknown word."""

    keys: np.ndarray  # hashes, most frequent first
    counts: np.ndarray
    idf: np.ndarray

    @classmethod
    def learn(cls, words: Bags, min_count: int = 1) -> "Vocabulary":
        keys, counts = np.unique(words.items, return_counts=True)
        order = np.argsort(-counts, kind="stable")[: (counts >= min_count).sum()]
        return cls.counted(keys[order], words)

    @classmethod
    def counted(cls, keys: np.ndarray, words: Bags) -> "Vocabulary":
        """Given words, with their counts in some sentences."""
        keys = np.append(np.uint64(0), keys)
        ids = _look_up(keys, _make_slots(keys), words.items)
        holders = yisi.document_frequencies(ids, words.offsets, len(keys))
        holders[UNKNOWN] = 0
        return cls(keys, np.bincount(ids, minlength=len(keys)), yisi.idf(holders, len(words.sizes)))

    def __len__(self) -> int:
        return len(self.keys)

    def __call__(self, words: Bags) -> Bags:
        """The words' numbers."""
        return Bags(_look_up(self.keys, self._slots, words.items), words.offsets)

    @lazy
    def frequency(self) -> np.ndarray:
        """Each word's probability. An unknown word is as likely as one seen half a time."""
        counts = np.append(0.5, self.counts[1:] + 0.5)
        return (counts / (self.counts.sum() + 1000)).astype(np.float32)

    @lazy
    def _slots(self) -> np.ndarray:
        return _make_slots(self.keys)


@kernel
def _make_slots(keys: np.ndarray) -> np.ndarray:
    size = 2
    while size < 3 * len(keys):
        size *= 2
    slots = np.zeros(size, np.int32)
    for number in range(1, len(keys)):
        slot = np.int64(keys[number] & np.uint64(size - 1))
        while slots[slot]:
            slot = (slot + 1) & (size - 1)
        slots[slot] = number
    return slots


@kernel
def _look_up(keys: np.ndarray, slots: np.ndarray, items: np.ndarray) -> np.ndarray:
    ids = np.empty(len(items), np.int32)
    for n, item in enumerate(items):
        slot = np.int64(item & np.uint64(len(slots) - 1))
        while slots[slot] and keys[slots[slot]] != item:
            slot = (slot + 1) & (len(slots) - 1)
        ids[n] = slots[slot]
    return ids
