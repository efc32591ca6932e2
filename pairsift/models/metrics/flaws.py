"""Outputs that are no translation at all, which neural metrics overrate."""

import numpy as np
import pyarrow as pa
import regex

from pairsift.data_schemas.language import Language
from pairsift.data_schemas.settings import RuleSettings
from pairsift.models import rules
from pairsift.models.language_id import Cld2
from pairsift.models.metrics.segments import Segments
from pairsift.models.once import load_once
from pairsift.models.pairs import Columns, Side

MIN_LETTERS = 30  # shorter text says too little of its language, or of what is missing

WORD = regex.compile(r"\w+")

_identifier = load_once(Cld2)


def _without_words_of(text: str, *references: str) -> str:
    known = set(WORD.findall(" ".join(references).casefold()))
    return WORD.sub(lambda word: "" if word[0].casefold() in known else word[0], text)


def find_flaws(segments: Segments, langs: tuple[Language, Language]) -> Columns:
    """What a reference does too, such as leaving a name as it is, is not a flaw."""
    table, limits = segments.table, RuleSettings(min_foreign_length=MIN_LETTERS)
    own = Side(table["hypothesis"], langs[1], _identifier())
    references = [Side(table[name], langs[1], _identifier()) for name in segments.references]
    empty = rules.empty(own, limits)

    def foreign(side: Side) -> np.ndarray:
        return (side.profile.letters > 0) & rules.wrong_script(side, limits) | rules.wrong_language(
            side, limits
        )

    wrong_language, copied = foreign(own), np.zeros(len(table), bool)
    suspects = np.flatnonzero(wrong_language)
    for reference in references:
        wrong_language[suspects] &= ~foreign(reference.take(suspects))
    if references and len(suspects):
        hypotheses, _, texts = segments.take(suspects).texts()
        rest = pa.array(list(map(_without_words_of, hypotheses, *texts)))
        wrong_language[suspects] &= foreign(Side(rest, langs[1], _identifier()))
    expected = [it.profile.length / 2 for it in references]
    if "source" in table.column_names:
        source = Side(table["source"], langs[0])
        copied = (own.skeleton == source.skeleton) & (source.profile.letters > 0)
        for reference in references:
            copied &= reference.skeleton != source.skeleton
        expected = expected or [source.profile.length / 3]
    least = np.min(expected, axis=0)
    truncated = ~empty & (own.profile.length < least) & (least >= MIN_LETTERS / 2)
    return {
        "empty": empty,
        "copied": copied,
        "wrong_language": wrong_language & ~copied,
        "truncated": truncated,
    }
