import numpy as np
import pytest

from pairsift.models.evidence import cheap_evidence
from tests.helpers import example_rows, make_pairs


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("२,००० र ५", "2.000 and 5", {"numbers_shared": 2, "numbers_unshared": 0}),
        (
            "3 von 4",
            "3 of 7 or 8",
            {"numbers_unshared": 3, "numbers_conflicting": 1, "number_mismatch": 0.5},
        ),
        ("Siehe www.a.de", "See www.b.de", {"numbers_unshared": 2}),
        ("Hotel Rosa buchen", "Book Hotel Rosa", {"shared_words": 9 / 13, "names_unshared": 0}),
        ("In Bonn und Kiel", "In Leeds and Kiel", {"names_unshared": 1}),
        ("„Ja“, sagte sie.", '"Yes" she said!', {"marks_unshared": 2, "whole_sentence": 1}),
        ("好。走吧。", "Good. Let us go.", {"breaks_mismatch": 0, "punctuation_mismatch": 0}),
        (
            "Gut. Los!",
            "and so on",
            {"breaks_mismatch": 1, "start_mismatch": 1, "whole_sentence": 0},
        ),
        ("GrÃ¼ÃŸe f?r \ufffd", "Tom &amp; Jo, itâ€™s", {"broken_encoding": 6}),
        ("São João, âge? Ja & nein", "What? Tom & Jo; R&D", {"broken_encoding": 0}),
        ("你好", "Hellos", {"length_mismatch": 0, "length": 6}),
    ],
)
def test_known_values(source, target, expected):
    found = cheap_evidence(make_pairs([(source, target)]))
    assert {name: float(found[name][0]) for name in expected} == pytest.approx(expected)


def test_swapping_the_sides_changes_nothing():
    one = cheap_evidence(make_pairs(example_rows()), 0.1)
    other = cheap_evidence(make_pairs([row[::-1] for row in example_rows()], ("en", "de")), -0.1)
    for name in one:
        np.testing.assert_allclose(one[name], other[name], err_msg=name)
