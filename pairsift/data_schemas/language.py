"""A language, from any of the ways that people spell its code."""

from dataclasses import dataclass
from functools import cache

import langcodes
from langcodes.data_dicts import LIKELY_SUBTAGS

from pairsift.errors import PairsiftError

# ISO 15924 codes that stand for several Unicode scripts, or for a style of one.
UNICODE_SCRIPTS = {
    "Hans": "Hani",
    "Hant": "Hani",
    "Jpan": "Hani Hira Kana",
    "Kore": "Hang Hani",
    "Hang": "Hang Hani",
    "Aran": "Arab",
    "Latf": "Latn",
}
# Languages that the web writes in more than one script.
SEVERAL_SCRIPTS = {
    "az": "Latn Cyrl Arab",
    "bs": "Latn Cyrl",
    "crh": "Latn Cyrl",
    "ha": "Latn Arab",
    "iu": "Cans Latn",
    "kk": "Cyrl Latn Arab",
    "ks": "Arab Deva",
    "ku": "Latn Arab",
    "mn": "Cyrl Mong",
    "mni": "Beng Mtei",
    "pa": "Guru Arab",
    "sd": "Arab Deva",
    "sr": "Cyrl Latn",
    "tk": "Latn Cyrl",
    "tt": "Cyrl Latn",
    "ug": "Arab Latn Cyrl",
    "uz": "Latn Cyrl Arab",
}
UNSPACED_SCRIPTS = ("Hani", "Hira", "Kana", "Thai", "Laoo", "Khmr", "Mymr", "Tibt")
# Individual languages that corpora name, where identifiers name the macrolanguage.
MACROLANGUAGES = {"nb": "no", "pbt": "ps", "prs": "fa", "quy": "qu", "ayr": "ay"}


@dataclass(frozen=True)
class Language:
    code: str  # the shortest code, without region or script
    scripts: tuple[str, ...]  # Unicode scripts of its letters; empty when not known
    usual_script: bool  # False for the likes of Hindi in Latin letters

    @property
    def unspaced(self) -> bool:
        return bool(self.scripts) and self.scripts[0] in UNSPACED_SCRIPTS


@cache
def find_language(spelling: str) -> Language | None:
    """`de`, `deu`, `ger`, `de-DE` and `deu_Latn` are one language."""
    if not langcodes.tag_is_valid(spelling):
        return None
    tag = langcodes.Language.get(spelling).prefer_macrolanguage()
    if not tag.language:
        return None
    code = MACROLANGUAGES.get(tag.language, tag.language)
    likely = LIKELY_SUBTAGS.get(code, "--").split("-")[1]
    usual = SEVERAL_SCRIPTS.get(code, UNICODE_SCRIPTS.get(likely, likely)).split()
    stated = UNICODE_SCRIPTS.get(tag.script, tag.script).split() if tag.script else usual
    return Language(code, tuple(stated), not usual or set(stated) <= set(usual))


def parse_language(spelling: str) -> Language:
    language = find_language(spelling)
    if language is None:
        raise PairsiftError(
            f"{spelling!r} is not a language code; use one such as de, deu, de-DE or deu_Latn"
        )
    return language


def names_of(code: str) -> tuple[str, str]:
    """The language's name in English and in itself, in lower case."""
    tag = langcodes.Language.get(code)
    return tag.display_name().casefold(), tag.autonym().casefold()
