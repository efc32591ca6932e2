"""A learned model's folder: `model.json`, and safetensors files that it lists with their hashes."""

from typing import Any, Self

import numpy as np
import safetensors.numpy
import xxhash
from pydantic import BaseModel, Field, model_validator

from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.results import read_versioned

FORMAT_VERSION = 1
MANIFEST = "model.json"
GIVEN_VECTORS = "vectors.safetensors"
EXPORTS = ("bivec.source.vec", "bivec.target.vec")


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    langs: tuple[str, str]
    pairs: int  # that were learned from
    folds: int = Field(gt=0, le=100)
    has_vectors: bool
    files: dict[str, str]  # name to hash
    combiners: dict[str, Any] | None = None  # if refitted from labels

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        if set(self.files) - {GIVEN_VECTORS} != set(map(fold_name, range(self.folds))):
            raise ValueError("it lists other files than its folds")
        return self


def fold_name(fold: int) -> str:
    return f"fold-{fold}.safetensors"


def read_manifest(folder: str) -> Manifest:
    path = storage.join(folder, MANIFEST)
    if not storage.exists(path):
        raise PairsiftError(f"{folder} holds no pairsift model: it has no {MANIFEST}")
    return read_versioned(path, Manifest, FORMAT_VERSION)


def write_manifest(folder: str, manifest: Manifest) -> None:
    storage.write_bytes(storage.join(folder, MANIFEST), manifest.model_dump_json(indent=1).encode())


def write_arrays(path: str, arrays: dict[str, np.ndarray]) -> None:
    storage.write_bytes(path, safetensors.numpy.save(arrays))


def read_arrays(path: str, digest: str | None = None) -> dict[str, np.ndarray]:
    content = storage.read_bytes(path)
    if digest and xxhash.xxh3_64_hexdigest(content) != digest:
        raise PairsiftError(f"{path} is damaged, or belongs to another model")
    return safetensors.numpy.load(content)
