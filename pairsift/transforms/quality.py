"""The number that pairs are ranked by."""

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import SCORE_DECIMALS
from pairsift.data_schemas.features import direction_of
from pairsift.transforms.fit_combiner import read_combiners
from pairsift.transforms.numbers import check_numbers, read_numbers
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import Stage, add_columns
from pairsift.transforms.summarize import Summarize, read_summary

MARGIN = 10.0 ** (2 - SCORE_DECIMALS)


class Combine(Stage):
    """`quality` from the features, by the combiner of the highest tier that saw the pair."""

    name = "quality"

    def __init__(self, features: tuple[str, ...] = ()) -> None:
        super().__init__()
        self.features = features

    def check(self, corpus: Corpus) -> None:
        check_numbers(corpus, self.features, "--features")

    def columns(self, shard: Shard) -> pa.Table:
        combiners = read_combiners(shard.corpus)
        return quality_column(
            shard, combiners.quality(read_numbers(shard, combiners.features | {"yisi2"}))
        )


class RankBy(Stage):
    """`quality` from one column: as it is if it lies in [0, 1], else stretched to fit."""

    name = "quality"
    passes = 2

    def __init__(self, column: str, later: bool = False) -> None:
        """`later` says that the column is not the input's, but an earlier stage will add it."""
        super().__init__(column)
        self.column, self.later = column, later

    def check(self, corpus: Corpus) -> None:
        check_numbers(corpus, [] if self.later else [self.column], "--rank-by")

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return (
            shards
            | Summarize("range", self._range, pa.concat_tables)
            | beam.Map(add_columns, self.columns)
        )

    def _values(self, shard: Shard) -> np.ndarray:
        values = read_numbers(shard, [self.column])[self.column].astype(np.float64)
        return np.where(shard.kept(), values, np.nan)

    def _range(self, shard: Shard) -> pa.Table:
        values = np.append(self._values(shard), [0, 1])
        return pa.table({"ends": [np.nanmin(values), np.nanmax(values)]})

    def columns(self, shard: Shard) -> pa.Table:
        ends = read_summary(shard.corpus, "range")["ends"].to_numpy()
        values = (self._values(shard) - ends.min()) / np.ptp(ends)
        return quality_column(shard, 1 - values if direction_of(self.column) < 0 else values)


def quality_column(shard: Shard, values: np.ndarray) -> pa.Table:
    """Strictly between 0 and 1, so that coverage always lowers it, and exact as a decimal."""
    quality = np.nan_to_num(values).clip(MARGIN, 1 - MARGIN).round(SCORE_DECIMALS)
    return pa.table({"quality": pa.array(quality, mask=~shard.kept())})


def lowered(shard: Shard, values: np.ndarray, highest: float) -> pa.Table:
    """`quality_column`, with all values lowered until the corpus's `highest` fits."""
    return quality_column(shard, values - max(0, highest - 1 + MARGIN))
