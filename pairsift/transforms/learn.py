"""Learn the cheap models from a sample of the corpus."""

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import SIDES
from pairsift.data_schemas.settings import LearningSettings
from pairsift.formats import model_files, storage, tables, vectors
from pairsift.formats.model_files import GIVEN_VECTORS, Manifest, fold_name
from pairsift.models.learned import sifting
from pairsift.models.learned.arrays import from_arrays, to_arrays
from pairsift.models.learned.model import Fold, count_folds, teachable
from pairsift.models.learned.word_vectors import Spaces, WordVectors, map_spaces
from pairsift.models.pairs import Pairs
from pairsift.models.text.words import spell
from pairsift.transforms.model_store import save_fold
from pairsift.transforms.numbers import read_numbers
from pairsift.transforms.sample import DrawSample, sample
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import SCRATCH, Tasks, needed
from pairsift.transforms.summarize import read_summary
from pairsift.transforms.use_model import ModelStage

MAX_BYTES = 1500  # a longer side is never learned from, so the sample need not carry it


class Learn(ModelStage):
    """In a `clean` corpus every pair counts as a translation; any other is sifted first."""

    name = "learn"
    reads = (DrawSample.name, "encoder")

    def __init__(
        self, settings: LearningSettings, bivec: bool, clean: bool = False, seed: int = 0
    ) -> None:
        self.settings, self.bivec, self.seed = LearningSettings.of(settings), bivec, seed
        self.rounds = 0 if clean else sifting.ROUNDS
        self.passes = 4 + self.rounds
        given = [*(settings.vectors or ()), *filter(None, [settings.dictionary])]
        hashes = [storage.hash_file(path) for path in given]
        super().__init__(settings.learn_pairs, bivec, clean, seed, hashes)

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
            spaces = _read_spaces(
                self.settings.vectors, self.settings.dictionary, Pairs.of(table, corpus.langs)
            )
            model_files.write_arrays(self._file(corpus, GIVEN_VECTORS), to_arrays(spaces))
        tables.write_table(path, table)

    def _file(self, corpus: Corpus, name: str) -> str:
        return storage.join(self.folder(corpus), name)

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
            rows = sifting.sift_half(*self._examples(corpus, number), half)
            tables.write_table(path, pa.table({"row": rows}))

    def _count_folds(self, corpus: Corpus) -> int:
        return count_folds(int(self._examples(corpus, self.rounds)[1].sum()))

    def _learn_fold(self, corpus: Corpus, number: int) -> None:
        if not needed(corpus, self._file(corpus, fold_name(number))):
            return
        pairs, parallel, _ = self._examples(corpus, self.rounds)
        spaces: Spaces | bool = self.bivec
        if self.settings.vectors:
            spaces = from_arrays(Spaces, model_files.read_arrays(self._file(corpus, GIVEN_VECTORS)))
        fold = Fold.learn(pairs, parallel, number, spaces, self.seed)
        if number == 0 and fold.static and not self.settings.vectors:
            sides = fold.static.spaces.source, fold.static.spaces.target
            for name, side, space in zip(model_files.EXPORTS, pairs.sides, sides, strict=True):
                words = spell(side.text, space.vocabulary.keys[1:])
                vectors.write_vectors(self._file(corpus, name), words, space.vectors[1:])
        save_fold(self.folder(corpus), number, fold, bool(self.settings.vectors))

    def _describe(self, corpus: Corpus, task: int) -> None:
        pairs = int(self._examples(corpus, self.rounds)[1].sum())
        names = [fold_name(number) for number in range(count_folds(pairs))]
        names += [GIVEN_VECTORS] if self.settings.vectors else []
        manifest = Manifest(
            langs=(corpus.langs[0].code, corpus.langs[1].code),
            pairs=pairs,
            folds=count_folds(pairs),
            has_vectors=self.bivec or bool(self.settings.vectors),
            files={name: storage.hash_file(self._file(corpus, name)) for name in names},
        )
        model_files.write_manifest(self.folder(corpus), manifest)


def _read_spaces(paths: tuple[str, str], dictionary: str | None, sample: Pairs) -> Spaces:
    source, target = (
        WordVectors.of(*vectors.read_vectors(path), side.words.hashes)
        for path, side in zip(paths, sample.sides, strict=True)
    )
    if dictionary:
        return map_spaces(source, target, vectors.read_dictionary(dictionary))
    return Spaces(source, target)


def _read_examples(shard: Shard) -> pa.Table:
    columns = {"yisi2": read_numbers(shard, ["yisi2"]).get("yisi2", np.full(shard.rows, np.nan))}
    for side, text in zip(SIDES, shard.read(*SIDES).columns, strict=True):
        columns[side] = pc.if_else(pc.greater(pc.binary_length(text), MAX_BYTES), "", text)
    return pa.table(columns)


def _sifted_path(corpus: Corpus, number: int, half: int) -> str:
    return corpus.path(SCRATCH, f"sifted-{number}-{half}.arrow")
