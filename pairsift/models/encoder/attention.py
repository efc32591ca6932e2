"""Self-attention over short sentences on the CPU.

Library kernels are built for long sequences and spend a sentence's time on set-up. This one
works on four queries and four keys at once, which keeps its sums in registers.
"""

import numpy as np
import torch
from numpy import float32 as f32

from pairsift.models.compiled import inline, vector_kernel
from pairsift.models.encoder.batch import Batch
from pairsift.models.products import dot_rows


def attend_on_cpu(qkv: torch.Tensor, heads: int, batch: Batch) -> torch.Tensor:
    """From float32 (tokens, 3 x width) to (tokens, width)."""
    out = torch.empty(len(qkv), heads, qkv.shape[1] // 3 // heads)
    attend(qkv.view(len(qkv), 3, heads, -1).numpy(), batch.offsets.numpy(), out.numpy())
    return out.flatten(1)


@vector_kernel
def attend(qkv: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    """`qkv` is (tokens, 3, heads, size) and `out` (tokens, heads, size), both float32."""
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        attend_sentence(qkv[start:stop], out[start:stop])


@vector_kernel
def attend_sentence(qkv: np.ndarray, out: np.ndarray) -> None:
    """As `attend`, for one sentence as long as `out`."""
    length, heads, size = out.shape
    rows = (length + 3) // 4 * 4
    head = np.zeros((3, rows, size), f32)
    mixed = np.empty((rows, size), f32)
    scores = np.zeros((rows, rows), f32)
    totals = np.empty(rows, f32)
    for h in range(heads):
        for i in range(length):
            for part in range(3):
                for d in range(size):
                    head[part, i, d] = qkv[i, part, h, d]
        dot_rows(head[0], head[1], scores)
        _exponentiate(scores, length, f32(size**-0.5), totals)
        _mix(scores, head[2], mixed)
        for i in range(length):
            inverse = f32(1.0) / totals[i]
            for d in range(size):
                out[i, h, d] = mixed[i, d] * inverse


@vector_kernel
def _exponentiate(scores: np.ndarray, length: int, scale: f32, totals: np.ndarray) -> None:
    """Softmax, less the division by each row's total."""
    for i in range(length):
        top = scores[i, 0]
        for j in range(length):
            top = max(top, scores[i, j])
        for j in range(scores.shape[1]):
            scores[i, j] -= top
    flat = scores.reshape(-1)
    for k in range(len(flat)):
        # exp(x) = exp(x / 64)^64, by a Taylor series; libm's exp would not vectorise.
        x = min(max(flat[k] * scale, f32(-24.0)), f32(0.0)) * f32(1 / 64)
        y = f32(1) + x * (f32(1) + x * (f32(1 / 2) + x * (f32(1 / 6) + x * f32(1 / 24))))
        for _ in range(6):
            y *= y
        flat[k] = y
    for i in range(length):
        total = f32(0.0)
        for j in range(length):
            total += scores[i, j]
        totals[i] = total


@inline
def _take4(weights: np.ndarray, i: int, j: int) -> tuple:
    return weights[i, j], weights[i, j + 1], weights[i, j + 2], weights[i, j + 3]


@inline
def _dot(w: tuple, v: tuple) -> float:
    return w[0] * v[0] + w[1] * v[1] + w[2] * v[2] + w[3] * v[3]


@vector_kernel
def _mix(weights: np.ndarray, values: np.ndarray, mixed: np.ndarray) -> None:
    """Rows of `values` past the sentence's end are zero, so their weights do not matter."""
    mixed[:] = 0
    for row in range(len(weights) // 4):
        for column in range(len(values) // 4):
            i, j = 4 * row, 4 * column
            a, b = _take4(weights, i, j), _take4(weights, i + 1, j)
            c, e = _take4(weights, i + 2, j), _take4(weights, i + 3, j)
            for d in range(values.shape[1]):
                v = values[j, d], values[j + 1, d], values[j + 2, d], values[j + 3, d]
                mixed[i, d] += _dot(a, v)
                mixed[i + 1, d] += _dot(b, v)
                mixed[i + 2, d] += _dot(c, v)
                mixed[i + 3, d] += _dot(e, v)
