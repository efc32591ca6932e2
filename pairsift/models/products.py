"""Cosines between two sentences' vectors: products too small to repay a BLAS call's set-up."""

import numpy as np
from numpy import float32 as f32

from pairsift.models.compiled import inline, kernel, vector_kernel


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


@kernel
def _gather(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    out = np.zeros(((len(rows) + 3) // 4 * 4, vectors.shape[1]), f32)
    for n, row in enumerate(rows):
        for d in range(out.shape[1]):
            out[n, d] = vectors[row, d]
    return out


@kernel
def word_similarities(
    left_keys: np.ndarray,
    left_copyable: np.ndarray,
    left_rows: np.ndarray,
    left_vectors: np.ndarray,
    right_keys: np.ndarray,
    right_copyable: np.ndarray,
    right_rows: np.ndarray,
    right_vectors: np.ndarray,
) -> np.ndarray:
    """Cosines of two sentences' word vectors; but 1 where keys are equal and either is copyable.

    So copied names and numbers match, while German "die" and English "die" use their vectors.
    """
    x, y = _gather(left_vectors, left_rows), _gather(right_vectors, right_rows)
    cosines, out = np.empty((len(x), len(y)), f32), np.empty((len(left_keys), len(right_keys)), f32)
    dot_rows(x, y, cosines)
    for i, key in enumerate(left_keys):
        for j, other in enumerate(right_keys):
            copied = key == other and (left_copyable[i] or right_copyable[j])
            out[i, j] = 1 if copied else cosines[i, j]
    return out
