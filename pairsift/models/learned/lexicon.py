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


class PairLinks(NamedTuple):
    """The few of a pair's words that may translate each other, by their places in it."""

    left: np.ndarray
    right: np.ndarray
    forward: np.ndarray  # p(right|left)
    backward: np.ndarray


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
        table = self.offsets, self.partners, self.probabilities
        stems, unused = (
            (source.stems.items, target.stems.items),
            np.full(len(self.target), -1, np.int32),
        )
        links = _link(source.ids, target.ids, stems, table, unused)
        found = np.zeros((len(source.ids), len(target.ids)), f32)
        found[links.left, links.right] = np.sqrt(np.maximum(links.forward, links.backward))
        return found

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
def _link(
    left: np.ndarray, right: np.ndarray, stems: tuple, table: tuple, last_place: np.ndarray
) -> PairLinks:
    """From the table, and between equal stems. `last_place` is all -1 before and after."""
    offsets, partners, probabilities = table
    places = np.empty((2, len(left) * len(right)), np.int32)
    values, count = np.empty(places.shape, f32), 0
    earlier_place, latest_link = np.empty(len(right), np.int32), np.full(len(right), -1, np.int32)
    for j, word in enumerate(right):
        earlier_place[j], last_place[word] = last_place[word], j
    for i, word in enumerate(left):
        first = count
        for entry in range(np.uint64(offsets[word]), np.uint64(offsets[word + 1])):
            j = last_place[np.uint64(partners[entry])]
            while j >= 0:
                places[0, count], places[1, count], latest_link[j] = i, j, count
                values[0, count], values[1, count] = (
                    probabilities[entry, 0],
                    probabilities[entry, 1],
                )
                j, count = earlier_place[j], count + 1
        for j, stem in enumerate(stems[1]):
            if stem == stems[0][i]:
                link = int(latest_link[j])
                if link < first:
                    link, count = count, count + 1
                    places[0, link], places[1, link], values[:, link] = i, j, 0
                if max(values[0, link], values[1, link]) < COPY_PROBABILITY:
                    values[:, link] = COPY_PROBABILITY
    for word in right:
        last_place[word] = -1
    return PairLinks(places[0, :count], places[1, :count], values[0, :count], values[1, :count])


@kernel
def _best_matches(links: PairLinks, rows: int, columns: int) -> tuple:
    """What `yisi.best_matches` gives for `Lexicon.similarity`."""
    row_best, column_best = np.zeros(rows, f32), np.zeros(columns, f32)
    partners = np.zeros(rows, np.int64)
    for link, i in enumerate(links.left):
        j, value = links.right[link], np.sqrt(max(links.forward[link], links.backward[link]))
        better = (value > row_best[i]) | (value == row_best[i]) & (j < partners[i])
        partners[i] += better * (j - partners[i])  # a branch here is mispredicted
        row_best[i], column_best[j] = max(row_best[i], value), max(column_best[j], value)
    return row_best, column_best, partners


@kernel
def _gain(
    links: tuple, given: np.ndarray, made: np.ndarray, sides: tuple, spread: np.ndarray
) -> float:
    """log p(made | given) - log p(made). `links` has places in those two, and probabilities."""
    giver, maker = sides
    emit = hmm.by_word(links[0], links[1], links[2], len(made))
    for j, word in enumerate(made):
        scale = f32((1 - NULL_SHARE) / maker.frequency[word])
        for link in range(emit.starts[j], emit.starts[j + 1]):
            emit.values[link] *= scale
    stay = _null_emissions(given, made, giver.unexplained)
    return hmm.forward(emit, stay, len(given), spread)[0]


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
        links = _link(left, right, stems, table, last_place)
        matches = _best_matches(links, len(left), len(right))
        matching.measure(
            matches, source.idf[left], target.idf[right], MATCH_THRESHOLD, measures[pair]
        )
        forward = links.right, links.left, links.forward
        backward = links.left, links.right, links.backward
        gains[0, pair] = _gain(forward, left, right, (source, target), spreads[0])
        gains[1, pair] = _gain(backward, right, left, (target, source), spreads[1])
    return measures, gains
