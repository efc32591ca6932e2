"""COMET on the top of the ranking, and a new order for those pairs."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import SIDES
from pairsift.data_schemas.comet import TauSettings
from pairsift.data_schemas.settings import FilterSettings
from pairsift.formats import model_files
from pairsift.models.comet.model import CometSpec, load_comet
from pairsift.models.comet.pooling import Texts
from pairsift.models.comet.tau import Tau
from pairsift.models.encoder.hardware import use_one_thread
from pairsift.models.lots import cut_by_budget
from pairsift.models.threads import thread_map
from pairsift.transforms.pieces import PiecewiseStage
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import Stage, Tasks, needed
from pairsift.transforms.summarize import read_summary
from pairsift.transforms.top import BlendRanks, MarkTop, sample_top

PIECE_BYTES = {"cpu": 50_000, "cuda": 5_000_000}
ADAPTED = "adapted.safetensors"


def comet_stages(settings: FilterSettings) -> Iterator[Stage]:
    model, tau = CometSpec.resolve(settings, settings), None
    yield MarkTop(settings.comet_budget)
    if settings.tau:
        method = settings.tau_method or "cheap"
        tau = TauSettings.of(settings).model_copy(update={"tau_method": method})
        yield AdaptToSample(model, tau, settings.tau_pairs, settings.seed, settings.workers)
    yield ScoreTop(model, tau, settings.seed)
    yield BlendRanks("comet", settings.comet_weight)


def _texts(table: pa.Table) -> Texts:
    return Texts(table["target"].to_pylist(), table["source"].to_pylist())


class AdaptToSample(Stage):
    """Runs TaU once, on a seeded sample of the top, and keeps the parameters for every worker."""

    name = "tau"
    passes = 2

    def __init__(
        self, model: CometSpec, tau: TauSettings, pairs: int, seed: int, threads: int | None = None
    ) -> None:
        super().__init__(model, tau, pairs, seed)
        self.model, self.tau, self.pairs, self.seed, self.threads = model, tau, pairs, seed, threads
        self.device = model.device

    def check(self, corpus: Corpus) -> None:
        Tau(load_comet(self.model), self.tau, self.seed)

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        found = shards | sample_top("sample", self.pairs, self.seed)
        return found | self.on_device(Tasks("Adapt", lambda corpus: 1, self._adapt))

    def _adapt(self, corpus: Corpus, task: int) -> None:
        if needed(corpus, path := corpus.path(ADAPTED)):
            use_one_thread()
            tau = Tau(load_comet(self.model), self.tau, self.seed, thread_map(self.threads))
            tau.run([_texts(read_summary(corpus, "sample"))], [adapter := tau.adapter()])
            model_files.write_arrays(path, adapter.parameters())


class ScoreTop(PiecewiseStage):
    """Adds `comet`, and after `AdaptToSample`, `comet_uncertainty`."""

    name = "comet"

    def __init__(self, model: CometSpec, tau: TauSettings | None = None, seed: int = 0) -> None:
        super().__init__(model, tau, seed)
        self.model, self.tau, self.seed, self.device = model, tau, seed, model.device

    def check(self, corpus: Corpus) -> None:
        self.model.load()

    def models(self, corpus: Corpus) -> dict[str, dict[str, Any]]:
        adapted = {"tau": self.tau.signature(self.seed)} if self.tau else {}
        return {"comet": asdict(self.model)} | adapted

    def notes(self, corpus: Corpus) -> list[str]:
        return self.model.notes()

    def cut(self, shard: Shard) -> tuple[pa.Table, list[np.ndarray]]:
        table, rows = shard.read(*SIDES), np.flatnonzero(shard.read("_top")["_top"].to_numpy())
        sizes = pc.add(*map(pc.binary_length, table.columns)).to_numpy()[rows]
        budget = PIECE_BYTES[self.model.device.partition(":")[0]]
        return table, [rows[span] for span in cut_by_budget(sizes, budget)]

    def score(self, shard: Shard, piece: pa.Table, advance: Callable[[float], None]) -> pa.Table:
        use_one_thread()
        found: Any = np.zeros((2, 0))
        if self.tau:
            tau = Tau(load_comet(self.model), self.tau, self.seed)
            adapted = model_files.read_arrays(shard.corpus.path(ADAPTED, step=AdaptToSample.name))
            [found] = tau.run([_texts(piece)], [tau.adapter().assign(adapted)], learn=False)
        elif len(piece):
            found = [self.model.load().score(*_texts(piece))]
        advance(1)
        names = ["comet", "comet_uncertainty"][: 1 + bool(self.tau)]
        return pa.table({it: found[n].astype(np.float32) for n, it in enumerate(names)})
