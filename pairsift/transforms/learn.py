"""Learn the cheap models from a sample of the corpus, or take them from an earlier run."""

from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import SIDES
from pairsift.data_schemas.settings import LearningSettings
from pairsift.errors import PairsiftError
from pairsift.formats import model_files, storage, tables, vectors
from pairsift.formats.model_files import GIVEN_VECTORS, Manifest, fold_name
from pairsift.models.combiner import Combiners
from pairsift.models.learned import sifting
from pairsift.models.learned.arrays import from_arrays, to_arrays
from pairsift.models.learned.model import Fold, count_folds, teachable
from pairsift.models.learned.word_vectors import Spaces, WordVectors, map_spaces
from pairsift.models.pairs import Pairs
from pairsift.models.text.words import spell
from pairsift.transforms.model_store import load_model, save_fold
from pairsift.transforms.sample import DrawSample, sample
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import SCRATCH, Stage, Tasks, needed
from pairsift.transforms.summarize import read_summary

MAX_BYTES = 1500  # a longer side is never learned from, so the sample need not carry it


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
        if (codes := tuple(language.code for language in corpus.langs)) != self.manifest.langs:
            raise PairsiftError(
                f"--model: {self.path} is for --langs {' '.join(self.manifest.langs)}, "
                f"not {' '.join(codes)}"
            )
        load_model(self.path)

    def combiners(self) -> Combiners:
        own = self.manifest.combiners
        return Combiners.model_validate(own) if own else super().combiners()

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        return shards

    def folder(self, corpus: Corpus) -> str:
        return self.path


class Learn(ModelStage):
    """In a `clean` corpus every pair counts as a translation; any other is sifted first."""

    name = "learn"
    reads = (DrawSample.name, "encoder")

    def __init__(
        self, settings: LearningSettings, bivec: bool, clean: bool = False, seed: int = 0
    ) -> None:
        self.settings, self.bivec, self.clean, self.seed = (
            LearningSettings.of(settings),
            bivec,
            clean,
            seed,
        )
        self.rounds = 0 if clean else sifting.ROUNDS
        self.passes = 4 + self.rounds
        given = [*(settings.vectors or ()), *filter(None, [settings.dictionary])]
        super().__init__(
            settings.learn_pairs, bivec, clean, seed, list(map(storage.hash_file, given))
        )

    def check(self, corpus: Corpus) -> None:
        for path in self.settings.vectors or ():
            vectors.read_vectors(path, limit=1)

    def folder(self, corpus: Corpus) -> str:
        return corpus.path("model", step=self.name)

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        found = shards | sample("sample", self.settings.learn_pairs, _read_examples)
        found |= Tasks("Prepare", lambda corpus: 1, self._prepare)
        for number in range(self.rounds):
            found |= Tasks(f"Sift {number}", lambda corpus: 2, self._sift, number)
        found |= Tasks("Folds", self._count_folds, self._learn_fold)
        return found | Tasks("Describe", lambda corpus: 1, self._describe)

    def _prepare(self, corpus: Corpus, task: int) -> None:
        if not needed(corpus, path := corpus.path(SCRATCH, "examples.arrow")):
            return
        table = read_summary(corpus, "sample")
        table = table.take(teachable(Pairs.of(table, corpus.langs)))
        if self.settings.vectors:
            sides = zip(self.settings.vectors, Pairs.of(table, corpus.langs).sides, strict=True)
            source, target = (
                WordVectors.of(*vectors.read_vectors(file), side.words.hashes)
                for file, side in sides
            )
            if self.settings.dictionary:
                spaces = map_spaces(
                    source, target, vectors.read_dictionary(self.settings.dictionary)
                )
            else:
                spaces = Spaces(source, target)
            model_files.write_arrays(
                storage.join(self.folder(corpus), GIVEN_VECTORS), to_arrays(spaces)
            )
        tables.write_table(path, table)

    def _examples(self, corpus: Corpus, rounds: int) -> tuple[Pairs, np.ndarray, np.ndarray]:
        """The pairs, which count as parallel after some rounds, and which the encoder settled."""
        table = tables.read_table(corpus.path(SCRATCH, "examples.arrow"))
        matches = table["yisi2"].to_numpy()
        chosen = sifting.first_choice(matches)
        if rounds:
            halves = (tables.read_table(_sifted_path(corpus, rounds - 1, half)) for half in (0, 1))
            chosen = np.isin(np.arange(len(table)), pa.concat_tables(halves)["row"])
        return Pairs.of(table, corpus.langs), chosen, np.isfinite(matches)

    def _sift(self, corpus: Corpus, half: int, number: int) -> None:
        if needed(corpus, path := _sifted_path(corpus, number, half)):
            tables.write_table(
                path, pa.table({"row": sifting.sift_half(*self._examples(corpus, number), half)})
            )

    def _count_folds(self, corpus: Corpus) -> int:
        return count_folds(int(self._examples(corpus, self.rounds)[1].sum()))

    def _learn_fold(self, corpus: Corpus, number: int) -> None:
        folder = self.folder(corpus)
        if not needed(corpus, storage.join(folder, fold_name(number))):
            return
        pairs, parallel, _ = self._examples(corpus, self.rounds)
        spaces: Spaces | bool = self.bivec
        if self.settings.vectors:
            spaces = from_arrays(
                Spaces, model_files.read_arrays(storage.join(folder, GIVEN_VECTORS))
            )
        fold = Fold.learn(pairs, parallel, number, spaces, self.seed)
        if number == 0 and fold.static and not self.settings.vectors:
            sides = fold.static.spaces.source, fold.static.spaces.target
            for name, side, space in zip(model_files.EXPORTS, pairs.sides, sides, strict=True):
                words = spell(side.text, space.vocabulary.keys[1:])
                vectors.write_vectors(storage.join(folder, name), words, space.vectors[1:])
        save_fold(folder, number, fold, bool(self.settings.vectors))

    def _describe(self, corpus: Corpus, task: int) -> None:
        folder, pairs = self.folder(corpus), int(self._examples(corpus, self.rounds)[1].sum())
        names = [*map(fold_name, range(count_folds(pairs)))] + [GIVEN_VECTORS] * bool(
            self.settings.vectors
        )
        manifest = Manifest(
            langs=(corpus.langs[0].code, corpus.langs[1].code),
            pairs=pairs,
            folds=count_folds(pairs),
            has_vectors=self.bivec or bool(self.settings.vectors),
            files={name: storage.hash_file(storage.join(folder, name)) for name in names},
        )
        model_files.write_manifest(folder, manifest)


def _read_examples(shard: Shard) -> pa.Table:
    table = shard.read(*SIDES)
    columns = {
        side: pc.if_else(pc.greater(pc.binary_length(table[side]), MAX_BYTES), "", table[side])
        for side in SIDES
    }
    judged = "yisi2" in shard.corpus.columns
    return pa.table(
        columns
        | {"yisi2": shard.read("yisi2")["yisi2"] if judged else pa.nulls(shard.rows, pa.float32())}
    )


def _sifted_path(corpus: Corpus, number: int, half: int) -> str:
    return corpus.path(SCRATCH, f"sifted-{number}-{half}.arrow")
