"""The BERT and XLM-R encoder, defined once for every device and precision."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from pairsift.models.encoder.arithmetic import Arithmetic, Linear, Norm
from pairsift.models.encoder.batch import Batch
from pairsift.models.encoder.dropout import Dropout, Noise

ROBERTA_FAMILY = ("roberta", "xlm-roberta", "camembert")


def is_supported(config: Mapping[str, Any]) -> bool:
    return (
        config.get("model_type") in ("bert", *ROBERTA_FAMILY)
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


def first_position(config: Mapping[str, Any]) -> int:
    """RoBERTa counts positions from just after its padding index."""
    return (
        config.get("pad_token_id", 1) + 1
        if config.get("model_type") in (*ROBERTA_FAMILY, "mpnet")
        else 0
    )


@dataclass(frozen=True)
class Layer:
    query_key_value: Linear
    attention_output: Linear
    attention_norm: Norm
    expand: Linear
    contract: Linear
    output_norm: Norm


class Transformer:
    def __init__(
        self, config: Mapping[str, Any], weights: Mapping[str, Tensor], arithmetic: Arithmetic
    ) -> None:
        """`config` and `weights` use Hugging Face's names, without a task prefix."""

        def linear(*names: str) -> Linear:
            weight = torch.cat([weights[f"{name}.weight"] for name in names])
            return arithmetic.prepare(weight, torch.cat([weights[f"{n}.bias"] for n in names]))

        def norm(name: str) -> Norm:
            gain, shift = (weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
            epsilon = config.get("layer_norm_eps", 1e-12)
            return Norm(arithmetic.place(gain), arithmetic.place(shift), epsilon)

        self.config, self.arithmetic = config, arithmetic
        # On the CPU the word table stays memory-mapped: most of its rows are never read.
        self.words = weights["embeddings.word_embeddings.weight"].to(arithmetic.device)
        self.positions = arithmetic.place(
            weights["embeddings.position_embeddings.weight"][first_position(config) :]
            + weights["embeddings.token_type_embeddings.weight"][0]
        )
        self.embedding_norm = norm("embeddings")
        self.layers = [
            Layer(
                linear(*(f"{name}.attention.self.{part}" for part in ("query", "key", "value"))),
                linear(f"{name}.attention.output.dense"),
                norm(f"{name}.attention.output"),
                linear(f"{name}.intermediate.dense"),
                linear(f"{name}.output.dense"),
                norm(f"{name}.output"),
            )
            for name in (f"encoder.layer.{n}" for n in range(config["num_hidden_layers"]))
        ]

    def states(self, batch: Batch, noise: Noise | None = None) -> Iterator[Tensor]:
        """The embedding output and then each layer's, as (tokens, width).

        A layer runs only when its output is asked for. With `noise`, which has a key for each
        token, dropout is on at the config's rates.
        """
        ops, heads = self.arithmetic, self.config["num_attention_heads"]

        def dropout(name: str = "hidden") -> Dropout | None:
            return noise.dropout(self.config.get(f"{name}_dropout_prob", 0.1)) if noise else None

        x = self.embedding_norm(ops.place(self.words[batch.ids]) + self.positions[batch.positions])
        x = first(x) if (first := dropout()) else x
        yield x
        for layer in self.layers:
            mixed = ops.attend(x, layer.query_key_value, heads, batch, dropout("attention_probs"))
            x = ops.project_add_norm(
                mixed, layer.attention_output, x, layer.attention_norm, dropout()
            )
            wide = ops.project_gelu(x, layer.expand)
            x = ops.project_add_norm(wide, layer.contract, x, layer.output_norm, dropout())
            yield x
