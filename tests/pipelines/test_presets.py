import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import pairsift
from pairsift import PairsiftError
from pairsift.data_schemas.features import FEATURES
from pairsift.formats.vectors import read_vectors, write_vectors
from pairsift.models import cascade
from pairsift.models.combiner import Combiners
from pairsift.pipelines.folders import RunFolder
from pairsift.transforms import fit_combiner
from pairsift.transforms.model_store import load_model
from tests.helpers import (
    EXAMPLE,
    example_rows,
    misalign,
    read_parts,
    read_scores,
    toy_corpus,
    write_tsv,
)

TOY = {
    "langs": ("qaa", "qab"),
    "coverage": "off",
}  # codes for private use, which CLD2 does not know
CRAWL = toy_corpus(3000, seed=1)[0][:1200] + misalign(toy_corpus(1800, seed=2)[0])
LABELS = [1] * 1200 + [0] * 1800


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    write_tsv(folder / "crawl.tsv", CRAWL)
    write_tsv(folder / "clean.tsv", toy_corpus(2000)[0])
    pairsift.train_filter(folder / "clean.tsv", langs=TOY["langs"], out=folder / "model")
    return folder


@pytest.fixture
def run(files, tmp_path, tiny_encoder):
    def run(inputs=files / "crawl.tsv", out="run", **options):
        options = TOY | {"preset": "fast", "encoder": tiny_encoder} | options
        summary = pairsift.filter(inputs, out=tmp_path / out, **options)
        return summary, read_parts(tmp_path / out / "ranked"), read_scores(tmp_path / out)

    return run


def saved_combiners(folder):
    saved = next((folder / "run" / "work").glob("combiner-*/combiners.json"))
    return Combiners.model_validate_json(saved.read_text())


def test_fast_learns_from_the_crawl_and_saves_what_it_learned(run, tmp_path):
    summary, ranked, scores = run()
    assert roc_auc_score(LABELS, scores) > 0.99
    assert summary.tiers == {"cheap": 3000, "encoder": 0}
    assert 1100 < summary.models["learned"]["pairs"] < 1400
    assert not {"yisi2", "yisi2_bivec"} & set(ranked.column_names)
    assert run(model=tmp_path / "run" / "model")[2] == scores
    with pytest.raises(PairsiftError, match="has no word vectors"):
        run(model=tmp_path / "run" / "model", preset="balanced")


def test_clean_pairs_on_the_way_equal_a_trained_model(run, files):
    _, _, scores = run(model=files / "model")
    assert roc_auc_score(LABELS, scores) > 0.99
    assert run(clean=files / "clean.tsv", out="other")[2] == scores


def test_fast_never_loads_torch(files, tmp_path):
    code = (
        "import sys, pairsift;"
        "pairsift.filter(sys.argv[1], langs=('de', 'en'), out=sys.argv[2], preset='fast');"
        "print('torch' in sys.modules, 'apache_beam' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, EXAMPLE, tmp_path], text=True)
        == "False True\n"
    )


@pytest.mark.parametrize("words", [None, 4000])
def test_balanced_spends_its_budget_where_it_matters(run, files, small_shards, tmp_path, words):
    small_shards(700)
    summary, ranked, _ = run(
        preset="balanced", model=files / "model", encoder_budget=400, words=words
    )
    assert summary.tiers == {"cheap": 2600, "encoder": 400}
    assert (ranked["yisi2"].null_count, ranked["yisi2_bivec"].null_count) == (2600, 0)
    assert {name for name, it in FEATURES.items() if it.scorer != "translation"} < set(
        ranked.column_names
    )

    cheap = saved_combiners(tmp_path).cheap
    assert cheap != Combiners.shipped().cheap  # the encoder's sample taught it
    odds = cheap.log_odds({name: ranked[name].to_numpy() for name in cheap.features})
    encoded = ranked["yisi2"].is_valid().to_numpy()
    if words:
        order = np.argsort(-odds)
        lengths = np.array([len(it.split()) for it in ranked["target"].to_pylist()])
        cut = np.searchsorted(np.cumsum(lengths[order]), words)
        assert encoded[order[cut - 100 : cut + 30]].all()
        assert encoded[order[cut - 300 : cut + 200]].sum() >= 300
    else:
        assert encoded[np.argsort(abs(odds))[:250]].all()


def test_the_largest_teaching_sample_still_teaches(run, files, tmp_path, monkeypatch):
    for module in (cascade, fit_combiner):
        monkeypatch.setattr(module, "MAX_TEACHING", 50)
    assert (
        run(preset="balanced", model=files / "model", encoder_budget=400)[0].tiers["encoder"] == 400
    )
    assert saved_combiners(tmp_path).cheap != Combiners.shipped().cheap


def test_a_run_stopped_before_publishing_leaves_nothing_stale(run, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(RunFolder, "publish", lambda *_: 1 / 0)
        run(EXAMPLE, words=50)
    run(EXAMPLE)
    assert not list((tmp_path / "run").glob("train.*"))


@pytest.mark.parametrize("name", ["yisi2_bivec", "mahalanobis", "hmm_gain", "yisi2_table_gap"])
def test_rank_by_one_feature(run, files, name):
    _, ranked, scores = run(model=files / "model", rank_by=name)
    assert (np.diff(ranked[name].to_numpy()) * FEATURES[name].direction <= 1e-9).all()
    assert roc_auc_score(LABELS, scores) > 0.9


def test_a_score_that_came_with_the_corpus(run, tmp_path):
    cells = ["-3", "0,5", "", "1e1", "2"]
    twins = [(f"baben {'x' * n}a", f"babo {'x' * n}b", cell) for n, cell in enumerate(cells, 5)]
    source = write_tsv(tmp_path / "in.tsv", [("source", "target", "LASER"), *twins])
    assert run(source, rank_by="laser")[1]["LASER"].to_pylist() == ["1e1", "2", "0,5", "-3", ""]
    plain, fed = (np.array(run(source, features=it)[2]) for it in ([], ["laser"]))
    assert np.sign(fed - plain).tolist() == [-1, -1, 0, 1, 1]
    with pytest.raises(PairsiftError, match="did you mean yisi2_bivec"):
        run(source, rank_by="yisi2_bivek")
    with pytest.raises(PairsiftError, match="holds 'translation', which is not a number"):
        run(EXAMPLE, rank_by="made_as")


def test_labels_refit_the_combiner(run, files, tmp_path, tiny_encoder):
    rows = toy_corpus(1500, seed=3)[0]
    short = [(*row, "Good" if len(row[0].split()) < 8 else "bad") for row in rows]
    labels = write_tsv(tmp_path / "labels.tsv", [("source", "target", "Label"), *short])
    options = {"langs": TOY["langs"], "labels": labels, "encoder": tiny_encoder}
    manifest = pairsift.train_filter(files / "clean.tsv", out=tmp_path / "model", **options)
    assert Combiners.model_validate(manifest.combiners).encoder != Combiners.shipped().encoder
    wanted = [len(row[0].split()) < 8 for row in CRAWL[:1200]]
    before, after = (run(model=it / "model")[2] for it in (files, tmp_path))
    assert roc_auc_score(wanted, before[:1200]) < 0.7 < 0.9 < roc_auc_score(wanted, after[:1200])
    assert run(model=files / "model", labels=labels)[2] == after
    with pytest.raises(PairsiftError, match="has the label 'maybe'"):
        run(labels=write_tsv(tmp_path / "bad.tsv", [(*rows[0], "maybe")]))


def test_monolingual_vectors_and_a_dictionary(run, tmp_path):
    entries = list(toy_corpus(1)[1].items())
    vectors = np.random.default_rng(0).normal(size=(len(entries), 30))
    paths = str(tmp_path / "a.vec"), str(tmp_path / "b.bin")
    write_vectors(paths[0], [it[0] for it in entries], vectors)
    write_vectors(paths[1], [it[1] for it in entries], vectors[:, ::-1])
    dictionary = write_tsv(tmp_path / "words.tsv", [("source", "target"), *entries[:60]])
    _, _, scores = run(vectors=paths, dictionary=dictionary, rank_by="yisi2_bivec")
    assert min(scores[:1200]) > 0.999 > max(scores[1200:])


def test_yisi1_from_a_column(run, files, tmp_path):
    dictionary = toy_corpus(1)[1]
    rows = [(*row, " ".join(map(dictionary.get, row[0].split()))) for row in CRAWL]
    source = write_tsv(tmp_path / "in.tsv", rows)
    _, _, scores = run(source, model=files / "model", translation="3", rank_by="yisi1_precision")
    assert min(scores[:1200]) > 0.999 > max(scores[1200:])


def test_yisi1_from_a_translation_model(run, tmp_path):
    good = example_rows("translation")[:6]
    source = write_tsv(tmp_path / "in.tsv", good + misalign(good))
    options = {"langs": ("de", "en"), "translator": "google-t5/t5-small", "rank_by": "yisi1"}
    _, ranked, scores = run(source, translated_side="target", **options)
    assert roc_auc_score([1] * 6 + [0] * 6, scores) > 0.9
    assert all(ranked["translation"].to_pylist())
    with pytest.raises(PairsiftError, match="but not translation_de_to_en"):
        run(source, **options)


def test_partners_are_counted_across_shards(run, small_shards, tmp_path):
    small_shards(2)
    rows = [("aa", "x"), ("bb", "y"), ("Aa!", "z"), ("cc", "y"), ("aa", "w"), ("x", "v")]
    ranked = run(write_tsv(tmp_path / "in.tsv", rows))[1].sort_by("id")
    assert ranked["partners"].to_pylist() == [3, 2, 3, 2, 3, 1]


def test_the_model_folder(run, files, tmp_path):
    names = sorted(path.name for path in (files / "model").iterdir())
    folds = [f"fold-{n}.safetensors" for n in range(4)]
    assert names == ["bivec.source.vec", "bivec.target.vec", *folds, "model.json"]
    words, vectors = read_vectors(str(files / "model" / "bivec.source.vec"))
    space = load_model(str(files / "model")).folds[0].static.spaces.source
    np.testing.assert_allclose(space.vectors[space.numbers(words)], vectors, atol=1e-5)

    with pytest.raises(PairsiftError, match="is for --langs qaa qab, not de en"):
        run(EXAMPLE, model=files / "model", langs=("de", "en"))
    pairsift.train_filter(EXAMPLE, langs=("de", "en"), out=tmp_path / "model")
    (tmp_path / "model" / folds[1]).write_bytes(b"cut")
    with pytest.raises(PairsiftError, match="fold-1.safetensors is damaged"):
        run(EXAMPLE, model=tmp_path / "model", langs=("de", "en"))
    with pytest.raises(PairsiftError, match="not a pairsift model"):
        pairsift.train_filter(EXAMPLE, langs=("de", "en"), out=tmp_path / "run")
    manifest = json.loads((files / "model" / "model.json").read_text())
    assert manifest["format_version"] == 1
    manifest["files"]["../../elsewhere"] = "0"
    (tmp_path / "model" / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(PairsiftError, match="model.json is damaged"):
        run(model=tmp_path / "model")
