"""TSV and CSV. A TSV's record is a line, whatever its quotes, unless a program added them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import Reason
from pairsift.errors import PairsiftError
from pairsift.formats.layout import MAX_COLUMNS, SAMPLE_ROWS, Layout, find_layout
from pairsift.formats.lines import BLOCK_BYTES, MAX_LINE_BYTES, Lines
from pairsift.formats.part import Part, as_records

SEPARATORS = ",;\t|"
CELL = re.compile(r'(?:"((?:[^"]|"")*+)"|[^"\t\n]*+)([\t\n])')
BATCH_ROWS = 10_000


class Rows(NamedTuple):
    cells: pa.ListArray
    reason: np.ndarray


def read_delimited(part: Part) -> Iterator[pa.Table]:
    blocks = iter(part.lines())
    if (first := next(blocks, None)) is None:
        return
    head = first if part.at_start else part.head()
    if head.reason[0] == Reason.line_too_long:
        raise PairsiftError(f"{part.path} starts with a line of over 1 MiB, so it is not a table")
    separator = part.settings.separator or (
        find_separator(head, part.path) if part.format == "csv" else "\t"
    )
    if part.format == "csv" or is_quoted(head):
        batches = parse_quoted(first, blocks, separator, part.path)
        top = next(batches)
        sample = top.cells[:SAMPLE_ROWS].to_pylist()
    else:
        batches = (_split(lines, separator) for lines in blocks)
        top = _split(first, separator)
        sample = _split(head.cut(0, SAMPLE_ROWS), separator).cells.to_pylist()
    layout = find_layout(sample, part.settings, separator)
    skip = layout.skip * part.at_start
    for rows in chain([Rows(top.cells[skip:], top.reason[skip:])], batches):
        yield _arrange(rows, layout, separator)


def find_separator(head: Lines, path: str) -> str:
    """The one under which the most rows have the same width. `csv.Sniffer` is misled by the commas
    and quotes in sentences, on up to a fifth of small samples of a crawl."""
    lines = head.text[:SAMPLE_ROWS].to_pylist()

    def even_rows(separator: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):  # the sample may end inside a cell
            for row in _csv_rows((f"{it}\n" for it in lines), separator, head):
                widths[len(row)] += len(row) > 1
        return max(widths.values(), default=0)

    first, second, *_ = sorted(SEPARATORS, key=(found := cache(even_rows)), reverse=True)
    if found(first) == found(second) > 0:
        raise PairsiftError(
            f"{path} divides evenly by {first!r} and by {second!r}; name its --separator"
        )
    return first


def _csv_rows(lines: Iterable[str], separator: str, head: Lines) -> Any:
    """A space after a separator is text, unless one follows every separator in the `head`."""
    top = "\n".join(head.text[:SAMPLE_ROWS].to_pylist())
    spaced = separator != "\t" and not re.search(rf"{re.escape(separator)}[^ \n]", top)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    return csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced)


def is_quoted(head: Lines) -> bool:
    """Whether a spreadsheet or pandas wrote this TSV: every cell with a quote is then in quotes.

    Plain text has quoted sentences too. So some quote must also be doubled, or every cell quoted,
    or the quotes must mend rows that a tab or a line break inside a cell would make ragged.
    """
    if not pc.any(pc.match_substring_regex(head.text, '(^|\t)"')).as_py():
        return False
    lines = head.text.to_pylist()
    text, at, widths, quoted, bare = "\n".join(lines) + "\n", 0, [0], [], 0
    while cell := CELL.match(text, at):
        at, widths[-1] = cell.end(), widths[-1] + 1
        widths += [0] * (cell[2] == "\n")
        if cell[1] is None:
            bare += any(map(str.isalpha, cell[0]))
        else:
            quoted.append(cell[1])
    cut_short = len(text) > BLOCK_BYTES // 2 and re.fullmatch(r'"(?:[^"]|"")*+', text[at:])
    if at < len(text) and not (cut_short and len(text) - at < MAX_LINE_BYTES // 16):
        return False
    ragged = len({line.count("\t") for line in lines if line}) > 1
    mends = (
        ragged
        and len(set(widths[:-1]) - {1}) == 1
        and any("\n" in it or "\t" in it for it in quoted)
    )
    return any('""' in it for it in quoted) or (not bare and len(quoted) >= 6) or mends


def _split(lines: Lines, separator: str) -> Rows:
    return Rows(pc.split_pattern(lines.text, separator, max_splits=MAX_COLUMNS), lines.reason)


def parse_quoted(first: Lines, rest: Iterable[Lines], separator: str, path: str) -> Iterator[Rows]:
    """A record may span lines. A quote that does not close is an error, not a longer record."""
    flaws: list[int] = []
    size = 0

    def lines() -> Iterator[str]:
        nonlocal size
        for block in chain([first], rest):
            for line, reason in zip(block.text.to_pylist(), block.reason.tolist(), strict=True):
                size += len(line)
                if reason == Reason.line_too_long or size > 4 * BLOCK_BYTES + MAX_LINE_BYTES:
                    raise csv.Error("it is over 1 MiB")
                if reason:
                    flaws.append(reason)
                yield line + "\n"

    reader = _csv_rows(lines(), separator, first)
    rows, reasons, start = [], [], 1
    try:
        for row in reader:
            rows.append(row[: MAX_COLUMNS + 1] or [""])
            reasons.append(flaws[0] if flaws else 0)
            flaws.clear()
            start = reader.line_num + 1
            if len(rows) == BATCH_ROWS or size > 4 * BLOCK_BYTES - MAX_LINE_BYTES:
                yield Rows(pa.array(rows), np.array(reasons, np.uint8))
                rows, reasons, size = [], [], 0
    except csv.Error as error:
        raise PairsiftError(
            f"the record at line {start:,} of {path} is not well-formed: {error}. With "
            f"{separator!r} as the --separator, a cell that starts with a quote must end with one."
        ) from None
    if rows:
        yield Rows(pa.array(rows), np.array(reasons, np.uint8))


def _arrange(rows: Rows, layout: Layout, separator: str) -> pa.Table:
    cells, reason, width = rows.cells.values, rows.reason, len(layout.names)
    starts, widths = rows.cells.offsets.to_numpy()[:-1], pc.list_value_length(rows.cells).to_numpy()

    def column(number: int) -> pa.Array:
        return cells.take(pa.array(starts + number, mask=widths <= number))

    def blank(start: int) -> np.ndarray:
        joined = pc.binary_join(pc.list_slice(rows.cells, start), "")
        return np.asarray(pc.equal(pc.utf8_ltrim_whitespace(joined), ""))

    source, target = map(column, layout.text)
    too_few, too_many = widths <= max(layout.text), widths > width
    if too_few.any() or too_many.any():
        too_many &= ~blank(width)
        reason = np.select(
            [reason != Reason.kept, blank(0), too_few, too_many],
            [reason, Reason.empty, Reason.too_few_columns, Reason.too_many_columns],
        )
        # Which cells are the sentences is unknown, so `rejected/` shows the whole line.
        source = pc.if_else(too_few | too_many, pc.binary_join(rows.cells, separator), source)
        target = pc.if_else(too_few | too_many, "", target)
    return as_records(source, target, {name: column(n) for n, name in layout.extras()}, reason)
