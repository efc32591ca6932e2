"""One small result from the whole corpus, such as counts or a sample."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.formats import tables
from pairsift.transforms.flow import Gather
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import SCRATCH, advance, needed

FEW_SHARDS = 1000

Part = Callable[[Any], pa.Table]
Merge = Callable[[Iterator[pa.Table]], pa.Table]


class Summarize(beam.PTransform):
    """Pass elements on once `merge` has made one table of each one's `part`.

    `merge` is handed the parts one at a time, in order, and should hold no more than its result.
    """

    def __init__(self, label: str, part: Part, merge: Merge) -> None:
        super().__init__(label)
        self.part, self.merge = part, merge

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        return (
            elements
            | "Part" >> beam.Map(_write_part, self.label, self.part)
            | "Merge" >> Gather(_merge, self.label, self.merge)
        )


def read_summary(corpus: Corpus, label: str, step: str | None = None) -> pa.Table:
    """With many shards it is kept in memory, or each would read a row for every other."""
    path = corpus.path(f"{label}.arrow", step=step)
    return _read_kept(path) if corpus.shards > FEW_SHARDS else tables.read_table(path)


@lru_cache(maxsize=3)
def _read_kept(path: str) -> pa.Table:
    """The path holds the step's key, so its content never changes."""
    return tables.read_table(path)


def _part_path(element: Shard, label: str) -> str:
    return element.corpus.path(SCRATCH, label, tables.part_name(element.index, "arrow"))


def _write_part(element: Any, label: str, part: Part) -> Any:
    if needed(element.corpus, path := _part_path(element, label)):
        tables.write_table(path, part(element))
    advance(element.corpus, 1 / element.corpus.shards)
    return element


def _merge(elements: list[Any], label: str, merge: Merge) -> list[Any]:
    corpus = elements[0].corpus
    if needed(corpus, path := corpus.path(f"{label}.arrow")):
        parts = (tables.read_table(_part_path(element, label)) for element in elements)
        tables.write_table(path, merge(parts))
    return elements


def pack(**parts: pa.Table) -> pa.Table:
    """Several tables as the one that a `part` or `merge` gives."""
    structs = {
        name: it.combine_chunks().to_struct_array().combine_chunks() for name, it in parts.items()
    }
    return pa.table(
        {name: pa.ListArray.from_arrays([0, len(it)], it) for name, it in structs.items()}
    )


def unpack(*packed: pa.Table) -> dict[str, pa.Table]:
    """Those of the same name are joined."""
    table = pa.concat_tables(packed).combine_chunks()
    return {
        it: pa.Table.from_struct_array(table[it].chunk(0).flatten()) for it in table.column_names
    }


def add_up(parts: Iterator[pa.Table]) -> pa.Table:
    """A `merge` that sums tables of counts, cell by cell."""
    total = next(parts)
    for part in parts:
        total = pa.table(list(map(pc.add, total.columns, part.columns)), total.column_names)
    return total


def sum_by(keys: list[str], table: pa.Table) -> pa.Table:
    """A row for each distinct key, with the other columns summed."""
    others = [(name, "sum") for name in table.column_names if name not in keys]
    sums = table.group_by(keys, use_threads=False).aggregate(others)
    return pa.table({it: sums[it if it in keys else f"{it}_sum"] for it in table.column_names})
