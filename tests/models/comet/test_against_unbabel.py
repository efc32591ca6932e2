import itertools
import json
import shutil
import subprocess

import numpy as np
import pytest
import transformers

import pairsift
from pairsift import PairsiftError
from pairsift.models.encoder import files
from tests.comet_helpers import ENVIRONMENT, needs_unbabel, ratings_table, run_unbabel
from tests.helpers import MINILM, example_rows

pytestmark = needs_unbabel

KINDS = "regression_metric", "referenceless_regression_metric", "unified_metric"
CASES = {
    f"{kind}-{mix}-{norm}": {"kind": kind, "layer_transformation": mix, "layer_norm": norm}
    for kind, mix, norm in itertools.product(KINDS, ("softmax", "sparsemax"), (True, False))
} | {
    "kiwi": {
        "kind": KINDS[2],
        "input_segments": ["mt", "src"],
        "layer_transformation": "sparsemax",
        "patch": True,
    },
    "max": {"kind": KINDS[0], "pool": "max"},
    "cls": {"kind": KINDS[1], "pool": "cls", "final_activation": "Sigmoid"},
    "one-layer": {"kind": KINDS[0], "layer": 3},
    "default": {"kind": KINDS[0], "pool": "default"},
    "ranking": {"kind": "ranking_metric"},
}
LONG = "Donaudampfschifffahrt und Gesellschaft " * 90
SAMPLES = [{"src": a, "mt": b[::-1][:40], "ref": b} for a, b in example_rows("translation")[:4]] + [
    {"src": "Nichts", "mt": "", "ref": "Nothing"},
    {"src": "", "mt": "ﬁve\u00a0 ½  “点” \u200b<unk> 🙂", "ref": ""},
    {"src": LONG, "mt": "Short.", "ref": LONG[:1500]},
    {"src": "Kurz.", "mt": LONG.upper(), "ref": "Short."},
]
TEXTS = [[it[key] for it in SAMPLES] for key in ("mt", "ref", "src")]


def score(model, **options):
    options = {"langs": ("de", "en"), "metrics": "comet", "precision": "float32"} | options
    return pairsift.score(*TEXTS, comet=model, **options)["comet"].segments


@pytest.fixture(scope="module")
def built(tmp_path_factory, tiny_comets):
    """Each model's folder and unbabel-comet's scores. Eleven layers put 10 before 2 by name."""
    folder = tmp_path_factory.mktemp("unbabel")
    real = files.fetch_tokenizer("FacebookAI/xlm-roberta-base", "")
    small = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.AutoConfig.from_pretrained(
        real, num_hidden_layers=11, initializer_range=0.3, **small
    )
    transformers.set_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder / "encoder")
    for name in ("tokenizer.json", "sentencepiece.bpe.model"):
        shutil.copy(real / name, folder / "encoder")
    jobs = {}
    for name, case in CASES.items():
        sizes = {} if name == "ranking" else {"hidden_sizes": [24, 12], "gain": 3}
        jobs[name] = {"folder": folder / name, "samples": [SAMPLES]}
        jobs[name]["build"] = case | sizes | {"pretrained_model": folder / "encoder"}
    for name, encoder in (("ours-xlmr", folder / "encoder"), ("ours-minilm", MINILM)):
        table = ratings_table(folder / "ratings.tsv", references=name == "ours-xlmr")
        pairsift.train_comet(table, encoder=encoder, out=folder / name, epochs=2, hidden_sizes=[8])
        jobs[name] = {"folder": folder / name, "samples": [SAMPLES]}
    results = run_unbabel(folder, list(jobs.values()))
    return {name: (folder / name, it["scores"]) for name, it in zip(jobs, results, strict=True)}


@pytest.mark.parametrize("name", [*list(CASES)[:-1], "ours-xlmr", "ours-minilm"])
def test_every_segment_agrees(built, name):
    folder, expected = built[name]
    assert np.ptp(expected) > 0.01
    assert score(folder) == pytest.approx(expected, abs=1e-4)


def test_an_old_unified_model_can_be_told_to_use_softmax(built):
    folder = built["unified_metric-sparsemax-True"][0]
    expected = built["unified_metric-softmax-True"][1]
    assert score(folder, comet_mix="softmax") == pytest.approx(expected, abs=1e-4)


def test_another_class_runs_through_the_extra(built, tmp_path):
    folder, expected = built["ranking"]
    with pytest.raises(PairsiftError, match="ranking_metric.*`comet` extra"):
        score(folder)
    paths = [tmp_path / name for name in ("system", "reference", "source")]
    for path, lines in zip(paths, TEXTS, strict=True):
        path.write_text("\n".join(lines) + "\n", "utf-8")
    inputs = "-t", paths[0], "-r", paths[1], "-s", paths[2], "--langs", "de", "en"
    options = "--metrics", "comet", "--comet", folder, "--comet-backend", "unbabel"
    command = ENVIRONMENT / "bin" / "pairsift", "evaluate", *inputs, *options
    subprocess.run([*command, "--out", tmp_path / "out"], check=True)
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["systems"]["system"]["comet"] == pytest.approx(np.mean(expected), abs=1e-5)
