"""Everything that is learned from parallel text, in folds, so that no pair judges itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pairsift.data_schemas.features import Scorer
from pairsift.models import evidence
from pairsift.models.grouping import best_of_each_key
from pairsift.models.learned.bivec import BivecSettings
from pairsift.models.learned.fluency import Fluency
from pairsift.models.learned.lexicon import Lexicon
from pairsift.models.learned.static import StaticScorer
from pairsift.models.learned.word_vectors import Spaces
from pairsift.models.pairs import Columns, Pairs

MAX_WORDS = 100  # on a side of a pair that is learned from
MAX_CELLS = 200_000_000  # source words times target words, summed over a sample
PLENTY = 40_000  # pairs; with fewer, four folds let each model learn from more of them
BATCH = 4096  # pairs scored at once, so that their arrays stay in cache


def teachable(pairs: Pairs) -> np.ndarray:
    """The rows worth learning from: not too long, and each sentence once."""
    source, target = (side.words.stems.sizes for side in pairs.sides)
    rows = np.flatnonzero((np.maximum(source, target) <= MAX_WORDS) & (source * target > 0))
    for side in pairs.sides:
        rows = rows[best_of_each_key(side.skeleton[rows], np.zeros(len(rows)), rows)]
    return rows[np.cumsum((source * target)[rows]) <= MAX_CELLS]


def count_folds(parallel_pairs: int) -> int:
    return 2 if parallel_pairs >= PLENTY else 4


def fold_of(pairs: Pairs, folds: int) -> np.ndarray:
    """By the source's letters, so that a pair's near-duplicates share its fold in any corpus."""
    return (pairs.source.skeleton % np.uint64(folds)).astype(np.int64)


@dataclass(frozen=True)
class Fold:
    """The models that score one fold's pairs, learned from the other folds."""

    lexicon: Lexicon
    fluency: Fluency
    usual_ratio: np.ndarray  # one number
    static: StaticScorer | None

    @classmethod
    def learn(
        cls,
        sample: Pairs,
        parallel: np.ndarray,
        fold: int,
        vectors: Spaces | bool = True,
        seed: int = 0,
    ) -> "Fold":
        """`parallel` marks the translations. `vectors` are given, or say whether to train some."""
        others = fold_of(sample, count_folds(int(parallel.sum()))) != fold
        pairs = sample.take(np.flatnonzero(others & parallel))
        static = None
        if isinstance(vectors, Spaces):
            static = StaticScorer.over(vectors, pairs)
        elif vectors:
            static = StaticScorer.learn(pairs, BivecSettings(seed=seed))
        ratio = np.median(np.append(evidence.log_length_ratio(pairs), 0), keepdims=True)
        return cls(
            Lexicon.learn(pairs), Fluency.learn(sample.take(np.flatnonzero(others))), ratio, static
        )

    def score(self, pairs: Pairs, scorers: Sequence[Scorer]) -> Columns:
        columns = evidence.cheap_evidence(pairs, self.usual_ratio[0])
        columns |= self.lexicon.score(pairs) | self.fluency.score(pairs)
        if self.static and "bivec" in scorers:
            columns |= self.static.score(pairs)
        if self.static and "translation" in scorers:
            columns |= self.static.score_translations(pairs)
        return columns


@dataclass(frozen=True)
class LearnedModel:
    folds: tuple[Fold, ...]

    @classmethod
    def learn(cls, clean: Pairs, vectors: Spaces | bool = True) -> "LearnedModel":
        """From translations in memory."""
        sample = clean.take(teachable(clean))
        parallel = np.ones(len(sample), bool)
        return cls(
            tuple(Fold.learn(sample, parallel, n, vectors) for n in range(count_folds(len(sample))))
        )

    def score(self, pairs: Pairs, scorers: Sequence[Scorer] = ("bivec",)) -> Columns:
        """Cheap evidence, alignment and fluency, and whichever of the vector scorers are named."""
        columns: Columns = {}
        folds = fold_of(pairs, len(self.folds))
        for number, fold in enumerate(self.folds):
            rows = np.flatnonzero(folds == number)
            for batch in np.array_split(rows, len(rows) // BATCH + 1):
                for name, values in fold.score(pairs.take(batch), scorers).items():
                    if name not in columns:
                        columns[name] = np.empty(len(pairs), np.float32)
                    columns[name][batch] = values
        return columns
