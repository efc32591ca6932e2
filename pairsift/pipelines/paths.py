"""The options that name files, so that every worker finds the same ones."""

import os
from collections.abc import Iterator
from typing import TypeVar

from pairsift.data_schemas.options import Settings, listed
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.sources import split_columns

S = TypeVar("S", bound=Settings)

FILES = (
    "labels",
    "vectors",
    "dictionary",
    "exclude",
    "source",
    "references",
    "systems",
    "human",
    "source_parses",
    "reference_parses",
    "system_parses",
)
FOLDERS = ("table", "model", "out")
PATTERNS = ("inputs", "clean")  # which `find_sources` checks
MODELS = ("encoder", "comet", "translator", "lid")  # unless they are names on the hub
ON_THE_DRIVER = ("human",)


def with_absolute_paths(settings: S) -> S:
    """Raises if an input file is missing."""
    storage.configure(getattr(settings, "beam_args", ()))
    changes: dict[str, object] = {}
    for name, paths in _given(settings):
        for path in paths if name in (*FILES, "table") else ():
            found = storage.absolute(path)
            if not (storage.exists(found) or storage.is_folder(found)) or (
                name in FILES and storage.is_folder(found)
            ):
                raise PairsiftError(f"{path} is not a file")
        # A name says what format a file is in, or which system's it is, so links are not followed.
        resolve = storage.absolute if name in FOLDERS else storage.from_root
        found_paths = tuple(map(resolve, paths))
        changes[name] = (
            found_paths if isinstance(getattr(settings, name), tuple) else found_paths[0]
        )
    return settings.model_copy(update=changes)


def _given(settings: Settings) -> Iterator[tuple[str, list[str]]]:
    for name in (*PATTERNS, *FILES, *FOLDERS, *MODELS):
        value = getattr(settings, name, None)
        if value and (name not in MODELS or os.path.exists(value)):
            yield name, list(listed(value))


def every_path(settings: Settings) -> Iterator[tuple[str, str]]:
    """Each option's name with each of its paths."""
    return ((name, split_columns(path)[0]) for name, paths in _given(settings) for path in paths)


def workers_local_paths(settings: Settings) -> list[tuple[str, str]]:
    return [
        (name, path)
        for name, path in every_path(settings)
        if storage.is_local(path) and name not in ON_THE_DRIVER
    ]
