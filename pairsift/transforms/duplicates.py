"""Corpus-wide duplicates."""

import apache_beam as beam
import pyarrow as pa

from pairsift.data_schemas.columns import SIDES, Reason
from pairsift.models.duplicates import agreement, duplicate_keys
from pairsift.models.pairs import Pairs
from pairsift.transforms.contest import Claims, Contest, winners
from pairsift.transforms.exchange import Inbox
from pairsift.transforms.shard import Shard
from pairsift.transforms.stage import Stage, add_columns


class Deduplicate(Stage):
    """Of each set of duplicates, keeps the pair whose sides agree best."""

    name = "duplicates"
    passes = 3

    def __init__(self, near: bool = True) -> None:
        super().__init__(near)
        self.near = near

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return shards | Contest(self._claim) | beam.Map(add_columns, _reject_losers)

    def _claim(self, shard: Shard) -> Claims:
        table = shard.read_kept(*SIDES, "address")
        pairs = Pairs.of(table, shard.corpus.langs)
        return duplicate_keys(pairs, self.near), agreement(pairs), table["address"].to_numpy()


def _reject_losers(inbox: Inbox) -> pa.Table:
    return inbox.rejecting(~winners(inbox), Reason.duplicate)
