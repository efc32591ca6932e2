"""Account for every input record: `rejected/`, `scores.txt` and the counts."""

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import REJECTED, REJECTED_SCORE, SIDES, Reason
from pairsift.formats import storage, tables
from pairsift.formats.scores import format_scores
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import OUTPUT, SCRATCH, Gather, Stage, needed
from pairsift.transforms.summarize import Summarize, add_up, read_summary


class Account(Stage):
    name = "write"

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return (
            shards
            | Summarize("counts", _write_shard, add_up)
            | Gather()
            | "Join scores" >> beam.Map(_join_scores)
        )


def read_counts(corpus: Corpus) -> dict[str, int]:
    """Records by reason, the pairs `encoded`, and their `long_sides`."""
    return read_summary(corpus, "counts", Account.name).to_pylist()[0]


def _scores_path(shard: Shard) -> str:
    return shard.corpus.path(SCRATCH, tables.part_name(shard.index, "txt"))


def _write_shard(shard: Shard) -> pa.Table:
    table = shard.read("id", *SIDES, "reason", "score")
    reason = table["reason"].to_numpy()
    kept = reason == Reason.kept
    scores = np.where(kept, table["score"].to_numpy(), REJECTED_SCORE)
    storage.write_bytes(_scores_path(shard), format_scores(scores))
    if not kept.all():
        names = pa.array([it.name for it in Reason]).take(reason[~kept])
        rejected = table.select(["id", *SIDES]).filter(~kept).append_column("reason", names)
        name = tables.part_name(shard.index, "parquet")
        tables.write_parquet(shard.corpus.path(OUTPUT, "rejected", name), rejected)
    counts = dict(
        zip((it.name for it in Reason), np.bincount(reason, minlength=len(Reason)), strict=True)
    )
    # An encoded pair has a count of its long sides.
    long = (
        shard.read("long_sides")[0]
        if "long_sides" in shard.corpus.columns
        else pa.nulls(0, pa.int8())
    )
    counts |= {"encoded": pc.count(long).as_py(), "long_sides": pc.sum(long, min_count=0).as_py()}
    return pa.Table.from_pylist([counts])


def _join_scores(shards: list[Shard]) -> Shard:
    corpus = shards[0].corpus
    if needed(corpus, path := corpus.path(OUTPUT, "scores.txt")):
        if read_counts(corpus)["kept"] == corpus.pairs:  # readers need a file to find the columns
            name = tables.part_name(0, "parquet")
            tables.write_parquet(corpus.path(OUTPUT, "rejected", name), REJECTED.empty_table())
        with storage.create(path) as file:
            for shard in shards:
                file.write(storage.read_bytes(_scores_path(shard)))
    return shards[0]
