"""Two text files whose lines go together."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from pairsift.errors import PairsiftError
from pairsift.formats.lines import LineReader, Lines


def read_aligned(source: LineReader, target: LineReader) -> Iterator[pa.Table]:
    """Tables of `source`, `target` and `reason`. Raises at the end if the lengths differ."""
    sources, targets = iter(source), iter(target)
    left, right = next(sources, None), next(targets, None)
    count = 0
    while left and right:
        rows = min(len(left.text), len(right.text))
        a, b = left.cut(0, rows), right.cut(0, rows)
        reason = np.where(a.reason, a.reason, b.reason)
        yield pa.table({"source": a.text, "target": b.text, "reason": reason})
        count += rows
        left = left.cut(rows) if len(left.text) > rows else next(sources, None)
        right = right.cut(rows) if len(right.text) > rows else next(targets, None)
    if left or right:
        raise PairsiftError(
            f"the files are not aligned: {source.path} has {count + _left(left, sources):,} lines "
            f"and {target.path} has {count + _left(right, targets):,}"
        )


def _left(current: Lines | None, rest: Iterable[Lines]) -> int:
    return (len(current.text) if current else 0) + sum(len(lines.text) for lines in rest)
