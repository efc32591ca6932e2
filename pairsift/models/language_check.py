"""Stop a run whose `--langs` contradict the corpus, before the rules reject all of it."""

from dataclasses import replace

import numpy as np

from pairsift.data_schemas.columns import SIDES
from pairsift.errors import PairsiftError
from pairsift.models.pairs import Pairs, Side

OVERRIDE = "If --langs is right, add --no-check-langs."
LONG_ENOUGH = 40  # letters


def check_languages(sample: Pairs) -> None:
    source, target = sample.sides
    right = wrong = 0
    for side, other in ((source, target), (target, source)):
        here, there = _looks_right(side), _looks_right(replace(other, language=side.language))
        right += int((here & ~there).sum())
        wrong += int((there & ~here).sum())
    if wrong > 3 * right and wrong >= max(2, len(source.sentences) / 10):
        a, b = source.language.code, target.language.code
        raise PairsiftError(
            f"--langs looks swapped: the source side reads as {b} and the target side as {a}. "
            f"Give --langs {b} {a}, or swap the files or columns, as in crawl.tsv#2,1. {OVERRIDE}"
        )
    for name, side in zip(SIDES, sample.sides, strict=True):
        long = side.profile.letters >= LONG_ENOUGH
        if long.sum() >= 10 and _looks_right(side)[long].mean() < 0.03:
            raise PairsiftError(
                f"almost none of the {name} side reads as {side.language.code} in its script "
                f"({', '.join(side.language.scripts)}){_likeliest(side)}. A code can name another "
                f"script, as in hi-Latn. {OVERRIDE}"
            )


def _looks_right(side: Side) -> np.ndarray:
    return (side.script_share > 0.3) & ~(side.verdict.own <= side.verdict.other)


def _likeliest(side: Side) -> str:
    if not side.identifier:
        return ""
    numbers, weights = side.identifier.guess(side.sentences, None)
    language = side.identifier.languages[np.bincount(numbers.ravel(), weights.ravel()).argmax()]
    return f"; most of it reads as {language.code}" if language else ""
