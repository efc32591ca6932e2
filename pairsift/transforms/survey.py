"""What the report shows, gathered on the workers in a size that does not grow with the corpus."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import apache_beam as beam
import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import SIDES, Reason
from pairsift.data_schemas.survey import Alignment, Band, Example, Survey
from pairsift.formats import storage
from pairsift.models.alignment import align_by_table
from pairsift.models.pairs import Pairs
from pairsift.transforms.model_store import load_model
from pairsift.transforms.rank import kept_words
from pairsift.transforms.shard import Corpus
from pairsift.transforms.stage import Stage, Tasks
from pairsift.transforms.summarize import Summarize, read_summary, unpack
from pairsift.transforms.survey_parts import (
    BINS,
    EDGES,
    POINTS,
    WORDS,
    evenly,
    merge_surveys,
    survey_shard,
)
from pairsift.transforms.use_model import ModelStage

if TYPE_CHECKING:
    from pairsift.models.encoder.encoder import EncoderSpec

FILE = "survey.json"


class TakeSurvey(Stage):
    name = "report"
    passes = 2

    def __init__(self, model: ModelStage, encoder: "EncoderSpec | None", count_side: str) -> None:
        super().__init__(encoder, count_side)
        self.model, self.encoder, self.count_side = model, encoder, count_side
        self.device = encoder.device if encoder else "cpu"

    def compute(self, shards: beam.PCollection) -> beam.PCollection:
        found = shards | Summarize("parts", partial(survey_shard, self.count_side), merge_surveys)
        return found | self.on_device(Tasks("Describe", lambda corpus: 1, self._describe))

    def _aligner(self, corpus: Corpus) -> Callable[[str, str], Alignment]:
        if self.encoder:
            from pairsift.models.encoder.hardware import use_one_thread  # loads torch
            from pairsift.transforms.encoder_statistics import load_scorer

            use_one_thread()
            return load_scorer(corpus, self.encoder).align
        model = load_model(self.model.folder(corpus))
        return lambda *pair: align_by_table(
            model, Pairs.of(pa.table([[it] for it in pair], SIDES), corpus.langs)
        )

    def _describe(self, corpus: Corpus, task: int) -> None:
        found = unpack(read_summary(corpus, "parts"))
        counts = _nest(found["counts"])
        curve = found["curve"].sort_by("cumulative_words").to_pylist()
        rejected: dict[str, list[Example]] = defaultdict(list)
        for row in found["rejected"].to_pylist():
            rejected[Reason(row["group"]).name].append(Example(**row))
        survey = Survey(
            histograms={
                name: sorted((n / BINS, pairs) for n, pairs in counts[name].items())
                for name in ("score", "quality")
            },
            score_curve=[tuple(curve[n].values()) for n in evenly(len(curve), POINTS)],
            vocabulary_curve=_vocabulary_curve(found["words"], kept_words(corpus)),
            vocabulary=_vocabulary(found["words"]),
            bands=_bands(counts["band"], found["kept"], self._aligner(corpus)),
            rejected=rejected,
            corpora={
                name: {Reason(reason).name: pairs for reason, pairs in it.items()}
                for name, it in _nest(found["reasons"]).items()
            },
            aligned_by="the encoder's vectors" if self.encoder else "the learned translation table",
        )
        storage.write_bytes(corpus.path(FILE), survey.model_dump_json().encode())


def _nest(counts: pa.Table) -> dict[str, dict[int, int]]:
    nested: dict[str, dict[int, int]] = defaultdict(dict)
    for outer, inner, pairs in zip(*counts.to_pydict().values(), strict=True):
        nested[outer][inner] = pairs
    return nested


def _bands(
    counts: dict[int, int], examples: pa.Table, align: Callable[[str, str], Alignment]
) -> list[Band]:
    bands = {
        n: Band(low=EDGES[n], high=EDGES[n + 1], pairs=it, examples=[]) for n, it in counts.items()
    }
    for row in examples.sort_by([("score", "descending")]).to_pylist():
        bands[row["group"]].examples.append(
            Example(**row, alignment=align(row["source"], row["target"]))
        )
    return [bands[n] for n in sorted(bands, reverse=True)]


def _vocabulary(words: pa.Table) -> int:
    """From how closely the lowest hashes lie."""
    return len(words) if len(words) < WORDS else (WORDS - 1) * 2**64 // words["hash"][-1].as_py()


def _vocabulary_curve(words: pa.Table, total: int) -> list[tuple[int, float]]:
    budgets = np.linspace(0, total, POINTS + 1).round().astype(int)
    within = np.searchsorted(np.sort(words["at"]), budgets, "right") / max(len(words), 1)
    return list(zip(budgets.tolist(), within.tolist(), strict=True))


def read_survey(corpus: Corpus) -> Survey:
    return Survey.model_validate_json(storage.read_bytes(corpus.path(FILE, step=TakeSurvey.name)))
