"""Counts, curves and examples from each shard, which merge without growing."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pairsift.data_schemas.columns import RANKED, SIDES, Reason
from pairsift.formats import storage, tables
from pairsift.models.text.characters import decode
from pairsift.models.text.hashing import seeded_uniform
from pairsift.models.text.words import find_words
from pairsift.transforms.rank import Rank
from pairsift.transforms.shard import Shard
from pairsift.transforms.stage import OUTPUT
from pairsift.transforms.summarize import pack, sum_by, unpack

EDGES = np.array([-1, 0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1])  # of the score bands
BINS, POINTS, EXAMPLES, SHOWN_LENGTH = 50, 200, 4, 400
WORDS = 4000  # those with the lowest hashes stand for the vocabulary, to within 2%


def evenly(count: int, most: int) -> np.ndarray:
    """Row numbers from the first to the last."""
    return np.linspace(0, count - 1, min(count, most), dtype=int)


def survey_shard(side: str, shard: Shard) -> pa.Table:
    """Of a shard's records, and of the range of the ranking that has the same number."""
    ranked, name = RANKED.empty_table(), tables.part_name(shard.index, "parquet")
    if storage.exists(path := shard.corpus.path(OUTPUT, "ranked", name, step=Rank.name)):
        with storage.open_bytes(path) as file:
            ranked = pq.ParquetFile(file).read(RANKED.names, use_threads=False)
    bins = {it: np.floor(ranked[it].to_numpy() * BINS).astype(int) for it in ("score", "quality")}
    bins["band"] = np.searchsorted(EDGES, ranked["score"].to_numpy(), "right") - 1
    counts = (_count(of=pa.repeat(name, len(ranked)), bin=it) for name, it in bins.items())
    points = evenly(len(ranked), POINTS // shard.corpus.shards + 2)
    words = find_words(decode(ranked[side])).hashes
    firsts = pa.table(
        {"hash": words.items, "at": ranked["cumulative_words"].to_numpy()[words.owners]}
    )
    records = shard.read("id", *SIDES, "reason")
    origins = (
        shard.read("origin")[0] if "origin" in shard.corpus.columns else pa.repeat("", shard.rows)
    )
    rejected = records.rename_columns({"reason": "group"})
    return pack(
        counts=pa.concat_tables(counts),
        reasons=_count(origin=origins, reason=records["reason"]),
        curve=ranked.select(["cumulative_words", "score"]).take(points),
        words=_lowest_hashes(firsts),
        kept=_examples(
            ranked.select(["id", *SIDES, "score"]).append_column("group", [bins["band"]])
        ),
        rejected=_examples(rejected).filter(pc.field("group") != int(Reason.kept)),
    )


def merge_surveys(parts: Iterator[pa.Table]) -> pa.Table:
    total = next(parts)
    for part in parts:
        both = unpack(total, part)
        total = pack(
            counts=sum_by(["of", "bin"], both["counts"]),
            reasons=sum_by(["origin", "reason"], both["reasons"]),
            curve=both["curve"],
            words=_lowest_hashes(both["words"]),
            kept=_examples(both["kept"]),
            rejected=_examples(both["rejected"]),
        )
    return total


def _count(**keys: object) -> pa.Table:
    table = pa.table(keys)
    return sum_by(list(keys), table.append_column("pairs", [np.ones(len(table), int)]))


def _lowest_hashes(words: pa.Table) -> pa.Table:
    """Each with the first place that it has."""
    hashes = words["hash"].to_numpy()
    for share in (1 / 16, 1):  # most of a large shard's words need not be grouped
        few = words.filter(hashes <= np.uint64(int(share * 2**64) - 1))
        firsts = few.group_by("hash", use_threads=False).aggregate([("at", "min")])
        if len(firsts) >= WORDS:
            break
    lowest = firsts.take(np.argsort(firsts["hash"].to_numpy())[:WORDS])
    return pa.table({"hash": lowest["hash"], "at": lowest["at_min"]})


def _examples(table: pa.Table) -> pa.Table:
    """The same few of each `group`, however the rows were divided."""
    groups = table["group"].to_numpy()
    order = np.lexsort((seeded_uniform(table["id"].to_numpy(), 0), groups))
    table = table.take(
        order[np.arange(len(order)) - np.searchsorted(groups[order], groups[order]) < EXAMPLES]
    )
    for side in SIDES:
        long = pc.greater(pc.utf8_length(table[side]), SHOWN_LENGTH)
        cut = pc.binary_join_element_wise(
            pc.utf8_slice_codeunits(table[side], 0, SHOWN_LENGTH), "…", ""
        )
        table = table.set_column(
            table.column_names.index(side), side, pc.if_else(long, cut, table[side])
        )
    return table
