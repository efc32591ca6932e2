"""A tab-separated table: one record a line, whatever quotes it holds."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import EXTRA_PREFIX, Reason
from pairsift.data_schemas.settings import InputSettings
from pairsift.formats.layout import MAX_COLUMNS, Layout, find_layout
from pairsift.formats.lines import LineReader, Lines

SAMPLE_ROWS = 1000
QUOTED = r'^"(([^"]|"")*)"$'


def read_tsv(reader: LineReader, settings: InputSettings) -> Iterator[pa.Table]:
    """Tables of `source`, `target`, `reason` and the other columns."""
    layout = None
    for lines in reader:
        if layout is None:
            quoted = is_quoted(lines.text)
            sample = lines.text[:SAMPLE_ROWS].to_pylist()
            layout = find_layout([line.split("\t", MAX_COLUMNS) for line in sample], settings)
            lines = lines.cut(layout.skip)
        yield _split(lines, layout, quoted)


def is_quoted(lines: pa.Array) -> bool:
    """Whether a spreadsheet or pandas wrote it: every cell with a quote is then in quotes.

    Some quote must be doubled, or every cell quoted, since plain text has quoted sentences too.
    """
    cells = pc.split_pattern(lines, "\t", max_splits=MAX_COLUMNS).flatten()
    with_quotes = cells.filter(pc.match_substring(cells, '"'))
    if not pc.all(pc.match_substring_regex(with_quotes, QUOTED)).as_py():
        return False
    words = pc.sum(pc.match_substring_regex(cells, r"\pL")).as_py()
    return bool(pc.any(pc.match_substring(with_quotes, '""')).as_py()) or len(with_quotes) >= max(
        words, 6
    )


def _split(lines: Lines, layout: Layout, quoted: bool) -> pa.Table:
    width = len(layout.names)
    rows = pc.split_pattern(lines.text, "\t", max_splits=width)
    starts, widths = rows.offsets.to_numpy()[:-1], pc.list_value_length(rows).to_numpy()

    cells = rows.values
    if quoted:
        inner = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')
        cells = pc.if_else(pc.match_substring_regex(cells, QUOTED), inner, cells)

    def column(number: int) -> pa.Array:
        return cells.take(pa.array(starts + number, mask=widths <= number))

    def blank(cells: pa.Array) -> np.ndarray:
        return np.asarray(pc.equal(pc.utf8_ltrim_whitespace(cells.fill_null("")), ""))

    source, target = (column(number).fill_null("") for number in layout.text)
    too_few, too_many = widths <= max(layout.text), ~blank(column(width))
    reason = lines.reason
    if too_few.any() or too_many.any():
        reason = np.select(
            [reason != Reason.kept, blank(lines.text), too_few, too_many],
            [reason, Reason.empty, Reason.too_few_columns, Reason.too_many_columns],
        ).astype(np.uint8)
        # Which cells are the sentences is unknown, so `rejected/` shows the whole line.
        source = pc.if_else(too_few | too_many, lines.text, source)
        target = pc.if_else(too_few | too_many, "", target)
    table = {"source": source, "target": target, "reason": reason}
    for number, name in enumerate(layout.names):
        if number not in layout.text:
            while EXTRA_PREFIX + name in table:
                name += f"_{number + 1}"
            table[EXTRA_PREFIX + name] = column(number)
    return pa.table(table)
