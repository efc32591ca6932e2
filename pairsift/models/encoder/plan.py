"""Sentences as windows in batches of like length, and where their outputs then lie."""

from typing import NamedTuple

import numpy as np

from pairsift.models.encoder.tokenizer import Subwords
from pairsift.models.lots import cut_by_budget
from pairsift.models.text.bags import Bags


class Plan(NamedTuple):
    """Rows and places index the batches' outputs, joined end to end."""

    batches: list[list[np.ndarray]]
    counts: np.ndarray  # each sentence's windows
    places: np.ndarray  # of each window, in the sentences' order
    token_rows: np.ndarray
    special_rows: np.ndarray  # (sentences, special tokens)

    @classmethod
    def of(cls, ids: Bags, subwords: Subwords, batch_tokens: int) -> "Plan":
        parts = [subwords.windows(ids.of(sentence)) for sentence in range(len(ids.sizes))]
        windows = [window for part in parts for window in part]
        lengths, counts = np.array(list(map(len, windows))), np.array(list(map(len, parts)))
        order = np.argsort(lengths, kind="stable")
        batches = [
            [windows[n] for n in order[it]] for it in cut_by_budget(lengths[order], batch_tokens)
        ]
        places, opening, closing = np.argsort(order), len(subwords.opening), len(subwords.closing)
        stops = np.cumsum(lengths[order])[places]
        starts, inner = stops - lengths, lengths - opening - closing
        rows = np.repeat(starts + opening - (np.cumsum(inner) - inner), inner) + np.arange(
            inner.sum()
        )
        special = np.hstack(
            [starts[:, None] + np.arange(opening), stops[:, None] - closing + np.arange(closing)]
        )
        return cls(batches, counts, places, rows, special[np.cumsum(counts) - counts])
