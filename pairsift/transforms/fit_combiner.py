"""Settle the combiner for a run: from the model or as shipped, then labels, then the encoder."""

from typing import TYPE_CHECKING

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import SIDES, Reason
from pairsift.data_schemas.features import FEATURES
from pairsift.data_schemas.settings import TrainSettings
from pairsift.errors import PairsiftError, about
from pairsift.formats import storage
from pairsift.formats.extras import as_numbers, find_extra, read_labels
from pairsift.models import combiner_fitting
from pairsift.models.cascade import MAX_TEACHING
from pairsift.models.combiner import Combiners
from pairsift.models.language_check import check_languages
from pairsift.models.language_id import IdentifierSpec, load_identifier
from pairsift.models.pairs import Columns, Pairs
from pairsift.models.rules import apply_rules
from pairsift.transforms.model_store import load_model
from pairsift.transforms.numbers import check_numbers, read_numbers
from pairsift.transforms.own_scorers import run_scorer
from pairsift.transforms.sample import kept_pairs, sample
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import Stage, Tasks
from pairsift.transforms.summarize import read_summary
from pairsift.transforms.use_model import ModelStage

if TYPE_CHECKING:
    from pairsift.models.encoder.encoder import EncoderSpec

FOR_RUN, FROM_LABELS = "combiners.json", "from-labels.json"


class FitCombiner(Stage):
    name = "combiner"
    passes = 2

    def __init__(
        self,
        settings: TrainSettings,
        model: ModelStage,
        encoder: "EncoderSpec | None",
        features: tuple[str, ...] = (),
        teach: bool = False,
    ) -> None:
        """With `teach`, the pairs encoded so far are a random sample for the cheap tier."""
        self.teach = teach
        self.settings, self.model, self.encoder, self.features = settings, model, encoder, features
        self.device = encoder.device if encoder and settings.labels else "cpu"
        self.identifier = IdentifierSpec.resolve(settings.lid)
        labels = settings.labels and storage.hash_file(settings.labels)
        super().__init__(labels, features, teach, encoder, model.combiners())

    def check(self, corpus: Corpus) -> None:
        labelled = []
        if self.settings.labels:
            with about("--labels"):
                table, pairs, _ = self._read_labels(corpus)
                labelled = table.column_names
                if self.settings.check_langs:
                    check_languages(pairs)
        given = [it for it in self.features if it not in self.settings.scorer_names]
        check_numbers(corpus, [it for it in given if not find_extra(it, labelled)], "--features")

    def notes(self, corpus: Corpus) -> list[str]:
        return [
            f"The model's combiner reads a column {name!r}, which this input lacks."
            for name in sorted(self.model.combiners().features - set(FEATURES))
            if not find_extra(name, corpus.columns)
        ]

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        names = sorted({"yisi2", *self.model.combiners().features, *self.features})

        def read(shard: Shard) -> pa.Table:
            return pa.table({"id": shard.read("id")["id"]} | read_numbers(shard, names))

        found = shards | sample("sample", MAX_TEACHING, read)
        return found | self.on_device(Tasks("Fit", lambda corpus: 1, self._fit))

    def _fit(self, corpus: Corpus, task: int) -> None:
        table, combiners = read_summary(corpus, "sample"), self.model.combiners()
        columns = {name: table[name].to_numpy() for name in table.column_names}
        if self.settings.labels:
            combiners = self._refit(corpus, combiners)
            storage.write_bytes(corpus.path(FROM_LABELS), combiners.model_dump_json().encode())
        combiners = combiners.with_signals(self.features, columns)
        encoded = np.isfinite(columns.get("yisi2", np.zeros(0)))
        if self.teach and 0 < encoded.sum() < kept_pairs(corpus):
            taught = {name: values[encoded] for name, values in columns.items()}
            combiners.cheap = combiner_fitting.teach(combiners.cheap, combiners.encoder, taught)
        storage.write_bytes(corpus.path(FOR_RUN), combiners.model_dump_json().encode())

    def _read_labels(self, corpus: Corpus) -> tuple[pa.Table, Pairs, np.ndarray]:
        table, labels = read_labels(
            self.settings.labels or "", self.settings.langs, self.settings.encoding
        )
        return table, Pairs.of(table, corpus.langs, load_identifier(self.identifier)), labels

    def _refit(self, corpus: Corpus, combiners: Combiners) -> Combiners:
        table, pairs, labels = self._read_labels(corpus)
        kept = np.flatnonzero(apply_rules(pairs, self.settings) == Reason.kept)
        if not len(kept):
            raise PairsiftError("--labels: the rules reject all of its pairs")
        table, pairs, labels = table.take(kept), pairs.take(kept), labels[kept]
        columns = load_model(self.model.folder(corpus)).score(pairs)
        for name, side in zip(SIDES, pairs.sides, strict=True):
            columns[f"{name}_language"] = side.language_confidence
        for name in combiners.features | set(self.features):
            if name not in FEATURES and (extra := find_extra(name, table.column_names)):
                columns[name] = as_numbers(table[extra], name)
        for name, scorer in zip(self.settings.scorer_names, self.settings.scorers, strict=True):
            columns[name] = run_scorer(scorer, table)
        if self.encoder:
            columns |= _encode(self.encoder, table)
        combiners = combiners.with_signals(self.features, columns)
        combiners.cheap = combiner_fitting.fit(combiners.cheap, columns, labels)
        if self.encoder:
            combiners.encoder = combiner_fitting.fit(combiners.encoder, columns, labels)
        return combiners


def _encode(spec: "EncoderSpec", table: pa.Table) -> Columns:
    from pairsift.models.contextual import ContextualScorer  # loads torch
    from pairsift.models.encoder.hardware import use_one_thread

    use_one_thread()
    sources, targets = (table[side].to_pylist() for side in SIDES)
    return ContextualScorer.fit(spec.load(), sources, targets).score(sources, targets)


def read_combiners(corpus: Corpus, name: str = FOR_RUN) -> Combiners:
    return Combiners.model_validate_json(
        storage.read_bytes(corpus.path(name, step=FitCombiner.name))
    )
