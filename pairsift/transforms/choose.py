"""Spend the rest of the encoder's budget on the pairs whose order matters most."""

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.models import cascade
from pairsift.transforms.fit_combiner import read_combiners
from pairsift.transforms.numbers import read_numbers
from pairsift.transforms.sample import kept_pairs
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import Stage, add_columns
from pairsift.transforms.summarize import Summarize, add_up, read_summary


class ChooseForEncoder(Stage):
    """Marks exactly as many pairs as the budget has left, as `_chosen`.

    Pairs fall into bins by the cheap tier's log-odds. Whole bins are taken in order of need, and
    from the last of them, the lowest ids.
    """

    name = "choose"
    passes = 3

    def __init__(self, budget: int | None, words: int | None, count_side: str) -> None:
        super().__init__(budget, words, count_side)
        self.budget, self.words, self.count_side = budget, words, count_side

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return (
            shards
            | Summarize("bins", self._count, add_up)
            | Summarize("last", self._count_last_bin, pa.concat_tables)
            | beam.Map(add_columns, self.columns)
        )

    def _count(self, shard: Shard) -> pa.Table:
        (bins, waiting), kept = _bins(shard), shard.kept()
        words = shard.budget_words(self.count_side) if self.words else np.zeros(kept.sum())
        weights = {"pairs": None, "words": words, "waiting": waiting[kept]}
        return pa.table(
            {
                name: np.bincount(bins[kept], it, cascade.BINS).astype(np.int64)
                for name, it in weights.items()
            }
        )

    def _plan(self, corpus: Corpus) -> tuple[np.ndarray, int, int]:
        """The bins taken whole, the one taken in part, and the pairs to take from it."""
        pairs, words, waiting = (it.to_numpy() for it in read_summary(corpus, "bins").columns)
        left = cascade.encoder_budget(kept_pairs(corpus), self.budget) - (pairs - waiting).sum()
        order = cascade.bins_by_need(pairs, words, self.words)
        whole = min(int((np.cumsum(waiting[order]) <= left).sum()), cascade.BINS - 1)
        return order[:whole], order[whole], left - waiting[order[:whole]].sum()

    def _count_last_bin(self, shard: Shard) -> pa.Table:
        bins, waiting = _bins(shard)
        return pa.table({"pairs": [(waiting & (bins == self._plan(shard.corpus)[1])).sum()]})

    def columns(self, shard: Shard) -> pa.Table:
        (bins, waiting), (whole, last, left) = _bins(shard), self._plan(shard.corpus)
        left -= read_summary(shard.corpus, "last")["pairs"].to_numpy()[: shard.index].sum()
        partly = waiting & (bins == last)
        return pa.table(
            {"_chosen": waiting & np.isin(bins, whole) | partly & (np.cumsum(partly) <= left)}
        )


def _bins(shard: Shard) -> tuple[np.ndarray, np.ndarray]:
    """Each row's bin, and whether it is kept and not yet encoded."""
    cheap = read_combiners(shard.corpus).cheap
    columns = read_numbers(shard, cheap.features | {"yisi2"})
    return cascade.bin_of(cheap.log_odds(columns)), shard.kept() & np.isnan(columns["yisi2"])
