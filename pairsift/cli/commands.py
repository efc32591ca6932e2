"""The subcommands. Each imports its pipeline when it runs, which keeps `--help` quick."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pairsift.data_schemas.settings import FilterSettings, SelectSettings, Settings, TrainSettings


class Command(NamedTuple):
    summary: str
    usage: str
    settings: type[Settings]
    run: Callable[[Any], None]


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


GROUPS = {"train": "learn a model"}
COMMANDS = {
    "filter": Command(
        "rank a noisy corpus",
        "FILE [FILE] --langs SOURCE TARGET --out DIR",
        FilterSettings,
        _filter,
    ),
    "select": Command(
        "write training files from a finished run",
        "RUN --to SOURCE TARGET",
        SelectSettings,
        _select,
    ),
    "train filter": Command(
        "learn the filter's models from clean pairs",
        "FILE [FILE] --langs SOURCE TARGET --out DIR",
        TrainSettings,
        _train_filter,
    ),
}
