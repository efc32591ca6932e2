"""One small result from the whole corpus, such as counts or a sample."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.formats import tables
from pairsift.models.text.hashing import seeded_uniform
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


def sample(label: str, columns: Iterable[str], size: int, seed: int) -> Summarize:
    """A seeded sample of the kept pairs, in random order. It does not depend on the sharding."""

    def luckiest(table: pa.Table) -> pa.Table:
        return table.take(np.argsort(table["draw"].to_numpy(), kind="stable")[:size])

    def part(shard: Shard) -> pa.Table:
        table = shard.read_kept("id", *columns)
        return luckiest(table.append_column("draw", [seeded_uniform(table["id"].to_numpy(), seed)]))

    def merge(parts: Iterator[pa.Table]) -> pa.Table:
        held = next(parts)
        for table in parts:
            if len(held) == size:
                table = table.filter(table["draw"].to_numpy() < held["draw"][-1].as_py())
            held = luckiest(pa.concat_tables([held, table])) if len(table) else held
        return held

    return Summarize(label, part, merge)
