import argparse
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import xxhash
from hypothesis import given
from hypothesis import strategies as st

import pairsift
from pairsift import PairsiftError
from pairsift.data_schemas.comet import TauSettings
from pairsift.models.blending import reorder
from pairsift.models.comet.model import Comet
from pairsift.models.comet.pooling import Texts
from pairsift.models.comet.regressor import sparsemax
from pairsift.models.comet.tau import Tau
from pairsift.models.encoder.batch import Batch
from pairsift.models.encoder.dropout import Noise, derive_keys
from tests.helpers import example_rows

SOURCES, REFERENCES = map(list, zip(*example_rows("translation"), strict=True))
HYPOTHESES = [it[: 10 + 3 * n] for n, it in enumerate(REFERENCES)]
TEXTS = Texts(HYPOTHESES, SOURCES, [REFERENCES])


@pytest.fixture
def comet(tiny_comets):
    return Comet.load(tiny_comets[True], precision="float32")


def score(model, metric="comet", references=REFERENCES, **options):
    options = {"langs": ("de", "en"), "metrics": metric, "precision": "float32"} | options
    return pairsift.score(HYPOTHESES, references, SOURCES, comet=model, **options)[metric]


def test_the_published_model_gives_the_published_scores():
    source, reference = "Tom forgot to lock the door.", "Том забыл запереть дверь."
    options = {"langs": ("en", "ru"), "metrics": "comet", "precision": "float32"}
    try:
        found = pairsift.score(["", source], [reference] * 2, [source] * 2, **options)
    except PairsiftError as error:
        assert "Unbabel/wmt22-comet-da" in str(error) and "HF_TOKEN" in str(error)
        pytest.skip("the published checkpoint cannot be downloaded from here")
    assert found["comet"].segments == pytest.approx([0.347070, 0.614086], abs=1e-4)


def test_training_learns_the_ratings(comet):
    good, foreign = (comet.score(it, SOURCES, [REFERENCES]) for it in (REFERENCES, SOURCES))
    assert good.mean() > 0.7 and foreign.mean() < 0.3


def test_several_references_are_averaged(comet):
    each = [comet.score(HYPOTHESES, SOURCES, [it]) for it in (REFERENCES, REFERENCES[::-1])]
    both = comet.score(HYPOTHESES, SOURCES, [REFERENCES, REFERENCES[::-1]])
    assert both == pytest.approx(np.mean(each, 0), abs=1e-5)


def test_a_missing_reference_is_named(tiny_comets):
    with pytest.raises(PairsiftError, match="needs a reference"):
        score(tiny_comets[True], references=None)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return shutil.copy, (__file__, self.path)


def edited(source, folder, edit):
    path = Path(shutil.copytree(source, folder), "checkpoints", "model.ckpt")
    content = torch.load(path)
    edit(content)
    torch.save(content, path)
    return folder


def test_a_checkpoint_may_have_any_name(tiny_comets, tmp_path):
    path = Path(shutil.copytree(tiny_comets[True], tmp_path / "run"), "checkpoints", "model.ckpt")
    assert (
        score(path.rename(path.with_name("epoch=3.ckpt"))).value == score(tiny_comets[True]).value
    )


def test_pickled_objects_are_not_run(tiny_comets, tmp_path):
    def edit(content):
        content["callbacks"] = Trap(str(tmp_path / "sprung"))
        content["hyper_parameters"] = argparse.Namespace(**content["hyper_parameters"])

    found = score(edited(tiny_comets[True], tmp_path / "old", edit))
    assert found.value == score(tiny_comets[True]).value
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "name",
    [
        "layerwise_attention.scalar_parameters.1",
        "estimator.ff.3.bias",
        "encoder.model.encoder.layer.1.output.dense.weight",
    ],
)
def test_a_missing_weight_is_an_error(tiny_comets, tmp_path, name):
    with pytest.raises(PairsiftError, match="cannot be loaded"):
        score(edited(tiny_comets[True], tmp_path / "cut", lambda it: it["state_dict"].pop(name)))


@given(st.lists(st.floats(-5, 5), min_size=1, max_size=25))
def test_sparsemax_is_the_nearest_distribution(values):
    a = torch.tensor(values, dtype=torch.float64)
    p = sparsemax(a)
    assert p.sum().item() == pytest.approx(1) and p.min() >= 0
    assert (a - p)[p > 0].min() >= (a - p).max() - 1e-9


def test_dropout_masks_are_independent_and_of_the_right_rate():
    noise = Noise(derive_keys(np.arange(2000), 7), torch.device("cpu"))
    first, second = ((noise.dropout(0.1)(torch.ones(2000, 500)) == 0).float() for _ in range(2))
    assert first.mean().item() == pytest.approx(0.1, abs=0.002)
    for other in (second, first.roll(1, 0), first.roll(1, 1)):
        assert (first * other).mean().item() == pytest.approx(0.01, abs=0.001)


def plain_autograd(comet, settings, seed):
    """The paper's steps with nothing shared: layers are normalised and mixed token by token."""
    tau, transformer = Tau(comet, settings, seed), comet.pooler.transformer
    a, gamma, *linears = tensors = [it.clone() for it in comet.regressor.tensors()]
    adapted = tensors[:-1] if "estimator" in settings.tau_parameters else tensors[:2]
    optimizer = torch.optim.Adam([it.requires_grad_() for it in adapted], settings.tau_rate)
    sequences, places = comet.pooler.tokenize(TEXTS)
    order, passes = np.argsort(list(map(len, SOURCES)), kind="stable"), settings.tau_passes
    scores = np.zeros(len(order))

    def embed(ids, kept=None, number=0, sweep=0):
        key = np.array([xxhash.xxh3_64_intdigest(ids.tobytes(), seed << 16 | sweep)], np.uint64)
        noise = Noise(derive_keys(derive_keys(key, number), np.arange(len(ids))), a.device)
        states = transformer.states(Batch.pack([ids], a.device), None if kept is None else noise)
        weights = (a if kept is None else a.where(kept, -1e20)).softmax(0)
        normal = [(x - x.mean()) / (x.var(correction=0) + 1e-12).sqrt() for x in states]
        return (gamma * sum(w * x for w, x in zip(weights, normal, strict=True))).mean(0)

    def estimate(h, s, r, noise=None):
        x = torch.cat([h, r, h * r, (h - r).abs(), h * s, (h - s).abs()], 1)
        for weight, bias in zip(linears[:-2:2], linears[1:-2:2], strict=True):
            x = (x @ weight.T + bias).tanh()
            x = noise.dropout(0.1)(x) if noise else x
        return (x @ linears[-2].T + linears[-1])[:, 0]

    for sweep in range(settings.tau_sweeps):
        for start in range(0, len(order), settings.tau_batch):
            batch = order[start : start + settings.tau_batch]
            kept, noise = tau.draw(3, batch, sweep)
            noisy = [
                torch.stack(
                    [embed(sequences[n], masks[k], k, sweep) for n in side for k in range(passes)]
                )
                for side, masks in zip(places[:, batch], kept, strict=True)
            ]
            optimizer.zero_grad()
            estimate(*noisy, noise).view(-1, passes).std(1).mean().backward()
            optimizer.step()
            clean = [torch.stack([embed(sequences[n]) for n in side]) for side in places[:, batch]]
            scores[batch] = estimate(*clean).detach()
    return scores, adapted


@pytest.mark.parametrize("parameters", [["mix"], ["mix", "estimator"]])
def test_tau_equals_plain_autograd(comet, parameters):
    rate = 0.01 if len(parameters) == 1 else 0.001
    settings = TauSettings(
        tau_passes=3, tau_sweeps=2, tau_batch=8, tau_rate=rate, tau_parameters=parameters
    )
    tau = Tau(comet, settings, 5)
    [found] = tau.run([TEXTS], [adapter := tau.adapter()])
    scores, expected = plain_autograd(comet, settings, 5)
    assert abs(found.scores - comet.score(*TEXTS)).max() > 0.005
    assert found.scores == pytest.approx(scores, abs=2e-4)
    for ours, theirs in zip(adapter.regressor.tensors(), expected, strict=False):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=2e-5, rtol=1e-3)
        torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)


@pytest.mark.parametrize("precision", ["float32", "auto"])
@pytest.mark.parametrize("method", ["paper", "cheap", "released"])
def test_rate_zero_is_plain_comet_but_in_the_released_code(tiny_comets, method, precision):
    plain = score(tiny_comets[True], precision=precision)
    found = score(
        tiny_comets[True], "comet-tau", tau_rate=0, tau_method=method, precision=precision
    )
    assert (abs(found.segments - plain.segments).max() < 1e-5) == (method != "released")
    assert f"method:{method}" in found.signature and found.uncertainty.min() > 0


@pytest.mark.parametrize("method", ["paper", "cheap"])
def test_uncertainty_falls_and_the_model_stays_as_it_was(comet, method):
    before, settings = comet.score(*TEXTS), {"tau_method": method, "tau_passes": 10}
    learner = Tau(comet, TauSettings(tau_rate=0.02, tau_sweeps=8, **settings), 0)
    learner.run([TEXTS], [adapter := learner.adapter()])
    judge = Tau(comet, TauSettings(**settings), 1)
    adapted, fresh = judge.run([TEXTS] * 2, [adapter, judge.adapter()], learn=False)
    assert adapted.uncertainty.mean() < fresh.uncertainty.mean()
    assert (comet.score(*TEXTS) == before).all()


def test_a_full_device_shrinks_the_batches(comet, monkeypatch):
    expected, states = comet.score(*TEXTS), comet.pooler.transformer.states

    def fussy(batch, noise=None):
        if len(batch.ids) > 100:
            raise torch.OutOfMemoryError
        return states(batch, noise)

    monkeypatch.setattr(comet.pooler.transformer, "states", fussy)
    monkeypatch.setattr(comet.pooler.batcher, "tokens", 768)
    assert comet.score(*TEXTS) == pytest.approx(expected, abs=1e-5)
    assert comet.pooler.batcher.tokens < 100


@given(
    st.lists(st.tuples(st.sampled_from([0.2, 0.5, 0.9]), st.floats(-1, 1)), min_size=1, max_size=30)
)
def test_reordering_keeps_the_scale_and_breaks_ties(rows):
    quality, other = np.array(rows).T
    dealt = reorder(quality, other, 1)
    assert np.sort(dealt) == pytest.approx(np.sort(quality), abs=1e-9)
    assert len(set(dealt)) == len(dealt) and dealt.min() > quality.min()
    assert (np.diff(other[np.argsort(dealt)]) >= 0).all()
