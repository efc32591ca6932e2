"""Cosines between two sentences' vectors: products too small to repay a BLAS call's set-up."""

import numpy as np
from numpy import float32 as f32

from pairsift.models.compiled import inline, vector_kernel


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    return (matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)).astype(f32)


@inline
def _add4(sums: tuple, x: float, y: np.ndarray, j: int, d: int) -> tuple:
    return (
        sums[0] + x * y[j, d],
        sums[1] + x * y[j + 1, d],
        sums[2] + x * y[j + 2, d],
        sums[3] + x * y[j + 3, d],
    )


@vector_kernel
def dot_rows(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """`out = left @ right.T` in float32. Both have a multiple of four rows."""
    for row in range(len(left) // 4):
        for column in range(len(right) // 4):
            i, j = 4 * row, 4 * column
            a = b = c = e = (f32(0), f32(0), f32(0), f32(0))
            for d in range(left.shape[1]):
                a = _add4(a, left[i, d], right, j, d)
                b = _add4(b, left[i + 1, d], right, j, d)
                c = _add4(c, left[i + 2, d], right, j, d)
                e = _add4(e, left[i + 3, d], right, j, d)
            for k in range(4):
                out[i, j + k], out[i + 1, j + k] = a[k], b[k]
                out[i + 2, j + k], out[i + 3, j + k] = c[k], e[k]
