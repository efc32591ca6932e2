"""The top of the ranking, for a scorer too costly for the rest: finding it, and reordering it."""

from collections.abc import Iterator
from functools import partial

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import SIDES
from pairsift.formats import tables
from pairsift.models.blending import reorder
from pairsift.models.text.hashing import seeded_uniform
from pairsift.transforms.exchange import write_grouped
from pairsift.transforms.flow import Barrier
from pairsift.transforms.quality import lowered
from pairsift.transforms.rank import sort_keys
from pairsift.transforms.shard import Corpus, Shard, row_of, shard_of
from pairsift.transforms.stage import SCRATCH, Stage, Tasks, add_columns, needed
from pairsift.transforms.summarize import Summarize, read_summary


class MarkTop(Stage):
    """Marks the best `pairs` by `quality` as `_top`."""

    name = "top"
    passes = 2

    def __init__(self, pairs: int) -> None:
        super().__init__(pairs)
        self.pairs = pairs

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return (
            shards
            | Summarize("last", lambda shard: shard.read_kept("quality", "id"), self._find_last)
            | beam.Map(add_columns, self.columns)
        )

    def _find_last(self, parts: Iterator[pa.Table]) -> pa.Table:
        held, count = [np.zeros(0, complex)], 0
        for part in parts:
            held.append(sort_keys(part, "quality"))
            if (count := count + len(part)) > 2 * self.pairs:
                keys = np.partition(np.concatenate(held), self.pairs)
                held, count = [keys[: self.pairs]], self.pairs
        best = np.sort(np.concatenate(held))[: self.pairs]
        last = best[-1] if len(best) else 0j
        return pa.table({"quality": [-last.real], "id": [last.imag], "pairs": [len(best)]})

    def columns(self, shard: Shard) -> pa.Table:
        last, top = sort_keys(read_summary(shard.corpus, "last"), "quality"), shard.kept()
        top[top] = sort_keys(shard.read_kept("quality", "id"), "quality") <= last
        return pa.table({"_top": top})


def read_top(shard: Shard, *columns: str) -> pa.Table:
    return shard.read(*columns).filter(shard.read("_top")["_top"])


def sample_top(label: str, size: int, seed: int) -> Summarize:
    """The text of a seeded sample of the top."""

    def part(shard: Shard) -> pa.Table:
        table = read_top(shard, "id", *SIDES)
        draws = seeded_uniform(table["id"].to_numpy(), seed)
        pairs = read_summary(shard.corpus, "last", MarkTop.name)["pairs"][0].as_py()
        return table.append_column("draw", [draws]).filter(draws * pairs < 1.1 * size + 200)

    return Summarize(label, part, lambda parts: pa.concat_tables(parts).sort_by("draw")[:size])


class BlendRanks(Stage):
    """Deals the top's values of `quality` out again, by a blend of its rank and a column's."""

    name = "blend"
    passes = 3

    def __init__(self, column: str, weight: float) -> None:
        super().__init__(column, weight)
        self.column, self.weight = column, weight

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        read = partial(_read_scores, self.column)
        return (
            shards
            | Summarize("top", read, pa.concat_tables)
            | Tasks("Reorder", lambda corpus: 1, self._reorder)
            | Barrier()
            | beam.Map(add_columns, self.columns)
        )

    def _reorder(self, corpus: Corpus, task: int) -> None:
        if needed(corpus, path := corpus.path(SCRATCH, "reordered.arrow")):
            addresses, quality, other = (
                it.to_numpy() for it in read_summary(corpus, "top").columns
            )
            quality = reorder(quality, other, self.weight)
            table = pa.table({"row": row_of(addresses), "quality": quality})
            table = table.replace_schema_metadata({"highest": repr(float(quality.max(initial=0)))})
            write_grouped(path, table, shard_of(addresses), corpus.shards)

    def columns(self, shard: Shard) -> pa.Table:
        top = tables.read_table(shard.corpus.path(SCRATCH, "reordered.arrow"), batch=shard.index)
        quality = shard.read("quality")["quality"].to_numpy().copy()
        quality[top["row"].to_numpy()] = top["quality"].to_numpy()
        return lowered(shard, quality, float(top.schema.metadata[b"highest"]))


def _read_scores(column: str, shard: Shard) -> pa.Table:
    return read_top(shard, "address", "quality", column)
