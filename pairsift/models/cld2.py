"""The loop around CLD2, apart so that a helper process imports nothing else."""

import pycld2
import regex

_CODES = dict(pycld2.LANGUAGES)
LABELS = sorted({_CODES[name] for name in pycld2.DETECTED_LANGUAGES if not name.startswith("X_")})
REFUSED = regex.compile(r"[\p{Cc}\p{Noncharacter_Code_Point}]")
NO_LABEL = 255


def detect(data: bytes, offsets: list[int], hint: str | None) -> bytearray:
    """Seven bytes a sentence: three labels, their percentages, and whether CLD2 is sure."""
    number = {label: n for n, label in enumerate(LABELS)}.get
    out, run = bytearray(), pycld2.detect
    for start, stop in zip(offsets, offsets[1:], strict=False):
        try:
            sure, _, (a, b, c) = run(data[start:stop], True, hintLanguage=hint, bestEffort=True)
        except pycld2.error:
            clean = REFUSED.sub(" ", data[start:stop].decode())
            sure, _, (a, b, c) = run(clean, True, hintLanguage=hint, bestEffort=True)
        first, second, third = (
            number(a[1], NO_LABEL),
            number(b[1], NO_LABEL),
            number(c[1], NO_LABEL),
        )
        out.extend((first, second, third, a[2], b[2], c[2], sure))
    return out
