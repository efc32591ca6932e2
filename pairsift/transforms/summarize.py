"""One small result from the whole corpus, such as counts or a sample."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.formats import tables
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import SCRATCH, Gather, Spread, advance, needed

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
            | Gather()
            | "Merge" >> beam.FlatMap(_merge, self.label, self.merge)
            | Spread()
        )


def read_summary(corpus: Corpus, label: str, step: str | None = None) -> pa.Table:
    return tables.read_table(corpus.path(f"{label}.arrow", step=step))


def _part_path(element: Shard, label: str) -> str:
    return element.corpus.path(SCRATCH, label, tables.part_name(element.index, "arrow"))


def _write_part(element: Any, label: str, part: Part) -> Any:
    if needed(element.corpus, path := _part_path(element, label)):
        tables.write_table(path, part(element))
    advance(element.corpus, 1 / element.corpus.shards)
    return element


def _merge(elements: list[Any], label: str, merge: Merge) -> Iterable[tuple[int, Any]]:
    corpus = elements[0].corpus
    if needed(corpus, path := corpus.path(f"{label}.arrow")):
        parts = (tables.read_table(_part_path(element, label)) for element in elements)
        tables.write_table(path, merge(parts))
    return enumerate(elements)


def add_up(parts: Iterator[pa.Table]) -> pa.Table:
    """A `merge` that sums tables of counts, cell by cell."""
    total = next(parts)
    for part in parts:
        total = pa.table(list(map(pc.add, total.columns, part.columns)), total.column_names)
    return total
