"""COMET with TaU, adapted to each system in turn."""

from functools import partial

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.comet import MAX_TAU_SEGMENTS, TauSettings
from pairsift.errors import PairsiftError
from pairsift.formats import tables
from pairsift.models.comet.model import CometSpec, load_comet
from pairsift.models.comet.tau import Tau, adapt_and_score
from pairsift.models.metrics.segments import Segments
from pairsift.models.metrics.suite import as_mean
from pairsift.models.threads import thread_map
from pairsift.transforms.exchange import write_grouped
from pairsift.transforms.flow import Barrier, corpus_of
from pairsift.transforms.metrics import as_columns, list_systems
from pairsift.transforms.shard import Corpus, Shard, row_of, shard_of
from pairsift.transforms.stage import SCRATCH, Stage, Tasks, add_columns, advance, needed

TOGETHER = 16  # systems that go in step, and so share the encoder's work


class AdaptToSystems(Stage):
    """Adds `comet-tau` and `comet_uncertainty`. Each step needs the one before, so a group of
    systems is a single task, which spreads its batches over its worker's cores."""

    name = "tau"
    passes = 100  # nearly all of the time is inside the tasks, which report as they go
    reads = ("read",)

    def __init__(
        self, model: CometSpec, settings: TauSettings, seed: int, threads: int | None = None
    ) -> None:
        super().__init__(model, settings, seed)
        self.model, self.settings, self.seed, self.threads = model, settings, seed, threads
        self.device = model.device

    def check(self, corpus: Corpus) -> None:
        Tau(load_comet(self.model), self.settings, self.seed)
        if corpus.pairs > MAX_TAU_SEGMENTS * len(list_systems(corpus)):
            raise PairsiftError(f"comet-tau takes at most {MAX_TAU_SEGMENTS:,} segments a system")

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        names = list_systems(corpus_of(shards))
        groups = [names[start : start + TOGETHER] for start in range(0, len(names), TOGETHER)]
        return (
            shards
            | self.on_device(Tasks("Adapt", lambda corpus: len(groups), self._adapt, groups))
            | Barrier()
            | beam.Map(add_columns, partial(_collect, len(groups)))
        )

    def _adapt(self, corpus: Corpus, group: int, groups: list[list[str]]) -> None:
        if not needed(corpus, path := _group_path(corpus, group)):
            return
        parts = (it.read("address", *corpus.steps[0].columns) for it in corpus.every_shard())
        table = pa.concat_tables(it.filter(pc.field("system").isin(groups[group])) for it in parts)
        systems = [
            table.filter(pc.field("system") == it).sort_by("segment") for it in groups[group]
        ]
        found = adapt_and_score(
            self.model,
            self.settings,
            self.seed,
            [Segments(it).texts() for it in systems],
            thread_map(self.threads),
            lambda share: advance(corpus, (self.passes - 2) * share / len(groups)),
        )
        scores, uncertainty = np.concatenate(found, 1)
        addresses = np.concatenate([it["address"].to_numpy() for it in systems])
        columns = as_columns({"comet-tau": as_mean(scores)}) | {"comet_uncertainty": uncertainty}
        table = pa.table({"row": row_of(addresses)} | columns)
        write_grouped(path, table, shard_of(addresses), corpus.shards)


def _collect(groups: int, shard: Shard) -> pa.Table:
    paths = (_group_path(shard.corpus, group) for group in range(groups))
    table = pa.concat_tables(tables.read_table(it, batch=shard.index) for it in paths)
    return shard.spread(table.drop_columns("row"), table["row"].to_numpy())


def _group_path(corpus: Corpus, group: int) -> str:
    return corpus.path(SCRATCH, f"systems-{group}.arrow")
