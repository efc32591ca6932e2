"""A corpus in any input format, as tables of `source`, `target`, `reason` and its other columns."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import SIDES
from pairsift.formats import storage
from pairsift.formats.aligned import join_sides, read_side
from pairsift.formats.delimited import is_quoted, read_delimited
from pairsift.formats.endings import COMPRESSIONS
from pairsift.formats.jsonl import read_jsonl
from pairsift.formats.lines import MAX_LINE_BYTES, is_utf8
from pairsift.formats.parquet import read_parquet, split_parquet
from pairsift.formats.part import Part
from pairsift.formats.sources import Source
from pairsift.formats.tmx import read_tmx

SHARD_ROWS = 50_000
SHARD_BYTES = RANGE_BYTES = 32 << 20
EXTRA_ALLOWANCE = 8  # the other columns may hold this many times as much
COMPRESSED = re.compile(rb"\x1f\x8b|BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd")
READERS: dict[str, Callable[[Part], Iterator[pa.Table]]] = {
    "text": read_side,
    "tsv": read_delimited,
    "csv": read_delimited,
    "tmx": read_tmx,
    "jsonl": read_jsonl,
    "parquet": read_parquet,
}


def files_of(source: Source) -> list[Part]:
    return [Part(source.settings, source.format, n) for n in range(len(source.settings.inputs))]


def read_part(part: Part) -> Iterator[pa.Table]:
    return READERS[part.format](part)


def read_source(source: Source) -> Iterator[pa.Table]:
    """Every record, in one stream."""
    files = [read_part(part) for part in files_of(source)]
    return files[0] if len(files) == 1 else join_sides(files, source.settings.inputs)


def split(file: Part, size: int) -> list[Part]:
    """Ranges of about `size` bytes, if the file's records can be found from the middle of it."""
    if storage.is_stream(file.path) or (total := storage.size(file.path)) <= size:
        return [file]
    if file.format == "parquet":
        return [replace(file, span=span) for span in split_parquet(file.path, size)] or [file]
    with storage.open_bytes(file.path) as raw:
        head = raw.read(MAX_LINE_BYTES)
    packed = COMPRESSED.match(head) or file.path.endswith(COMPRESSIONS)
    if (
        packed
        or b"\n" not in head
        or file.format in ("csv", "tmx")
        or not is_utf8(file.settings.encoding)
    ):
        return [file]
    if file.format == "tsv" and is_quoted(file.head()):
        return [file]
    return [replace(file, span=(at, min(at + size, total))) for at in range(0, total, size)]


def _bytes(table: pa.Table, columns: Iterable[str]) -> np.ndarray:
    sizes = (pc.binary_length(table[name]).fill_null(0).to_numpy() for name in columns)
    return sum(sizes, np.zeros(len(table), np.int64))


def regroup(
    tables: Iterable[pa.Table], rows: int, size: int = SHARD_BYTES, text: Iterable[str] = SIDES
) -> Iterator[pa.Table]:
    """Cuts depend on the content alone, not on its format or on how it was buffered."""
    held: list[pa.Table] = []
    free_rows, free_bytes = rows, size
    for table in tables:
        own = [name for name in text if name in table.column_names]
        extras = [it.name for it in table.schema if it.type == pa.string() and it.name not in own]
        ends = np.cumsum(np.maximum(_bytes(table, own), _bytes(table, extras) // EXTRA_ALLOWANCE))
        while len(table):
            taken = min(len(table), free_rows, int(np.searchsorted(ends, free_bytes)) + 1)
            held.append(table[:taken])
            free_rows, free_bytes = free_rows - taken, free_bytes - int(ends[taken - 1])
            table, ends = table[taken:], ends[taken:] - ends[taken - 1]
            if free_rows <= 0 or free_bytes <= 0:
                yield pa.concat_tables(held, promote_options="default")
                held, free_rows, free_bytes = [], rows, size
    if held:
        yield pa.concat_tables(held, promote_options="default")
