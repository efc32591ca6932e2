import fasttext
import numpy as np
import pytest

from pairsift import PairsiftError
from pairsift.data_schemas.columns import Reason
from pairsift.data_schemas.language import parse_language
from pairsift.data_schemas.settings import RuleSettings
from pairsift.models import language_id
from pairsift.models.language_check import check_languages
from pairsift.models.language_id import Cld2, IdentifierSpec, load_identifier
from pairsift.models.rules import apply_rules
from tests.helpers import example_rows, make_pairs

FRENCH = "Nous vous remercions de votre commande et nous espérons vous revoir très bientôt."
THANKS = "Thank you for your order, and we hope to see you again very soon."
GOOD = example_rows("translation")


def reason(source, target, langs=("de", "en"), **settings):
    pairs = make_pairs([(source, target)], langs, Cld2())
    return Reason(apply_rules(pairs, RuleSettings(**settings))[0]).name


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (" \u00a0", "Hello", "empty"),
        ("12:30", "half past", "no_letters"),
        ("https://example.org/de", "Contact", "no_letters"),
        ("Read MORE! (2)", "read more 3", "copy"),
        ("Wort " * 1300, "word " * 1300, "too_long"),
        ("Ja.", THANKS, "length_ratio"),
        ("Доставка занимает два дня.", "Delivery takes two days.", "wrong_script"),
        (FRENCH, THANKS, "wrong_language"),
    ],
)
def test_each_rule_and_its_switch(source, target, expected):
    assert reason(source, target) == expected
    if expected != "empty":
        assert reason(source, target, skip_rules=expected) != expected


@pytest.mark.parametrize(
    ("source", "target", "language"),
    [
        ("Einverstanden", "OK", "de"),
        ("Hotel Bella Vista buchen", "Book Hotel Bella Vista", "de"),
        ("Steuer\x07zeichen \x00\x85 \ufffe im Text", "Control characters in the text", "de"),
        ("感谢订购，欢迎再来。", THANKS, "zh"),
        ("ご注文ありがとうございます。", THANKS, "ja"),
        ("ขอบคุณสำหรับคำสั่งซื้อ", THANKS, "th"),
        (
            "Hvala vam na porudžbini i nadamo se da ćemo vas uskoro ponovo videti u našoj radnji.",
            THANKS,
            "sr",
        ),
        (
            "Aapke order ke liye dhanyavaad, hum aapko phir se dekhne ki ummeed karte hain.",
            THANKS,
            "hi-Latn",
        ),
        (FRENCH, THANKS, "wa"),  # a language that CLD2 does not know
    ],
)
def test_what_may_be_useful_is_kept(source, target, language):
    assert reason(source, target, (language, "en")) == "kept"


def test_the_hard_length_limit_cannot_be_turned_off():
    assert reason("Wort " * 6000, "word " * 6000, skip_rules="too_long") == "too_long"


def test_a_helper_process_gives_the_same_verdicts(monkeypatch):
    sentences, german = [row[0] for row in example_rows()] + ["\x07", ""], parse_language("de")
    here = Cld2().judge(sentences, german)
    monkeypatch.setattr(language_id, "WORTH_A_PROCESS", 1)
    np.testing.assert_array_equal(Cld2().judge(sentences, german), here)
    assert here.own.max() > 0.7 < here.other.max()


@pytest.mark.parametrize("labels", [("de", "en"), ("deu_Latn", "eng_Latn")])
def test_fasttext_models(tmp_path, labels):
    text = "".join(f"__label__{labels[n]} {row[n]}\n" for row in GOOD for n in (0, 1))
    (tmp_path / "train.txt").write_text(text * 30, "utf-8")
    options = {"dim": 100, "minn": 2, "maxn": 3, "bucket": 2000, "lr": 1.0, "epoch": 5}
    # fastText initialises its whole matrix only when it has ten threads or more.
    model = fasttext.train_supervised(str(tmp_path / "train.txt"), thread=12, verbose=0, **options)
    model.save_model(str(tmp_path / "lid.bin"))
    identifier = load_identifier(IdentifierSpec.resolve(str(tmp_path / "lid.bin")))
    pairs = make_pairs([GOOD[0], (GOOD[1][1], GOOD[2][1])], identifier=identifier)
    assert apply_rules(pairs, RuleSettings(min_foreign_length=10)).tolist() == [
        0,
        Reason.wrong_language,
    ]
    assert identifier.label_of(parse_language("fr")) is None
    with pytest.raises(PairsiftError, match="not a fastText classifier"):
        load_identifier(IdentifierSpec.resolve(str(tmp_path / "train.txt")))


@pytest.mark.parametrize(
    ("langs", "message"),
    [
        (("en", "de"), "Give --langs de en"),
        (("en", "wa"), "looks swapped"),
        (("fr", "en"), "most of it reads as de"),
        (("de", "ru"), "target side reads as ru in its script"),
    ],
)
def test_wrong_langs_stop_the_run(langs, message):
    check_languages(make_pairs(example_rows(), identifier=Cld2()))
    with pytest.raises(PairsiftError, match=message):
        check_languages(make_pairs(GOOD, langs, Cld2()))


def test_swapped_scripts_need_no_identifier():
    with pytest.raises(PairsiftError, match="looks swapped"):
        check_languages(make_pairs([("感谢订购", "Thanks for ordering")], ("en", "zh")))


def test_rules_spare_pairs_that_people_judged_valid(data):
    for path in sorted((data / "labelled").glob("*.tsv")):
        rows = [line.split("\t") for line in path.read_text("utf-8").split("\n")[1:-1]]
        valid = [row[:2] for row in rows if row[2] in ("V", "F", "1")]
        pairs = make_pairs(valid, path.stem.rpartition(".")[2].split("-"), Cld2())
        assert (apply_rules(pairs, RuleSettings()) != Reason.kept).mean() <= 0.01, path.name
