"""Every core for one long task, such as adapting or training a model."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import joblib

from pairsift.models.encoder.hardware import use_one_thread
from pairsift.models.once import load_once

Map = Callable[..., Iterable[Any]]


@load_once
def thread_map(threads: int | None = None) -> Map:
    """Like `map`. A process's tasks share the threads, so together they never exceed the cores."""
    return ThreadPoolExecutor(threads or joblib.cpu_count(), initializer=use_one_thread).map
