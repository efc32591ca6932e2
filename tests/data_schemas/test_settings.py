import pytest

from pairsift import PairsiftError
from pairsift.data_schemas.language import parse_language
from pairsift.data_schemas.settings import BudgetSettings, FilterSettings


@pytest.mark.parametrize(
    ("text", "count"),
    [("10M", 10**7), ("1.5k", 1500), ("2b", 2 * 10**9), ("1e6", 10**6), ("1,000", 1000), (7, 7)],
)
def test_counts(text, count):
    assert BudgetSettings.parse(words=text).words == count


@pytest.mark.parametrize("text", ["0", "-5", "ten", "1.5", "10.000", "1,5M", ""])
def test_unclear_counts_are_refused(text):
    with pytest.raises(PairsiftError, match="--words"):
        BudgetSettings.parse(words=text)


def test_unknown_option_is_named():
    with pytest.raises(PairsiftError, match="unknown option 'covrage'"):
        FilterSettings.parse(inputs="a.tsv", langs=("de", "en"), out="run", covrage="off")


@pytest.mark.parametrize(
    ("spellings", "code", "scripts"),
    [
        ("de deu ger DE de-DE de_AT deu_Latn", "de", ("Latn",)),
        ("zh zho zh-TW zho_Hans cmn_Hani", "zh", ("Hani",)),
        ("ne nep npi_Deva", "ne", ("Deva",)),
        ("no nb nob_Latn", "no", ("Latn",)),
        ("sr srp", "sr", ("Cyrl", "Latn")),
        ("ps pbt pbt_Arab", "ps", ("Arab",)),
        ("qaa", "qaa", ()),
    ],
)
def test_language_spellings(spellings, code, scripts):
    found = {(it.code, it.scripts) for it in map(parse_language, spellings.split())}
    assert found == {(code, scripts)}


@pytest.mark.parametrize("spelling", ["xx", "und", "", "d e", "../de", "german"])
def test_not_a_language(spelling):
    with pytest.raises(PairsiftError, match="not a language code"):
        parse_language(spelling)
