"""Costly scoring, cut into pieces of equal cost that any worker can take."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.formats import tables
from pairsift.transforms.flow import Spread
from pairsift.transforms.shard import ROW_BITS, Shard
from pairsift.transforms.stage import SCRATCH, Stage, advance, needed


@dataclass(frozen=True)
class Piece:
    shard: Shard
    number: int
    share: float  # of the corpus, for the progress bar

    @property
    def path(self) -> str:
        return self.shard.corpus.path(SCRATCH, f"scores-{self.shard.index:06d}-{self.number}.arrow")


class PiecewiseStage(Stage):
    """A stage for work that takes minutes a shard. Each piece is a checkpoint."""

    def cut(self, shard: Shard) -> tuple[pa.Table, list[np.ndarray]]:
        """The shard's input columns, and the rows of each piece. Other rows stay as they were."""
        raise NotImplementedError

    def score(self, shard: Shard, piece: pa.Table, advance: Callable[[float], None]) -> pa.Table:
        """A row for each of the piece's, which may be none. `advance` takes shares of the piece."""
        raise NotImplementedError

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return (
            shards
            | "Cut" >> beam.FlatMap(self._cut)
            | Spread()
            | "Score" >> self.on_device(beam.Map(self._score))
            | beam.GroupByKey()
            | "Join" >> beam.Map(_join)
        )

    def _cut(self, shard: Shard) -> Iterator[tuple[int, Piece]]:
        pieces = [np.zeros(0, np.int64)]
        if _unfinished(shard):
            table, found = self.cut(shard)
            pieces = found or pieces
            table = table.append_column("row", [np.arange(len(table))]).combine_chunks()
            batches = (table.to_batches()[0].take(rows) for rows in pieces)
            tables.write_batches(_plan_path(shard), table.schema, batches)
        for number in range(len(pieces)):
            yield shard.index << ROW_BITS | number, Piece(shard, number, shard.share / len(pieces))

    def _score(self, piece: Piece) -> tuple[int, Piece]:
        shard = piece.shard
        if _unfinished(shard) and needed(shard.corpus, piece.path):
            table = tables.read_table(_plan_path(shard), batch=piece.number)
            scores = self.score(
                shard, table, lambda share: advance(shard.corpus, share * piece.share)
            )
            tables.write_table(piece.path, scores.append_column("row", table["row"]))
        else:
            advance(shard.corpus, piece.share)
        return shard.index, piece


def _plan_path(shard: Shard) -> str:
    return shard.corpus.path(SCRATCH, tables.part_name(shard.index, "arrow"))


def _unfinished(shard: Shard) -> bool:
    return needed(shard.corpus, shard.file_of(shard.corpus.steps[-1]))


def _join(grouped: tuple[int, Iterable[Piece]]) -> Shard:
    pieces = list({it.number: it for it in grouped[1]}.values())  # a task may have run twice
    shard = pieces[0].shard
    if _unfinished(shard):
        scores = pa.concat_tables(tables.read_table(piece.path) for piece in pieces)
        table = shard.spread(scores.drop_columns("row"), scores["row"].to_numpy())
        if set(table.column_names) <= set(shard.corpus.columns):
            earlier = shard.read(*table.column_names)
            table = pa.table(
                list(map(pc.coalesce, table.columns, earlier.columns)), table.column_names
            )
        tables.write_table(shard.file_of(shard.corpus.steps[-1]), table)
    return shard
