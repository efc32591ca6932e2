"""The loop around CLD2, apart so that a helper process imports nothing else."""

import array

import pycld2
import regex

_CODES = dict(pycld2.LANGUAGES)
_NAMES = {code: name for name, code in reversed(pycld2.LANGUAGES)}
LABELS = sorted({_CODES[name] for name in pycld2.DETECTED_LANGUAGES if not name.startswith("X_")})
REFUSED = regex.compile(r"[\p{Cc}\p{Noncharacter_Code_Point}]")
SURE_SCORE = 1200  # what ordinary prose scores in its own language


def detect(data: bytes, offsets: list[int], hint: str | None) -> array.array:
    """For each UTF-8 sentence, three guesses: a label, a percentage of the text, and a score."""
    number = {label: n for n, label in enumerate(LABELS)}.get
    hint = _NAMES.get(hint)  # which CLD2 finds sooner than a code
    out, run = array.array("f"), pycld2.detect
    for start, stop in zip(offsets, offsets[1:], strict=False):
        try:
            a, b, c = run(data[start:stop], True, hintLanguage=hint, bestEffort=True)[2]
        except pycld2.error:
            clean = REFUSED.sub(" ", data[start:stop].decode())
            a, b, c = run(clean, True, hintLanguage=hint, bestEffort=True)[2]
        out.fromlist(
            [
                number(a[1], -1),
                a[2],
                a[3],
                number(b[1], -1),
                b[2],
                b[3],
                number(c[1], -1),
                c[2],
                c[3],
            ]
        )
    return out
