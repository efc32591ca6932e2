import json
from functools import partial

import numpy as np
import pytest

import pairsift
from pairsift import PairsiftError
from pairsift.cli.main import main
from pairsift.pipelines import evaluate
from pairsift.transforms import tau
from tests.comet_helpers import ratings_table
from tests.helpers import EXAMPLE, example_rows, read_parts, read_scores, write_tsv

SOURCES, REFERENCES = map(list, zip(*example_rows("translation"), strict=True))
SYSTEMS = {"cut": [it[:25] for it in REFERENCES], "shifted": REFERENCES[1:] + REFERENCES[:1]}


@pytest.mark.parametrize("together", [1, 2])
def test_a_system_scores_the_same_alone_and_with_others(
    tmp_path, tiny_comets, monkeypatch, together
):
    monkeypatch.setattr(tau, "TOGETHER", together)
    monkeypatch.setattr(evaluate, "read_test_set", partial(evaluate.read_test_set, rows=15))
    texts = SYSTEMS | {"source": SOURCES, "reference": REFERENCES}
    paths = {name: write_tsv(tmp_path / name, zip(it)) for name, it in texts.items()}
    options = {"langs": ("de", "en"), "metrics": "comet,comet-tau", "comet": tiny_comets[True]}
    options |= {"tau_passes": 4, "tau_rate": 0.02, "tau_batch": 8, "precision": "float32"}
    summary = pairsift.evaluate(
        source=paths["source"],
        references=paths["reference"],
        systems=[paths[it] for it in SYSTEMS],
        out=tmp_path / "out",
        **options,
    )
    table = read_parts(tmp_path / "out" / "segments").to_pylist()
    for name, hypotheses in SYSTEMS.items():
        alone = pairsift.score(hypotheses, REFERENCES, SOURCES, **options)
        expected = {metric: it.segments for metric, it in alone.items()}
        for column, it in (
            expected | {"comet_uncertainty": alone["comet-tau"].uncertainty}
        ).items():
            found = [row[column] for row in table if row["system"] == name]
            assert found == pytest.approx(it, abs=1e-4)
        assert summary.systems[name]["comet-tau"] == pytest.approx(
            alone["comet-tau"].value, abs=1e-4
        )
        assert summary.signatures == {metric: it.signature for metric, it in alone.items()}


@pytest.mark.parametrize("rank_by", [None, "whole_sentence"])
def test_comet_reorders_the_top_alone(tmp_path, tiny_comets, small_shards, rank_by):
    """`whole_sentence` ties most pairs at the highest quality."""
    small_shards(12)
    options = {"langs": ("de", "en"), "preset": "fast", "coverage": "off", "rank_by": rank_by}
    pairsift.filter(EXAMPLE, out=tmp_path, **options)
    before = read_parts(tmp_path / "ranked")["id"].to_pylist()
    options |= {"comet": tiny_comets[False], "comet_budget": 15, "comet_weight": 1}
    pairsift.filter(EXAMPLE, out=tmp_path, **options)
    after = read_parts(tmp_path / "ranked").to_pydict()
    assert after["id"][15:] == before[15:] and sorted(after["id"][:15]) == sorted(before[:15])
    assert after["comet"] == sorted(after["comet"][:15], reverse=True) + [None] * (len(before) - 15)
    top = after["target"][:15], None, after["source"][:15]
    direct = pairsift.score(*top, langs=("de", "en"), metrics="comet", comet=tiny_comets[False])
    assert after["comet"][:15] == pytest.approx(direct["comet"].segments, abs=1e-4)


def test_the_whole_recipe(tmp_path, tiny_comets, tiny_encoder, monkeypatch):
    monkeypatch.chdir(EXAMPLE.parents[1])
    models = "--encoder", tiny_encoder, "--comet", str(tiny_comets[False])
    command = ["filter", "--config", "examples/full.toml", *models, "--out"]
    assert main([*command, str(tmp_path / "a"), "--tau-rate", "0.05"]) == 0
    ranked = read_parts(tmp_path / "a" / "ranked")
    for name in ("yisi2", "yisi2_bivec", "comet", "comet_uncertainty", "novel"):
        assert ranked[name].null_count == 0
    scores = np.array(read_scores(tmp_path / "a"))
    assert scores[ranked["id"]] == pytest.approx(ranked["score"].to_numpy(), abs=1e-12)
    summary = json.loads((tmp_path / "a" / "summary.json").read_text())
    assert summary["models"]["tau"]["method"] == "cheap" and summary["selection"]["words"] > 200
    assert main([*command, str(tmp_path / "a"), "--no-tau"]) == 0
    plain = read_parts(tmp_path / "a" / "ranked").sort_by("id")["comet"].to_numpy()
    assert abs(plain - ranked.sort_by("id")["comet"].to_numpy()).max() > 0.01


def test_the_filter_refuses_a_model_that_needs_a_reference(tmp_path, tiny_comets):
    with pytest.raises(PairsiftError, match="wmt20-comet-qe-da needs none"):
        pairsift.filter(
            EXAMPLE, langs=("de", "en"), out=tmp_path, preset="fast", comet=tiny_comets[True]
        )


def test_training_never_overwrites_another_folder(tmp_path, tiny_encoder):
    table = ratings_table(tmp_path / "ratings.tsv")
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "hparams.yaml").write_text("precious")
    with pytest.raises(PairsiftError, match="new or empty folder"):
        pairsift.train_comet(table, encoder=tiny_encoder, out=tmp_path / "theirs")
