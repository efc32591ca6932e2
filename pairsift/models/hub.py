"""Model files: fetching them from the Hugging Face hub, and telling their versions apart."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xxhash

from pairsift.errors import PairsiftError


@contextmanager
def downloading(name: str, option: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub client, its HTTP library and the disk each have their own
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise PairsiftError(
            f"{option}: {name!r} is not on this disk and could not be downloaded from the Hugging "
            f"Face hub ({cause}). Check the name and the network; for a gated or private model, "
            "accept its terms and set HF_TOKEN."
        ) from None


def hash_file(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
