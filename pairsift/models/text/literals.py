"""Numbers, addresses and punctuation: what a translation carries over unchanged."""

import numpy as np

from pairsift.models.compiled import inline, kernel
from pairsift.models.text.bags import Bags
from pairsift.models.text.characters import ADDRESS, ALPHABETIC, DIGIT, POINT, SPACE, Text
from pairsift.models.text.hashing import EMPTY, extend

ZERO, COMMA = ord("0"), ord(",")
GROUP_MARKS = tuple(map(ord, ",.' \xa0\u2009\u202f\u2019\u066c"))
# Marks that do one job under several code points.
FULL_STOPS = tuple(map(ord, ".\u3002\u0964\u06d4\u0589\u1362\u17d4\u104b"))
QUOTES = tuple(map(ord, '"«»“”„‟「」『』《》'))
DASHES = tuple(map(ord, "-‐‑‒–—―"))
APOSTROPHES = tuple(map(ord, "'‘’‚`´"))


@inline
def _digits_from(line: np.ndarray, start: int) -> int:
    stop = start
    while stop < len(line) and line[stop] & DIGIT:
        stop += 1
    return stop - start


@inline
def _group_after(line: np.ndarray, mark: int) -> int:
    """The digits that a thousands mark at `mark` joins on: 3, 2 as in 1,00,000, or else 0."""
    if mark >= len(line) or line[mark] & POINT not in GROUP_MARKS:
        return 0
    digits = _digits_from(line, mark + 1)
    if digits == 2 and mark + 3 < len(line) and line[mark] == line[mark + 3] == COMMA:
        return 2 if _digits_from(line, mark + 4) in (2, 3) else 0
    return 3 if digits == 3 else 0


@kernel
def find_numbers(text: Text) -> Bags:
    """2,000 = 2.000 = 2 000 = 2000 and 05 = 5. Decimals and dates come apart; 0 is dropped."""
    items = np.empty(len(text.chars) // 2 + len(text.offsets), np.uint64)
    offsets = np.zeros(len(text.offsets), np.int64)
    count = 0
    for sentence in range(len(offsets) - 1):
        line = text.chars[text.offsets[sentence] : text.offsets[sentence + 1]]
        i = 0
        while i < len(line):
            if line[np.uint64(i)] & (DIGIT | ADDRESS) != DIGIT:
                i += 1
                continue
            digits, value = _digits_from(line, i), np.uint64(0)
            while digits:
                for char in line[i : i + digits]:
                    value = value * np.uint64(10) + np.uint64((char & POINT) - ZERO)
                i += digits
                digits = _group_after(line, i) if digits <= 3 else 0
                i += digits > 0
            if value:
                items[count] = value
                count += 1
        offsets[sentence + 1] = count
    return Bags(items[:count].copy(), offsets)


@kernel
def find_addresses(text: Text) -> Bags:
    """The hash of each URL and e-mail address."""
    items = np.empty(len(text.chars) // 3 + 1, np.uint64)
    offsets = np.zeros(len(text.offsets), np.int64)
    count = 0
    for sentence in range(len(offsets) - 1):
        inside = False
        for char in text.chars[text.offsets[sentence] : text.offsets[sentence + 1]]:
            if char & ADDRESS:
                if not inside:
                    items[count] = EMPTY
                    count += 1
                items[count - 1] = extend(items[count - 1], char & POINT)
            inside = char & ADDRESS != 0
        offsets[sentence + 1] = count
    return Bags(items[:count].copy(), offsets)


@kernel
def find_punctuation(text: Text) -> Bags:
    """Marks and symbols, less commas, apostrophes and those inside a word, which languages vary."""
    items = np.empty(len(text.chars), np.uint64)
    offsets = np.zeros(len(text.offsets), np.int64)
    count = 0
    for sentence in range(len(offsets) - 1):
        line = text.chars[text.offsets[sentence] : text.offsets[sentence + 1]]
        for i, char in enumerate(line):
            if char & (ALPHABETIC | DIGIT | SPACE | ADDRESS):
                continue
            point = int(char & POINT)
            inner = 0 < i < len(line) - 1 and line[i - 1] & line[i + 1] & (ALPHABETIC | DIGIT)
            if point == COMMA or point == 0x3001 or point in APOSTROPHES:
                continue
            if point in FULL_STOPS or point in DASHES:
                if inner and point < 0x80:
                    continue
                point = FULL_STOPS[0] if point in FULL_STOPS else DASHES[0]
            items[count] = QUOTES[0] if point in QUOTES else point
            count += 1
        offsets[sentence + 1] = count
    return Bags(items[:count].copy(), offsets)
