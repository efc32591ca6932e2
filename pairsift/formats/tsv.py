"""A tab-separated table: one record a line, and quotes are text."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import EXTRA_PREFIX, Reason
from pairsift.data_schemas.settings import InputSettings
from pairsift.formats.layout import MAX_COLUMNS, Layout, find_layout
from pairsift.formats.lines import LineReader, Lines

SAMPLE_ROWS = 1000


def read_tsv(reader: LineReader, settings: InputSettings) -> Iterator[pa.Table]:
    """Tables of `source`, `target`, `reason` and the other columns."""
    layout = None
    for lines in reader:
        if layout is None:
            sample = lines.text[:SAMPLE_ROWS].to_pylist()
            layout = find_layout([line.split("\t", MAX_COLUMNS) for line in sample], settings)
            lines = lines.cut(layout.skip)
        yield _split(lines, layout)


def _split(lines: Lines, layout: Layout) -> pa.Table:
    width = len(layout.names)
    rows = pc.split_pattern(lines.text, "\t", max_splits=width)
    starts, widths = rows.offsets.to_numpy()[:-1], pc.list_value_length(rows).to_numpy()

    def column(number: int) -> pa.Array:
        return rows.values.take(pa.array(starts + number, mask=widths <= number))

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
