"""Corpora into shards, in parallel: parse files and ranges, then cut their rows by `id`.

The second round makes the shards the same whatever files and format the records came in.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeVar

import apache_beam as beam
import pyarrow as pa
from pydantic import TypeAdapter

from pairsift.data_schemas.columns import EXTRA_PREFIX, SIDES
from pairsift.data_schemas.settings import InputSettings
from pairsift.data_schemas.summary import Origin
from pairsift.errors import PairsiftError
from pairsift.formats import corpus, storage, tables
from pairsift.formats.aligned import join_sides, misaligned
from pairsift.formats.layout import MAX_COLUMNS
from pairsift.formats.lines import Tally
from pairsift.formats.part import Part
from pairsift.formats.preview import read_preview
from pairsift.formats.sources import Source, find_sources
from pairsift.runners.progress import Progress, report
from pairsift.transforms.flow import Gather, Start
from pairsift.transforms.ingest import NAME, Ingestion
from pairsift.transforms.stage import fresh_key, make_key

T = TypeVar("T")

_adapter: Callable[[type], TypeAdapter] = cache(TypeAdapter)


@dataclass(frozen=True)
class Parsed:
    index: int
    source: int
    side: int
    chunks: list[tuple[str, int]]  # each file, and its rows
    columns: list[str]
    tally: Tally


class Run(NamedTuple):
    """Some of a chunk's rows."""

    path: str
    start: int
    rows: int


@dataclass(frozen=True)
class Built:
    index: int
    shards: list[tuple[str, int]]


class Ingest(Ingestion):
    def __init__(self, sources: Sequence[Source], work: str, shard_rows: int) -> None:
        stamps = [storage.stamp(path) for it in sources for path in it.settings.inputs]
        key = make_key(sources, stamps, shard_rows)
        super().__init__(sources[0].settings.langs, work, key)
        self.sources, self.shard_rows, self.scratch = sources, shard_rows, storage.join(work, key)

    @classmethod
    def corpus(
        cls, settings: InputSettings, work: str, shard_rows: int = corpus.SHARD_ROWS
    ) -> "Ingest":
        return cls(find_sources(settings), work, shard_rows)

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        return (
            begin
            | Start(self._plan_parts)
            | "Parse" >> beam.MapTuple(self._parse)
            | "Plan shards" >> Gather(self._plan_shards)
            | "Build" >> beam.MapTuple(self._build)
            | "Finish" >> Gather(self._finish)
        )

    def _plan_parts(self) -> Iterator[tuple[int, int, Part]]:
        parts = (
            (number, part)
            for number, source in enumerate(self.sources)
            for file in corpus.files_of(source)
            for part in corpus.split(file, corpus.RANGE_BYTES)
        )
        return ((index, *it) for index, it in enumerate(parts))

    def _once(self, name: str, kind: type[T], work: Callable[[], T]) -> T:
        """A task's result is its checkpoint."""
        if not storage.exists(path := storage.join(self.scratch, f"{name}.json")):
            storage.write_bytes(path, _adapter(kind).dump_json(result := work()))
            return result
        return _adapter(kind).validate_json(storage.read_bytes(path))

    def _parse(self, index: int, source: int, part: Part) -> Parsed:
        def parse() -> Parsed:
            chunks: list[tuple[str, int]] = []
            columns: dict[str, None] = {}
            for table in corpus.regroup(corpus.read_part(part), self.shard_rows):
                chunks.append((f"{index}-{len(chunks)}.arrow", len(table)))
                tables.write_table(storage.join(self.scratch, chunks[-1][0]), table, passing=True)
                columns |= dict.fromkeys(table.column_names)
                report(self.work, Progress(NAME, len(table) * (not part.side), None))
            return Parsed(index, source, part.side, chunks, list(columns), part.tally)

        return self._once(f"part-{index}", Parsed, parse)

    def _plan_shards(self, parsed: list[Parsed]) -> Iterator[tuple]:
        """For each block of ids, the runs that each corpus and side has in it."""
        files: dict[tuple[int, int], list[Parsed]] = defaultdict(list)
        for part in parsed:
            files[part.source, part.side].append(part)
        blocks: dict[int, dict] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        origins, first = [], 0
        for number, source in enumerate(self.sources):
            paths, totals = source.settings.inputs, []
            for side, path in enumerate(paths):
                tally, at = Tally(), first
                for part in files[number, side]:
                    tally.add(part.tally)
                    for chunk, rows in part.chunks:
                        for block, start, count in _cut(at, rows, self.shard_rows):
                            blocks[block][number][side].append(Run(chunk, start, count))
                        at += rows
                tally.check(path, source.settings.encoding, whole=True)
                totals.append(at - first)
            if len(set(totals)) > 1:
                raise misaligned(paths, totals)
            origins.append(Origin(name=source.name, files=paths, first_id=first, pairs=totals[0]))
            first += totals[0]
        schema = self._schema((name for part in parsed for name in part.columns), first)
        self._once("origins", list[Origin], lambda: origins)
        for index, runs in blocks.items():
            yield index, [(n, list(sides.values())) for n, sides in runs.items()], schema

    def _schema(self, columns: Iterable[str], pairs: int) -> pa.Schema:
        extras = [name for name in dict.fromkeys(columns) if name.startswith(EXTRA_PREFIX)]
        if not pairs:
            raise PairsiftError(f"{self.sources[0].settings.inputs[0]} holds no records")
        if len(extras) > MAX_COLUMNS:
            raise PairsiftError(f"the input has more than {MAX_COLUMNS:,} columns")
        names = [*SIDES, "reason", *["origin"] * (len(self.sources) > 1), *extras]
        return pa.schema((name, pa.uint8() if name == "reason" else pa.string()) for name in names)

    def _build(
        self, index: int, block: list[tuple[int, list[list[Run]]]], schema: pa.Schema
    ) -> Built:
        def read(runs: list[Run]) -> Iterator[pa.Table]:
            for path, start, rows in runs:
                yield tables.read_table(storage.join(self.scratch, path)).slice(start, rows)

        def records() -> Iterator[pa.Table]:
            for number, sides in block:
                source, streams = self.sources[number], list(map(read, sides))
                joined = (
                    streams[0] if len(sides) == 1 else join_sides(streams, source.settings.inputs)
                )
                yield from (_conform(table, schema, source.name) for table in joined)

        return self._once(f"block-{index}", Built, lambda: Built(index, self._write(records())))

    def _write(self, records: Iterable[pa.Table]) -> list[tuple[str, int]]:
        return list(map(self.write_shard, corpus.regroup(records, self.shard_rows)))

    def _finish(self, built: list[Built]) -> list[None]:
        if not storage.exists(storage.join(self.work, self.manifest)):
            listed = storage.read_bytes(storage.join(self.scratch, "origins.json"))
            origins = _adapter(list[Origin]).validate_json(listed)
            self.finish([shard for it in built for shard in it.shards], origins)
        storage.remove(self.scratch)
        return []


class IngestPreview(Ingest):
    """A seeded sample of the corpora, which takes seconds whatever their size."""

    def __init__(self, settings: InputSettings, work: str, pairs: int, seed: int) -> None:
        super().__init__(find_sources(settings), work, corpus.SHARD_ROWS)
        self.pairs, self.seed, self.manifest = pairs, seed, f"input-{fresh_key()}.json"

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        return begin | Start(lambda: [0]) | "Sample" >> beam.Map(self._sample)

    def _sample(self, task: int) -> None:
        found, origins, first = list(read_preview(self.sources, self.pairs, self.seed)), [], 0
        for source, table in found:
            files = source.settings.inputs
            origins.append(Origin(name=source.name, files=files, first_id=first, pairs=len(table)))
            first += len(table)
        schema = self._schema((name for _, table in found for name in table.column_names), first)
        self.finish(self._write(_conform(table, schema, it.name) for it, table in found), origins)


def _cut(first: int, rows: int, size: int) -> Iterator[tuple[int, int, int]]:
    """Each block that the ids from `first` reach into, with the start and count of its rows."""
    for block in range(first // size, (first + rows - 1) // size + 1):
        start, stop = max(first, block * size), min(first + rows, (block + 1) * size)
        yield block, start - first, stop - start


def _conform(table: pa.Table, schema: pa.Schema, origin: str) -> pa.Table:
    own = dict(zip(table.column_names, table.columns, strict=True))
    if "origin" in schema.names:
        own["origin"] = pa.repeat(origin.encode(errors="replace").decode(), len(table))
    columns = [own[it.name] if it.name in own else pa.nulls(len(table), it.type) for it in schema]
    return pa.table(columns, schema=schema)
