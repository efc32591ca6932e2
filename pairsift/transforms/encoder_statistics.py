"""What contextual YiSi-2 needs from the whole corpus: idf, and each language's mean vector."""

from collections.abc import Iterator

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import SIDES
from pairsift.formats import tables
from pairsift.models import yisi
from pairsift.models.contextual import (
    MEAN_SAMPLE,
    ContextualScorer,
    SideStatistics,
    count_tokens,
    mean_vector,
)
from pairsift.models.encoder.encoder import EncoderSpec, load_encoder
from pairsift.models.encoder.hardware import use_one_thread
from pairsift.models.once import load_once
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import Gather, Spread, Stage, needed
from pairsift.transforms.summarize import Summarize, read_summary, sample


class MeasureForEncoder(Stage):
    name = "idf"
    passes = 2
    reads = ()

    def __init__(self, encoder: EncoderSpec, seed: int = 0) -> None:
        super().__init__(encoder, seed)
        self.encoder, self.seed = encoder, seed

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return (
            shards
            | Summarize("counts", self._count, _add_counts)
            | sample("sample", SIDES, MEAN_SAMPLE, self.seed)
            | Gather()
            | "Each side"
            >> beam.FlatMap(lambda every: [(side, (every[0], side)) for side in SIDES])
            | Spread()
            | "Mean vector" >> beam.MapTuple(self._write_mean)
        )

    def _count(self, shard: Shard) -> pa.Table:
        """A row for each token id, and a last one that counts the pairs."""
        use_one_thread()
        encoder, table = load_encoder(self.encoder), shard.read_kept(*SIDES)
        counts = (
            count_tokens(encoder, encoder.subwords(side.to_pylist())) for side in table.columns
        )
        return pa.table([np.append(side, len(table)) for side in counts], names=SIDES)

    def _write_mean(self, shard: Shard, side: str) -> Shard:
        if needed(shard.corpus, path := shard.corpus.path(f"{side}-mean.arrow")):
            use_one_thread()
            sentences = read_summary(shard.corpus, "sample")[side].to_pylist()
            tables.write_table(
                path, pa.table({"mean": mean_vector(load_encoder(self.encoder), sentences)})
            )
        return shard


def _add_counts(parts: Iterator[pa.Table]) -> pa.Table:
    total = sum(np.stack([column.to_numpy() for column in part.columns]) for part in parts)
    return pa.table(list(np.asarray(total)), names=SIDES)


@load_once
def load_scorer(corpus: Corpus, encoder: EncoderSpec) -> ContextualScorer:
    def statistics(side: str) -> SideStatistics:
        counts = read_summary(corpus, "counts", MeasureForEncoder.name)[side].to_numpy()
        mean = read_summary(corpus, f"{side}-mean", MeasureForEncoder.name)["mean"].to_numpy()
        return SideStatistics(yisi.idf(counts[:-1], counts[-1]), mean)

    return ContextualScorer(load_encoder(encoder), *map(statistics, SIDES))
