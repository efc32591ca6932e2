"""Account for every input record: `rejected/`, `scores.txt` and the counts."""

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import REJECTED, REJECTED_SCORE, Reason
from pairsift.formats import storage, tables
from pairsift.formats.scores import format_scores
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import OUTPUT, SCRATCH, Stage, Tasks, needed
from pairsift.transforms.summarize import Summarize, add_up, read_summary


class Account(Stage):
    name = "write"
    passes = 2

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return (
            shards
            | Summarize("counts", _write_shard, add_up)
            | Tasks("Join scores", lambda corpus: 1, _join_scores)
        )


def read_counts(corpus: Corpus) -> dict[str, int]:
    """Records by reason, the pairs `encoded`, their `long_sides`, and those `repaired`."""
    return read_summary(corpus, "counts", Account.name).to_pylist()[0]


def _scores_path(shard: Shard) -> str:
    return shard.corpus.path(SCRATCH, tables.part_name(shard.index, "txt"))


def _rejected(shard: Shard) -> pa.Table:
    names = [*REJECTED.names, *["origin"] * ("origin" in shard.corpus.columns)]
    table = shard.read(*names).filter(~shard.kept())
    reasons = pa.array([it.name for it in Reason]).take(table["reason"])
    return table.set_column(names.index("reason"), "reason", reasons)


def _write_shard(shard: Shard) -> pa.Table:
    table = shard.read("reason", "score")
    reason = table["reason"].to_numpy()
    kept = reason == Reason.kept
    scores = np.where(kept, table["score"].to_numpy(), REJECTED_SCORE)
    storage.write_bytes(_scores_path(shard), format_scores(scores))
    if not kept.all():
        name = tables.part_name(shard.index, "parquet")
        tables.write_parquet(shard.corpus.path(OUTPUT, "rejected", name), _rejected(shard))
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
    repaired = shard.read("repaired")[0].to_numpy() if "repaired" in shard.corpus.columns else []
    return pa.Table.from_pylist([counts | {"repaired": int(np.sum(repaired))}])


def _join_scores(corpus: Corpus, task: int) -> None:
    if needed(corpus, path := corpus.path(OUTPUT, "scores.txt")):
        if read_counts(corpus)["kept"] == corpus.pairs:  # readers need a file to find the columns
            name = tables.part_name(0, "parquet")
            empty = _rejected(Shard(corpus, 0))
            tables.write_parquet(corpus.path(OUTPUT, "rejected", name), empty)
        with storage.create(path) as file:
            for shard in corpus.every_shard():
                file.write(storage.read_bytes(_scores_path(shard)))
