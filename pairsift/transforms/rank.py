"""Sort the kept pairs across the corpus, and write them as `ranked/`."""

from collections.abc import Iterator

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import EXTRA_PREFIX, RANKED
from pairsift.formats import tables
from pairsift.models.text.hashing import seeded_uniform
from pairsift.transforms.exchange import Exchange, Inbox
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import OUTPUT, Stage, advance, needed
from pairsift.transforms.summarize import Summarize, read_summary

SAMPLED_PER_SHARD = 100  # so that the ranges' sizes differ by about a tenth


class Rank(Stage):
    """Sends each pair to a range of scores, sorts each range, and numbers them all in turn."""

    name = "rank"
    passes = 4

    def __init__(self, count_side: str) -> None:
        super().__init__(count_side)
        self.count_side = count_side

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return (
            shards
            | Summarize("bounds", _sample_scores, _choose_bounds)
            | Exchange("ranges", self._send_to_range)
            | Summarize("totals", _count, pa.concat_tables)
            | "Write" >> beam.Map(_write_range)
        )

    def _send_to_range(self, shard: Shard) -> tuple[pa.Table, np.ndarray]:
        names = ["id", *(it for it in shard.corpus.columns if it != "reason" and it[0] != "_")]
        table, words = shard.read_kept(*names), shard.budget_words(self.count_side)
        bounds = sort_keys(read_summary(shard.corpus, "bounds"))
        return table.append_column("cumulative_words", [words]), np.searchsorted(
            bounds, sort_keys(table)
        )


def kept_words(corpus: Corpus) -> int:
    return int(read_summary(corpus, "totals", Rank.name)["words"].to_numpy().sum())


def sort_keys(table: pa.Table, by: str = "score") -> np.ndarray:
    """Best first, then by id. NumPy orders complex numbers by one part and then the other."""
    return -table[by].to_numpy() + 1j * table["id"].to_numpy()


def _sample_scores(shard: Shard) -> pa.Table:
    table = shard.read_kept("score", "id")
    rate = SAMPLED_PER_SHARD * shard.corpus.shards / shard.corpus.pairs
    table = table.filter(seeded_uniform(table["id"].to_numpy(), 0) < rate)
    return table.replace_schema_metadata({"ranges": str(shard.corpus.shards)})


def _choose_bounds(parts: Iterator[pa.Table]) -> pa.Table:
    sample = pa.concat_tables(parts)
    order = np.argsort(sort_keys(sample))
    # One bound fewer than there are shards; the ids split even a corpus of tied scores.
    ranges = min(int(sample.schema.metadata[b"ranges"]), len(order))
    return sample.take(order[np.arange(1, ranges) * len(order) // max(ranges, 1)])


def _count(inbox: Inbox) -> pa.Table:
    words = inbox.table("cumulative_words").column(0).to_numpy()
    return pa.table({"pairs": [len(words)], "words": [int(words.sum())]})


def _write_range(inbox: Inbox) -> Shard:
    corpus = inbox.corpus
    if needed(
        corpus, path := corpus.path(OUTPUT, "ranked", tables.part_name(inbox.index, "parquet"))
    ):
        pairs, words = (column.to_numpy() for column in read_summary(corpus, "totals").columns)
        # Some readers fail on a file with no rows, so one is written only if nothing was kept.
        if pairs[inbox.index] or (inbox.index == 0 and not pairs.any()):
            before = int(pairs[: inbox.index].sum()), int(words[: inbox.index].sum())
            tables.write_parquet(path, _number(inbox.table(), *before))
    advance(corpus, 1 / corpus.shards)
    return Shard(corpus, inbox.index)


def _number(table: pa.Table, pairs_before: int, words_before: int) -> pa.Table:
    table = table.take(np.argsort(sort_keys(table)))
    found = dict(zip(table.column_names, table.columns, strict=True))
    found["rank"] = pairs_before + np.arange(1, len(table) + 1)
    found["cumulative_words"] = words_before + np.cumsum(
        found["cumulative_words"].to_numpy(), dtype=np.int64
    )
    columns = {name: found.pop(name) for name in RANKED.names}
    for name in sorted(found, key=lambda name: name.startswith(EXTRA_PREFIX)):
        free = name.removeprefix(EXTRA_PREFIX)
        while free.casefold() in map(str.casefold, columns):  # SQL engines ignore case
            free = f"input_{free}"
        columns[free] = found[name]
    return pa.table(columns)
