"""The one exception that pairsift raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class PairsiftError(Exception):
    """Input or settings that the user can mend. The message names the cause and the cure."""


@contextmanager
def about(option: str) -> Iterator[None]:
    """Say which option's file an error concerns."""
    try:
        yield
    except PairsiftError as error:
        raise PairsiftError(f"{option}: {error}") from None
