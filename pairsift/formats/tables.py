"""Arrow files in a run's work folder, and the Parquet files of its results."""

from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from pairsift.formats import storage


def write_batches(
    path: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch], passing: bool = False
) -> None:
    """A `passing` file is read once and soon, so on a local disk it is not worth compressing."""
    compression = None if passing and storage.is_local(path) else "lz4"
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with storage.create(path) as file, pa.ipc.new_file(file, schema, options=options) as writer:
        for batch in batches:
            writer.write_batch(batch)


def write_table(path: str, table: pa.Table, passing: bool = False) -> None:
    write_batches(path, table.schema, table.combine_chunks().to_batches(), passing)


def read_schema(path: str) -> pa.Schema:
    with storage.open_bytes(path) as file:
        return pa.ipc.open_file(file).schema


def read_table(path: str, columns: Sequence[str] = (), batch: int | None = None) -> pa.Table:
    """All columns and batches unless some are named. Only the bytes asked for are read."""
    with storage.open_bytes(path) as file:
        names = pa.ipc.open_file(file).schema.names
        fields = [names.index(name) for name in columns]
        options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
        reader = pa.ipc.open_file(file, options=options)
        return reader.read_all() if batch is None else pa.table(reader.get_batch(batch))


def write_parquet(path: str, table: pa.Table) -> None:
    with storage.create(path) as file:
        pq.write_table(
            table,
            file,
            compression="zstd",
            use_dictionary=["reason", "origin"],
            row_group_size=65_536,
        )


def part_name(index: int, ending: str) -> str:
    return f"part-{index:06d}.{ending}"
