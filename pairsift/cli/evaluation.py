"""What `evaluate` prints when it ends."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from pairsift.data_schemas.evaluation import FLAWS, Evaluation, digits_of
from pairsift.models.metrics.significance import LEVEL


def show_evaluation(summary: Evaluation, out: str) -> None:
    metrics = list(summary.signatures)
    systems = summary.best_first(metrics[0])
    _show(
        ["system", *metrics],
        [[it, *(_describe(summary, it, metric) for metric in metrics)] for it in systems],
    )
    print(f"± is half the 95% interval over {summary.segments:,} segments.")
    print(f"[n] is 1 plus the systems that are better at p < {LEVEL}, after Holm's correction.")
    if flawed := [it for it in systems if any(summary.flaws[it].values())]:
        _show(
            ["flawed outputs", *FLAWS],
            [[it, *map(str, summary.flaws[it].values())] for it in flawed],
        )
    if summary.correlations:
        rows = [
            [name, *("" if it is None else f"{it:.3f}" for it in found.values())]
            for name, found in summary.correlations.items()
        ]
        _show(["with people", *summary.correlations[metrics[0]]], rows)
    print(
        "",
        *summary.signatures.values(),
        *(f"Note: {it}" for it in summary.notes),
        f"Results are in {out}; see report.html",
        sep="\n",
    )


def _describe(summary: Evaluation, system: str, metric: str) -> str:
    (low, high), digits = summary.intervals[system][metric], digits_of(metric)
    rank = 1 + sum(it.worse == system and it.p < LEVEL for it in summary.differences[metric])
    score, place = summary.systems[system][metric], f"[{rank}]"
    return f"{score:.{digits}f} ±{(high - low) / 2:.{digits}f} {place:>4}"


def _show(header: list[str], rows: list[list[str]]) -> None:
    table = Table(header[0], box=None, pad_edge=False)
    for name in header[1:]:
        table.add_column(name, justify="right")
    for row in rows:
        table.add_row(*map(Text, row))  # a system's name is never markup
    print()
    Console(highlight=False, width=10_000).print(table)
