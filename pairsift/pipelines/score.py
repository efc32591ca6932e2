"""Score a list of sentences in memory, with the same metrics as `evaluate` and no Beam."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pairsift.data_schemas.evaluation import ScoreSettings
from pairsift.data_schemas.settings import MAX_LENGTH
from pairsift.errors import PairsiftError
from pairsift.models.metrics.segments import Segments
from pairsift.models.metrics.suite import as_mean
from pairsift.transforms.suite_store import load_suite, resolve_suite


class Score(NamedTuple):
    value: float
    segments: np.ndarray
    signature: str
    uncertainty: np.ndarray | None = None  # of each segment, for comet-tau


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
    spec = resolve_suite(settings, segments.table.column_names)
    suite, uncertainty = load_suite(spec), {}
    spread: Callable[..., Any] = map
    if spec.comet:
        from pairsift.models.threads import thread_map  # loads torch

        spread = thread_map()
    measured = suite.measure(segments, suite.count(segments, segments), spread=spread)
    if spec.comet and "comet-tau" in spec.names:
        from pairsift.models.comet.tau import adapt_and_score

        [found] = adapt_and_score(spec.comet, spec.tau, spec.seed, [segments.texts()], spread)
        measured["comet-tau"], uncertainty["comet-tau"] = as_mean(found.scores), found.uncertainty
    return {
        name: Score(
            float(suite.from_totals(name, measured[name][:, 1:].sum(0, keepdims=True))[0]),
            measured[name][:, 0],
            suite.signature(name, len(several)),
            uncertainty.get(name),
        )
        for name in spec.names
    }
