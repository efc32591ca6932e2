"""The number that pairs are ranked by."""

import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import SCORE_DECIMALS
from pairsift.transforms.shard import Shard
from pairsift.transforms.stage import Stage


class RankBy(Stage):
    """Takes a column in [0, 1] as `quality`."""

    name = "quality"

    def __init__(self, column: str) -> None:
        super().__init__(column)
        self.column = column

    def columns(self, shard: Shard) -> pa.Table:
        values = shard.read_kept(self.column)[self.column].fill_null(0).to_numpy()
        return shard.spread(pa.table({"quality": as_quality(values)}), shard.kept())


def as_quality(values: np.ndarray) -> np.ndarray:
    """Strictly between 0 and 1, so that coverage always lowers it, and exact as a decimal."""
    margin = 10.0 ** (2 - SCORE_DECIMALS)
    return np.nan_to_num(values.astype(np.float64)).clip(margin, 1 - margin).round(SCORE_DECIMALS)
