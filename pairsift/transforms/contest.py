"""Find, across the corpus, the rows that are the best holder of some key."""

from collections.abc import Callable
from functools import partial

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.models.grouping import best_of_each_key
from pairsift.transforms.exchange import Exchange, Inbox, by_hash
from pairsift.transforms.shard import Shard, row_of, shard_of

# For each claim: its key (a uint64 hash), its merit (float64) and the claiming row's address.
Claims = tuple[np.ndarray, np.ndarray, np.ndarray]
FIELDS = ("key", "merit", "address")


class Contest(beam.PTransform):
    """From shards to an inbox for each, which `winners` reads. Ties go to the lowest `id`."""

    def __init__(self, claim: Callable[[Shard], Claims]) -> None:
        super().__init__()
        self.claim = claim

    def expand(self, shards: beam.PCollection) -> beam.PCollection:
        return shards | Exchange("claims", partial(_enter, self.claim)) | Exchange("wins", _judge)


def winners(inbox: Inbox) -> np.ndarray:
    """True for each of the shard's rows that won a key."""
    won = np.zeros(inbox.rows, bool)
    for table in inbox.received():
        won[row_of(table["address"].to_numpy())] = True
    return won


def _best(claims: Claims) -> list[np.ndarray]:
    # Copies, as Arrow's arrays are read-only and the kernel would be compiled again for them.
    arrays = [np.require(array, requirements="W") for array in claims]
    best = best_of_each_key(*arrays)
    return [array[best] for array in arrays]


def _enter(claim: Callable[[Shard], Claims], shard: Shard) -> tuple[pa.Table, np.ndarray]:
    # Only a shard's own best go on, so a key repeated a million times sends one row a shard.
    best = _best(claim(shard))
    return pa.table(best, names=FIELDS), by_hash(best[0], shard.corpus)


def _judge(inbox: Inbox) -> tuple[pa.Table, np.ndarray]:
    keys, merit, addresses = (column.to_numpy() for column in inbox.table().columns)
    won = _best((keys, merit, addresses))[2]
    won = won[np.diff(won, prepend=-1) != 0]  # a row's claims arrive together
    return pa.table({"address": won}), shard_of(won)
