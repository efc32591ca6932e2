"""From token vectors to a sentence vector, as a sentence-transformers folder describes it."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from pairsift.models.encoder.batch import Batch
from pairsift.models.encoder.files import read_json, read_weights

OLD_POOLING_KEYS = {"pooling_mode_cls_token": "cls", "pooling_mode_mean_tokens": "mean"}


@dataclass(frozen=True)
class Head:
    """Pooling, then dense layers. Running them here saves sentence-transformers' slow import."""

    pooling: str
    dense: tuple[tuple[Tensor, Tensor | None, bool], ...]  # weight, bias, whether tanh follows

    @classmethod
    def read(cls, folder: Path, device: str) -> "Head | None":
        """None if only sentence-transformers can run it. A bare encoder is mean-pooled."""
        pooling, dense = "mean", []
        modules = read_json(folder / "modules.json")
        for number, module in enumerate(modules):
            kind, place = module["type"].rpartition(".")[2], folder / module["path"]
            config = read_json(place / "config.json")
            activation = config.get("activation_function", "").rpartition(".")[2]
            if kind == "Pooling":
                old = (key for key in config if key.startswith("pooling_mode_") and config[key])
                pooling = config.get("pooling_mode") or "+".join(
                    OLD_POOLING_KEYS.get(k, k) for k in old
                )
            elif (
                kind == "Dense"
                and activation in ("Tanh", "Identity")
                and not config.get("use_residual")
            ):
                weights = {k: v.to(device, torch.float32) for k, v in read_weights(place).items()}
                dense.append(
                    (weights["linear.weight"], weights.get("linear.bias"), activation == "Tanh")
                )
            elif (kind, place) != ("Transformer", folder) and (kind, number + 1) != (
                "Normalize",
                len(modules),
            ):
                return None
        return cls(pooling, tuple(dense)) if pooling in ("cls", "mean") else None

    def __call__(self, states: Tensor, batch: Batch) -> Tensor:
        if self.pooling == "cls":
            x = states[batch.offsets[:-1].long()].float()
        else:
            x = torch.segment_reduce(states.float(), "mean", offsets=batch.offsets.long())
        for weight, bias, tanh in self.dense:
            x = functional.linear(x, weight, bias)
            x = x.tanh() if tanh else x
        return x
