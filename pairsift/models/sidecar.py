"""Run a function that holds the GIL in a helper process, so that worker threads overlap.

There is a helper for each thread that is waiting on one. Unlike a `multiprocessing` pool's, it
needs no `__main__` guard, may be started by a daemon, and ends when its parent is killed.
"""

import atexit
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

_idle: list[Any] = []


def call(function: Callable[..., T], *arguments: object) -> T:
    """`function` must be importable, from a module that is quick to import."""
    try:
        helper = _idle.pop()
    except IndexError:
        helper = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,
        )
    try:
        pickle.dump((function, arguments), helper.stdin)
        helper.stdin.flush()
        result, error = pickle.load(helper.stdout)
    except EOFError:
        raise ChildProcessError(f"a helper process ended with status {helper.wait()}") from None
    _idle.append(helper)
    if error:
        raise error
    return result


@atexit.register
def _dismiss() -> None:
    while _idle:
        _idle.pop().communicate()


def _serve() -> None:
    while True:  # until the end of the pipe raises EOFError
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            reply: tuple[object, Exception | None] = function(*arguments), None
        except Exception as error:
            reply = None, error
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
