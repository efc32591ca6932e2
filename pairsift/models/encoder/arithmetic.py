"""The operations that a Transformer layer is made of, in floating point on any device."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from pairsift.models.encoder.batch import Batch
from pairsift.models.encoder.dropout import Dropout


@dataclass(frozen=True)
class Linear:
    """A weight and bias, in whatever form the arithmetic that prepared them multiplies fastest."""

    weight: Tensor
    bias: Tensor


@dataclass(frozen=True)
class Norm:
    gain: Tensor
    shift: Tensor
    epsilon: float

    def __call__(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, self.gain.shape, self.gain, self.shift, self.epsilon)


class Arithmetic:
    """Activations are (tokens, width) tensors of `dtype`. Subclasses fuse steps."""

    def __init__(self, device: torch.device, dtype: torch.dtype) -> None:
        self.device, self.dtype = device, dtype
        self.cuda = device.type == "cuda"
        # A CPU batch should stay in cache; a GPU needs enough rows to fill it.
        self.batch_tokens = 16_384 if self.cuda else 768

    def place(self, x: Tensor) -> Tensor:
        return x.to(self.device, self.dtype)

    def prepare(self, weight: Tensor, bias: Tensor) -> Linear:
        return Linear(self.place(weight), self.place(bias))

    def project(self, x: Any, linear: Linear) -> Tensor:
        return functional.linear(x, linear.weight, linear.bias)

    def project_gelu(self, x: Tensor, linear: Linear) -> Any:
        """The result is fit only to be projected again."""
        return torch.ops.aten.gelu_(self.project(x, linear))

    def project_add_norm(
        self, x: Any, linear: Linear, residual: Tensor, norm: Norm, dropout: Dropout | None
    ) -> Tensor:
        y = self.project(x, linear)
        return norm((dropout(y) if dropout else y).add_(residual))

    def attend(
        self, x: Tensor, linear: Linear, heads: int, batch: Batch, dropout: Dropout | None
    ) -> Any:
        """Self-attention within each sentence. `linear` gives queries, keys and values at once.

        The result is fit only to be projected again.
        """
        qkv = self.project(x, linear).view(len(x), 3, heads, -1)
        if self.cuda and dropout is None and _has_flash_attention(qkv):
            from torch.nn.attention.varlen import varlen_attn

            longest = int(batch.lengths.max())
            query, key, value = qkv.unbind(1)
            mixed: Any = varlen_attn(
                query, key, value, batch.offsets, batch.offsets, longest, longest
            )
            return mixed.flatten(1)
        out = torch.empty_like(x)
        for tokens, length in batch.runs():
            query, key, value = qkv[tokens].unflatten(0, (-1, length)).permute(2, 0, 3, 1, 4)
            if dropout:
                scores = query @ key.mT * query.shape[-1] ** -0.5
                by_token = scores.softmax(-1).transpose(1, 2)
                kept = dropout.of_rows(tokens)(by_token.reshape(-1, heads * length))
                mixed = kept.view(by_token.shape).transpose(1, 2) @ value
            else:
                mixed = functional.scaled_dot_product_attention(query, key, value)
            out[tokens] = mixed.transpose(1, 2).reshape(-1, x.shape[1])
        return out


def _has_flash_attention(qkv: Tensor) -> bool:
    """The variable-length kernel needs half precision, Ampere or later, and aligned heads."""
    return (
        qkv.dtype != torch.float32
        and qkv.shape[-1] % 8 == 0
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(qkv.device)[0] >= 8
    )
