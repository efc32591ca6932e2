"""All of COMET that comes after the encoder: the layer mix, the features and the estimator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional

from pairsift.models.comet.checkpoint import (
    ESTIMATOR,
    MIX,
    REFERENCELESS,
    UNIFIED,
    Hyperparameters,
    not_ours,
    under,
)
from pairsift.models.encoder.dropout import Noise

# COMET finds torch's module by the name in title case, so only these can be in a checkpoint.
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "softplus": functional.softplus,
    "softsign": functional.softsign,
    "hardtanh": functional.hardtanh,
    "mish": functional.mish,
    "identity": lambda x: x,
}
DROPPED = -1e20


def sparsemax(values: Tensor) -> Tensor:
    """Along the last axis (Martins and Astudillo 2016)."""
    values = values - values.amax(-1, keepdim=True).detach()
    ordered = values.sort(descending=True).values
    sums = ordered.cumsum(-1) - 1
    counts = torch.arange(1, values.shape[-1] + 1, device=values.device)
    support = (counts * ordered > sums).sum(-1, keepdim=True)
    return (values - sums.gather(-1, support - 1) / support).relu()


@dataclass(frozen=True)
class Regressor:
    settings: Hyperparameters
    scalars: Tensor  # (layers,), or one if a single layer is read
    gamma: Tensor  # (1,)
    linears: tuple[tuple[Tensor, Tensor], ...]  # weight and bias

    @classmethod
    def read(
        cls, settings: Hyperparameters, weights: Mapping[str, Tensor], layers: int, device: str
    ) -> "Regressor":
        for name in (settings.activations, settings.final_activation or "identity"):
            if name.lower() not in ACTIVATIONS:
                raise not_ours(f"the activation {name}")
        scalars, gamma = torch.zeros(1), torch.ones(1)
        if settings.layer == "mix":
            scalars = torch.cat([weights[f"{MIX}scalar_parameters.{n}"] for n in range(layers)])
            gamma = weights[f"{MIX}gamma"]
        found = under(ESTIMATOR, weights)
        last = max(int(name.partition(".")[0]) for name in found)
        linears = [found[f"{n}.{it}"] for n in range(0, last + 1, 3) for it in ("weight", "bias")]
        if len(linears[-1]) != 1:
            raise KeyError("the estimator's last layer")
        tensors = [it.to(device, torch.float32) for it in (scalars, gamma, *linears)]
        return cls.of(settings, tensors)

    @classmethod
    def of(cls, settings: Hyperparameters, tensors: Sequence[Tensor]) -> "Regressor":
        """From tensors in the order of `tensors()`."""
        scalars, gamma, *rest = tensors
        return cls(settings, scalars, gamma, tuple(zip(rest[::2], rest[1::2], strict=True)))

    def tensors(self) -> list[Tensor]:
        return [self.scalars, self.gamma, *(it for linear in self.linears for it in linear)]

    def named_weights(self) -> dict[str, Tensor]:
        """Under the names that a checkpoint has for them."""
        found = {f"{MIX}scalar_parameters.{n}": it for n, it in enumerate(self.scalars.split(1))}
        for n, (weight, bias) in enumerate(self.linears):
            found |= {f"{ESTIMATOR}{3 * n}.weight": weight, f"{ESTIMATOR}{3 * n}.bias": bias}
        found[f"{MIX}gamma"] = self.gamma
        return {name: it.detach().cpu().clone() for name, it in found.items()}

    def with_hidden_layers_in(self, dtype: torch.dtype) -> "Regressor":
        hidden = ((weight.to(dtype), bias.to(dtype)) for weight, bias in self.linears[:-1])
        return replace(self, linears=(*hidden, self.linears[-1]))

    def layer_weights(self, kept: Tensor | None = None) -> Tensor:
        """(layers,), or with layer dropout, the shape of the mask `kept`."""
        scalars = self.scalars if kept is None else self.scalars.where(kept, DROPPED)
        sparse = self.settings.layer_transformation == "sparsemax"
        return self.gamma * (sparsemax(scalars) if sparse else scalars.softmax(-1))

    def features(self, vectors: Sequence[Tensor]) -> Tensor:
        """From each input's (..., width) to (..., views, features). Views' scores are averaged."""
        if self.settings.class_identifier == UNIFIED:
            return torch.stack(list(vectors), -2)
        h, s, *references = vectors
        against_source = [h * s, (h - s).abs()]
        if self.settings.class_identifier == REFERENCELESS:
            return torch.cat([h, s, *against_source], -1).unsqueeze(-2)
        views = [torch.cat([h, r, h * r, (h - r).abs(), *against_source], -1) for r in references]
        return torch.stack(views, -2) if len(views) > 1 else views[0].unsqueeze(-2)

    def __call__(self, vectors: Sequence[Tensor], noise: Noise | None = None) -> Tensor:
        """Scores in the shape of the vectors' leading axes. `noise` has a key for each score."""
        features, scores = self.features(vectors), []
        for view in features.unbind(-2):
            x = view.flatten(0, -2).to(self.linears[0][0].dtype)
            for weight, bias in self.linears[:-1]:
                x = ACTIVATIONS[self.settings.activations.lower()](
                    functional.linear(x, weight, bias)
                )
                x = noise.dropout(self.settings.dropout)(x) if noise else x
            x = functional.linear(x.float(), *self.linears[-1])
            scores.append(ACTIVATIONS[(self.settings.final_activation or "identity").lower()](x))
        return torch.cat(scores, 1).mean(1).view(features.shape[:-2])
