"""Regroup rows across the corpus. The rows stay in files; Beam groups references to them.

A sender writes one file with a batch for each receiver. Past `FAN_OUT` receivers, rows go through
relays in two rounds, so that S senders and P receivers make about 2·S·√P reads and not S·P.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.formats import tables
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import SCRATCH, advance, needed

FAN_OUT = 64
DESTINATION = "destination"

Send = Callable[[Any], tuple[pa.Table, np.ndarray]]


@dataclass(frozen=True)
class Parcel:
    corpus: Corpus
    sender: int
    path: str
    batch: int


@dataclass(frozen=True)
class Inbox(Shard):
    """The rows sent to one index. There are as many inboxes as shards."""

    parcels: tuple[tuple[str, int], ...]

    def received(self, *columns: str) -> Iterator[pa.Table]:
        """In the senders' order. Some tables may be empty."""
        return (tables.read_table(path, columns, batch) for path, batch in self.parcels)

    def table(self, *columns: str) -> pa.Table:
        return pa.concat_tables(self.received(*columns)).combine_chunks()


class Exchange(beam.PTransform):
    """Shards or inboxes in, inboxes out. `send` gives a table and an inbox's index for each row."""

    def __init__(self, label: str, send: Send, fan_out: int = FAN_OUT) -> None:
        super().__init__(label)
        self.send, self.fan_out = send, fan_out

    def expand(self, senders: beam.PCollection) -> beam.PCollection:
        return (
            senders
            | "Send" >> beam.FlatMap(_send, self.label, self.send, self.fan_out)
            | "To relays" >> beam.GroupByKey()
            | "Relay" >> beam.FlatMap(_relay, self.label, self.fan_out)
            | "To inboxes" >> beam.GroupByKey()
            | "Receive" >> beam.Map(_receive)
        )


def by_hash(keys: np.ndarray, corpus: Corpus) -> np.ndarray:
    return (keys & np.uint64(0xFFFFFFFF)).astype(np.int64) % corpus.shards


def _span(corpus: Corpus, fan_out: int) -> int:
    """How many inboxes one relay serves, and how many senders. 1 means that no relay is needed."""
    return 1 if corpus.shards <= fan_out else math.isqrt(corpus.shards - 1) + 1


def _send(sender: Shard, name: str, send: Send, fan_out: int) -> Iterator[tuple[int, Parcel]]:
    corpus = sender.corpus
    span = _span(corpus, fan_out)
    groups = -(-corpus.shards // span)
    path = corpus.path(SCRATCH, name, tables.part_name(sender.index, "arrow"))
    if needed(corpus, path):
        table, destinations = send(sender)
        if span > 1:
            table = table.append_column(DESTINATION, [destinations.astype(np.int32)])
        write_grouped(path, table, destinations // span, groups)
    advance(corpus, 1 / corpus.shards)
    block = sender.index // span if span > 1 else 0
    for group in range(groups):
        yield block * groups + group, Parcel(corpus, sender.index, path, group)


def _relay(
    grouped: tuple[int, Iterable[Parcel]], name: str, fan_out: int
) -> Iterator[tuple[int, Parcel]]:
    relay, parcels = grouped[0], list(grouped[1])
    corpus, group = parcels[0].corpus, parcels[0].batch
    span = _span(corpus, fan_out)
    if span == 1:
        yield from ((group, parcel) for parcel in parcels)
        return
    path = corpus.path(SCRATCH, name, f"relay-{relay:06d}.arrow")
    inboxes = range(group * span, min((group + 1) * span, corpus.shards))
    if needed(corpus, path):
        table = _receive((group, parcels)).table()
        places = table[DESTINATION].to_numpy() - inboxes.start
        write_grouped(path, table.drop_columns(DESTINATION), places, len(inboxes))
    for batch, inbox in enumerate(inboxes):
        yield inbox, Parcel(corpus, relay, path, batch)


def _receive(grouped: tuple[int, Iterable[Parcel]]) -> Inbox:
    parcels = sorted(grouped[1], key=lambda parcel: parcel.sender)
    return Inbox(parcels[0].corpus, grouped[0], tuple((it.path, it.batch) for it in parcels))


def write_grouped(path: str, table: pa.Table, groups: np.ndarray, count: int) -> None:
    """A batch for each group, which a reader can take without the others."""
    order = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")  # a radix sort
    columns = [column.combine_chunks() for column in table.columns]
    edges = np.cumsum(np.bincount(groups, minlength=count))[:-1]
    batches = (
        pa.record_batch([column.take(rows) for column in columns], schema=table.schema)
        for rows in np.split(order, edges)
    )
    tables.write_batches(path, table.schema, batches)
