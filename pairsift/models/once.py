"""Work done once: a model loaded in a process, an analysis made of a batch."""

import functools
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def load_once(load: Callable[P, T]) -> Callable[P, T]:
    """One copy however many threads ask at once. Keeps the last two; arguments are hashable.

    If the first argument has a `device`, each device has its own two.
    """
    lock = threading.Lock()
    caches: dict[object, Any] = defaultdict(lambda: functools.lru_cache(maxsize=2)(load))

    @functools.wraps(load)
    def locked(*args: P.args, **kwargs: P.kwargs) -> T:
        with lock:
            return caches[getattr(next(iter(args), None), "device", None)](*args, **kwargs)

    return locked


class lazy(Generic[T]):
    """A cached property. Python 3.11's own has one lock for all instances and workers."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type) -> T:
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value
