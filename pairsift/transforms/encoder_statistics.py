"""What contextual YiSi-2 needs from the whole corpus: idf, and each language's mean vector."""

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import SIDES
from pairsift.formats import tables
from pairsift.models import yisi
from pairsift.models.contextual import (
    MEAN_SAMPLE,
    Centre,
    ContextualScorer,
    SideStatistics,
    count_tokens,
)
from pairsift.models.encoder.encoder import EncoderSpec
from pairsift.models.encoder.hardware import use_one_thread
from pairsift.models.once import load_once
from pairsift.transforms.sample import LARGEST, DrawSample, drawn, sample
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import Stage, Tasks, needed
from pairsift.transforms.summarize import Summarize, add_up, read_summary


class MeasureForEncoder(Stage):
    """Without `whole`, idf comes from a large sample, which spares tokenising every pair."""

    name = "idf"
    passes = 3
    reads = (DrawSample.name,)

    def __init__(self, encoder: EncoderSpec, whole: bool = True) -> None:
        super().__init__(encoder, whole)
        self.encoder, self.whole, self.device = encoder, whole, encoder.device

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return (
            shards
            | Summarize("counts", self._count, add_up)
            | sample("sample", MEAN_SAMPLE, lambda shard: shard.read(*SIDES))
            | self.on_device(Tasks("Mean vectors", lambda corpus: len(SIDES), self._write_centre))
        )

    def _count(self, shard: Shard) -> pa.Table:
        """A row for each token id, and a last one that counts the pairs."""
        subwords = self.encoder.subwords
        table = shard.read(*SIDES).filter(shard.kept() if self.whole else drawn(shard, LARGEST))
        counts = (count_tokens(subwords, it.to_pylist()) for it in table.columns)
        return pa.table([np.append(side, len(table)) for side in counts], names=SIDES)

    def _write_centre(self, corpus: Corpus, side: int) -> None:
        if needed(corpus, path := corpus.path(f"{SIDES[side]}.arrow")):
            use_one_thread()
            sentences = read_summary(corpus, "sample").column(side).to_pylist()
            centre = Centre.measure(self.encoder.load(), sentences)
            tables.write_table(
                path, pa.table({name: [it] for name, it in centre._asdict().items()})
            )


def load_scorer(corpus: Corpus, encoder: EncoderSpec) -> ContextualScorer:
    return ContextualScorer(encoder.load(), *_load_statistics(corpus))


@load_once
def _load_statistics(corpus: Corpus) -> list[SideStatistics]:
    def statistics(side: str) -> SideStatistics:
        counts = read_summary(corpus, "counts", MeasureForEncoder.name)[side].to_numpy()
        vectors = read_summary(corpus, side, MeasureForEncoder.name).columns
        centre = Centre(*(np.array(vector[0].values) for vector in vectors))
        return SideStatistics(yisi.idf(counts[:-1], counts[-1]), centre)

    return list(map(statistics, SIDES))
