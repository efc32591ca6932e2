"""The top of a ranking, as training files."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import SIDES
from pairsift.data_schemas.settings import SelectSettings
from pairsift.data_schemas.summary import Selection
from pairsift.formats import storage
from pairsift.formats.ranked import input_columns, read_ranked, sorted_by
from pairsift.formats.training import keeps_columns, write_training
from pairsift.models.budget import count_wmt_words, take_within, wmt_cutoff


class Ranking(NamedTuple):
    folder: str
    kept_pairs: int
    count_side: str
    langs: tuple[str, str]


def write_selection(ranking: Ranking, settings: SelectSettings) -> Selection:
    wmt, side = settings.budget_rule == "wmt", ranking.count_side
    selection = Selection(files=settings.to, pairs=0, words=0, lowest_score=None)

    def ranked(*columns: str) -> Iterator[pa.Table]:
        return read_ranked(ranking.folder, ("score", *columns), ranking.kept_pairs)

    def counted(batches: Iterator[pa.Table]) -> Iterator[pa.Table]:
        for batch in batches:
            selection.pairs += len(batch)
            selection.lowest_score = batch["score"][-1].as_py()
            if wmt:
                selection.words += int(count_wmt_words(batch[side]).sum())
            else:
                selection.words = batch["cumulative_words"][-1].as_py()
            yield batch

    words, cutoff = settings.words, settings.min_score
    if wmt and words:
        cutoff = wmt_cutoff(ranked(side), side, words)
        words = None
        if cutoff is None:
            selection.notes.append(
                "The kept pairs do not fill the budget. Given scores.txt, the WMT script could cut "
                "at the score of the rejected pairs and take them all; they are not written here."
            )
    pairs = min(
        settings.pairs or ranking.kept_pairs, int((settings.share or 1) * ranking.kept_pairs)
    )
    others = input_columns(ranking.folder) if keeps_columns(settings.to) else []
    chosen = counted(
        take_within(ranked("id", *SIDES, "cumulative_words", *others), words, pairs, cutoff)
    )
    chosen = _in_order(
        chosen, settings.order or ("input" if wmt else "rank"), settings.seed, ranking
    )
    names = [*SIDES, "id", "score", *others]
    paths = list(map(storage.absolute, settings.to))
    write_training(paths, settings.to, (it.select(names) for it in chosen), ranking.langs)
    if selection.pairs == ranking.kept_pairs and selection.words < (words or 0):
        selection.notes.append(f"All kept pairs together hold only {selection.words:,} words.")
    if not selection.pairs:
        selection.notes.append("No pair meets the limits, so nothing is in the output.")
    return selection


def _in_order(
    batches: Iterator[pa.Table], order: str, seed: int, ranking: Ranking
) -> Iterator[pa.Table]:
    if order == "rank":
        return batches
    if order == "input":
        return sorted_by(batches, lambda it: it["id"].to_numpy())
    random = np.random.default_rng(seed)  # one stream, so the batches' sizes do not matter
    return sorted_by(batches, lambda it: random.random(len(it)) * ranking.kept_pairs)
