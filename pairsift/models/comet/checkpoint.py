"""A COMET model's folder: `hparams.yaml`, and a Lightning file in `checkpoints/`."""

import os
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import torch
import yaml
from pydantic import BaseModel, Field, ValidationError
from torch import Tensor

from pairsift.errors import PairsiftError
from pairsift.models.encoder import files
from pairsift.models.hub import local_folder

SETTINGS, WEIGHTS = "hparams.yaml", "checkpoints/model.ckpt"
WITH_REFERENCE, REFERENCELESS, UNIFIED = CLASSES = (
    "regression_metric",
    "referenceless_regression_metric",
    "unified_metric",
)
ENCODER, MIX, ESTIMATOR = "encoder.model.", "layerwise_attention.", "estimator.ff."


class Hyperparameters(BaseModel):
    """Those that decide a score, under COMET's names."""

    class_identifier: str
    encoder_model: str = "XLM-RoBERTa"
    pretrained_model: str = "xlm-roberta-large"
    layer: Literal["mix"] | int = "mix"
    layer_transformation: Literal["softmax", "sparsemax", "sparsemax_patch"] = "softmax"
    layer_norm: bool = True
    pool: Literal["avg", "max", "cls", "default"] = "avg"
    activations: str = "Tanh"
    final_activation: str | Literal[False] | None = None
    dropout: float = Field(default=0.1, ge=0, lt=1)
    input_segments: list[str] = ["mt", "src", "ref"]

    @property
    def tokenizer(self) -> str:
        return "xlm-roberta-base" if self.encoder_model == "MiniLM" else self.pretrained_model


def not_ours(what: str) -> PairsiftError:
    return PairsiftError(
        f"--comet: pairsift does not run {what} itself. Install it with the `comet` extra, in an "
        "environment of its own, and give --comet-backend unbabel."
    )


def find_checkpoint(name: str, revision: str | None = None, weights: bool = True) -> Path:
    """The Lightning file, from a hub name, a model's folder, or the file itself.

    Without `weights`, only the settings beside it are sure to be there.
    """
    if os.path.isfile(name):
        path = Path(name).absolute()
    else:
        path = local_folder(name, revision, [SETTINGS, *[WEIGHTS] * weights], "--comet") / WEIGHTS
    for file in (path.parents[1] / SETTINGS, *[path] * weights):
        if not file.is_file():
            raise PairsiftError(f"--comet: {name} is not a COMET model: there is no {file}")
    return path


def read_yaml(path: Path) -> dict[str, Any]:
    """The settings that go with a Lightning file."""
    with files.reading(str(path.parents[1]), "--comet"):
        found = yaml.safe_load((path.parents[1] / SETTINGS).read_bytes())
        return {**found, "class_identifier": str(found["class_identifier"])}


class _Inert:
    """Stands in for every class and function that a file names, so that none of them runs."""

    def __new__(cls, *arguments: object) -> Any:
        return OrderedDict()


def read_checkpoint(path: Path) -> tuple[Hyperparameters, dict[str, Tensor]]:
    """The weights stay memory-mapped."""
    stated = read_yaml(path)
    with files.reading(str(path), "--comet"):
        foreign = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        with torch.serialization.safe_globals([(_Inert, name) for name in foreign]):
            content = torch.load(path, "cpu", weights_only=True, mmap=True)
        stored, weights = content["hyper_parameters"], dict(content["state_dict"])
        values = {**getattr(stored, "__dict__", {}), **stored}
    values |= {
        it: stated[it] for it in ("class_identifier", "layer_transformation") if it in stated
    }
    if values["class_identifier"] == UNIFIED:
        values |= {"layer": values.get("sent_layer", "mix"), "pool": "cls"}
    try:
        return Hyperparameters(**values), weights
    except ValidationError as error:
        problem = error.errors()[0]
        raise not_ours(f"a model whose {problem['loc'][0]} is {problem['input']!r}") from None


def under(prefix: str, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {key.removeprefix(prefix): it for key, it in weights.items() if key.startswith(prefix)}


def write_checkpoint(folder: Path, settings: dict[str, Any], weights: dict[str, Tensor]) -> None:
    """As Lightning lays it out, with nothing in it but tensors and plain values."""
    (folder / WEIGHTS).parent.mkdir(parents=True, exist_ok=True)
    content = {"state_dict": weights, "hyper_parameters": settings, "hparams_name": "kwargs"}
    with (folder / WEIGHTS).open("wb") as file:
        torch.save(content | {"pytorch-lightning_version": "2.0.0"}, file)
    (folder / SETTINGS).write_text(yaml.safe_dump(settings), "utf-8")
