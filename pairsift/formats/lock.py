"""One run at a time in a folder."""

import os
import socket
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import xxhash
from filelock import FileLock, Timeout

from pairsift.errors import PairsiftError
from pairsift.formats import storage

LOCK = "lock"
RENEW, EXPIRE = 20, 90  # seconds


@contextmanager
def locked(work: str) -> Iterator[None]:
    path, in_use = (
        storage.join(work, LOCK),
        f"another pairsift run is using {os.path.dirname(work)}",
    )
    try:
        with FileLock(path, blocking=False) if storage.is_local(path) else _lease(path, in_use):
            yield
    except Timeout:
        raise PairsiftError(in_use) from None


@contextmanager
def _lease(folder: str, in_use: str) -> Iterator[None]:
    """An object store has no locks. Each run writes a file and then looks for others, so of two
    that start together, at least one sees the other. The times are the store's own."""
    host = xxhash.xxh3_64_hexdigest(socket.gethostname().encode())
    own, ended = storage.join(folder, f"{host}-{os.getpid()}-{uuid.uuid4().hex}"), threading.Event()

    def renew() -> None:
        while not ended.wait(RENEW):
            with suppress(OSError):  # the next try may succeed in time
                storage.mark(own)

    storage.mark(own)
    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        for name in set(storage.list_files(folder)) - {os.path.basename(own)}:
            path, (where, process, _) = storage.join(folder, name), name.split("-")
            fresh = storage.changed(path) > storage.changed(own) - EXPIRE
            if fresh and (where != host or _is_running(int(process))):
                raise PairsiftError(f"{in_use}. If it was killed, wait {EXPIRE} seconds.")
            storage.remove(path)
        yield
    finally:
        ended.set()
        renewer.join()
        storage.remove(own)


def _is_running(process: int) -> bool:
    return not os.path.isdir("/proc/self") or os.path.isdir(f"/proc/{process}")
