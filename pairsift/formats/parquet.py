"""Parquet input, with every column as text."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.jsonl import as_text
from pairsift.formats.layout import MAX_COLUMNS, TRANSLATION, find_text_fields, lift, unique_names
from pairsift.formats.lines import BLOCK_BYTES, HOPELESS_BYTES, MAX_LINE_BYTES, Span, decode_cells
from pairsift.formats.part import Part, as_records

BATCH_ROWS, MAX_FOOTER_ITEMS = 10_000, 100_000


@contextmanager
def open_parquet(path: str) -> Iterator[pq.ParquetFile]:
    with storage.open_bytes(path) as raw:
        try:
            file = pq.ParquetFile(
                raw,
                buffer_size=1 << 20,
                pre_buffer=False,
                thrift_container_size_limit=MAX_FOOTER_ITEMS,
            )
            if file.metadata.num_columns > MAX_COLUMNS:
                raise PairsiftError(f"{path} has more than {MAX_COLUMNS:,} columns")
            yield file
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise PairsiftError(f"{path} cannot be read as Parquet: {error}") from None


def split_parquet(path: str, size: int) -> list[Span]:
    """Runs of row groups that hold about `size` bytes."""
    with open_parquet(path) as file:
        sizes = [file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)]
    firsts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // size, prepend=-1)).tolist()
    return list(zip(firsts, [*firsts[1:], len(sizes)], strict=False))


def read_batches(
    file: pq.ParquetFile, path: str, span: Span | None = None
) -> Iterator[pa.RecordBatch]:
    for number in range(*span or (file.num_row_groups,)):
        group = file.metadata.row_group(number)
        if group.total_byte_size > HOPELESS_BYTES + group.num_rows * MAX_LINE_BYTES // 8:
            raise PairsiftError(f"{path} has rows that are too large to hold sentences")
        rows = 4 * BLOCK_BYTES * group.num_rows // max(group.total_byte_size, 1)
        yield from file.iter_batches(max(1, min(rows, BATCH_ROWS)), [number], use_threads=False)


def read_parquet(part: Part) -> Iterator[pa.Table]:
    with open_parquet(part.path) as file:
        if (head := next(read_batches(file, part.path), None)) is None:
            return
        columns = _flatten(head[:100])
        names, nested = list(columns), TRANSLATION in set(head.schema.names) - set(columns)
        cells = (column_as_text(it).fill_null("").to_pylist() for it in columns.values())
        chosen = find_text_fields(names, list(zip(*cells, strict=True)), part.settings, nested)
        if odd := [names[n] for n in chosen if pa.types.is_nested(columns[names[n]].type)]:
            raise PairsiftError(f"the column {odd[0]!r} of {part.path} is not text; see --columns")
        for batch in read_batches(file, part.path, part.span):
            columns = _flatten(batch)
            source, target = (_as_bytes(columns.pop(names[n])) for n in chosen)
            yield as_records(
                source, target, {name: column_as_text(it) for name, it in columns.items()}
            )


def _flatten(batch: pa.RecordBatch) -> dict[str, pa.Array]:
    columns = dict(zip(unique_names(batch.schema.names), batch.columns, strict=True))
    if TRANSLATION not in columns or not pa.types.is_struct(columns[TRANSLATION].type):
        return columns
    nested = columns.pop(TRANSLATION)
    return lift(dict(zip(nested.type.names, nested.flatten(), strict=True)), columns)


def _as_bytes(column: pa.Array) -> pa.Array:
    try:
        return column.cast(pa.binary())
    except pa.ArrowNotImplementedError:
        nested = pa.types.is_nested(column.type)
        return (as_text(column.to_pylist()) if nested else column.cast(pa.string())).cast(
            pa.binary()
        )


def column_as_text(column: pa.Array) -> pa.Array:
    """Nested values as JSON. Arrow does not check that what Parquet calls text decodes."""
    raw = _as_bytes(column)
    return pc.if_else(raw.is_null(), None, decode_cells(raw.fill_null(b"")).text)
