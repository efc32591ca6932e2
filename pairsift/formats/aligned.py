"""Text files whose lines go together."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import SIDES
from pairsift.errors import PairsiftError
from pairsift.formats.lines import Lines
from pairsift.formats.part import Part


def zip_lines(
    readers: Sequence[Iterable[Lines]], paths: Sequence[str], most: int = 2**31
) -> Iterator[list[Lines]]:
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
        raise misaligned(paths, totals)


def misaligned(paths: Sequence[str], totals: Sequence[int]) -> PairsiftError:
    usual = Counter(totals).most_common(1)[0][0]
    odd = next(n for n, total in enumerate(totals) if total != usual)
    return PairsiftError(
        f"the files are not aligned: {paths[totals.index(usual)]} has {usual:,} lines "
        f"and {paths[odd]} has {totals[odd]:,}. Blank lines count, at a file's end too."
    )


def read_side(part: Part) -> Iterator[pa.Table]:
    """One of two aligned files, as tables of its side and `reason`."""
    for number, lines in enumerate(part.lines()):
        if part.at_start and not number and not part.settings.format and len(lines.text) >= 100:
            tabs = pc.count_substring(lines.text, "\t").to_numpy()
            if tabs.min() and not pc.all(pc.ends_with(lines.text, "\t")).as_py():
                raise PairsiftError(
                    f"every line of {part.path} has a tab. If these are two tables, give "
                    "--format tsv; if they are aligned text, --format text."
                )
        yield pa.table({SIDES[part.side]: lines.text, "reason": lines.reason})


def join_sides(sides: Sequence[Iterable[pa.Table]], paths: Sequence[str]) -> Iterator[pa.Table]:
    """From `read_side`'s tables to those of every other reader."""
    streams = [
        (Lines(it.column(0).combine_chunks(), it["reason"].to_numpy()) for it in side if len(it))
        for side in sides
    ]
    for a, b in zip_lines(streams, paths):
        reason = np.where(a.reason, a.reason, b.reason)
        yield pa.table({"source": a.text, "target": b.text, "reason": reason})
