"""A local copy of a model on an object store, for libraries that open files by name."""

import os
from pathlib import Path

import xxhash

from pairsift.errors import PairsiftError
from pairsift.formats import storage


def mirror(path: str) -> Path:
    """A file or a folder. The copy is made again when the original changes."""
    path = storage.absolute(path)
    names = [""] if storage.exists(path) else storage.list_files(path)
    if not names:
        raise PairsiftError(f"{path} is neither a file nor a folder")
    originals = [storage.join(path, name) if name else path for name in names]
    key = xxhash.xxh3_128_hexdigest(repr([(it, storage.stamp(it)) for it in originals]).encode())
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pairsift", key)
    for original, name in zip(originals, names, strict=True):
        if not storage.is_within(os.path.normpath(home / name), str(home)):
            raise PairsiftError(f"{original} leads out of its folder")
        if not (home / name).exists():
            storage.copy(original, str(home / name))
    return home
