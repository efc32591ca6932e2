"""Run stages over an input: one Beam job to cut it into shards, and one for all the rest."""

import os
from collections.abc import Sequence
from typing import TypeVar

from pairsift.data_schemas.settings import INPUT_OPTIONS, RunSettings
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.runners.local import local_pipeline
from pairsift.transforms.ingest import Ingest, ReadShards, SaveCorpus, open_corpus
from pairsift.transforms.shard import Corpus
from pairsift.transforms.stage import Stage

S = TypeVar("S", bound=RunSettings)


def with_absolute_paths(settings: S) -> S:
    """Raises if an input file is missing."""
    for path in settings.input_files():
        if not storage.exists(storage.absolute(path)) or (
            os.path.isdir(path) and path != getattr(settings, "table", None)
        ):
            raise PairsiftError(f"{path} is not a file")
    changes: dict[str, object] = {}
    for name in (*INPUT_OPTIONS, "model", "out"):
        # A system is known by its file's name, so a link to one is left as it is.
        if (value := getattr(settings, name, None)) and name != "systems":
            several = isinstance(value, tuple)
            changes[name] = (
                tuple(map(storage.absolute, value)) if several else storage.absolute(value)
            )
    return settings.model_copy(update=changes)


def ingest(settings: RunSettings, reading: Ingest) -> Corpus:
    with local_pipeline(settings.workers, settings.beam_args) as pipeline:
        pipeline | reading
    return open_corpus(reading.work)


def run_stages(settings: RunSettings, corpus: Corpus, stages: Sequence[Stage]) -> Corpus:
    for stage in stages:
        stage.check(corpus)
    with local_pipeline(settings.workers, settings.beam_args) as pipeline:
        shards = pipeline | ReadShards(corpus)
        for stage in stages:
            shards |= stage
        shards | SaveCorpus()
    return open_corpus(corpus.work)
