"""A corpus in any input format, as a stream of shards."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import SIDES
from pairsift.data_schemas.settings import InputSettings
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.aligned import read_aligned
from pairsift.formats.lines import LineReader, check_encoding
from pairsift.formats.tsv import read_tsv

SHARD_ROWS = 50_000
SHARD_BYTES = 32 << 20
EXTRA_ALLOWANCE = 8  # the other columns may hold this many times as much
OTHER_FORMATS = re.compile(r"\.(csv|tmx|jsonl?|parquet|xlsx?|zip|tar|tgz)(\.(gz|bz2|xz|zst))?$")


def check_inputs(settings: InputSettings) -> None:
    """Refuse what can be refused without reading."""
    for path in settings.inputs:
        if (other := OTHER_FORMATS.search(path.lower())) and not settings.format:
            raise PairsiftError(
                f"{path}: .{other[1]} files are not read; give two aligned text files or one TSV "
                "(with --format tsv if this is one)"
            )
    if len(settings.inputs) == 2:
        if settings.columns or settings.format or settings.header:
            raise PairsiftError("--columns, --header and --format are for one table, not two files")
        if len({storage.absolute(path) for path in settings.inputs}) == 1:
            raise PairsiftError(f"{settings.inputs[0]} is given as both source and target")
    check_encoding(settings.encoding)


def read_shards(
    settings: InputSettings, rows: int = SHARD_ROWS, size: int = SHARD_BYTES
) -> Iterator[tuple[pa.Table, float]]:
    """Each shard, with the share of the input read so far (0 where that cannot be known).

    A shard has `id`, `source`, `target`, `reason` and the input's other columns. Every record
    of the input is a row of one shard.
    """
    readers = [LineReader(path, settings.encoding) for path in settings.inputs]
    tables = read_aligned(*readers) if len(readers) == 2 else read_tsv(readers[0], settings)
    count = 0
    for shard in regroup(tables, rows, size):
        ids = np.arange(count, count + len(shard))
        count += len(shard)
        yield shard.add_column(0, "id", [ids]).combine_chunks(), readers[0].share_read
    if not count:
        raise PairsiftError(f"{settings.inputs[0]} holds no records")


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
        extras = [it.name for it in table.schema if it.type == pa.string() and it.name not in text]
        ends = np.cumsum(np.maximum(_bytes(table, text), _bytes(table, extras) // EXTRA_ALLOWANCE))
        while len(table):
            taken = min(len(table), free_rows, int(np.searchsorted(ends, free_bytes)) + 1)
            held.append(table[:taken])
            free_rows, free_bytes = free_rows - taken, free_bytes - int(ends[taken - 1])
            table, ends = table[taken:], ends[taken:] - ends[taken - 1]
            if free_rows <= 0 or free_bytes <= 0:
                yield pa.concat_tables(held)
                held, free_rows, free_bytes = [], rows, size
    if held:
        yield pa.concat_tables(held)
