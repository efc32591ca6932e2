"""Sentences as arrays of classified characters, which every text kernel reads.

A character is a uint32: its folded code point (lower case, ASCII digits, plain width) in the low
21 bits, and the flags below above them.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import regex

from pairsift.data_schemas.language import UNSPACED_SCRIPTS
from pairsift.errors import PairsiftError
from pairsift.models.compiled import inline, kernel

POINT = (1 << 21) - 1
LETTER, MARK, DIGIT, SPACE, UPPER, UNSPACED, WIDE, NATIVE, ADDRESS, INVISIBLE = (
    1 << bit for bit in range(21, 31)
)
ALPHABETIC = LETTER | MARK
TABLE_SIZE = 0x20001  # the last entry stands for the ideographs of the higher planes
INVISIBLES = (
    r"\xad\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"  # which `decode` drops
)
AT, COLON, DOT, SLASH, W = map(ord, "@:./w")

Sentences: TypeAlias = pa.Array | pa.ChunkedArray | Sequence[str]


class Text(NamedTuple):
    """Sentence i is `chars[offsets[i]:offsets[i + 1]]`."""

    chars: np.ndarray
    offsets: np.ndarray


def as_array(sentences: Sentences) -> pa.Array:
    if isinstance(sentences, pa.ChunkedArray):
        return sentences.combine_chunks()
    return sentences if isinstance(sentences, pa.Array) else pa.array(sentences, pa.string())


def utf8_buffers(sentences: Sentences) -> tuple[np.ndarray, np.ndarray]:
    """(bytes, offsets) of the sentences, without copying where Arrow already holds them."""
    array = as_array(sentences).cast(pa.large_string())
    _, offsets, data = array.buffers()
    starts = np.frombuffer(offsets, np.int64, len(array) + 1, array.offset * 8)
    buffers = np.frombuffer(data or b"", np.uint8), starts
    for buffer in buffers:
        buffer.flags.writeable = False  # one type for the kernels, so one compilation
    return buffers


def decode(sentences: Sentences, scripts: tuple[str, ...] = ()) -> Text:
    """Letters of `scripts` are flagged NATIVE, and URLs and e-mail addresses ADDRESS."""
    text = Text(*_decode(*utf8_buffers(sentences), _table(scripts)))
    _flag_addresses(*text)
    return text


@cache
def _every_character() -> str:
    return np.arange(TABLE_SIZE, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")


def _spans(members: str) -> list[slice]:
    return [slice(*match.span()) for match in regex.finditer(f"[{members}]+", _every_character())]


@cache
def _table(scripts: tuple[str, ...]) -> np.ndarray:
    if scripts:
        table = _table(()).copy()
        try:
            spans = _spans("".join(rf"\p{{scx={script}}}" for script in scripts))
        except regex.error:
            raise PairsiftError(f"--langs: {' '.join(scripts)} is not a Unicode script") from None
        for span in spans:
            table[span] |= NATIVE
        return table
    table = np.arange(TABLE_SIZE, dtype=np.uint32)
    everything = _every_character()
    for span in _spans(r"\p{Changes_When_Casefolded}\p{Nd}\uff01-\uff5e"):
        table[span] = [_fold(character) for character in everything[span]]
    for flag, members in {
        LETTER: r"\p{L}",
        MARK: r"\p{M}",
        DIGIT: r"\p{Nd}",
        SPACE: r"\s\x1c-\x1f",
        UPPER: r"\p{Lu}\p{Lt}",
        UNSPACED: "".join(rf"\p{{sc={script}}}" for script in UNSPACED_SCRIPTS) + r"\u30fc",
        WIDE: r"\p{sc=Hani}\uac00-\ud7a3",
        INVISIBLE: INVISIBLES,
    }.items():
        for span in _spans(members):
            table[span] |= flag
    return table


def _fold(character: str) -> int:
    if character.isdecimal():
        return ord("0") + unicodedata.decimal(character)
    if "\uff01" <= character <= "\uff5e":
        character = unicodedata.normalize("NFKC", character)
    folded = character.casefold()
    return ord(folded if len(folded) == 1 else character.lower()[0])


@kernel
def _decode(data: np.ndarray, starts: np.ndarray, table: np.ndarray) -> tuple:
    chars = np.empty(starts[-1] - starts[0], np.uint32)
    offsets = np.zeros(len(starts), np.int64)
    count = np.uint64(0)
    for sentence in range(len(starts) - 1):
        at, end = np.uint64(starts[sentence]), np.uint64(starts[sentence + 1])
        while at < end:
            point = np.uint32(data[at])
            at += np.uint64(1)
            if point >= 0x80:
                more = 1 if point < 0xE0 else 2 if point < 0xF0 else 3
                point = np.uint32(point & (0x3F >> more))
                for _ in range(more):
                    point = np.uint32(point << 6 | data[at] & 0x3F)
                    at += np.uint64(1)
            if point < TABLE_SIZE:
                char = table[point]
            else:
                char = np.uint32(point | (table[-1] & ~POINT if point < 0x40000 else 0))
            chars[count] = char
            count += np.uint64(char & INVISIBLE == 0)
        offsets[sentence + 1] = count
    return chars[:count], offsets


@inline
def _ends_address(char: int) -> bool:
    return bool(char & (SPACE | UNSPACED)) or (char & POINT > 0x7F and not char & ALPHABETIC)


@kernel
def _flag_addresses(chars: np.ndarray, offsets: np.ndarray) -> None:
    for sentence in range(len(offsets) - 1):
        line = chars[offsets[sentence] : offsets[sentence + 1]]
        done = 0
        for i in range(1, len(line) - 2):
            point = line[np.uint64(i)] & POINT
            if (point != AT and point != COLON and point != DOT) or i < done:
                continue
            if point == COLON and not line[i + 1] == line[i + 2] == SLASH:
                continue
            if point == DOT and (
                i < 3 or not line[i - 1] & POINT == line[i - 2] & POINT == line[i - 3] & POINT == W
            ):
                continue
            start, stop = i, i + 1
            while start > done and not _ends_address(line[start - 1]):
                start -= 1
            while stop < len(line) and not _ends_address(line[stop]):
                stop += 1
            done = stop
            while start < i and not line[start] & (ALPHABETIC | DIGIT):
                start += 1
            while stop > i and not line[stop - 1] & (ALPHABETIC | DIGIT):
                stop -= 1
            if start < i < stop and (point != AT or DOT in line[i:stop]):
                for j in range(start, stop):
                    line[j] |= ADDRESS
