"""Read `ranked/` back, a batch at a time."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pairsift.data_schemas.columns import SIDES
from pairsift.errors import PairsiftError
from pairsift.formats import storage

KEYS_IN_MEMORY, BATCH_ROWS = 1_000_000, 16_384


def read_ranked(folder: str, columns: Iterable[str], expected: int) -> Iterator[pa.Table]:
    """Best first. Raises on meeting a gap in the ranks, or an end before `expected` pairs."""
    count = 0
    for name in storage.list_files(folder):
        if not (name.startswith("part-") and name.endswith(".parquet")):
            continue
        with storage.open_bytes(path := storage.join(folder, name)) as file:
            try:
                for batch in pq.ParquetFile(file).iter_batches(columns=["rank", *columns]):
                    if batch["rank"][0].as_py() != count + 1:
                        raise PairsiftError(f"{folder} lacks the pairs from rank {count + 1:,} on")
                    count += len(batch)
                    yield pa.table(batch)
            except pa.ArrowException as error:
                raise PairsiftError(f"{path} is damaged: {error}") from None
    if count != expected:
        raise PairsiftError(f"{folder} holds {count:,} pairs, but the run kept {expected:,}")


def input_columns(folder: str) -> list[str]:
    """The origin, and the columns that came with the input."""
    for name in storage.list_files(folder):
        if name.startswith("part-") and name.endswith(".parquet"):
            with storage.open_bytes(storage.join(folder, name)) as file:
                schema = pq.read_schema(file)
            return [it.name for it in schema if it.type == pa.string() and it.name not in SIDES]
    return []


def sorted_by(
    batches: Iterable[pa.Table], key: Callable[[pa.Table], np.ndarray]
) -> Iterator[pa.Table]:
    """Through a temporary file for each range of keys. Keys lie about 1 apart."""
    with tempfile.TemporaryDirectory(prefix="pairsift-") as folder:
        for batch in batches:
            keys = key(batch)
            batch, ranges = batch.add_column(0, "", [keys]), (keys // KEYS_IN_MEMORY).astype(int)
            order = np.argsort(ranges, kind="stable")
            for rows in np.split(order, np.flatnonzero(np.diff(ranges[order])) + 1):
                path = Path(folder, f"{ranges[rows[0]]:09d}")
                with path.open("ab") as file, pa.ipc.new_stream(file, batch.schema) as writer:
                    writer.write(batch.take(rows))
        for path in sorted(Path(folder).iterdir()):
            with pa.OSFile(str(path)) as file:
                parts = []
                while file.tell() < file.size():
                    parts.append(pa.ipc.open_stream(file).read_all())
            schema = parts[0].schema
            wide = [
                it.with_type(pa.large_string()) if it.type == pa.string() else it for it in schema
            ]
            table = pa.concat_tables(parts).cast(pa.schema(wide)).combine_chunks()
            order = np.argsort(table.column(0).to_numpy(), kind="stable")
            for start in range(0, len(order), BATCH_ROWS):
                yield table.take(order[start : start + BATCH_ROWS]).cast(schema).remove_column(0)
