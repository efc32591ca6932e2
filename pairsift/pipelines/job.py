"""Run stages over an input: one Beam job to cut it into shards, and one for all the rest."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import cache

import apache_beam as beam

from pairsift.data_schemas.options import flag
from pairsift.data_schemas.running import RunSettings
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.models.machine import workers_are
from pairsift.pipelines.folders import OutputFolder
from pairsift.pipelines.paths import every_path, workers_local_paths
from pairsift.runners.choice import choose_runner
from pairsift.runners.progress import Listener, watching
from pairsift.runners.runner import Runner
from pairsift.transforms.ingest import Ingestion, ReadShards, SaveCorpus, open_corpus
from pairsift.transforms.shard import Corpus
from pairsift.transforms.stage import Stage, fresh_key


@dataclass(frozen=True)
class Jobs:
    runner: Runner

    def ingest(self, reading: Ingestion) -> Corpus:
        start = time.time()
        if not storage.exists(storage.join(reading.work, reading.manifest)):
            self.runner.run("read", lambda pipeline: pipeline | copy(reading))
        corpus = self._result(reading.work, reading.manifest)
        return replace(corpus, steps=(replace(corpus.steps[0], seconds=time.time() - start),))

    def run(self, corpus: Corpus, stages: Sequence[Stage]) -> Corpus:
        for stage in stages:
            stage.check(corpus)
        # A job on a cluster can outlive its driver, so each leaves its result under its own name.
        result = f"job-{fresh_key()}.json"

        def build(pipeline: beam.Pipeline) -> None:
            shards = pipeline | ReadShards(corpus)
            for stage in stages:
                shards |= stage
            shards | SaveCorpus(result)

        self.runner.run("score", build)
        return self._result(corpus.work, result)

    def _result(self, work: str, name: str) -> Corpus:
        if not storage.exists(storage.join(work, name)):
            raise PairsiftError(f"the job ended, but left no result in {work}. Was it a dry run?")
        return open_corpus(work, name)


@contextmanager
def jobs_in(folder: OutputFolder, settings: RunSettings, listener: Listener) -> Iterator[Jobs]:
    """Hold the folder and the engine."""
    runner, local = choose_runner(settings), workers_local_paths(settings)
    if not runner.shares_disk and local:
        named = ", ".join(dict.fromkeys(flag(name) for name, _ in local))
        raise PairsiftError(
            f"{settings.runner}'s workers cannot see this disk; use an object store for {named}"
        )
    for _, path in local if settings.runner != "local" else ():
        if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
            raise PairsiftError(f"{path} is a pipe, which only --runner local can read")
    folder.check_free(
        path for name, path in every_path(settings) if name not in ("out", "model", "lid")
    )
    with folder.claimed(), watching(folder.work, listener), runner.connected():
        for path in [folder.marker, *filter(os.path.exists, dict(local).values())]:
            runner.check_visible(path)
        with workers_are(cache(runner.machine)):
            yield Jobs(runner)
