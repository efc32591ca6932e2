"""A Hugging Face model's folder: finding it, and reading it without running any code from it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import xxhash
from huggingface_hub import snapshot_download
from huggingface_hub.utils import tqdm
from safetensors.torch import load_file

from pairsift.errors import PairsiftError
from pairsift.models.hub import downloading, hash_file

WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]


class _SlowDownloadsOnly(tqdm):
    """The hub draws its bars even when every file is in the cache."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"delay": 2})


def fetch(name: str, revision: str | None = None, option: str = "--encoder") -> Path:
    """A folder as it is, or a hub model from the cache, downloaded first if need be."""
    if os.path.isdir(name):
        return Path(name)

    def snapshot(*patterns: str) -> Path:
        return Path(
            snapshot_download(
                name,
                revision=revision,
                allow_patterns=["*.json", "*.txt", "*.model", "*.spm", *patterns],
                ignore_patterns=OTHER_RUNTIMES,
                tqdm_class=_SlowDownloadsOnly,
            )
        )

    with downloading(name, option):
        # The hub is asked even when the weights are cached: another library may have fetched them
        # without the pooling and dense layers. With no network, it gives the cached files.
        folder = snapshot("*.safetensors")
        return folder if _has_weights(folder) else snapshot("*pytorch_model.bin")


def _has_weights(folder: Path) -> bool:
    return any(folder.glob("*.safetensors")) or weight_file(folder) is not None


def revision_of(name: str, folder: Path) -> str:
    """The hub's commit, or a hash of a local folder's content."""
    if not os.path.isdir(name):
        return folder.name
    digest = xxhash.xxh3_64()
    for path in sorted([*folder.glob("*"), *folder.glob("[0-9]_*/*")]):
        if path.suffix in (".json", ".txt", ".model", ".safetensors", ".bin"):
            digest.update(f"{path.relative_to(folder)} {hash_file(path)}".encode())
    return digest.hexdigest()


@contextmanager
def reading(name: str, option: str = "--encoder") -> Iterator[None]:
    try:
        yield
    except Exception as error:  # JSON, safetensors, torch and transformers each have their own
        raise PairsiftError(
            f"{option}: {name} cannot be loaded as a Hugging Face model of that kind "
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
