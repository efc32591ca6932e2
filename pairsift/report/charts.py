"""Where things go in a chart, in pixels. The templates draw them."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 480, 240, 52, 16, 12, 42
LETTER_WIDTH, WORD_GAP = 7.6, 10


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: float
    stop: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.stop - self.start), 1)

    @property
    def ticks(self) -> list[float]:
        """Round numbers, about five of them."""
        rough = (self.high - self.low) / 6
        power = 10 ** math.floor(math.log10(rough))
        step = next(it * power for it in (1, 2, 5, 10) if it * power >= rough)
        numbers = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [round(n * step, 12) for n in numbers]


def _axis(values: Iterable[float], margin: float, start: float, stop: float) -> Axis:
    found = list(values) or [0]
    low, high = min(found), max(found)
    slack = margin * (high - low) if high - low > 1e-9 * abs(high) else max(abs(high) / 100, 0.5)
    return Axis(low - slack, high + slack, start, stop)


def across(values: Iterable[float], margin: float = 0) -> Axis:
    return _axis(values, margin, LEFT, WIDTH - RIGHT)


def up(values: Iterable[float], margin: float = 0) -> Axis:
    return _axis(values, margin, HEIGHT - BOTTOM, TOP)


class Row(NamedTuple):
    centres: list[float]
    width: float


def place_words(words: Sequence[str]) -> Row:
    """In the order of reading, so from the right in Arabic or Hebrew."""
    widths = [sum(map(_width, word)) + WORD_GAP for word in words]
    centres = [round(sum(widths[:n]) + width / 2, 1) for n, width in enumerate(widths)]
    ways = [unicodedata.bidirectional(letter) for word in words for letter in word]
    if ways.count("R") + ways.count("AL") > ways.count("L"):
        centres = [round(sum(widths) - it, 1) for it in centres]
    return Row(centres, round(sum(widths), 1))


def _width(letter: str) -> float:
    if unicodedata.category(letter) == "Mn":
        return 0
    wide = 1.8 if unicodedata.east_asian_width(letter) in "WF" else 1.25 if letter.isupper() else 1
    return LETTER_WIDTH * wide
