"""Which steps need a GPU. A stage marks them, and a runner that can says what kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import apache_beam as beam

_accelerator: ContextVar[str | None] = ContextVar("accelerator", default=None)


@contextmanager
def using_accelerator(kind: str | None) -> Iterator[None]:
    """For the graph that is built inside the block."""
    token = _accelerator.set(kind)
    try:
        yield
    finally:
        _accelerator.reset(token)


def with_accelerator(transform: beam.PTransform) -> beam.PTransform:
    kind = _accelerator.get()
    return transform.with_resource_hints(accelerator=kind) if kind else transform
