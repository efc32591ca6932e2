"""Sentences laid end to end, with no padding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch


@dataclass(frozen=True)
class Batch:
    ids: torch.Tensor  # (tokens,)
    positions: torch.Tensor  # (tokens,) from 0 in each sentence
    offsets: torch.Tensor  # (sentences + 1,) int32, on the device
    lengths: np.ndarray  # (sentences,) on the host

    @classmethod
    def pack(cls, sentences: Sequence[np.ndarray], device: torch.device) -> "Batch":
        lengths = np.array([len(ids) for ids in sentences])
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        positions = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
        return cls(
            torch.from_numpy(np.concatenate(sentences)).to(device, torch.long),
            torch.from_numpy(positions).to(device),
            torch.from_numpy(offsets).to(device, torch.int32),
            lengths,
        )

    def runs(self) -> list[tuple[slice, int]]:
        """(token range, sentence length) of each run of equally long sentences."""
        firsts = np.flatnonzero(np.diff(self.lengths, prepend=-1))
        edges = np.concatenate([[0], np.cumsum(self.lengths)])[[*firsts, len(self.lengths)]]
        spans = map(slice, edges[:-1].tolist(), edges[1:].tolist())
        return list(zip(spans, self.lengths[firsts].tolist(), strict=True))
