"""Words, in scripts with spaces and without."""

import numpy as np

from pairsift.models.compiled import inline, kernel
from pairsift.models.text.bags import Bags
from pairsift.models.text.characters import (
    ALPHABETIC,
    DIGIT,
    LETTER,
    MARK,
    POINT,
    SPACE,
    UNSPACED,
    Text,
)
from pairsift.models.text.hashing import EMPTY, extend, finish


@inline
def continues_word(previous: np.uint32, char: np.uint32) -> bool:
    """A word is a run of letters, marks and digits. An unspaced letter and its marks are one."""
    return bool(char & MARK) or (bool(char & (LETTER | DIGIT)) and not (previous | char) & UNSPACED)


@kernel
def hash_words(text: Text, prefix: int = 1 << 30) -> Bags:
    """Each word's hash, in lower case, over its first `prefix` characters."""
    items = np.empty(len(text.chars), np.uint64)
    offsets = np.zeros(len(text.offsets), np.int64)
    count = 0
    for sentence in range(len(offsets) - 1):
        line = text.chars[text.offsets[sentence] : text.offsets[sentence + 1]]
        state, length, first = EMPTY, 0, np.uint32(0)
        for char in line:
            if length and not continues_word(first, char):
                items[count] = finish(state)
                count += 1
                state, length = EMPTY, 0
            if char & (ALPHABETIC | DIGIT):
                if not length:
                    first = char
                if length < prefix:
                    state = extend(state, char & POINT)
                length += 1
        if length:
            items[count] = finish(state)
            count += 1
        offsets[sentence + 1] = count
    return Bags(items[:count].copy(), offsets)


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
