"""Run stages over an input: one Beam job to cut it into shards, and one for all the rest."""

import os
from collections.abc import Sequence
from typing import TypeVar

from pairsift.data_schemas.settings import INPUT_OPTIONS, TrainSettings
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.runners.local import local_pipeline
from pairsift.transforms.duplicates import Deduplicate
from pairsift.transforms.ingest import Ingest, ReadShards, SaveCorpus, open_corpus
from pairsift.transforms.rules import ApplyRules
from pairsift.transforms.sample import DrawSample
from pairsift.transforms.shard import Corpus
from pairsift.transforms.stage import Stage

S = TypeVar("S", bound=TrainSettings)


def with_absolute_paths(settings: S) -> S:
    """Raises if an input file is missing."""
    for path in settings.input_files():
        if not storage.exists(storage.absolute(path)) or os.path.isdir(path):
            raise PairsiftError(f"{path} is not a file")
    changes: dict[str, object] = {}
    for name in (*INPUT_OPTIONS, "model", "out"):
        if value := getattr(settings, name, None):
            several = isinstance(value, tuple)
            changes[name] = (
                tuple(map(storage.absolute, value)) if several else storage.absolute(value)
            )
    return settings.model_copy(update=changes)


def cleaning_stages(settings: TrainSettings) -> list[Stage]:
    stages: list[Stage] = [ApplyRules(settings, settings.check_langs)]
    if settings.duplicates != "off":
        stages.append(Deduplicate(near=settings.duplicates == "near"))
    return [*stages, DrawSample(settings.seed, settings.learn_pairs)]


def run_stages(settings: TrainSettings, work: str, stages: Sequence[Stage]) -> Corpus:
    with local_pipeline(settings.workers, settings.beam_args) as pipeline:
        pipeline | Ingest(settings, work)
    corpus = open_corpus(work)
    for stage in stages:
        stage.check(corpus)
    with local_pipeline(settings.workers, settings.beam_args) as pipeline:
        shards = pipeline | ReadShards(corpus)
        for stage in stages:
            shards |= stage
        shards | SaveCorpus()
    return open_corpus(work)
