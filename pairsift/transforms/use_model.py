"""Take the cheap models from an earlier run or from `train filter`."""

from typing import Any

import apache_beam as beam

from pairsift.errors import PairsiftError
from pairsift.formats import model_files
from pairsift.models.combiner import Combiners
from pairsift.transforms.model_store import check_model, combiners_of, load_model
from pairsift.transforms.shard import Corpus
from pairsift.transforms.stage import Stage


class ModelStage(Stage):
    """After it, `folder` holds a model."""

    def folder(self, corpus: Corpus) -> str:
        raise NotImplementedError

    def combiners(self) -> Combiners:
        return Combiners.shipped()

    def models(self, corpus: Corpus) -> dict[str, dict[str, Any]]:
        manifest = model_files.read_manifest(self.folder(corpus))
        return {"learned": manifest.model_dump(include={"pairs", "folds", "files"})}


class UseModel(ModelStage):
    name = "model"
    reads = ()

    def __init__(self, folder: str, vectors_needed: bool) -> None:
        self.path, self.manifest = folder, model_files.read_manifest(folder)
        if vectors_needed and not self.manifest.has_vectors:
            raise PairsiftError(
                f"--model: {folder} has no word vectors, which these settings need. "
                "Use --preset fast, or make a model with `pairsift train filter`."
            )
        super().__init__(self.manifest.files)

    def check(self, corpus: Corpus) -> None:
        check_model(self.path, self.manifest, [language.code for language in corpus.langs])
        load_model(self.path)

    def combiners(self) -> Combiners:
        return combiners_of(self.path, self.manifest)

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return shards

    def folder(self, corpus: Corpus) -> str:
        return self.path
