"""Text files whose lines go together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from pairsift.errors import PairsiftError
from pairsift.formats.lines import LineReader, Lines


def zip_lines(readers: Sequence[LineReader], most: int = 2**31) -> Iterator[list[Lines]]:
    """Blocks of equally many lines from each file. Raises at the end if the lengths differ."""
    streams = [iter(reader) for reader in readers]
    held, count = [next(stream, None) for stream in streams], 0
    while len(blocks := [it for it in held if it]) == len(held):
        rows = min(most, *(len(it.text) for it in blocks))
        yield [it.cut(0, rows) for it in blocks]
        count += rows
        held = [
            it.cut(rows) if len(it.text) > rows else next(stream, None)
            for it, stream in zip(blocks, streams, strict=True)
        ]
    if blocks:
        totals = [
            count + sum(len(it.text) for it in chain([first], rest) if it)
            for first, rest in zip(held, streams, strict=True)
        ]
        usual = Counter(totals).most_common(1)[0][0]
        odd = next(n for n, total in enumerate(totals) if total != usual)
        raise PairsiftError(
            f"the files are not aligned: {readers[totals.index(usual)].path} has {usual:,} lines "
            f"and {readers[odd].path} has {totals[odd]:,}"
        )


def read_aligned(source: LineReader, target: LineReader) -> Iterator[pa.Table]:
    """Tables of `source`, `target` and `reason`."""
    for a, b in zip_lines([source, target]):
        yield pa.table(
            {"source": a.text, "target": b.text, "reason": np.where(a.reason, a.reason, b.reason)}
        )
