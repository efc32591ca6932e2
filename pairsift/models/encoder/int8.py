"""int8 matrix products on the CPU, scaled by token and by output channel.

A token's result does not depend on what else is in its batch.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pairsift.models.encoder import int8_kernels as kernels
from pairsift.models.encoder.arithmetic import Arithmetic, Linear, Norm
from pairsift.models.encoder.batch import Batch
from pairsift.models.encoder.dropout import Dropout


class Quantized(NamedTuple):
    values: np.ndarray  # (tokens, width) int8
    ranges: np.ndarray  # (tokens, 2) scale and centre

    @classmethod
    def empty(cls, tokens: int, width: int) -> "Quantized":
        return cls(np.empty((tokens, width), np.int8), np.empty((tokens, 2), np.float32))


class Int8Arithmetic(Arithmetic):
    def __init__(self) -> None:
        super().__init__(torch.device("cpu"), torch.float32)

    def prepare(self, weight: Tensor, bias: Tensor) -> Linear:
        weight = weight.float()
        scales = weight.abs().amax(1).clamp_min(1e-20) / 127
        values = (weight / scales[:, None]).round_().to(torch.int8)
        return Linear(values.T, torch.stack([scales, scales * values.sum(1), bias.float()]))

    def project(self, x: Tensor | Quantized, linear: Linear) -> Tensor:
        product, ranges, columns = _multiply(x, linear)
        out = np.empty(product.shape, np.float32)
        kernels.restore(product, ranges, columns, out)
        return torch.from_numpy(out)

    def project_gelu(self, x: Tensor, linear: Linear) -> Quantized:
        product, ranges, columns = _multiply(x, linear)
        out = Quantized.empty(*product.shape)
        kernels.restore_gelu_quantize(product, ranges, columns, *out)
        return out

    def project_add_norm(
        self,
        x: Tensor | Quantized,
        linear: Linear,
        residual: Tensor,
        norm: Norm,
        dropout: Dropout | None,
    ) -> Tensor:
        if dropout:
            return super().project_add_norm(x, linear, residual, norm, dropout)
        out = torch.empty_like(residual)
        gain, shift = norm.gain.numpy(), norm.shift.numpy()
        kernels.restore_add_norm(
            *_multiply(x, linear), residual.numpy(), gain, shift, norm.epsilon, out.numpy()
        )
        return out

    def attend(
        self, x: Tensor, linear: Linear, heads: int, batch: Batch, dropout: Dropout | None
    ) -> Tensor | Quantized:
        if dropout:
            return super().attend(x, linear, heads, batch, dropout)
        out = Quantized.empty(*x.shape)
        kernels.restore_attend_quantize(*_multiply(x, linear), heads, batch.offsets.numpy(), *out)
        return out


def _multiply(x: Tensor | Quantized, linear: Linear) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The int32 product, with the row ranges and column constants that turn it into floats."""
    if isinstance(x, Tensor):
        floats, x = x.numpy(), Quantized.empty(*x.shape)
        kernels.quantize(floats, *x)
    product = torch._int_mm(torch.from_numpy(x.values), linear.weight)
    return product.numpy(), x.ranges, linear.bias.numpy()
