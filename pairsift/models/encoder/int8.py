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
        scales = self.largest(weight).clamp_min(1e-20) / 127
        values = (weight / scales[:, None]).round_().to(torch.int8)
        return Linear(
            self.pack(values), torch.stack([scales, scales * values.sum(1), bias.float()])
        )

    def largest(self, weight: Tensor) -> Tensor:
        """For each output channel, the magnitude that becomes 127."""
        return weight.abs().amax(1)

    def pack(self, values: Tensor) -> Tensor:
        return values.T

    def product(self, values: np.ndarray, packed: Tensor) -> Tensor:
        return torch._int_mm(torch.from_numpy(values), packed)

    def project(self, x: Tensor | Quantized, linear: Linear) -> Tensor:
        product, ranges, columns = self._multiply(x, linear)
        out = np.empty(product.shape, np.float32)
        kernels.restore(product, ranges, columns, out)
        return torch.from_numpy(out)

    def project_gelu(self, x: Tensor, linear: Linear) -> Quantized:
        product, ranges, columns = self._multiply(x, linear)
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
            *self._multiply(x, linear), residual.numpy(), gain, shift, norm.epsilon, out.numpy()
        )
        return out

    def attend(
        self, x: Tensor, linear: Linear, heads: int, batch: Batch, dropout: Dropout | None
    ) -> Tensor | Quantized:
        if dropout:
            return super().attend(x, linear, heads, batch, dropout)
        out = Quantized.empty(*x.shape)
        kernels.restore_attend_quantize(
            *self._multiply(x, linear), heads, batch.offsets.numpy(), *out
        )
        return out

    def _multiply(
        self, x: Tensor | Quantized, linear: Linear
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The product, with the row ranges and column constants that restore its scale."""
        if isinstance(x, Tensor):
            floats, x = x.numpy(), Quantized.empty(*x.shape)
            kernels.quantize(floats, *x)
        return self.product(x.values, linear.weight).numpy(), x.ranges, linear.bias.numpy()


class Avx2Int8Arithmetic(Int8Arithmetic):
    """Without AVX-512 VNNI, torch's own int8 product is a slow loop, but oneDNN's is not."""

    def largest(self, weight: Tensor) -> Tensor:
        # AVX2 adds each two neighbouring products in 16 bits, which hold no more than 255 * 128.
        return torch.maximum(super().largest(weight), weight.unfold(1, 2, 2).sum(2).abs().amax(1))

    def pack(self, values: Tensor) -> Tensor:
        return torch.ops.onednn.qlinear_prepack(values, [self.batch_tokens, values.shape[1]])

    def product(self, values: np.ndarray, packed: Tensor) -> Tensor:
        unsigned = torch.from_numpy(values.view(np.uint8) ^ 128), 1.0, 128  # scale, zero point
        weight = packed, torch.ones(packed.shape[1]), torch.zeros(1, dtype=torch.long)
        as_it_is: tuple = 1.0, 0, torch.float32, "none", [], ""
        return torch.ops.onednn.qlinear_pointwise(*unsigned, *weight, None, *as_it_is)
