"""One seeded random order of the kept pairs. Every sample is a beginning of it."""

from collections.abc import Callable, Iterator

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.models.text.hashing import seeded_uniform
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import Stage, add_columns
from pairsift.transforms.summarize import Summarize, read_summary

LARGEST = 200_000


class DrawSample(Stage):
    """Gives the first pairs of that order their place in it, as `_draw`."""

    name = "sample"
    passes = 3
    reads = ()

    def __init__(self, seed: int = 0, largest: int = LARGEST) -> None:
        self.seed, self.largest = seed, max(largest, LARGEST)
        super().__init__(seed, self.largest)

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return (
            shards
            | Summarize(
                "kept", lambda shard: pa.table({"pairs": [shard.kept().sum()]}), pa.concat_tables
            )
            | Summarize("draws", self._lucky, self._sort)
            | beam.Map(add_columns, self.columns)
        )

    def _draws(self, shard: Shard) -> np.ndarray:
        return seeded_uniform(shard.read_kept("id")["id"].to_numpy(), self.seed)

    def _lucky(self, shard: Shard) -> pa.Table:
        draws = self._draws(shard)
        # A twentieth more than is needed, which is over twenty standard deviations.
        return pa.table({"draw": draws[draws * kept_pairs(shard.corpus) < 1.05 * self.largest]})

    def _sort(self, parts: Iterator[pa.Table]) -> pa.Table:
        return pa.concat_tables(parts).sort_by("draw")[: self.largest]

    def columns(self, shard: Shard) -> pa.Table:
        lucky = read_summary(shard.corpus, "draws")["draw"].to_numpy()
        places = np.searchsorted(lucky, self._draws(shard)).astype(np.int32)
        return shard.spread(
            pa.table({"_draw": pa.array(places, mask=places == len(lucky))}), shard.kept()
        )


def kept_pairs(corpus: Corpus) -> int:
    return int(read_summary(corpus, "kept", DrawSample.name)["pairs"].to_numpy().sum())


def drawn(shard: Shard, size: int) -> np.ndarray:
    """True for the shard's rows in the sample of that size."""
    return shard.read("_draw")["_draw"].to_numpy() < size


def sample(label: str, size: int, read: Callable[[Shard], pa.Table]) -> Summarize:
    """The sample's rows of what `read` gives for a shard, in their random order."""

    def part(shard: Shard) -> pa.Table:
        return (
            read(shard)
            .append_column("_draw", shard.read("_draw")["_draw"])
            .filter(drawn(shard, size))
        )

    return Summarize(
        label, part, lambda parts: pa.concat_tables(parts).sort_by("_draw").drop_columns("_draw")
    )
