"""Score a list of sentences in memory, with the same metrics as `evaluate` and no Beam."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pairsift.data_schemas.evaluation import ScoreSettings
from pairsift.data_schemas.settings import MAX_LENGTH
from pairsift.errors import PairsiftError
from pairsift.models.metrics.segments import Segments
from pairsift.transforms.suite_store import load_suite, resolve_suite


class Score(NamedTuple):
    value: float
    segments: np.ndarray
    signature: str


def run_score(
    settings: ScoreSettings,
    hypotheses: Sequence[str],
    references: Sequence[str] | Sequence[Sequence[str]] | None,
    sources: Sequence[str] | None,
) -> dict[str, Score]:
    given = [] if references is None else list(references)
    several = [given] if given and isinstance(given[0], str) else given
    texts = {"hypothesis": hypotheses} | {f"reference_{n}": it for n, it in enumerate(several, 1)}
    texts |= {} if sources is None else {"source": sources}
    for name, text in texts.items():
        if isinstance(text, str) or not len(text) or not all(isinstance(it, str) for it in text):
            raise PairsiftError(f"{name} must be a list of strings")
        if len(text) != len(hypotheses):
            raise PairsiftError(
                f"{name} has {len(text):,} sentences, but there are {len(hypotheses):,} hypotheses"
            )
        if max(map(len, text)) > MAX_LENGTH:
            raise PairsiftError(f"{name} has a sentence of over {MAX_LENGTH:,} characters")
    table = {"system": ["system"] * len(hypotheses), "segment": np.arange(len(hypotheses))}
    segments = Segments(pa.table(table | {name: list(text) for name, text in texts.items()}))
    suite = load_suite(resolve_suite(settings, segments.table.column_names))
    return {
        name: Score(
            float(suite.from_totals(name, found[:, 1:].sum(0, keepdims=True))[0]),
            found[:, 0],
            suite.signature(name, len(several)),
        )
        for name, found in suite.measure(segments, suite.count(segments, segments)).items()
    }
