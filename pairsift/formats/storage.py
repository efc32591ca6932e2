"""Files wherever Beam's `FileSystems` reaches. A file appears whole or not at all."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import xxhash
from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems

TEMPORARY = ".tmp"

join = FileSystems.join
exists = FileSystems.exists


def is_local(path: str) -> bool:
    return FileSystems.get_scheme(path) is None


def absolute(path: str) -> str:
    if not is_local(path):
        return path.rstrip("/")
    real = os.path.realpath(path := os.path.expanduser(path))
    # A pipe such as /dev/fd/63 resolves to a name that cannot be opened.
    return os.path.abspath(path) if os.path.exists(path) and not os.path.exists(real) else real


def is_within(path: str, folder: str) -> bool:
    """Both are absolute."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def size(path: str) -> int:
    return FileSystems.get_filesystem(path).size(path)


def open_bytes(path: str) -> BinaryIO:
    return FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)


def read_bytes(path: str) -> bytes:
    with open_bytes(path) as file:
        return file.read()


def hash_file(path: str) -> str:
    with open_bytes(path) as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()  # type: ignore[call-overload]


@contextmanager
def create(path: str) -> Iterator[BinaryIO]:
    """Write under a temporary name, and rename once the block has ended well."""
    folder, name = FileSystems.split(path)
    if is_local(folder):
        os.makedirs(folder, exist_ok=True)  # Beam's own check races between threads
    temporary = join(folder, f".{name}.{uuid.uuid4().hex}{TEMPORARY}")
    try:
        with FileSystems.create(temporary, compression_type=CompressionTypes.UNCOMPRESSED) as file:
            yield file
        move(temporary, path)
    except BaseException:
        remove(temporary)
        raise


def write_bytes(path: str, content: bytes) -> None:
    with create(path) as file:
        file.write(content)


def create_empty(path: str) -> None:
    """With no temporary file, so that a marker is the first thing in its folder."""
    if is_local(path):
        os.makedirs(os.path.dirname(path), exist_ok=True)
    FileSystems.create(path).close()


def move(source: str, destination: str) -> None:
    if is_local(destination):
        os.makedirs(os.path.dirname(destination), exist_ok=True)
        os.replace(source, destination)
    else:
        FileSystems.rename([source], [destination])


# Beam lists and deletes by glob pattern, which would misread a local folder called `run[1]`.


def list_files(folder: str) -> list[str]:
    """The files at any depth under `folder`, relative to it, in name order."""
    if is_local(folder):
        found = (path for path in Path(folder).rglob("*") if not path.is_dir())
        return sorted(path.relative_to(folder).as_posix() for path in found)
    matches = FileSystems.match([f"{folder}/**"])[0].metadata_list
    return sorted(match.path[len(folder) + 1 :] for match in matches)


def is_empty(folder: str) -> bool:
    if is_local(folder):
        return not any(files for _, _, files in os.walk(folder))
    return not list_files(folder)


def remove(path: str) -> None:
    """Remove a file or a folder, if there is one."""
    if not is_local(path):
        inside = [join(path, name) for name in list_files(path)]
        if doomed := inside + [path] * exists(path):
            FileSystems.delete(doomed)
    elif os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        Path(path).unlink(missing_ok=True)
