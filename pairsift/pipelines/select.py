"""Training files from a finished run. No model runs."""

import os
from collections.abc import Iterator

import pyarrow as pa

from pairsift.data_schemas.columns import SIDES
from pairsift.data_schemas.settings import SelectSettings
from pairsift.data_schemas.summary import Selection, Summary
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.ranked import in_input_order, read_ranked
from pairsift.formats.results import OWN_NAMES, read_summary
from pairsift.formats.training import write_aligned
from pairsift.models.budget import count_wmt_words, take_within, wmt_cutoff


def run_select(settings: SelectSettings) -> Selection:
    summary = read_summary(storage.absolute(settings.run))
    _check_destinations(settings, summary)
    return write_selection(settings, summary)


def write_selection(settings: SelectSettings, summary: Summary) -> Selection:
    folder = storage.join(storage.absolute(settings.run), "ranked")
    wmt, side = settings.budget_rule == "wmt", summary.count_side
    selection = Selection(files=settings.to, pairs=0, words=0, lowest_score=None)

    def ranked(*columns: str) -> Iterator[pa.Table]:
        return read_ranked(folder, ("score", *columns), summary.kept_pairs)

    def counted(batches: Iterator[pa.Table]) -> Iterator[pa.Table]:
        for batch in batches:
            selection.pairs += len(batch)
            selection.lowest_score = batch["score"][-1].as_py()
            if wmt:
                selection.words += int(count_wmt_words(batch[side]).sum())
            else:
                selection.words = batch["cumulative_words"][-1].as_py()
            yield batch

    everything = ranked("id", *SIDES, "cumulative_words")
    if wmt and settings.words:
        cutoff = wmt_cutoff(ranked(side), side, settings.words)
        chosen = in_input_order(counted(take_within(everything, None, None, cutoff)))
        if cutoff is None:
            selection.notes.append(
                "The kept pairs do not fill the budget. Given scores.txt, the WMT script could cut "
                "at the score of the rejected pairs and take them all; they are not written here."
            )
    else:
        chosen = counted(
            take_within(everything, settings.words, settings.pairs, settings.min_score)
        )
    source, target = map(storage.absolute, settings.to)
    write_aligned((source, target), chosen)
    if (
        not wmt
        and selection.pairs == summary.kept_pairs
        and selection.words < (settings.words or 0)
    ):
        selection.notes.append(f"All kept pairs together hold only {selection.words:,} words.")
    if not selection.pairs:
        selection.notes.append("No pair meets the limits, so the files are empty.")
    return selection


def _check_destinations(settings: SelectSettings, summary: Summary) -> None:
    paths = [storage.absolute(path) for path in settings.to]
    if paths[0] == paths[1]:
        raise PairsiftError("--to needs two different files")
    own = [storage.join(storage.absolute(settings.run), name) for name in OWN_NAMES]
    for path in paths:
        if path in summary.settings["inputs"] or any(storage.is_within(path, it) for it in own):
            raise PairsiftError(f"--to: {path} belongs to the run or is its input")
        if storage.is_local(path) and os.path.exists(path) and not os.path.isfile(path):
            raise PairsiftError(f"--to: {path} is not a regular file")
