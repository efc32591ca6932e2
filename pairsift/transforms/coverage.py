"""Bigram coverage, exact over the whole corpus."""

import apache_beam as beam
import pyarrow as pa

from pairsift.data_schemas.columns import SCORE_DECIMALS
from pairsift.data_schemas.settings import CoverageSettings
from pairsift.models.coverage import demote, find_bigrams
from pairsift.transforms.contest import Claims, Contest, winners
from pairsift.transforms.exchange import Inbox
from pairsift.transforms.shard import Shard
from pairsift.transforms.stage import Stage, add_columns


class RerankByCoverage(Stage):
    """Turns `quality` into `score`, and adds `novel`."""

    name = "coverage"
    passes = 3

    def __init__(self, settings: CoverageSettings) -> None:
        self.settings = CoverageSettings.of(settings)
        super().__init__(self.settings)

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        if self.settings.coverage == "off":
            return super().compute(shards)
        return shards | Contest(self._claim) | beam.Map(add_columns, self._rescore)

    def columns(self, shard: Shard) -> pa.Table:
        return shard.read("quality").rename_columns(["score"])

    def _claim(self, shard: Shard) -> Claims:
        text, quality, addresses = shard.read_kept(
            self.settings.coverage_side, "quality", "address"
        ).columns
        bigrams = find_bigrams(text)
        owners = bigrams.owners
        return bigrams.items, quality.to_numpy()[owners], addresses.to_numpy()[owners]

    def _rescore(self, inbox: Inbox) -> pa.Table:
        kept = inbox.kept()
        quality, novel = inbox.read("quality")["quality"].to_numpy()[kept], winners(inbox)[kept]
        score = demote(quality, novel, self.settings).round(SCORE_DECIMALS)
        return inbox.spread(pa.table({"score": score, "novel": novel}), kept)
