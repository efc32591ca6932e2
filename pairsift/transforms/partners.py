"""Count the partners of each sentence: one that recurs with many is boilerplate or misaligned."""

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.transforms.exchange import Exchange, Inbox, by_hash
from pairsift.transforms.shard import Shard, row_of, shard_of
from pairsift.transforms.stage import Stage, add_columns


class CountPartners(Stage):
    """Adds `partners`: the kept pairs that share this pair's more frequent side.

    It follows `ApplyRules`.
    """

    name = "partners"
    passes = 3
    reads = ()

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return (
            shards
            | Exchange("sides", _send)
            | Exchange("counts", _count)
            | beam.Map(add_columns, _collect)
        )


def _send(shard: Shard) -> tuple[pa.Table, np.ndarray]:
    table = shard.read_kept("_source_letters", "_target_letters", "address")
    keys = np.append(table.column(0).to_numpy(), ~table.column(1).to_numpy())
    return pa.table({"key": keys, "address": np.tile(table["address"], 2)}), by_hash(
        keys, shard.corpus
    )


def _count(inbox: Inbox) -> tuple[pa.Table, np.ndarray]:
    table = inbox.table()
    groups = table["key"].combine_chunks().dictionary_encode().indices.to_numpy()
    counts = np.bincount(groups)[groups]
    addresses = table["address"].to_numpy()[counts > 1]
    return pa.table({"address": addresses, "count": counts[counts > 1]}), shard_of(addresses)


def _collect(inbox: Inbox) -> pa.Table:
    table, partners = inbox.table(), np.ones(inbox.rows, np.int64)
    np.maximum.at(partners, row_of(table["address"].to_numpy()), table["count"].to_numpy())
    return pa.table({"partners": partners})
