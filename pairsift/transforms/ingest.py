"""Cut the input into shards. This is a job of its own: the rest is planned by its result."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import apache_beam as beam
import numpy as np
import pyarrow as pa
import xxhash
from pydantic import TypeAdapter

from pairsift.data_schemas.language import parse_language
from pairsift.data_schemas.settings import InputSettings
from pairsift.formats import storage, tables
from pairsift.formats.corpus import SHARD_ROWS, read_shards
from pairsift.models.text.characters import utf8_buffers
from pairsift.transforms.progress import Progress, report
from pairsift.transforms.shard import INDEX, Corpus, Step
from pairsift.transforms.stage import Gather, Spread, make_key

NAME = "read"
SHARDS = "shards"
MANIFEST = "corpus.json"

# Gives each shard, with the share of the input read so far, or 0 if that is not known.
Reader = Callable[[], Iterator[tuple[pa.Table, float]]]


class Ingest(beam.PTransform):
    """Write the input's shards into `work`. Afterwards `open_corpus` finds them.

    A shard's file is named by its content, so changed input never meets stale work.
    """

    def __init__(self, read: Reader, langs: Sequence[str], work: str) -> None:
        super().__init__(NAME)
        self.read, self.langs, self.work = read, langs, work

    @classmethod
    def corpus(cls, settings: InputSettings, work: str, shard_rows: int = SHARD_ROWS) -> "Ingest":
        return cls(partial(read_shards, settings, shard_rows), settings.langs, work)

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        write = beam.Map(_ingest, self.read, self.langs)
        return begin | beam.Create([self.work]) | "Write shards" >> write


class ReadShards(beam.PTransform):
    """The shards of an ingested corpus, where the other stages start."""

    def __init__(self, corpus: Corpus) -> None:
        super().__init__("shards")
        self.corpus = corpus

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        return (
            begin
            | beam.Create(list(enumerate(self.corpus.every_shard())), reshuffle=False)
            | Spread()
        )


class SaveCorpus(beam.PTransform):
    """End a job by recording its steps, for `open_corpus` to find."""

    def expand(self, shards: beam.PCollection) -> beam.PCollection:
        return shards | Gather() | beam.Map(lambda every: _save(every[0].corpus))


def open_corpus(work: str) -> Corpus:
    """The corpus as the last job left it."""
    corpus = TypeAdapter(Corpus).validate_json(storage.read_bytes(storage.join(work, MANIFEST)))
    return replace(corpus, work=work, clock=time.time())


def _save(corpus: Corpus) -> None:
    storage.write_bytes(storage.join(corpus.work, MANIFEST), TypeAdapter(Corpus).dump_json(corpus))


def _ingest(work: str, read: Reader, langs: Sequence[str]) -> None:
    start = time.time()
    index: list[tuple[str, int]] = []
    pairs = 0
    for table, share in read():
        name = f"{SHARDS}/{len(index):06d}-{_hash(table)}.arrow"
        if not storage.exists(path := storage.join(work, name)):
            tables.write_table(path, table)
        index.append((name, len(table)))
        pairs, columns = pairs + len(table), tuple(table.column_names)
        report(work, Progress(NAME, len(table), round(pairs / share) if share else None))
    step = Step(NAME, make_key(index), columns=columns, seconds=time.time() - start)
    storage.write_bytes(storage.join(work, step.folder, INDEX), json.dumps(index).encode())
    source, target = map(parse_language, langs)
    _save(Corpus(work, (source, target), len(index), pairs, (step,), time.time()))
    report(work, Progress(NAME, 0, pairs, finished=True))


def _hash(table: pa.Table) -> str:
    """Of the values alone: Arrow's buffers also hold padding and their neighbours' bytes."""
    digest = xxhash.xxh3_128(repr(table.column_names).encode())
    for column in table.columns:
        if pa.types.is_string(column.type):
            data, offsets = utf8_buffers(column)
            digest.update(data[offsets[0] : offsets[-1]].data)
            digest.update(np.diff(offsets).data)
            digest.update(column.is_null().to_numpy())
        else:
            digest.update(column.to_numpy())
    return digest.hexdigest()
