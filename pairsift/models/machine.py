"""What the workers' hardware has. On a cluster, that need not be what the driver has."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import NamedTuple


class Machine(NamedTuple):
    gpus: int
    cpu_features: frozenset[str] = frozenset()


@cache
def this_machine() -> Machine:
    import torch
    from numba.core.codegen import get_host_cpu_features

    return Machine(torch.cuda.device_count(), frozenset(get_host_cpu_features().split(",")))


_describe: ContextVar[Callable[[], Machine]] = ContextVar("workers", default=this_machine)


def workers_machine() -> Machine:
    return _describe.get()()


@contextmanager
def workers_are(describe: Callable[[], Machine]) -> Iterator[None]:
    """Inside the block, devices and precisions are chosen for that machine."""
    token = _describe.set(describe)
    try:
        yield
    finally:
        _describe.reset(token)
