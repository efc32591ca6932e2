"""Dropout whose masks follow from a key for each row, whatever else is in the batch."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from pairsift.models.text.hashing import combine

START_BITS, MAX_WIDTH = 20, 1 << 16


@cache
def _table(rate: float, device: torch.device, dtype: torch.dtype) -> Tensor:
    """A mask is a stretch of this table, as copying is many times faster than drawing."""
    size = (1 << START_BITS) + MAX_WIDTH
    kept = np.random.default_rng(0).permutation(size) >= rate * size
    with torch.inference_mode(False):
        return torch.from_numpy(kept / (1 - rate)).to(device, dtype)


@dataclass(frozen=True)
class Dropout:
    rate: float
    starts: Tensor  # (rows,) where each row's mask starts in the table

    def __call__(self, x: Tensor) -> Tensor:
        """`x` is (rows, width)."""
        return x * _table(self.rate, x.device, x.dtype).unfold(0, x.shape[1], 1)[self.starts]

    def of_rows(self, rows: slice) -> "Dropout":
        return Dropout(self.rate, self.starts[rows])


class Noise:
    """Gives a fresh `Dropout` for each place in a network, in the order that it is asked."""

    def __init__(self, keys: np.ndarray, device: torch.device) -> None:
        """`keys` are well-mixed uint64 hashes, one for each row."""
        self.keys = torch.from_numpy(keys.view(np.int64)).to(device)
        self.places = np.random.default_rng(1)

    def dropout(self, rate: float) -> Dropout:
        odd = int(self.places.integers(2**62)) | 1
        return Dropout(rate, (self.keys * odd >> 64 - START_BITS) & (1 << START_BITS) - 1)


def derive_keys(keys: np.ndarray, *more: np.ndarray | int) -> np.ndarray:
    """A hash of each key with the further numbers, which broadcast as NumPy arrays do."""
    first, *rest = (np.array(it, np.uint64) for it in np.broadcast_arrays(keys, *more))
    for numbers in rest:
        first = combine(first.ravel(), numbers.ravel()).reshape(first.shape)
    return first
