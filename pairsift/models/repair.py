"""Mend text that was damaged on its way from a web page. A helper process imports only this."""

import re

import ftfy

# Damage only: quotes, ligatures, widths and line breaks stay as the author had them.
SETTINGS = ftfy.TextFixerConfig(
    unescape_html=True,
    fix_latin_ligatures=False,
    fix_character_width=False,
    uncurl_quotes=False,
    fix_line_breaks=False,
    normalization=None,
    explain=False,
)
INLINE = "a|abbr|b|big|code|em|font|i|mark|s|small|span|strong|sub|sup|u"
BLOCK = "blockquote|br|center|div|h[1-6]|hr|img|li|ol|p|table|tbody|td|th|tr|ul"
ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*+\s*/?"""
INLINE_TAG = re.compile(rf"</?(?:{INLINE}){ATTRIBUTES}>", re.IGNORECASE)
BLOCK_TAGS = re.compile(rf"(?: ?</?(?:{BLOCK}){ATTRIBUTES}>)+ ?", re.IGNORECASE)
# For Arrow. Text with none of these characters, or of mojibake's pairs, needs no repair.
SUSPECT = (
    r"[<&\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\x{feff}\x{fff9}-\x{fffd}\x{206a}-\x{206f}ÃÂ√]"
    r"|[^\x00-\x7f]{2}"
)


def repair(sentences: list[str]) -> list[str]:
    return list(map(_repair, sentences))


def _repair(sentence: str) -> str:
    mended = ftfy.fix_text(sentence, SETTINGS)
    bare = BLOCK_TAGS.sub(" ", INLINE_TAG.sub("", mended)) if "<" in mended else mended
    return mended if bare == mended else bare.strip()
