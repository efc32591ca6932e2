"""Sentences through a network in batches of like length, which shrink if the device is full."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from pairsift.errors import PairsiftError
from pairsift.models.encoder.batch import Batch
from pairsift.models.lots import cut_by_budget

T = TypeVar("T")


class Batcher:
    def __init__(self, device: torch.device, tokens: int) -> None:
        self.device, self.tokens = device, tokens
        # Two threads at a time, so that one prepares while the other computes, and no more,
        # so that a GPU's memory does not have to hold every worker's batch.
        self.turn = nullcontext() if device.type == "cpu" else threading.BoundedSemaphore(2)

    def shrinking(self, work: Callable[[], T]) -> T:
        """`work` cuts its batches by `tokens`, and is run again with fewer until they fit."""
        while True:
            tokens = self.tokens
            try:
                return work()
            except torch.OutOfMemoryError:
                if tokens == 1:
                    raise PairsiftError(
                        f"{self.device} has too little free memory for a single sentence"
                    ) from None
            self.tokens = min(self.tokens, tokens // 2)
            torch.cuda.empty_cache()

    def by_sentence(
        self,
        sequences: Sequence[np.ndarray],
        run: Callable[[np.ndarray, Batch], Tensor],
        spread: Callable[..., Iterable[Any]] = map,
    ) -> Tensor:
        """`run` takes some sequences' numbers and their batch, and gives a row for each."""
        lengths = np.array([len(it) for it in sequences])
        order = np.argsort(lengths, kind="stable")

        def run_batch(rows: np.ndarray) -> Tensor:
            with self.turn:
                return run(rows, Batch.pack([sequences[n] for n in rows], self.device))

        def run_all() -> Tensor:
            lots = [order[span] for span in cut_by_budget(lengths[order], self.tokens)]
            out = torch.empty(0)
            for rows, found in zip(lots, spread(run_batch, lots), strict=True):
                out = out if len(out) else found.new_empty(len(order), *found.shape[1:])
                out[rows] = found
            return out

        return self.shrinking(run_all)
