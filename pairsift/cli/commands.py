"""The subcommands. Each imports its pipeline when it runs, which keeps `--help` quick."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pairsift.data_schemas.settings import FilterSettings, SelectSettings, Settings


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
}
