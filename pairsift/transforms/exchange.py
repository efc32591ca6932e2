"""Regroup rows across the corpus. The rows stay in files, whose names follow from the shards'.

A sender writes one file with a batch for each receiver. Past `FAN_OUT` receivers, rows go through
relays in two rounds, so that S shards make about 2·S·√S reads and not S². Beam carries one
reference for each shard.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.formats import tables
from pairsift.transforms.flow import Barrier, corpus_of
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import SCRATCH, advance, needed

FAN_OUT = 64
DESTINATION = "destination"

Send = Callable[[Any], tuple[pa.Table, np.ndarray]]


@dataclass(frozen=True)
class Route:
    """Shards are in blocks of `span`. A relay takes one block's rows for another block."""

    name: str
    shards: int
    span: int  # 1 if there are no relays

    @property
    def blocks(self) -> int:
        return -(-self.shards // self.span)

    def block(self, number: int) -> range:
        return range(number * self.span, min((number + 1) * self.span, self.shards))

    def sent(self, corpus: Corpus, sender: int) -> str:
        return corpus.path(SCRATCH, self.name, tables.part_name(sender, "arrow"))

    def relayed(self, corpus: Corpus, senders: int, receivers: int) -> str:
        return corpus.path(SCRATCH, self.name, f"relay-{senders}-{receivers}.arrow")


@dataclass(frozen=True)
class Inbox(Shard):
    """The rows sent to one index. There are as many inboxes as shards."""

    route: Route

    def received(self, *columns: str) -> Iterator[pa.Table]:
        """In the senders' order. Some tables may be empty."""
        route, (own, place) = self.route, divmod(self.index, self.route.span)
        for block in range(route.blocks):
            if route.span == 1:
                yield tables.read_table(route.sent(self.corpus, block), columns, own)
            else:
                yield tables.read_table(route.relayed(self.corpus, block, own), columns, place)

    def table(self, *columns: str) -> pa.Table:
        return pa.concat_tables(self.received(*columns)).combine_chunks()


class Exchange(beam.PTransform):
    """Shards or inboxes in, inboxes out. `send` gives a table and an inbox's index for each row."""

    def __init__(self, label: str, send: Send, fan_out: int = FAN_OUT) -> None:
        super().__init__(label)
        self.send, self.fan_out = send, fan_out

    def expand(self, senders: beam.PCollection) -> beam.PCollection:
        shards = corpus_of(senders).shards
        route = Route(
            self.label, shards, 1 if shards <= self.fan_out else math.isqrt(shards - 1) + 1
        )
        sent = senders | beam.Map(_send, route, self.send) | "Sent" >> Barrier()
        if route.span > 1:
            sent = sent | beam.Map(_relay, route) | "Relayed" >> Barrier()
        return sent | "Receive" >> beam.Map(lambda shard: Inbox(shard.corpus, shard.index, route))


def by_hash(keys: np.ndarray, corpus: Corpus) -> np.ndarray:
    return (keys & np.uint64(0xFFFFFFFF)).astype(np.int64) % corpus.shards


def _send(sender: Shard, route: Route, send: Send) -> Shard:
    corpus = sender.corpus
    if needed(corpus, path := route.sent(corpus, sender.index)):
        table, destinations = send(sender)
        if route.span > 1:
            table = table.append_column(
                DESTINATION, [(destinations % route.span).astype(np.uint16)]
            )
        write_grouped(path, table, destinations // route.span, route.blocks)
    advance(corpus, 1 / corpus.shards)
    return Shard(corpus, sender.index)


def _relay(task: Shard, route: Route) -> Shard:
    corpus = task.corpus
    for relay in range(task.index, route.blocks**2, route.shards):
        senders, receivers = divmod(relay, route.blocks)
        if needed(corpus, path := route.relayed(corpus, senders, receivers)):
            paths = (route.sent(corpus, sender) for sender in route.block(senders))
            table = pa.concat_tables(tables.read_table(it, batch=receivers) for it in paths)
            places = table[DESTINATION].to_numpy()
            write_grouped(
                path, table.drop_columns(DESTINATION), places, len(route.block(receivers))
            )
    return task


def write_grouped(path: str, table: pa.Table, groups: np.ndarray, count: int) -> None:
    """A batch for each group, which a reader can take without the others."""
    order = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")  # a radix sort
    columns = [column.combine_chunks().take(order) for column in table.columns]
    whole, sizes = (
        pa.record_batch(columns, schema=table.schema),
        np.bincount(groups, minlength=count),
    )
    tables.write_batches(
        path, table.schema, map(whole.slice, np.cumsum(sizes) - sizes, sizes), True
    )
