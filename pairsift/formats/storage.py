"""Files wherever Beam's `FileSystems` reaches. A file appears whole or not at all.

Local paths are handled directly, which spares `select` and `score` the second that Beam takes to
import, and a folder called `run[1]` from being read as a glob pattern.
"""

import glob
import hashlib
import os
import re
import shutil
import traceback
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import xxhash

from pairsift.formats import s3

TEMPORARY = ".tmp"
SCHEME = re.compile(r"[a-zA-Z][-a-zA-Z0-9+.]*://")
AS_IT_IS = "uncompressed"  # or Beam would go by the file's ending
CLIENTS = ("apache_beam.io.", "google.cloud.storage.")

_options: list[Sequence[str]] = []


def configure(beam_args: Sequence[str]) -> None:
    """Beam's options for object stores, such as an endpoint, for use outside a pipeline too."""
    _options[:] = [beam_args]


@contextmanager
def _remote(path: str) -> Iterator[Any]:
    from apache_beam.io.filesystems import FileSystems
    from apache_beam.options.pipeline_options import PipelineOptions

    if _options or FileSystems._pipeline_options is None:  # a service's worker has the job's own
        FileSystems.set_options(PipelineOptions(list(_options.pop() if _options else ())))
    try:
        if path.startswith("s3://"):
            s3.share_one_client()
        yield FileSystems
    except OSError:
        raise
    except Exception as error:  # each store's client has its own
        raise OSError(f"{path}: {error}") from error


@contextmanager
def _transferring(path: str) -> Iterator[None]:
    """Around the use of an open file, where the caller's own errors must stay as they are."""
    try:
        yield
    except Exception as error:
        if is_from_store(error):
            raise OSError(f"{path}: the transfer failed ({error})") from error
        raise


def is_from_store(error: Exception) -> bool:
    """By where it was raised: for a broken connection, Beam's S3 client raises AttributeError."""
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__", "").startswith(CLIENTS) for frame, _ in frames)


def is_local(path: str) -> bool:
    return not SCHEME.match(path)


def join(folder: str, *names: str) -> str:
    return os.path.join(folder, *names) if is_local(folder) else "/".join([folder, *names])


def absolute(path: str) -> str:
    if not is_local(path):
        return path.rstrip("/")
    real = os.path.realpath(path := os.path.expanduser(path))
    # A pipe such as /dev/fd/63 resolves to a name that cannot be opened.
    return os.path.abspath(path) if os.path.exists(path) and not os.path.exists(real) else real


def from_root(path: str) -> str:
    """Absolute, with the file's own name even if it is a link."""
    folder, name = os.path.split(os.path.expanduser(path).rstrip("/") or "/")
    own = is_local(path) and name not in (".", "..") and not folder.startswith("/dev")
    return os.path.join(os.path.realpath(folder), name) if own else absolute(path)


def is_within(path: str, folder: str) -> bool:
    """Both are absolute."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def exists(path: str) -> bool:
    if is_local(path):
        return os.path.exists(path)
    with _remote(path) as store:
        return store.exists(path)


def is_folder(path: str) -> bool:
    return os.path.isdir(path) if is_local(path) else not exists(path) and not is_empty(path)


def size(path: str) -> int:
    if is_local(path):
        return os.path.getsize(path)
    with _remote(path) as store:
        return store.get_filesystem(path).size(path)


def changed(path: str) -> float:
    """When a file on an object store was last written, by the store's clock."""
    with _remote(path) as store:
        return store.last_updated(path)


def is_stream(path: str) -> bool:
    """Whether it can be read only once, as a pipe can."""
    return is_local(path) and not os.path.isfile(path)


def stamp(path: str) -> object:
    """Changes whenever the content does. Unlike the time of modification, ctime cannot be set."""
    if is_stream(path):
        return uuid.uuid4().hex
    if is_local(path):
        found = os.stat(path)
        return found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns
    with _remote(path) as store:
        return store.checksum(path)


@contextmanager
def open_bytes(path: str) -> Iterator[BinaryIO]:
    if is_local(path):
        with open(path, "rb") as file:
            yield file
        return
    with _remote(path) as store:
        remote = store.open(path, compression_type=AS_IT_IS)
    with _transferring(path), remote:
        yield remote


def read_bytes(path: str) -> bytes:
    with open_bytes(path) as file:
        return file.read()


def hash_file(path: str) -> str:
    with open_bytes(path) as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()  # type: ignore[call-overload]


@contextmanager
def _open_new(path: str) -> Iterator[BinaryIO]:
    if is_local(path):
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "wb") as file:
            yield file
        return
    with _remote(path) as store:
        remote = store.create(path, compression_type=AS_IT_IS)
    try:
        with _transferring(path):
            yield remote
    finally:
        with _remote(path):
            if path.startswith("s3://"):
                s3.allow_empty(remote)
            remote.close()


@contextmanager
def create(path: str) -> Iterator[BinaryIO]:
    """Write under a temporary name, and rename once the block has ended well."""
    folder, name = os.path.split(path)
    temporary = join(folder, f".{name}.{uuid.uuid4().hex}{TEMPORARY}")
    try:
        with _open_new(temporary) as file:
            yield file
        move(temporary, path)
    except BaseException:
        remove(temporary)
        raise


def write_bytes(path: str, content: bytes) -> None:
    with create(path) as file:
        file.write(content)


def copy(source: str, destination: str) -> None:
    with open_bytes(source) as original, create(destination) as file:
        shutil.copyfileobj(original, file, 1 << 22)


def mark(path: str) -> None:
    """A file that only has to exist. With no temporary one, it can be the first in its folder."""
    with _open_new(path) as file:
        file.write(b"\n")


def move(source: str, destination: str) -> None:
    if is_local(destination):
        os.makedirs(os.path.dirname(destination) or ".", exist_ok=True)
        os.replace(source, destination)
    else:
        with _remote(destination) as store:
            store.rename([source], [destination])


def match(pattern: str) -> list[str]:
    """The files that a glob pattern names, in name order."""
    if is_local(pattern):
        return sorted(it for it in glob.glob(pattern, recursive=True) if not os.path.isdir(it))
    with _remote(pattern) as store:
        return sorted(it.path for it in store.match([pattern])[0].metadata_list)


def list_files(folder: str) -> list[str]:
    """The files at any depth under `folder`, relative to it, in name order."""
    if is_local(folder):
        found = (os.path.join(top, name) for top, _, names in os.walk(folder) for name in names)
        return sorted(Path(path).relative_to(folder).as_posix() for path in found)
    return [path[len(folder) + 1 :] for path in match(f"{folder}/**") if path[-1] != "/"]


def is_empty(folder: str) -> bool:
    if is_local(folder):
        return not any(files for _, _, files in os.walk(folder))
    return not list_files(folder)


def remove(path: str) -> None:
    """Remove a file or a folder, if there is one."""
    if not is_local(path):
        if doomed := [join(path, name) for name in list_files(path)] + [path] * exists(path):
            with _remote(path) as store:
                store.delete(doomed)
    elif os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        Path(path).unlink(missing_ok=True)
