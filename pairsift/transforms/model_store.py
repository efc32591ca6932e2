"""Learned models to and from their folder."""

from pairsift.errors import PairsiftError
from pairsift.formats import model_files, storage
from pairsift.formats.model_files import GIVEN_VECTORS, Manifest, fold_name
from pairsift.models.combiner import Combiners
from pairsift.models.learned.arrays import from_arrays, to_arrays
from pairsift.models.learned.model import Fold, LearnedModel
from pairsift.models.once import load_once

SPACES = "static.spaces."  # given vectors are the same in every fold, and are stored once


def save_fold(folder: str, number: int, fold: Fold, given_vectors: bool) -> None:
    arrays = {
        name: it
        for name, it in to_arrays(fold).items()
        if not (given_vectors and name.startswith(SPACES))
    }
    model_files.write_arrays(storage.join(folder, fold_name(number)), arrays)


def load_model(folder: str) -> LearnedModel:
    manifest = model_files.read_manifest(folder)
    return _load(folder, manifest.folds, tuple(manifest.files.items()))


@load_once
def _load(folder: str, folds: int, files: tuple[tuple[str, str], ...]) -> LearnedModel:
    arrays = {
        name: model_files.read_arrays(storage.join(folder, name), digest) for name, digest in files
    }
    shared = {SPACES + name: it for name, it in arrays.get(GIVEN_VECTORS, {}).items()}
    return LearnedModel(
        tuple(from_arrays(Fold, arrays[fold_name(n)] | shared) for n in range(folds))
    )


def check_model(folder: str, manifest: Manifest, codes: list[str]) -> None:
    if tuple(codes) != manifest.langs:
        raise PairsiftError(
            f"--model: {folder} is for --langs {' '.join(manifest.langs)}, not {' '.join(codes)}"
        )


def combiners_of(folder: str, manifest: Manifest) -> Combiners:
    try:
        return Combiners.model_validate(manifest.combiners or Combiners.shipped())
    except ValueError:
        raise PairsiftError(f"--model: the combiners in {folder} are damaged") from None


def copy_model(source: str, destination: str, manifest: Manifest) -> None:
    """`manifest` takes the place of the source's own."""
    for name in (*manifest.files, *model_files.EXPORTS):
        if storage.exists(path := storage.join(source, name)):
            storage.copy(path, storage.join(destination, name))
    model_files.write_manifest(destination, manifest)
