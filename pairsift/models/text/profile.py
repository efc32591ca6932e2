"""What the rules need to know of each sentence, from one pass over it."""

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
    skeleton: np.ndarray  # a hash of the letters alone, in lower case


@kernel
def profile(text: Text) -> Profile:
    count = len(text.offsets) - 1
    counts = np.zeros((5, count), np.int64)
    skeletons = np.empty(count, np.uint64)
    for sentence in range(count):
        visible = length = letters = native = capitals = 0
        state = EMPTY
        for char in text.chars[text.offsets[sentence] : text.offsets[sentence + 1]]:
            weight = WIDE_LENGTH if char & WIDE else 1
            letter = weight * (char & (LETTER | ADDRESS) == LETTER)
            visible += char & SPACE == 0
            length += weight * (char & (ALPHABETIC | DIGIT) != 0)
            letters += letter
            native += letter * (char & NATIVE != 0)
            capitals += letter * (char & UPPER != 0)
            longer = extend(state, char & POINT)
            state = longer if (char & ALPHABETIC != 0) & (char & ADDRESS == 0) else state
        counts[0, sentence], counts[1, sentence] = visible, length
        counts[2, sentence], counts[3, sentence], counts[4, sentence] = letters, native, capitals
        skeletons[sentence] = finish(state)
    return Profile(counts[0], counts[1], counts[2], counts[3], counts[4], skeletons)
