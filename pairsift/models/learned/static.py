"""Scores from static word vectors: YiSi, sentence cosine and the Mahalanobis ratio."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from pairsift.data_schemas.columns import SIDES
from pairsift.models import matching, yisi
from pairsift.models.compiled import kernel, vector_kernel
from pairsift.models.learned.bivec import BivecSettings, train_bivec
from pairsift.models.learned.mahalanobis import Mahalanobis
from pairsift.models.learned.vocabulary import UNKNOWN, Vocabulary
from pairsift.models.learned.word_vectors import Spaces, WordVectors
from pairsift.models.pairs import Columns, Pairs, Side
from pairsift.models.products import unit_rows, word_similarities
from pairsift.models.text.bags import Bags

MATCH_THRESHOLD = 0.45


class SideWords(NamedTuple):
    words: Bags
    ids: np.ndarray
    vectors: np.ndarray
    idf: np.ndarray

    @classmethod
    def of(cls, side: Side, space: WordVectors) -> "SideWords":
        words = side.words.hashes
        return cls(words, space.vocabulary(words).items, space.vectors, space.vocabulary.idf)


def _look_up(pairs: Pairs, spaces: Spaces) -> tuple[SideWords, SideWords]:
    return SideWords.of(pairs.source, spaces.source), SideWords.of(pairs.target, spaces.target)


@dataclass(frozen=True)
class StaticScorer:
    spaces: Spaces
    mahalanobis: Mahalanobis

    @classmethod
    def learn(cls, pairs: Pairs, settings: BivecSettings | None = None) -> "StaticScorer":
        """Train bivec on parallel pairs."""
        settings = settings or BivecSettings()
        left, right = (side.words.hashes for side in pairs.sides)
        source, target = (Vocabulary.learn(words, settings.min_count) for words in (left, right))
        vectors = train_bivec(source(left), target(right), (len(source), len(target)), settings)
        sides = zip((source, target), map(unit_rows, vectors), strict=True)
        return cls.over(Spaces(*(WordVectors(*side).centred() for side in sides)), pairs)

    @classmethod
    def over(cls, spaces: Spaces, pairs: Pairs) -> "StaticScorer":
        """Use given vectors. The pairs fit the Mahalanobis ratio."""
        return cls(spaces, Mahalanobis.learn(*map(_sentence_vectors, _look_up(pairs, spaces))))

    def score(self, pairs: Pairs) -> Columns:
        sides = _look_up(pairs, self.spaces)
        source, target = map(_sentence_vectors, sides)
        return matching.as_columns("yisi2_bivec", _match(*sides, False)) | {
            "cosine_bivec": (source * target).sum(1),
            "mahalanobis": self.mahalanobis.score(source, target),
        }

    def score_translations(self, pairs: Pairs) -> Columns:
        """YiSi-1 of the machine translation against the other side; NaN where there is none."""
        if pairs.translation is None:
            raise ValueError("the pairs have no translations; see Pairs.with_translation")
        side = 1 - SIDES.index(pairs.translated)
        space = (self.spaces.source, self.spaces.target)[side]
        hypothesis = SideWords.of(pairs.translation, space)
        columns = matching.as_columns(
            "yisi1", _match(SideWords.of(pairs.sides[side], space), hypothesis, True)
        )
        return {name: np.where(hypothesis.words.sizes, it, np.nan) for name, it in columns.items()}


@vector_kernel
def _sentence_vectors(side: SideWords) -> np.ndarray:
    """The idf-weighted sum of each sentence's word vectors, at unit length."""
    offsets = side.words.offsets
    out = np.zeros((len(offsets) - 1, side.vectors.shape[1]), f32)
    for n, row in enumerate(out):
        for word in side.ids[offsets[n] : offsets[n + 1]]:
            weight, vector = f32(side.idf[word]), side.vectors[word]
            for d in range(len(row)):
                row[d] += weight * vector[d]
        row /= max(np.sqrt((row * row).sum()), f32(1e-12))
    return out


@kernel
def _match(source: SideWords, target: SideWords, one_language: bool) -> np.ndarray:
    measures = np.zeros((len(source.words.offsets) - 1, matching.COUNT))
    for pair in range(len(measures)):
        a, b = source.words.offsets[pair], source.words.offsets[pair + 1]
        c, d = target.words.offsets[pair], target.words.offsets[pair + 1]
        left, right = source.ids[a:b], target.ids[c:d]
        similarity = word_similarities(
            source.words.items[a:b], (left == UNKNOWN) | one_language, left, source.vectors,
            target.words.items[c:d], right == UNKNOWN, right, target.vectors,
        )  # fmt: skip
        matches, weights = yisi.best_matches(similarity), (source.idf[left], target.idf[right])
        matching.measure(matches, weights[0], weights[1], MATCH_THRESHOLD, measures[pair])
    return measures
