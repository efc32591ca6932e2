"""Shards in the work folder: writing them, and starting and ending a job over them."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import apache_beam as beam
import numpy as np
import pyarrow as pa
import xxhash
from pydantic import TypeAdapter

from pairsift.data_schemas.language import parse_language
from pairsift.data_schemas.summary import Origin
from pairsift.formats import storage, tables
from pairsift.models.text.characters import utf8_buffers
from pairsift.runners.progress import Progress, report
from pairsift.transforms.flow import Gather, Start, plan_for
from pairsift.transforms.shard import INDEX, Corpus, Shard, Step
from pairsift.transforms.stage import fresh_key, make_key

NAME = "read"
SHARDS = "shards"
MANIFEST, ORIGINS = "corpus.json", "origins.json"


class Ingestion(beam.PTransform):
    """Writes an input's shards into `work`. This is a job of its own: the rest is planned by its
    result. A shard's file is named by its content, so changed input never meets stale work."""

    def __init__(self, langs: Sequence[str], work: str, key: str) -> None:
        """If `manifest` exists, an input with this `key` is there already."""
        super().__init__(NAME)
        self.langs, self.work, self.manifest = langs, work, f"input-{key}.json"

    def write_shard(self, table: pa.Table) -> tuple[str, int]:
        table = table.combine_chunks()
        name = f"{SHARDS}/{_hash(table)}.arrow"
        if not storage.exists(path := storage.join(self.work, name)):
            tables.write_table(path, table)
        return name, len(table)

    def finish(self, shards: Sequence[tuple[str, int]], origins: Sequence[Origin] = ()) -> None:
        ends = np.cumsum([rows for _, rows in shards]).tolist()
        index = [(name, rows, end - rows) for (name, rows), end in zip(shards, ends, strict=True)]
        columns = tuple(tables.read_schema(storage.join(self.work, shards[0][0])).names)
        step = Step(NAME, make_key(index), columns=columns)
        source, target = map(parse_language, self.langs)
        corpus = Corpus(
            self.work, (source, target), len(index), ends[-1], (step,), 0, self.manifest
        )
        storage.write_bytes(corpus.path(INDEX), json.dumps(index).encode())
        listed = TypeAdapter(list[Origin]).dump_json(list(origins))
        storage.write_bytes(storage.join(self.work, self.manifest + ORIGINS), listed)
        for name in (MANIFEST, self.manifest):
            _save(corpus, name)
        report(self.work, Progress(NAME, 0, corpus.pairs, finished=True))


class IngestStream(Ingestion):
    """The tables that `read` gives become the shards, in one task."""

    def __init__(
        self, read: Callable[[], Iterable[pa.Table]], langs: Sequence[str], work: str
    ) -> None:
        super().__init__(langs, work, fresh_key())
        self.read = read

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        return begin | Start(partial(range, 1)) | "Write shards" >> beam.Map(self._ingest)

    def _ingest(self, task: int) -> None:
        self.finish(list(self._write(self.read())))

    def _write(self, found: Iterable[pa.Table]) -> Iterator[tuple[str, int]]:
        for table in found:
            yield self.write_shard(table)
            report(self.work, Progress(NAME, len(table), None))


class ReadShards(beam.PTransform):
    """The shards of an ingested corpus, where the other stages start."""

    def __init__(self, corpus: Corpus) -> None:
        super().__init__("shards")
        self.corpus = corpus

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        plan_for(begin.pipeline, self.corpus)
        return begin | Start(self.corpus.every_shard)


class SaveCorpus(Gather):
    """End a job by recording its steps, for `open_corpus` to find."""

    def __init__(self, name: str = MANIFEST) -> None:
        super().__init__(_save_last, name)


def _save_last(shards: list[Shard], name: str) -> list[Shard]:
    _save(shards[0].corpus, name)
    return []


def _save(corpus: Corpus, name: str) -> None:
    storage.write_bytes(storage.join(corpus.work, name), TypeAdapter(Corpus).dump_json(corpus))


def open_corpus(work: str, name: str = MANIFEST) -> Corpus:
    """The corpus as the last job left it."""
    corpus = TypeAdapter(Corpus).validate_json(storage.read_bytes(storage.join(work, name)))
    return replace(corpus, work=work, clock=time.time())


def read_origins(corpus: Corpus) -> list[Origin]:
    listed = storage.read_bytes(storage.join(corpus.work, corpus.manifest + ORIGINS))
    return TypeAdapter(list[Origin]).validate_json(listed)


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
