"""The subcommands. Each imports its pipeline when it runs, which keeps `--help` quick."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pairsift.cli.options import read_config, read_nrc_config
from pairsift.data_schemas.evaluation import EvaluateSettings, TrainCometSettings
from pairsift.data_schemas.nrc import NrcSettings
from pairsift.data_schemas.options import Settings
from pairsift.data_schemas.settings import (
    ExplainSettings,
    FilterSettings,
    SelectSettings,
    TrainSettings,
)


class Command(NamedTuple):
    summary: str
    usage: str
    settings: type[Settings]
    run: Callable[[Any], None]
    read_config: Callable[[str], dict[str, Any]] = read_config


def _filter(settings: FilterSettings) -> None:
    from pairsift.cli.bars import progress_bars
    from pairsift.cli.tables import show_summary
    from pairsift.pipelines.filter import run_filter

    with progress_bars() as listener:
        summary = run_filter(settings, listener)
    show_summary(summary, settings.out)


def _select(settings: SelectSettings) -> None:
    from pairsift.cli.tables import show_selection
    from pairsift.pipelines.select import run_select

    show_selection(run_select(settings))


def _train_filter(settings: TrainSettings) -> None:
    from pairsift.cli.bars import progress_bars
    from pairsift.pipelines.train import run_train

    with progress_bars() as listener:
        manifest = run_train(settings, listener)
    refitted = " and refitted the combiner" if manifest.combiners else ""
    print(f"Learned from {manifest.pairs:,} pairs{refitted}. Use it with --model {settings.out}")


def _train_comet(settings: TrainCometSettings) -> None:
    from pairsift.cli.bars import progress_bars
    from pairsift.pipelines.train_comet import run_train_comet

    with progress_bars() as listener:
        found = run_train_comet(settings, listener)
    print(f"Learned from {found.ratings - found.held_out:,} ratings in {found.epochs} epochs.")
    if found.held_out_kendall is not None:
        print(
            f"Kendall on the {found.held_out:,} that chose the epoch: {found.held_out_kendall:.3f}"
        )
    print(f"Use it with --comet {settings.out}")


def _evaluate(settings: EvaluateSettings) -> None:
    from pairsift.cli.bars import progress_bars
    from pairsift.cli.evaluation import show_evaluation
    from pairsift.pipelines.evaluate import run_evaluate

    with progress_bars() as listener:
        summary = run_evaluate(settings, listener)
    show_evaluation(summary, settings.out)


def _explain(settings: ExplainSettings) -> None:
    from pairsift.cli.tables import show_explanation
    from pairsift.pipelines.explain import run_explain

    show_explanation(run_explain(settings))


def _yisi(settings: NrcSettings) -> None:
    from pairsift.pipelines.nrc_yisi import run_nrc_yisi

    print(f"{run_nrc_yisi(settings):.6g}")


GROUPS = {"train": "learn a model"}
COMMANDS = {
    "filter": Command(
        "rank a noisy corpus",
        "FILE... --langs SOURCE TARGET --out DIR",
        FilterSettings,
        _filter,
    ),
    "select": Command(
        "write training files from a finished run",
        "RUN --to FILE [FILE]",
        SelectSettings,
        _select,
    ),
    "explain": Command(
        "show one pair's features, word alignment and verdict",
        "SENTENCE SENTENCE --langs SOURCE TARGET",
        ExplainSettings,
        _explain,
    ),
    "evaluate": Command(
        "score MT systems and compare them",
        "-s SOURCE -r REFERENCE... -t SYSTEM... --langs SOURCE TARGET --out DIR",
        EvaluateSettings,
        _evaluate,
    ),
    "yisi": Command(
        "stand in for NRC's YiSi program", "--config FILE", NrcSettings, _yisi, read_nrc_config
    ),
    "train filter": Command(
        "learn the filter's models from clean pairs",
        "FILE... --langs SOURCE TARGET --out DIR",
        TrainSettings,
        _train_filter,
    ),
    "train comet": Command(
        "fit a COMET model to human ratings", "FILE... --out DIR", TrainCometSettings, _train_comet
    ),
}
