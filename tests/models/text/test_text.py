import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from pairsift.models.text import literals
from pairsift.models.text.characters import POINT, decode
from pairsift.models.text.words import count_budget_words, find_words


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("2,000 2.000 und 2000, 2'000; २००० ٢٠٠٠ ２０００", [2000] * 7),
        ("2 000 000 oder 20,00,000", [2_000_000] * 2),
        ("01.02.2020 3,5 5.00", [1, 2, 2020, 3, 5, 5]),
        ("2015 300 A4", [2015, 300, 4]),
        ("www.example.org/7 8", [8]),
    ],
)
def test_numbers(text, numbers):
    assert literals.find_numbers(decode([text])).items.tolist() == numbers


def test_addresses_are_found_whatever_surrounds_them():
    found = literals.find_addresses(
        decode(
            ["(https://a.org/x).", "见https://a.org/x。", "HTTPS://A.org/x", "a@b.de", "@me a@b"]
        )
    )
    assert found.sizes.tolist() == [1, 1, 1, 1, 0]
    assert len(set(found.items[:3].tolist())) == 1


@given(st.lists(st.text("aBÄß9 .-\tनेප語ไ้𠀀😀", max_size=12), min_size=1))
def test_words_match_their_definition(sentences):
    unspaced = r"[\p{Han}\p{Thai}]"
    word = regex.compile(rf"{unspaced}\p{{M}}*|(?:\p{{M}}|(?!{unspaced})[\p{{L}}\d])+")
    found = find_words(decode(sentences)).hashes
    for n, sentence in enumerate(sentences):
        assert (
            found.of(n).tolist()
            == find_words(decode(word.findall(sentence.lower()))).hashes.items.tolist()
        )
        assert len(found.of(n)) == len(word.findall(sentence))


@given(st.lists(st.text(st.characters(categories=["Lo", "So", "Zs", "Cc"]), max_size=20)))
def test_any_text_decodes_and_counts_as_python_does(sentences):
    sentences = [regex.sub("[\uff01-\uff5e\\p{Changes_When_Casefolded}]", "", s) for s in sentences]
    text = decode(sentences)
    assert "".join(map(chr, text.chars & POINT)) == "".join(sentences)
    assert count_budget_words(text, False).tolist() == [len(s.split()) for s in sentences]


def test_unspaced_budget_counts_letters():
    assert count_budget_words(decode(["我爱 NLP 技术。"]), True).tolist() == [5]
