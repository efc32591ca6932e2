"""Waiting and fanning out, from the primitives that every runner has."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

import apache_beam as beam

from pairsift.errors import PairsiftError
from pairsift.transforms.shard import Corpus
from pairsift.version import fingerprint

_corpora: WeakKeyDictionary[beam.Pipeline, Corpus] = WeakKeyDictionary()


def corpus_of(shards: beam.PCollection) -> Corpus:
    """The corpus that a graph is being built for, before any of its stages."""
    return _corpora[shards.pipeline]


def plan_for(pipeline: beam.Pipeline, corpus: Corpus) -> None:
    _corpora[pipeline] = corpus


class _Call(beam.DoFn):
    def __init__(self, function: Callable[..., Iterable[Any]], more: tuple) -> None:
        self.function, self.more = function, more

    def process(self, element: Any) -> Iterable[Any]:
        return self.function(element, *self.more)

    def __dir__(self) -> list[str]:
        return ["process"]  # Beam searches all that is listed for state and timers, many times


def flat_map(function: Callable[..., Iterable[Any]], *more: object) -> beam.PTransform:
    """As Beam's own, at a third of the cost to set up. A job has over a hundred of these."""
    return function.__name__ >> beam.ParDo(_Call(function, more))


class Start(beam.PTransform):
    """What `make` gives, made on a worker, so that the graph's size does not grow with it."""

    def __init__(self, make: Callable[[], Iterable[Any]]) -> None:
        super().__init__()
        self.make = make

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        seed = begin | beam.Create([fingerprint()], reshuffle=False)
        return seed | flat_map(_start, self.make) | Spread()


def _start(code: str, make: Callable[[], Iterable[Any]]) -> Iterator[tuple[int, Any]]:
    check_code(code)
    return enumerate(make())


def check_code(drivers: str) -> None:
    if drivers != fingerprint():
        raise PairsiftError("a worker has another version of pairsift than the driver")


class Spread(beam.PTransform):
    """Let (key, element) pairs go to different workers. Dask ignores Beam's own `Reshuffle`."""

    def expand(self, keyed: beam.PCollection) -> beam.PCollection:
        return keyed | beam.GroupByKey() | flat_map(_first)


def _first(group: tuple) -> list[Any]:
    return [next(iter(group[1]))]


class Gather(beam.PTransform):
    """Wait for every element, then give what `then` makes of them all, in order of `index`."""

    def __init__(self, then: Callable[..., Iterable[Any]], *more: object) -> None:
        super().__init__()
        self.then, self.more = then, more

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        return (
            elements
            | flat_map(_together)
            | beam.GroupByKey()
            | flat_map(_after_all, self.then, self.more)
            | Spread()
        )


def _together(element: Any) -> list[tuple[int, Any]]:
    return [(0, element)]


def _after_all(
    group: tuple, then: Callable[..., Iterable[Any]], more: tuple
) -> Iterator[tuple[int, Any]]:
    once = {element.index: element for element in group[1]}  # a task may have run twice
    return enumerate(then([once[index] for index in sorted(once)], *more))


class Barrier(Gather):
    """Wait for every element, then give every shard."""

    def __init__(self) -> None:
        super().__init__(lambda elements: elements[0].corpus.every_shard())
