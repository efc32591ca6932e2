"""The frame around every stage: its key, its checkpoints, and the barrier that ends it."""

import time
import uuid
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, ClassVar

import apache_beam as beam
import pyarrow as pa
import xxhash

from pairsift.formats import storage, tables
from pairsift.runners.hints import with_accelerator
from pairsift.runners.progress import Progress, report
from pairsift.transforms.flow import Gather, check_code, flat_map
from pairsift.transforms.shard import Corpus, Shard, Step
from pairsift.version import fingerprint

DONE = "done"
OUTPUT = "output"  # a step's files that the run publishes
SCRATCH = "scratch"  # a step's files that nothing needs once it is done


class Stage(beam.PTransform):
    """Shards in, shards with more columns out.

    A subclass names itself, lists in `identity` whatever decides its result, and defines either
    `columns`, for work within a shard, or `compute`, for work across the corpus.
    """

    name: ClassVar[str]
    passes: int = 1
    # The steps whose results it reads. By default, all that came before.
    reads: tuple[str, ...] | None = None
    device: str = "cpu"  # where its model runs

    def __init__(self, *identity: object) -> None:
        super().__init__(self.name)
        self.identity = repr(identity)

    def columns(self, shard: Shard) -> pa.Table:
        """New columns, with a row for each of the shard's."""
        raise NotImplementedError

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        """Write the step's files, and give at least one element that has the `corpus`."""
        return shards | "Add columns" >> beam.Map(add_columns, self.columns)

    def on_device(self, transform: beam.PTransform) -> beam.PTransform:
        """Mark the step that runs the model, so that a runner gives a GPU to it and no other."""
        return transform if self.device == "cpu" else with_accelerator(transform)

    def check(self, corpus: Corpus) -> None:
        """Raise, before any stage runs, if this one is plainly wrong for the corpus."""

    def models(self, corpus: Corpus) -> dict[str, dict[str, Any]]:
        """The models that it runs, for the summary."""
        return {}

    def notes(self, corpus: Corpus) -> list[str]:
        """What the user should know about how the finished stage went."""
        return []

    def expand(self, shards: beam.PCollection) -> beam.PCollection:
        begun = shards | flat_map(
            _begin, self.name, self.identity, self.passes, self.reads, fingerprint()
        )
        return self.compute(begun) | "Seal" >> Gather(_seal)


class Tasks(beam.PTransform):
    """Wait for every element, then run `work(corpus, n, *more)` for each n below `count(corpus)`.

    In a step that is finished, neither is called.
    """

    def __init__(
        self, label: str, count: Callable[[Corpus], int], work: Callable[..., None], *more: object
    ) -> None:
        super().__init__(label)
        self.count, self.work, self.more = count, work, more

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        tasks = elements | Gather(_number_tasks, self.count)
        return tasks | beam.Map(_run_task, self.work, self.more)


def _number_tasks(elements: list[Shard], count: Callable[[Corpus], int]) -> list[tuple]:
    corpus = elements[0].corpus
    total = 1 if is_finished(corpus) else count(corpus)
    return [(corpus, number, total) for number in range(total)]


def _run_task(task: tuple[Corpus, int, int], work: Callable[..., None], more: tuple) -> Shard:
    corpus, number, total = task
    if not is_finished(corpus):
        work(corpus, number, *more)
    advance(corpus, 1 / total)
    return Shard(corpus, 0)


def is_finished(corpus: Corpus) -> bool:
    """Asked anew each time: a runner that lost a worker may repeat tasks of a finished step."""
    return storage.exists(corpus.path(DONE))


def needed(corpus: Corpus, path: str) -> bool:
    """Whether a file of the current step is still to be written."""
    return not is_finished(corpus) and not storage.exists(path)


def advance(corpus: Corpus, share: float) -> None:
    """Report that `share` of one of the current step's passes is done."""
    step = corpus.steps[-1]
    report(corpus.work, Progress(step.name, corpus.pairs * share / step.passes, corpus.pairs))


def add_columns(shard: Shard, make: Callable[[Any], pa.Table]) -> Shard:
    path = shard.file_of(shard.corpus.steps[-1])
    if needed(shard.corpus, path):
        table = make(shard)
        if len(table) != shard.rows:
            raise ValueError(
                f"{shard.corpus.steps[-1].name} gave {len(table)} rows for {shard.rows}"
            )
        tables.write_table(path, table)
    advance(shard.corpus, shard.share)
    return Shard(shard.corpus, shard.index)


def make_key(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(repr((fingerprint(), *parts)).encode())


def fresh_key() -> str:
    """For work that must never be taken for an earlier run's."""
    return uuid.uuid4().hex


def _begin(
    shard: Shard, name: str, identity: str, passes: int, reads: Iterable[str] | None, code: str
) -> list[Shard]:
    check_code(code)
    corpus = shard.corpus
    # A step that rejects pairs changes what every later one sees.
    earlier = [s for s in corpus.steps if reads is None or s.name in reads or "reason" in s.columns]
    step = Step(name, make_key(name, identity, corpus.langs, [s.key for s in earlier]), passes)
    corpus = replace(corpus, steps=(*corpus.steps, step))
    advance(corpus, 0)
    return [Shard(corpus, shard.index)]


def _seal(elements: list[Shard]) -> list[Shard]:
    corpus = elements[0].corpus
    *earlier, step = corpus.steps
    first = Shard(corpus, 0).file_of(step)
    columns = tuple(tables.read_schema(first).names) if storage.exists(first) else ()
    storage.mark(corpus.path(DONE))
    storage.remove(corpus.path(SCRATCH))
    report(corpus.work, Progress(step.name, 0, corpus.pairs, finished=True))
    now = time.time()
    step = replace(step, columns=columns, seconds=now - corpus.clock)
    return replace(corpus, steps=(*earlier, step), clock=now).every_shard()
