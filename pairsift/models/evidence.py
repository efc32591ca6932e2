"""Cheap evidence that needs no model. Every feature treats the two sides alike."""

import numpy as np

from pairsift.models.pairs import Columns, Pairs
from pairsift.models.text import surface
from pairsift.models.text.bags import count_shared, count_unshared, find_shared
from pairsift.models.text.words import CAPITALISED, NUMERIC


def log_length_ratio(pairs: Pairs) -> np.ndarray:
    return np.log((pairs.source.profile.length + 3) / (pairs.target.profile.length + 3))


def lengths(pairs: Pairs, usual_ratio: float) -> Columns:
    source, target = (side.profile for side in pairs.sides)
    letters = [side.letters / np.maximum(side.visible, 1) for side in (source, target)]
    capitals = [side.capitals / np.maximum(side.letters, 1) for side in (source, target)]
    return {
        "length": np.sqrt(source.length * target.length),
        "length_mismatch": abs(log_length_ratio(pairs) - usual_ratio),
        "letter_share": np.minimum(*letters).clip(max=1),
        "script_share": np.minimum(pairs.source.script_share, pairs.target.script_share),
        "capitals": np.maximum(*capitals),
    }


def literals(pairs: Pairs) -> Columns:
    source, target = pairs.sides
    shared = count_shared(source.numbers, target.numbers)
    left, right = source.numbers.sizes - shared, target.numbers.sizes - shared
    marks = count_unshared(source.punctuation, target.punctuation)
    return {
        "numbers_shared": shared,
        "numbers_unshared": left + right + count_unshared(source.addresses, target.addresses),
        "numbers_conflicting": np.minimum(left, right),
        "number_mismatch": (left + right) / (left + right + 2 * shared + 1),
        "marks_unshared": marks,
        "punctuation_mismatch": marks / (source.punctuation.sizes + target.punctuation.sizes + 2),
    }


def shared_words(pairs: Pairs) -> Columns:
    copied, names, titled = [], [], []
    for side, other in (pairs.sides, pairs.sides[::-1]):
        words, stems = side.words, side.words.stems
        letters = words.lengths * (words.flags & NUMERIC == 0)
        whole = find_shared(words.hashes, other.words.hashes)
        copied.append(stems.sums(letters * whole) / np.maximum(stems.sums(letters), 1))
        name = (words.flags == CAPITALISED) & ~stems.firsts
        names.append(stems.sums(name & ~find_shared(stems, other.words.stems)))
        titled.append(stems.means(name))
    left, right = (surface.letter_trigrams(side.text) for side in pairs.sides)
    return {
        "shared_words": np.maximum(*copied),
        "shared_trigrams": 2 * count_shared(left, right) / (left.sizes + right.sizes + 1),
        # The lesser count, since German capitalises its nouns and many scripts have no case.
        "names_unshared": np.minimum(*names),
        "title_case": np.minimum(*titled),
    }


def form(pairs: Pairs) -> Columns:
    cases, ends, breaks = np.stack([surface.sentence_shapes(side.text) for side in pairs.sides], 1)
    lower = (cases == surface.LOWER_CASE).any(0)
    return {
        "start_mismatch": lower & (cases == surface.UPPER_CASE).any(0),
        "whole_sentence": ~lower & (ends == surface.CLOSED).all(0),
        "breaks_mismatch": abs(breaks[0] - breaks[1]),
        "broken_encoding": np.add(*(surface.count_damage(side.text) for side in pairs.sides)),
    }


def cheap_evidence(pairs: Pairs, usual_ratio: float = 0.0) -> Columns:
    """`usual_ratio` is the `log_length_ratio` of the language pair's translations."""
    return lengths(pairs, usual_ratio) | literals(pairs) | shared_words(pairs) | form(pairs)
