"""Rank noisy sentence pairs as training data for machine translation, and evaluate its systems."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pairsift.errors import PairsiftError
from pairsift.version import __version__

if TYPE_CHECKING:
    from pairsift.data_schemas.comet import Training
    from pairsift.data_schemas.evaluation import Evaluation
    from pairsift.data_schemas.summary import Selection, Summary
    from pairsift.data_schemas.survey import Explanation
    from pairsift.formats.model_files import Manifest
    from pairsift.pipelines.score import Score

__all__ = [
    "PairsiftError",
    "__version__",
    "evaluate",
    "explain",
    "filter",
    "score",
    "select",
    "train_comet",
    "train_filter",
]

Path = str | os.PathLike[str]

# The jobs import their pipelines when called, so that importing pairsift loads no Beam or torch.


def filter(
    inputs: Path | Sequence[Path], *, langs: Sequence[str], out: Path, **options: Any
) -> "Summary":
    """Run `pairsift filter`. The options are the command's, with underscores."""
    from pairsift.data_schemas.settings import FilterSettings
    from pairsift.pipelines.filter import run_filter

    return run_filter(FilterSettings.parse(inputs=inputs, langs=langs, out=out, **options))


def select(run: Path, *, to: Path | Sequence[Path], **options: Any) -> "Selection":
    """Run `pairsift select`. The options are the command's, with underscores."""
    from pairsift.data_schemas.settings import SelectSettings
    from pairsift.pipelines.select import run_select

    return run_select(SelectSettings.parse(run=run, to=to, **options))


def explain(source: str, target: str, *, langs: Sequence[str], **options: Any) -> "Explanation":
    """Run `pairsift explain`. The options are the command's, with underscores."""
    from pairsift.data_schemas.settings import ExplainSettings
    from pairsift.pipelines.explain import run_explain

    return run_explain(ExplainSettings.parse(pair=(source, target), langs=langs, **options))


def train_filter(
    inputs: Path | Sequence[Path], *, langs: Sequence[str], out: Path, **options: Any
) -> "Manifest":
    """Run `pairsift train filter`. The options are the command's, with underscores."""
    from pairsift.data_schemas.settings import TrainSettings
    from pairsift.pipelines.train import run_train

    return run_train(TrainSettings.parse(inputs=inputs, langs=langs, out=out, **options))


def train_comet(inputs: Path | Sequence[Path], *, out: Path, **options: Any) -> "Training":
    """Run `pairsift train comet`. The options are the command's, with underscores."""
    from pairsift.data_schemas.evaluation import TrainCometSettings
    from pairsift.pipelines.train_comet import run_train_comet

    return run_train_comet(TrainCometSettings.parse(inputs=inputs, out=out, **options))


def evaluate(*, langs: Sequence[str], out: Path, **options: Any) -> "Evaluation":
    """Run `pairsift evaluate`. The options are the command's, with underscores."""
    from pairsift.data_schemas.evaluation import EvaluateSettings
    from pairsift.pipelines.evaluate import run_evaluate

    return run_evaluate(EvaluateSettings.parse(langs=langs, out=out, **options))


def score(
    hypotheses: Sequence[str],
    references: Sequence[str] | Sequence[Sequence[str]] | None = None,
    sources: Sequence[str] | None = None,
    *,
    langs: Sequence[str],
    **options: Any,
) -> "dict[str, Score]":
    """Score sentences in memory. Several references are a list for each translator."""
    from pairsift.data_schemas.evaluation import ScoreSettings
    from pairsift.pipelines.score import run_score

    return run_score(ScoreSettings.parse(langs=langs, **options), hypotheses, references, sources)
