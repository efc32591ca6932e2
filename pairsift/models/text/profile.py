"""What the rules need to know of each sentence, from a pass over it."""

from typing import NamedTuple

import numpy as np

from pairsift.models.compiled import kernel
from pairsift.models.text.characters import (
    ADDRESS,
    ALPHABETIC,
    DIGIT,
    LETTER,
    NATIVE,
    POINT,
    SPACE,
    UPPER,
    WIDE,
    Text,
)
from pairsift.models.text.hashing import EMPTY, extend, finish

# A Chinese character or a Korean syllable says about as much as three Latin letters.
WIDE_LENGTH = 3


class Profile(NamedTuple):
    """One entry for each sentence. Counts of letters leave out those in addresses."""

    visible: np.ndarray  # characters other than white space
    length: np.ndarray  # letters and digits, wide ones weighted
    letters: np.ndarray  # weighted likewise
    native: np.ndarray  # letters in the language's script
    capitals: np.ndarray


@kernel
def profile(text: Text) -> Profile:
    counts = np.zeros((5, len(text.offsets) - 1), np.int64)
    for sentence in range(counts.shape[1]):
        visible = length = letters = native = capitals = 0
        for at in range(np.uint64(text.offsets[sentence]), np.uint64(text.offsets[sentence + 1])):
            char = text.chars[at]
            weight = WIDE_LENGTH if char & WIDE else 1
            letter = weight * (char & (LETTER | ADDRESS) == LETTER)
            visible += char & SPACE == 0
            length += weight * (char & (ALPHABETIC | DIGIT) != 0)
            letters += letter
            native += letter * (char & NATIVE != 0)
            capitals += letter * (char & UPPER != 0)
        counts[0, sentence], counts[1, sentence] = visible, length
        counts[2, sentence], counts[3, sentence], counts[4, sentence] = letters, native, capitals
    return Profile(counts[0], counts[1], counts[2], counts[3], counts[4])


@kernel
def skeletons(text: Text) -> np.ndarray:
    """A hash of each sentence's letters alone, in lower case."""
    found = np.empty(len(text.offsets) - 1, np.uint64)
    letters = np.empty(np.diff(text.offsets).max() + 1 if len(found) else 0, np.uint32)
    for sentence in range(len(found)):
        count, state = np.uint64(0), EMPTY
        for at in range(np.uint64(text.offsets[sentence]), np.uint64(text.offsets[sentence + 1])):
            letters[count] = char = text.chars[at]
            count += np.uint64((char & ALPHABETIC != 0) & (char & ADDRESS == 0))
        for at in range(count):
            state = extend(state, letters[at] & POINT)
        found[sentence] = finish(state)
    return found
