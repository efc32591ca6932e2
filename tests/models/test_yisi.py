import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pairsift.models import matching, yisi
from pairsift.models.contextual import ContextualScorer
from pairsift.models.encoder.encoder import Encoder
from pairsift.models.lots import cut_between_groups
from tests.helpers import example_rows


def test_known_numbers():
    similarity = np.array([[1.0, 0.2], [-0.5, -0.1], [0.3, 0.6]])
    weights = np.array([1.0, 2.0, 3.0]), np.array([1.0, 4.0])
    out = np.zeros(matching.COUNT)
    matching.measure(yisi.best_matches(similarity), *weights, 0.5, out)
    found = dict(zip(matching.MEASURES, out, strict=True))
    assert found == pytest.approx(
        {
            "precision": 3.4 / 5,
            "recall": 2.8 / 6,
            "gap": 0.5,
            "mutual": (1 * 2 + 0.6 * 7) / 11,
            "drift": 1 / 12,
            "worst": 0,
            "spread": np.std([1, 0, 0.6, 1, 0.6]),
        }
    )
    scores = yisi.f_score(np.array([0.5, 0.0]), np.array([1.0, 0.0]), alpha=0.8)
    assert scores == pytest.approx([0.5 / 0.6, 0])
    assert yisi.idf(np.array([0, 6]), 6) == pytest.approx([3, 1])


def test_contextual_scores_equal_a_pair_by_pair_version(tiny_encoder):
    encoder = Encoder.load(tiny_encoder, device="cpu", precision="float32")
    rows = [*example_rows(), (example_rows()[0][0] * 9, "Short")]
    sides = [list(side) for side in zip(*rows, strict=True)]
    found = ContextualScorer.fit(encoder, *sides).score(*sides)

    ids = [[encoder.subwords([s]).items.tolist() for s in side] for side in sides]
    encoded = [[encoder.encode([s]) for s in side] for side in sides]
    means = [torch.cat([it.tokens for it in side]).mean(0) for side in encoded]
    for n in range(len(rows)):
        if not ids[1][n]:
            assert found["yisi2"][n] == 0
            continue
        a, b = (torch.nn.functional.normalize(encoded[k][n].tokens - means[k]) for k in (0, 1))
        similarity = (a @ b.T).clamp(min=0).numpy()
        counts = [np.array([sum(t in s for s in ids[k]) for t in ids[k][n]]) for k in (0, 1)]
        weights = [np.log2(1 + (len(rows) + 1) / (count + 1)) for count in counts]
        recall = np.average(similarity.max(1), weights=weights[0])
        precision = np.average(similarity.max(0), weights=weights[1])
        cosine = float(encoded[0][n].sentences[0] @ encoded[1][n].sentences[0])
        expected = [precision, recall, 2 * precision * recall / (precision + recall), cosine]
        names = ["yisi2_precision", "yisi2_recall", "yisi2", "cosine"]
        assert [found[name][n] for name in names] == pytest.approx(expected, abs=1e-5)
    assert found["long_sides"][-1] == 1


def test_a_repeated_sentence_is_encoded_once(tiny_encoder, monkeypatch):
    encoder = Encoder.load(tiny_encoder)
    rows = example_rows("translation")
    sources, targets = [row[0] for row in rows] * 3, [row[1] + x for x in " .!" for row in rows]
    scorer = ContextualScorer.fit(encoder, sources, targets)
    encoded, original = [], encoder.encode_ids
    monkeypatch.setattr(encoder.batcher, "tokens", 20)
    monkeypatch.setattr(
        encoder, "encode_ids", lambda ids: encoded.append(len(ids.sizes)) or original(ids)
    )
    scorer.score(sources, targets)
    assert len(encoded) > 3
    assert sum(encoded) == len({*sources, *targets})


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(1, 9))), st.integers(10, 40))
def test_lots_hold_every_row_once_within_budget(rows, budget):
    groups, costs = np.array(rows, int).reshape(-1, 2).T
    lots = cut_between_groups(groups, costs, budget)
    assert sorted(row for lot in lots for row in lot) == list(range(len(rows)))
    assert all(costs[lot].sum() <= 2 * budget for lot in lots)
    for group in set(groups):
        if costs[groups == group].sum() <= budget:
            assert sum(group in groups[lot] for lot in lots) == 1
