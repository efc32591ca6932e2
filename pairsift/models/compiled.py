"""Compiler settings shared by every kernel."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F) -> F:
    """Compile on first use, cache on disk, and release the GIL so that worker threads overlap."""
    return cast(F, numba.njit(nogil=True, cache=True, error_model="numpy")(function))


def vector_kernel(function: F) -> F:
    """A kernel whose floating-point sums may be reordered, which lets them use SIMD."""
    options = {"nogil": True, "cache": True, "error_model": "numpy", "fastmath": True}
    return cast(F, numba.njit(**options)(function))


def inline(function: F) -> F:
    """A small helper that is compiled into the kernels that call it."""
    return cast(F, numba.njit(inline="always", error_model="numpy")(function))
