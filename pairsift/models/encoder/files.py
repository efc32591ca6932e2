"""A Hugging Face model's folder: finding it, and reading it without running any code from it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from pairsift.errors import PairsiftError
from pairsift.models import hub

WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
SMALL_FILES = ("*.json", "*.txt", "*.model", "*.spm")


def fetch(name: str, revision: str | None = None, option: str = "--encoder") -> Path:
    # The hub is asked even when the weights are cached: another library may have fetched them
    # without the pooling and dense layers. With no network, it gives the cached files.
    folder = hub.local_folder(name, revision, [*SMALL_FILES, "*.safetensors"], option)
    if any(folder.glob("*.safetensors")) or weight_file(folder):
        return folder
    return hub.local_folder(name, revision, [*SMALL_FILES, "*pytorch_model.bin"], option)


def fetch_tokenizer(name: str, option: str, revision: str | None = None) -> Path:
    """With the config, and without the weights."""
    return hub.local_folder(name, revision, SMALL_FILES, option)


def revision_of(name: str, folder: Path) -> str:
    found = sorted([*folder.glob("*"), *folder.glob("[0-9]_*/*")])
    endings = ".json", ".txt", ".model", ".safetensors", ".bin"
    files = [str(path.relative_to(folder)) for path in found if path.suffix in endings]
    return hub.revision_of(name, folder, files)


@contextmanager
def reading(name: str, option: str = "--encoder") -> Iterator[None]:
    try:
        yield
    except PairsiftError:
        raise
    except Exception as error:  # JSON, safetensors, torch and transformers each have their own
        raise PairsiftError(
            f"{option}: {name} cannot be loaded as a model of that kind "
            f"({type(error).__name__}: {str(error)[:300]})"
        ) from error


def read_json(path: Path) -> Any:
    """Empty if there is no such file."""
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


def weight_file(folder: Path) -> Path | None:
    return next((folder / name for name in WEIGHT_FILES if (folder / name).exists()), None)


def read_weights(folder: Path) -> dict[str, torch.Tensor]:
    """Under the names of the bare encoder, whatever task it was saved with."""
    path = weight_file(folder)
    if path is None:
        raise PairsiftError(f"{folder} has neither {' nor '.join(WEIGHT_FILES)}")
    safe = path.suffix == ".safetensors"
    weights = load_file(path) if safe else torch.load(path, "cpu", weights_only=True)
    return {_bare_name(name): tensor for name, tensor in weights.items()}


def _bare_name(name: str) -> str:
    name = name.removeprefix("bert.").removeprefix("roberta.")
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("Norm.beta", "Norm.bias")
