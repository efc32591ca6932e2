"""Progress, from workers to whoever watches the run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Progress(NamedTuple):
    stage: str
    pairs: float  # just done, in input pairs
    total: int | None  # an estimate while reading
    finished: bool = False


Listener = Callable[[Progress], None]


class StoppedError(Exception):
    """Ends a worker thread whose run has already failed or been interrupted."""


_listeners: dict[str, Listener] = {}
_elsewhere: list[Callable[[str, Progress], None]] = []


def _stop(progress: Progress) -> None:
    raise StoppedError


@contextmanager
def watching(work: str, listener: Listener) -> Iterator[None]:
    _listeners[work] = listener
    try:
        yield
    except BaseException:
        _listeners[work] = _stop  # Beam leaves the other threads running
        raise
    del _listeners[work]


def forward_to(send: Callable[[str, Progress], None]) -> None:
    """On a worker whose driver is another process."""
    _elsewhere[:] = [send]


def tell(work: str, progress: Progress) -> bool:
    """Whether the run is watched in this process."""
    if listener := _listeners.get(work):
        listener(progress)
    return bool(listener)


def report(work: str, progress: Progress) -> None:
    if not tell(work, progress) and _elsewhere:
        _elsewhere[0](work, progress)
