"""Columns from a user's own functions."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import EXTRA_PREFIX, SIDES
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.extras import find_extra
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import Stage, fresh_key


def run_scorer(scorer: Callable, table: pa.Table) -> np.ndarray:
    """A number for each pair, or NaN."""
    try:
        scores = scorer(*(table[side].to_pylist() for side in SIDES)) if len(table) else []
        return np.asarray(scores, np.float64).reshape(len(table))
    except Exception as error:
        raise PairsiftError(
            f"--scorers: {scorer.__name__} must give a number for each pair "
            f"({type(error).__name__}: {error})"
        ) from error


class AddScores(Stage):
    """Its columns count as the input's. What a function depends on cannot be known, so its
    scores are reused only if it has a `version`, and that and its file are unchanged."""

    name = "scorers"
    reads = ()

    def __init__(self, scorers: Sequence[Callable]) -> None:
        super().__init__(*map(_identify, scorers))
        self.scorers = scorers

    def check(self, corpus: Corpus) -> None:
        for scorer in self.scorers:
            if find_extra(scorer.__name__, corpus.columns):
                raise PairsiftError(f"--scorers: the input has a column {scorer.__name__} already")

    def columns(self, shard: Shard) -> pa.Table:
        table = shard.read_kept(*SIDES)
        columns = {EXTRA_PREFIX + it.__name__: run_scorer(it, table) for it in self.scorers}
        return shard.spread(pa.table(columns), shard.kept())


def _identify(scorer: Callable) -> object:
    if not hasattr(scorer, "version"):
        return fresh_key()
    file = inspect.getfile(scorer) if inspect.isfunction(scorer) else ""
    return scorer.__name__, scorer.version, Path(file).is_file() and storage.hash_file(file)
