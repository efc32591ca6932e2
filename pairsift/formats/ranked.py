"""Read `ranked/` back, a batch at a time."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pairsift.errors import PairsiftError
from pairsift.formats import storage

IDS_IN_MEMORY = 2_000_000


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


def in_input_order(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Sort by `id` through a temporary file for each range of ids."""
    with tempfile.TemporaryDirectory(prefix="pairsift-") as folder:
        for batch in batches:
            ranges = pc.divide(batch["id"], IDS_IN_MEMORY)
            for number in pc.unique(ranges).to_pylist():
                path = Path(folder, f"{number:09d}")
                with path.open("ab") as file, pa.ipc.new_stream(file, batch.schema) as writer:
                    writer.write(batch.filter(pc.equal(ranges, number)))
        for path in sorted(Path(folder).iterdir()):
            with pa.OSFile(str(path)) as file:
                parts = []
                while file.tell() < file.size():
                    parts.append(pa.ipc.open_stream(file).read_all())
            wide = {name: pa.large_string() for name in ("source", "target")}
            schema = pa.schema((it.name, wide.get(it.name, it.type)) for it in parts[0].schema)
            table = pa.concat_tables(parts).cast(schema).sort_by("id")
            yield from map(pa.table, table.to_batches(65_536))
