import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from pairsift.models.learned import hmm, sifting
from pairsift.models.learned.fluency import Fluency, LanguageModel
from pairsift.models.learned.lexicon import Lexicon
from pairsift.models.learned.model import LearnedModel
from tests.helpers import make_pairs, misalign, toy_corpus


@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 1000))
def test_hmm_equals_a_sum_over_every_alignment(words, positions, seed):
    random = np.random.default_rng(seed)
    emit = (
        5 * random.random((words, positions)) * (random.random((words, positions)) < 0.7)
    ).astype("f")
    stay, jumps = random.uniform(0.1, 1, words).astype("f"), random.uniform(0.1, 1, 21).astype("f")
    total, links, taken = 0.0, np.zeros(emit.shape), np.zeros(9)
    for path in itertools.product([None, *range(positions)], repeat=words):
        weight, place, moves = 1.0, -1, []
        for j, i in enumerate(path):
            if i is None:
                weight *= stay[j]
                continue
            weight *= (
                emit[j, i]
                * jumps[10 + i - place]
                / sum(jumps[10 + k - place] for k in range(positions))
            )
            moves.append((j, i, i - place))
            place = i
        total += weight
        for j, i, jump in moves:
            links[j, i] += weight
            taken[4 - jump] += weight
    spread = hmm.spread_jumps(jumps, 4)
    counts, cells = np.zeros((2, len(spread))), random.permutation(emit.size)
    shuffled = hmm.by_word(*np.divmod(cells, positions), emit.ravel()[cells], words)
    found = hmm.forward(shuffled, stay, positions, spread)[0]
    assert found == pytest.approx(np.log(total), abs=1e-4)
    hmm.posteriors(emit, stay, spread, counts)
    np.testing.assert_allclose(emit, links / total, atol=1e-4)
    np.testing.assert_allclose(counts[0, :9], taken / total, atol=1e-4)


@pytest.mark.parametrize("positions", [hmm.LANES - 1, hmm.LANES, hmm.LANES + 1, 150])
def test_long_sentences_match_the_transition_matrix(positions):
    random = np.random.default_rng(positions)
    emit = (9 * random.random((40, positions)) * (random.random((40, positions)) < 0.1)).astype("f")
    stay, jumps = np.full(40, 0.3, "f"), random.uniform(0.1, 1, 21).astype("f")
    moves = jumps[10 + (np.arange(positions) - np.arange(-1, positions)[:, None]).clip(-10, 10)]
    states = np.eye(positions + 1)[0]
    for row in emit:
        states = 0.3 * states + np.append(0, states @ (moves / moves.sum(1, keepdims=True)) * row)
    found = hmm.forward(hmm.nonzero(emit), stay, positions, hmm.spread_jumps(jumps, positions))
    assert found[0] == pytest.approx(np.log(states.sum()), abs=1e-3)


def test_a_lexicon_finds_the_dictionary_and_the_word_order():
    rows, dictionary = toy_corpus(3000)
    lexicon = Lexicon.learn(make_pairs(rows))
    assert lexicon.jumps.argmax(1).tolist() == [hmm.MAX_JUMP + 1] * 2
    entries = list(dictionary.items())
    assert lexicon.score(make_pairs(entries))["yisi2_table"].min() > 0.8
    assert lexicon.score(make_pairs(misalign(entries)))["yisi2_table"].max() < 0.2

    new = toy_corpus(100, seed=1)[0]
    backwards = [(source, " ".join(target.split()[::-1])) for source, target in new]
    right, reversed_, wrong = (
        lexicon.score(make_pairs(it)) for it in (new, backwards, misalign(new))
    )
    for name in ("hmm_forward", "hmm_backward"):
        assert 0 > right[name].mean() > reversed_[name].mean() > wrong[name].mean()
    np.testing.assert_allclose(right["yisi2_table"], reversed_["yisi2_table"], atol=1e-6)


def test_unknown_words_are_no_evidence_and_copied_ones_are():
    lexicon = Lexicon.learn(make_pairs(toy_corpus(200)[0]))
    gains = lexicon.score(make_pairs([("qqq www", "eee hhh"), ("qqq www", "qqq hhh")]))["hmm_gain"]
    assert gains[0] == pytest.approx(0, abs=1e-6)
    assert gains[1] > 1


def test_no_pair_is_scored_by_a_model_that_saw_it():
    seen, unseen = misalign(toy_corpus(1000)[0]), misalign(toy_corpus(1000, seed=1)[0])
    pairs, labels = make_pairs(seen + unseen), [1] * 1000 + [0] * 1000
    leaky = Lexicon.learn(make_pairs(seen)).score(pairs)["hmm_gain"]
    assert roc_auc_score(labels, leaky) > 0.9
    columns = LearnedModel.learn(make_pairs(seen)).score(pairs)
    for name in ("hmm_gain", "yisi2_table", "word_order", "yisi2_bivec", "mahalanobis"):
        assert roc_auc_score(labels, columns[name]) == pytest.approx(0.5, abs=0.04), name


def test_sifting_finds_the_third_that_is_parallel():
    rows = toy_corpus(9000)[0]
    sample = make_pairs(rows[:3000] + misalign(rows[3000:]))
    chosen, settled = np.ones(9000, bool), np.zeros(9000, bool)
    for _ in range(sifting.ROUNDS):
        passed = [sifting.sift_half(sample, chosen, settled, half) for half in (0, 1)]
        chosen = np.isin(np.arange(9000), np.concatenate(passed))
    assert chosen[:3000].mean() > 0.98
    assert chosen[3000:].mean() < 0.1


def test_the_language_model_sums_to_one_and_knows_order():
    rows = [("ab cd ef", "x y"), ("ab cd", "x y"), ("cd ab gh", "y z"), ("ab ef", "x z")] * 5000
    model = LanguageModel.learn(make_pairs(rows).source.words.stems)
    after = make_pairs(
        [(f"ab {word}", "x") for word in ("ab", "cd", "ef", "gh")]
    ).source.words.stems
    assert model.probabilities(after)[1][1::2] == pytest.approx([0, 0.5, 0.25, 0.25], abs=1e-3)
    found = Fluency.learn(make_pairs(rows)).score(
        make_pairs([("ab cd", "x y"), ("ef cd", "x y"), ("x y", "x y")])
    )
    assert found["source_perplexity"][0] == pytest.approx((0.75 * 0.5) ** -0.5, rel=1e-2)
    assert found["perplexity_ratio"][0] > 10 * found["perplexity_ratio"][1]
    assert found["foreign_words"].tolist() == [0, 0, 1]
