import difflib
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer

import pairsift
from pairsift import PairsiftError
from pairsift.data_schemas.frames import Role
from pairsift.data_schemas.language import parse_language
from pairsift.formats.vectors import write_vectors
from pairsift.models import yisi
from pairsift.models.metrics import agreement, significance
from pairsift.models.metrics.flaws import find_flaws
from pairsift.models.metrics.roles import Roles, Sentence, propbank_class
from pairsift.models.metrics.segments import Segments
from pairsift.models.metrics.similarity import Substring
from pairsift.models.metrics.tokens import Tokens, tokenize

words = st.lists(st.text("abя語", min_size=1, max_size=7), max_size=5)


@given(words, words)
def test_substring_similarity_is_by_characters(left, right):
    [found] = Substring()(Tokens.of([left]), Tokens.of([right]))
    for i, j in np.ndindex(len(left), len(right)):
        longest = difflib.SequenceMatcher(None, left[i], right[j]).find_longest_match().size
        assert found[i, j] == pytest.approx(2 * longest / (len(left[i]) + len(right[j])))


@given(st.integers(1, 6), st.integers(1, 6), st.integers(1, 4), st.integers(0, 99))
def test_ngram_matching_equals_its_formula(rows, columns, n, seed):
    random, m = np.random.default_rng(seed), min(n, rows, columns)
    matrix, a, b = (
        random.uniform(-1, 1, (rows, columns)),
        random.random(rows),
        random.random(columns),
    )

    def recall(s, w):
        starts = range(len(s) - m + 1)
        best = (
            max(w[i : i + m] @ np.diag(s[i : i + m, j : j + m]) for j in range(s.shape[1] - m + 1))
            for i in starts
        )
        return sum(best) / sum(w[i : i + m].sum() for i in starts)

    expected = recall(matrix.clip(0).T, b), recall(matrix.clip(0), a)
    assert yisi.precision_recall(matrix, a, b, n) == pytest.approx(expected)


def test_tokens_in_any_script():
    assert tokenize("„Größe“,\xa03.5 我爱NLP。नमस्ते") == [
        "„",
        "Größe",
        "“",
        ",",
        "3",
        ".",
        "5",
        "我",
        "爱",
        "NLP",
        "。",
        "नमस्ते",
    ]


def test_role_labels_are_checked_in_both_directions():
    frames = [[Role("V", 1, 2), Role("A0", 0, 1), Role("A1", 2, 3)]]
    own, other = Sentence(frames, np.ones(3), None), Sentence(frames, np.ones(3), None)
    swapped = np.eye(3)[::-1]  # "dog bites man" against "man bites dog"
    assert Roles().check_recall
    assert Roles().align(own, other, swapped, 1, check=True)[0].tolist() == [1, 0, 0]
    assert Roles().align(own, other, swapped, 1, check=False)[0].tolist() == [1, 1, 1]
    labels = ["TARGET", "R-ARG0", "C-A1", "ARG2-TO", "ARG2-TMP", "AM-LOC", "argM-cau", "AM-NEG"]
    assert list(map(propbank_class, labels)) == list(range(8))


def test_several_references_and_static_vectors(tmp_path):
    options = {"langs": ("de", "en"), "idf": False, "alpha": 0.5, "ngram": 1}
    found = pairsift.score(["a b"], [["a b c d"], ["a"]], metrics="yisi0", **options)["yisi0"]
    assert found.value == 1  # precision from the first reference, recall from the second
    assert "nrefs:2|n:1|alpha:0.5" in found.signature
    paths = str(tmp_path / "de.vec"), str(tmp_path / "en.vec")
    write_vectors(paths[0], ["katze", "die"], np.array([[1.0, 0], [0, 1]]))
    write_vectors(paths[1], ["cat", "kitten", "die"], np.array([[1.0, 0], [0.6, 0.8], [0, -1]]))
    found = pairsift.score(
        ["Kitten", "die", "ÜBER"],
        ["cat", "die", "über"],
        ["Katze", "die", "über"],
        metrics="yisi1,yisi2",
        vectors=paths,
        **options,
    )
    assert found["yisi1"].segments == pytest.approx([0.6, 1, 1])
    assert found["yisi2"].segments == pytest.approx([0.6, 0, 1])


@pytest.mark.parametrize("model_type", ["bert", "electra"])
def test_bertscore_and_yisi1_equal_plain_versions(make_encoder, model_type):
    name, pair = make_encoder(model_type), ("Der Zug nach Leipzig.", "Der Pass ist frei")
    model, tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    states = (
        model(
            tokenizer(it, return_tensors="pt").input_ids, output_hidden_states=True
        ).hidden_states[1][0]
        for it in pair
    )
    a, b = (torch.nn.functional.normalize(it).detach().numpy() for it in states)
    options = {"encoder": name, "layer": 1, "precision": "float32", "idf": False, "ngram": 1}
    found = pairsift.score(
        [pair[0], ""], [pair[1]] * 2, langs=("en", "de"), metrics="bertscore,yisi1", **options
    )
    for metric, (left, right) in {"bertscore": (a, b), "yisi1": (a[1:-1], b[1:-1])}.items():
        precision, recall = (a[1:-1] @ right.T).max(1).mean(), (b[1:-1] @ left.T).max(1).mean()
        assert found[metric].segments == pytest.approx(
            [2 / (1 / precision + 1 / recall), 0], abs=1e-5
        )
    assert "layer:1|precision:float32" in found["yisi1"].signature


def test_score_needs_no_beam_and_checks_its_input():
    code = (
        "import sys, pairsift;"
        "s = pairsift.score(['a b'], ['a b'], langs=('de', 'en'), metrics='chrf,yisi0');"
        "print(s['chrf'].value, 'apache_beam' in sys.modules, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "100.0 False False\n"
    for hypotheses, references, message in (
        ("a", ["a"], "list of strings"),
        (["a"], ["a", "b"], "has 2 sentences"),
        (["a"], None, "needs a reference"),
    ):
        with pytest.raises(PairsiftError, match=message):
            pairsift.score(hypotheses, references, langs=("de", "en"), metrics="bleu")


def test_agreement_by_hand():
    metric, human = np.array([1.0, 2, 2, 5, 4]), np.array([10.0, 50, 90, 20, 30])
    segments = np.array([1, 1, 1, 2, 2])
    assert agreement.darr(metric, human, segments, 25) == pytest.approx(1 / 3)
    assert agreement.darr(metric, human, segments, 0) == 0
    assert agreement.pairwise_accuracy(metric[:3], human[:3]) == pytest.approx(2 / 3)
    assert agreement.kendall(metric[:3], human[:3]) == pytest.approx(2 / 6**0.5)
    assert agreement.pearson(np.ones(3), human[:3]) is None
    assert significance.holm(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])


def test_equal_systems_seldom_differ_and_a_better_one_does():
    random, draws = np.random.default_rng(0), significance.draw_resamples(200, 0)
    false_alarms = 0
    for _ in range(60):
        scores = random.normal(size=(10, 200)) + 5 * random.normal(size=200)
        scores[0] += 1  # far less than the segments' own spread, which pairing cancels
        statistics = np.dstack([scores, np.ones_like(scores)])
        found = significance.compare_all(
            *significance.resample(statistics, draws, lambda it: it[:, 0] / it[:, 1]), 200
        )
        assert all(p < 0.05 for better, _, p in found if better == 0)
        false_alarms += any(p < 0.05 for better, _, p in found if better)
    assert false_alarms <= 6


@pytest.mark.parametrize(
    ("hypothesis", "foreign"),
    [
        ("Die IT stammt aus dem World Values Survey.", False),
        ("Es kommt vom WORLD VALUES SURVEY, dem World Values Survey.", False),
        ("All of these figures come from the World Values Survey of last year.", True),
        (
            "Эти данные взяты из всемирного исследования ценностей.",
            True,
        ),
    ],
)
def test_a_name_that_the_reference_keeps_is_not_another_language(hypothesis, foreign):
    texts = {
        "hypothesis": [hypothesis],
        "reference_1": ["Die Daten kommen vom World Values Survey."],
    }
    flaws = find_flaws(Segments(pa.table(texts)), (parse_language("en"), parse_language("de")))
    assert flaws["wrong_language"].tolist() == [foreign]
