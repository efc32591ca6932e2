"""What a command prints when it ends."""

import os

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from pairsift.data_schemas.summary import Selection, Summary
from pairsift.data_schemas.survey import Explanation


def show_summary(summary: Summary, out: str) -> None:
    table = Table("", box=None, pad_edge=False)
    table.add_column("pairs", justify="right")
    table.add_column("share", justify="right")
    rejected = sorted(summary.rejected.items(), key=lambda item: -item[1])
    counts = {"input": summary.input_pairs}
    counts |= {"repaired": summary.repaired} if summary.settings["repair"] else {}
    counts["kept"] = summary.kept_pairs
    counts |= {
        f"  scored by the {tier} tier": count for tier, count in summary.tiers.items() if count
    }
    for name, count in (counts | {f"rejected: {it}": n for it, n in rejected}).items():
        table.add_row(name, f"{count:,}", f"{count / summary.input_pairs:.1%}")
    Console(highlight=False).print(table)
    print(
        f"Ranked {summary.kept_pairs:,} pairs ({summary.kept_words:,} {summary.count_side} words) "
        f"in {summary.seconds['total']:,.1f} s. Results are in {out}; see report.html"
    )
    _show_notes(summary.notes)
    if summary.selection:
        show_selection(summary.selection, out)


def show_selection(selection: Selection, folder: str = "") -> None:
    files = " and ".join(os.path.join(folder, name) for name in selection.files)
    lowest = (
        "" if selection.lowest_score is None else f", down to score {selection.lowest_score:.4f}"
    )
    print(f"Wrote {selection.pairs:,} pairs ({selection.words:,} words{lowest}) to {files}")
    _show_notes(selection.notes)


def show_explanation(found: Explanation) -> None:
    console = Console(highlight=False)
    features = Table("feature", Column("value", justify="right"), box=None, pad_edge=False)
    for name, value in found.features.items():
        features.add_row(name, f"{value:.3f}")
    console.print(features, "")
    if found.alignment:
        links = Table("source", "target", "similarity", box=None, pad_edge=False)
        for i, j, strength in found.alignment.links:
            words = found.alignment.source[i], found.alignment.target[j]
            links.add_row(*map(Text, words), f"{strength:.2f}")
        console.print("Word alignment", links, "")
    if found.effects:
        effects = sorted(found.effects.items(), key=lambda item: item[1])[:6]
        print("What cost it most, in log-odds:", ", ".join(f"{a} {b:+.1f}" for a, b in effects))
    rated = "" if found.quality is None else f", with quality {found.quality:.3f}"
    print(f"Verdict: {'kept' if found.reason == 'kept' else 'rejected as ' + found.reason}{rated}")
    _show_notes(found.notes)


def _show_notes(notes: list[str]) -> None:
    for note in notes:
        print(f"Note: {note}")
