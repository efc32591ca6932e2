"""Everything between two int8 matrix products, fused so that each row is visited once, in cache.

An activation row is stored as `scale * q + centre` with q in [-127, 127]; `ranges[row]` holds
(scale, centre). A weight column is `scale * q`; `columns` has three rows: the column's scale, the
sum of its weights, and its bias.
"""

import numpy as np
from numpy import float32 as f32

from pairsift.models.compiled import vector_kernel
from pairsift.models.encoder.attention import attend_sentence

# Phi(x) - 1/2 = x * polynomial(x^2) on [-4, 4], fitted so that GELU is within 4e-4 everywhere.
GELU_LIMIT = f32(4.0)
G0, G1, G2, G3, G4, G5, G6 = np.array(
    [
        0.398172201,
        -0.064846692,
        0.00886555985,
        -0.000829206324,
        4.92378912e-05,
        -1.65266006e-06,
        2.36812762e-08,
    ],
    dtype=f32,
)


@vector_kernel
def _quantize_row(row: np.ndarray, q: np.ndarray, limits: np.ndarray) -> None:
    # Minima and maxima vectorise over integers, so order the floats by their bit patterns.
    bits = row.view(np.int32)
    low, high = np.int32(0), np.int32(0)
    for j in range(len(row)):
        high = max(high, bits[j])
        low = max(low, np.int32(bits[j] ^ np.int32(-(2**31))))
    top, bottom = np.int32(high).view(f32), -np.int32(low).view(f32)
    scale = max((top - bottom) / f32(253.0), f32(1e-20))
    inverse = f32(1.0) / scale
    # Zero stays exact: most of GELU's outputs are near it, and their errors would add up.
    centre = np.rint((top + bottom) * f32(0.5) * inverse) * scale
    for j in range(len(row)):
        q[j] = np.int32(np.rint((row[j] - centre) * inverse))
    limits[0], limits[1] = scale, centre


@vector_kernel
def _restore_row(
    product: np.ndarray, limits: np.ndarray, columns: np.ndarray, row: np.ndarray
) -> None:
    scale, centre = limits[0], limits[1]
    scales, sums, biases = columns[0], columns[1], columns[2]
    for j in range(len(row)):
        row[j] = f32(product[j]) * scale * scales[j] + (centre * sums[j] + biases[j])


@vector_kernel
def quantize(x: np.ndarray, q: np.ndarray, ranges: np.ndarray) -> None:
    for i in range(len(x)):
        _quantize_row(x[i], q[i], ranges[i])


@vector_kernel
def restore(product: np.ndarray, ranges: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(product)):
        _restore_row(product[i], ranges[i], columns, out[i])


@vector_kernel
def restore_attend_quantize(
    product: np.ndarray,
    ranges: np.ndarray,
    columns: np.ndarray,
    heads: int,
    offsets: np.ndarray,
    q: np.ndarray,
    new: np.ndarray,
) -> None:
    longest, size = np.diff(offsets).max(), q.shape[1] // heads
    qkv, mixed = np.empty((longest, 3, heads, size), f32), np.empty((longest, heads, size), f32)
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        restore(product[start:stop], ranges[start:stop], columns, qkv.reshape(longest, -1))
        attend_sentence(qkv, mixed[: stop - start])
        quantize(mixed.reshape(longest, -1)[: stop - start], q[start:stop], new[start:stop])


@vector_kernel
def restore_gelu_quantize(
    product: np.ndarray, ranges: np.ndarray, columns: np.ndarray, q: np.ndarray, new: np.ndarray
) -> None:
    row = np.empty(product.shape[1], f32)
    for i in range(len(product)):
        _restore_row(product[i], ranges[i], columns, row)
        for j in range(len(row)):
            x = max(row[j], -GELU_LIMIT)
            c = min(x, GELU_LIMIT)
            s = c * c
            odd = G0 + s * (G1 + s * (G2 + s * (G3 + s * (G4 + s * (G5 + s * G6)))))
            row[j] = x * (f32(0.5) + c * odd)
        _quantize_row(row, q[i], new[i])


@vector_kernel
def restore_add_norm(
    product: np.ndarray,
    ranges: np.ndarray,
    columns: np.ndarray,
    residual: np.ndarray,
    gain: np.ndarray,
    shift: np.ndarray,
    epsilon: float,
    out: np.ndarray,
) -> None:
    width = product.shape[1]
    for i in range(len(product)):
        row, skipped = out[i], residual[i]
        _restore_row(product[i], ranges[i], columns, row)
        total = f32(0.0)
        for j in range(width):
            row[j] += skipped[j]
            total += row[j]
        mean = total / f32(width)
        squares = f32(0.0)
        for j in range(width):
            squares += (row[j] - mean) * (row[j] - mean)
        inverse = f32(1.0 / np.sqrt(squares / width + epsilon))
        for j in range(width):
            row[j] = (row[j] - mean) * inverse * gain[j] + shift[j]
