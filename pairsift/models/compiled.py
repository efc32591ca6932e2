"""Compiler settings shared by every kernel."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])
# A kernel that is called and not inlined exists in several copies, whose sums are ordered
# differently. Which one runs depends on what the process compiled and what it found in the cache,
# so a first run and a later one would differ in their last digits.
OPTIONS = {"nogil": True, "cache": True, "error_model": "numpy", "forceinline": True}


def kernel(function: F) -> F:
    """Compile on first use, cache on disk, and release the GIL so that worker threads overlap."""
    return cast(F, numba.njit(fastmath=False, **OPTIONS)(function))


def vector_kernel(function: F) -> F:
    """A kernel whose floating-point sums may be reordered, which lets them use SIMD."""
    return cast(F, numba.njit(fastmath=True, **OPTIONS)(function))


def inline(function: F) -> F:
    """A small helper that is compiled into the kernels that call it."""
    return cast(F, numba.njit(inline="always", error_model="numpy")(function))
