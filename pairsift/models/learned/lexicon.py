"""Word alignment as a scorer: the HMM in both directions, and YiSi over its translation table."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from pairsift.models import matching
from pairsift.models.compiled import kernel
from pairsift.models.learned import hmm
from pairsift.models.learned.alignment_training import NULL_SHARE, train_alignment
from pairsift.models.learned.vocabulary import UNKNOWN, Vocabulary
from pairsift.models.once import lazy
from pairsift.models.pairs import Columns, Pairs
from pairsift.models.text.bags import Bags

MIN_PROBABILITY = 0.01  # weaker links are left to the NULL word
COPY_PROBABILITY = 0.5  # of a word's standing unchanged on the other side, at least
MATCH_THRESHOLD = 0.25


class SideWords(NamedTuple):
    stems: Bags
    ids: np.ndarray
    frequency: np.ndarray
    idf: np.ndarray
    unexplained: np.ndarray


@dataclass(frozen=True)
class Lexicon:
    """Source word s has the links `offsets[s]` to `offsets[s + 1]`."""

    source: Vocabulary
    target: Vocabulary
    offsets: np.ndarray
    partners: np.ndarray  # each link's target word
    probabilities: np.ndarray  # (links, 2): p(target|source), p(source|target)
    jumps: np.ndarray  # (2, jumps), for the same two directions

    @classmethod
    def learn(cls, pairs: Pairs, ibm1: int = 4, hmms: int = 3) -> "Lexicon":
        """`ibm1` and `hmms` are the iterations of each model."""
        least = 1 if len(pairs) < 20_000 else 2
        source, target = (Vocabulary.learn(side.words.stems, least) for side in pairs.sides)
        ids = source(pairs.source.words.stems), target(pairs.target.words.stems)
        links, probabilities, jumps = train_alignment(*ids, (source, target), ibm1, hmms)
        probabilities[probabilities < MIN_PROBABILITY] = 0
        kept = np.maximum(probabilities[:, 0], probabilities[:, 1]) > 0
        offsets = np.searchsorted(links.source[kept], np.arange(len(source) + 1))
        return cls(source, target, offsets, links.target[kept], probabilities[kept], jumps)

    def score(self, pairs: Pairs) -> Columns:
        source, target = (self._look_up(pairs, side) for side in (0, 1))
        longest = max(int(side.stems.sizes.max(initial=1)) for side in (source, target))
        spreads = np.stack([hmm.spread_jumps(row, longest) for row in self.jumps])
        measures, gains = _score(
            source, target, (self.offsets, self.partners, self.probabilities), spreads
        )
        columns, known = matching.as_columns("yisi2_table", measures), []
        for name, gain, side in zip(("forward", "backward"), gains, (target, source), strict=True):
            gain /= np.maximum(side.stems.sizes, 1)
            columns[f"hmm_{name}"] = gain + side.stems.means(np.log(side.frequency[side.ids]))
            known.append(side.stems.means(1 - side.unexplained[side.ids]))
        return columns | {"hmm_gain": gains.min(0), "known_words": np.minimum(*known)}

    def similarity(self, pair: Pairs) -> np.ndarray:
        """(source words, target words), for a single pair."""
        source, target = (self._look_up(pair, side) for side in (0, 1))
        stems, table = (
            (source.stems.items, target.stems.items),
            (self.offsets, self.partners, self.probabilities),
        )
        return _link(source.ids, target.ids, stems, table, np.full(len(self.target), -1, np.int32))[
            1
        ]

    def _look_up(self, pairs: Pairs, side: int) -> SideWords:
        words, stems = (self.source, self.target)[side], pairs.sides[side].words.stems
        return SideWords(
            stems, words(stems).items, words.frequency, words.idf, self._unexplained[side]
        )

    @lazy
    def _unexplained(self) -> list[np.ndarray]:
        """For each side's words, the probability that their links leave over."""
        givers = np.repeat(np.arange(len(self.source)), np.diff(self.offsets)), self.partners
        return [
            (1 - np.bincount(givers[n], self.probabilities[:, n], len(words)))
            .clip(0, 1)
            .astype(f32)
            for n, words in enumerate((self.source, self.target))
        ]


@kernel
def _null_emissions(given: np.ndarray, made: np.ndarray, unexplained: np.ndarray) -> np.ndarray:
    """What the table does not explain falls to the NULL word, so unknown words are no evidence."""
    rest = 0.0
    for word in given:
        rest += unexplained[word]
    stay = np.full(len(made), NULL_SHARE + (1 - NULL_SHARE) * rest / len(given), f32)
    for j, word in enumerate(made):
        if word == UNKNOWN:
            stay[j] = 1
    return stay


@kernel
def _fill_links(
    left: np.ndarray, right: np.ndarray, table: tuple, last_place: np.ndarray, links: np.ndarray
) -> None:
    """`links` is (2, left words, right words). `last_place` is all -1 before and after."""
    offsets, partners, probabilities = table
    earlier_place = np.empty(len(right), np.int32)
    for j, word in enumerate(right):
        earlier_place[j], last_place[word] = last_place[word], j
    for i, word in enumerate(left):
        for entry in range(offsets[word], offsets[word + 1]):
            j = last_place[partners[entry]]
            while j >= 0:
                links[0, i, j], links[1, i, j] = probabilities[entry, 0], probabilities[entry, 1]
                j = earlier_place[j]
    for word in right:
        last_place[word] = -1


@kernel
def _link(
    left: np.ndarray, right: np.ndarray, stems: tuple, table: tuple, last_place: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A pair's (2, left words, right words) probabilities, and the similarities made of them."""
    links = np.zeros((2, len(left), len(right)), f32)
    _fill_links(left, right, table, last_place, links)
    for i, stem in enumerate(stems[0]):
        for j, other in enumerate(stems[1]):
            if stem == other and max(links[0, i, j], links[1, i, j]) < COPY_PROBABILITY:
                links[0, i, j] = links[1, i, j] = COPY_PROBABILITY
    return links, np.sqrt(np.maximum(links[0], links[1]))


@kernel
def _gain(
    links: np.ndarray, given: np.ndarray, made: np.ndarray, sides: tuple, spread: np.ndarray
) -> float:
    """log p(made | given) - log p(made). `links` is (made words, given words)."""
    giver, maker = sides
    emit = np.empty(links.shape, f32)
    for j, word in enumerate(made):
        scale = f32((1 - NULL_SHARE) / maker.frequency[word])
        for i in range(len(given)):
            emit[j, i] = links[j, i] * scale
    alpha = np.empty((len(made) + 1, len(given) + 1), f32)
    return hmm.forward(emit, _null_emissions(given, made, giver.unexplained), spread, alpha)


@kernel
def _score(
    source: SideWords, target: SideWords, table: tuple, spreads: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    count = len(source.stems.offsets) - 1
    measures, gains = np.zeros((count, matching.COUNT)), np.zeros((2, count))
    last_place = np.full(len(target.frequency), -1, np.int32)
    for pair in range(count):
        a, b = source.stems.offsets[pair], source.stems.offsets[pair + 1]
        c, d = target.stems.offsets[pair], target.stems.offsets[pair + 1]
        if a == b or c == d:
            continue
        left, right = source.ids[a:b], target.ids[c:d]
        stems = source.stems.items[a:b], target.stems.items[c:d]
        links, similarity = _link(left, right, stems, table, last_place)
        weights = source.idf[left], target.idf[right]
        matching.measure(similarity, weights[0], weights[1], MATCH_THRESHOLD, measures[pair])
        gains[0, pair] = _gain(links[0].T, left, right, (source, target), spreads[0])
        gains[1, pair] = _gain(links[1], right, left, (target, source), spreads[1])
    return measures, gains
