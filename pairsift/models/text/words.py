"""Words, in scripts with spaces and without."""

from typing import NamedTuple

import numpy as np

from pairsift.models.compiled import kernel
from pairsift.models.text.bags import Bags
from pairsift.models.text.characters import (
    ALPHABETIC,
    DIGIT,
    LETTER,
    MARK,
    POINT,
    SPACE,
    UNSPACED,
    UPPER,
    Text,
)
from pairsift.models.text.hashing import EMPTY, combine, extend, finish

STEM_LENGTH = 4
CAPITALISED, NUMERIC = 1, 2


class Words(NamedTuple):
    """A word is a run of letters, marks and digits, or one unspaced letter with its marks."""

    hashes: Bags  # in lower case
    stems: Bags  # of the words' beginnings, which stand for their inflected forms
    flags: np.ndarray
    lengths: np.ndarray
    starts: np.ndarray  # in the text's characters


@kernel
def find_words(text: Text) -> Words:
    most = len(text.chars)
    hashes, stems = np.empty(most, np.uint64), np.empty(most, np.uint64)
    flags, lengths, starts = (
        np.empty(most, np.uint8),
        np.empty(most, np.int32),
        np.empty(most, np.int64),
    )
    offsets = np.zeros(len(text.offsets), np.int64)
    count, one = 0, np.uint64(1)
    for sentence in range(len(offsets) - 1):
        at, end = np.uint64(text.offsets[sentence]), np.uint64(text.offsets[sentence + 1])
        while at < end:
            first, start = text.chars[at], at
            at += one
            if not first & (ALPHABETIC | DIGIT):
                continue
            state = stem = extend(EMPTY, first & POINT)
            seen, joining = first, 0 if first & UNSPACED else LETTER | DIGIT
            while at < end:
                char = text.chars[at]
                if not (char & MARK or (char & joining and not char & UNSPACED)):
                    break
                state, seen = extend(state, char & POINT), seen | char
                stem = state if at - start < STEM_LENGTH else stem
                at += one
            hashes[count], stems[count] = finish(state), finish(stem)
            flags[count] = CAPITALISED * (first & UPPER != 0) + NUMERIC * (seen & DIGIT != 0)
            lengths[count], starts[count] = at - start, start
            count += 1
        offsets[sentence + 1] = count
    return Words(
        Bags(hashes[:count], offsets),
        Bags(stems[:count], offsets),
        flags[:count],
        lengths[:count],
        starts[:count],
    )


def hash_bigrams(words: Bags) -> Bags:
    """Each word with the one before it, or with the sentence's start."""
    return Bags(combine(words.previous(0), words.items), words.offsets)


def spell(text: Text, keys: np.ndarray) -> list[str]:
    """The words of a text that have these hashes, in lower case."""
    words = find_words(text)
    known, firsts = np.unique(words.hashes.items, return_index=True)
    found = firsts[np.searchsorted(known, keys)]
    spans = zip(words.starts[found], words.lengths[found], strict=True)
    return [
        "".join(map(chr, text.chars[start : start + length] & POINT)) for start, length in spans
    ]


@kernel
def count_budget_words(text: Text, unspaced: bool) -> np.ndarray:
    """Pieces between white space. With `unspaced`, each letter of such a script is a piece."""
    counts = np.zeros(len(text.offsets) - 1, np.int32)
    alone = UNSPACED | LETTER if unspaced else -1
    for sentence in range(len(counts)):
        previous, count = np.uint32(SPACE), 0
        for char in text.chars[text.offsets[sentence] : text.offsets[sentence + 1]]:
            count += (previous & SPACE != 0 and char & SPACE == 0) or char & alone == alone
            previous = char
        counts[sentence] = count
    return counts
