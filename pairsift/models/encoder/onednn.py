"""Floating point on an x86 CPU. torch sends float32 to MKL, at half of oneDNN's rate on AMD."""

import torch
from torch import Tensor

from pairsift.models.encoder.arithmetic import Arithmetic, Linear
from pairsift.models.encoder.attention import attend_on_cpu
from pairsift.models.encoder.batch import Batch
from pairsift.models.encoder.dropout import Dropout


def has_onednn(dtype: torch.dtype) -> bool:
    return torch.backends.mkldnn.is_available() and (
        dtype == torch.float32
        or (dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())
    )


class OneDnnArithmetic(Arithmetic):
    def prepare(self, weight: Tensor, bias: Tensor) -> Linear:
        packed = torch.ops.mkldnn._reorder_linear_weight(self.place(weight), self.batch_tokens)
        return Linear(packed, self.place(bias))

    def project(self, x: Tensor, linear: Linear) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, linear.weight, linear.bias, "none", [], "")

    def project_gelu(self, x: Tensor, linear: Linear) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, linear.weight, linear.bias, "gelu", [], "none")

    def attend(
        self, x: Tensor, linear: Linear, heads: int, batch: Batch, dropout: Dropout | None
    ) -> Tensor:
        if dropout or self.dtype == torch.float32:  # which is kept exact
            return super().attend(x, linear, heads, batch, dropout)
        return attend_on_cpu(self.project(x, linear).float(), heads, batch).to(self.dtype)
