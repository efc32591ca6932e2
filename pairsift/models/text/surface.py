"""How a sentence looks: case, letter sequences and signs of damage."""

import numpy as np

from pairsift.models.compiled import kernel
from pairsift.models.text.bags import Bags
from pairsift.models.text.characters import ALPHABETIC, DIGIT, LETTER, POINT, SPACE, UPPER, Text
from pairsift.models.text.literals import FULL_STOPS, QUOTES

NO_CASE, LOWER_CASE, UPPER_CASE = 0, 1, 2
OPEN, CLOSED, OTHER = 0, 1, 2
QUESTION, AMPERSAND, SEMICOLON, HASH = map(ord, "?&;#")
SENTENCE_ENDS = (*FULL_STOPS, *map(ord, "?!\u061f"))
LAST_CASED = 0x58F  # Latin, Greek, Cyrillic and Armenian come first in Unicode
MISREAD_LEADS = tuple(map(ord, "ãâðñîï"))  # UTF-8's usual first bytes, read as Latin-1
MISREAD_TAILS = tuple(map(ord, "€ƒ†‡ˆ‰œ˜™ÿ"))  # and those that follow them in Windows-1252 alone


@kernel
def letter_trigrams(text: Text) -> Bags:
    """Each three letters in a row, which names and cognates share across languages."""
    items = np.empty(len(text.chars) + 1, np.uint64)
    offsets = np.zeros(len(text.offsets), np.int64)
    count = 0
    for sentence in range(len(offsets) - 1):
        window, run = 0, 0
        for char in text.chars[text.offsets[sentence] : text.offsets[sentence + 1]]:
            run = run + 1 if char & ALPHABETIC else 0
            window = (window << 21 | char & POINT) & (2**63 - 1)
            items[count] = window
            count += run >= 3
        offsets[sentence + 1] = count
    return Bags(items[:count], offsets)


@kernel
def sentence_shapes(text: Text) -> np.ndarray:
    """(3, sentences): the first letter's case, how it ends, and the sentence breaks inside it."""
    shapes = np.zeros((3, len(text.offsets) - 1), np.int32)
    for sentence in range(shapes.shape[1]):
        line = text.chars[text.offsets[sentence] : text.offsets[sentence + 1]]
        for char in line:
            if char & (LETTER | DIGIT):
                cased = char & LETTER != 0 and char & POINT <= LAST_CASED
                shapes[0, sentence] = (
                    UPPER_CASE if char & UPPER else LOWER_CASE if cased else NO_CASE
                )
                break
        ending = OPEN
        for char in line:
            point = np.int64(char & POINT)
            if char & (ALPHABETIC | DIGIT):
                if ending == CLOSED and (char & UPPER or point > LAST_CASED):
                    shapes[2, sentence] += 1
                ending = OPEN
            elif not char & SPACE and ending != CLOSED and point not in QUOTES:
                ending = CLOSED if point in SENTENCE_ENDS else OTHER
        shapes[1, sentence] = ending
    return shapes


@kernel
def count_damage(text: Text) -> np.ndarray:
    """Replacement and control characters, UTF-8 read as Latin-1, `?` for a letter, and entities."""
    counts = np.zeros(len(text.offsets) - 1, np.int32)
    for sentence in range(len(counts)):
        line = text.chars[text.offsets[sentence] : text.offsets[sentence + 1]]
        for i, char in enumerate(line):
            point = np.int64(char & POINT)
            if 0x40 <= point < 0x7F or point == 0x20:
                continue
            after = line[i + 1] if i + 1 < len(line) else np.uint32(SPACE | 0x20)
            if point == 0xFFFD or 0xE000 <= point < 0xF900 or 0x7F <= point < 0xA0 or point < 9:
                counts[sentence] += 1
            elif point in MISREAD_LEADS:
                counts[sentence] += (
                    0x80 <= after & POINT < 0xC0 or np.int64(after & POINT) in MISREAD_TAILS
                )
            elif point == QUESTION and i:
                counts[sentence] += line[i - 1] & LETTER != 0 and after & (LETTER | UPPER) == LETTER
            elif point == AMPERSAND and (after & LETTER or after & POINT == HASH):
                counts[sentence] += SEMICOLON in line[i + 3 : i + 9]
    return counts
