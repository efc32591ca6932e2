"""Where to cut a ranking. Each function reads it best first, a batch at a time."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def take_within(
    ranked: Iterable[pa.Table], words: int | None, pairs: int | None, min_score: float | None
) -> Iterator[pa.Table]:
    """The longest top of the ranking that meets every limit given."""
    for batch in ranked:
        fits = np.ones(len(batch), bool)
        if words is not None:
            fits &= batch["cumulative_words"].to_numpy() <= words
        if pairs is not None:
            fits &= batch["rank"].to_numpy() <= pairs
        if min_score is not None:
            fits &= batch["score"].to_numpy() >= min_score
        if fits.any():
            yield batch[: int(fits.sum())]
        if not fits.all():
            return


def count_wmt_words(sentences: pa.ChunkedArray) -> np.ndarray:
    """As the task's script counts: fields between single spaces, less empty ones at the end."""
    return pc.count_substring(pc.utf8_rtrim(sentences, " "), " ").to_numpy() + 1


def wmt_cutoff(ranked: Iterable[pa.Table], side: str, words: int) -> float | None:
    """The highest score whose pairs, with all better ones, hold more than `words`."""
    total = 0
    for batch in ranked:
        totals = total + np.cumsum(count_wmt_words(batch[side]), dtype=np.int64)
        if totals[-1] > words:
            return batch["score"][int(np.argmax(totals > words))].as_py()
        total = totals[-1]
    return None
