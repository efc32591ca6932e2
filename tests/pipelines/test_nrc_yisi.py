import os
import re
from pathlib import Path

import numpy as np
import pytest

from pairsift.cli.main import main
from pairsift.formats.parses import parses_for


def run_case(folder, name, out):
    assert (
        main(
            [
                "yisi",
                "--config",
                str(folder / "cases" / f"{name}.config"),
                "--sntscore-file",
                str(out),
            ]
        )
        == 0
    )
    for found, ending in ((out, "snt"), (f"{out}.docyisi", "doc")):
        expected = np.loadtxt(folder / "expected" / f"{name}.{ending}")
        np.testing.assert_allclose(np.loadtxt(found), expected, atol=1e-5, rtol=0, err_msg=name)


@pytest.fixture
def conformance(data, monkeypatch):
    monkeypatch.chdir(data / "yisi-conformance" / "data")
    return data / "yisi-conformance"


def test_conformance(conformance, tmp_path):
    names = [path.stem for path in conformance.glob("cases/*") if "roberta" not in path.name]
    assert len(names) == 25
    for name in names:
        run_case(conformance, name, tmp_path / "scores")


@pytest.mark.skipif(
    "PAIRSIFT_LARGE" not in os.environ, reason="set PAIRSIFT_LARGE to download roberta-large"
)
def test_conformance_with_roberta_large(conformance, tmp_path):
    run_case(conformance, "upstream-roberta-large", tmp_path / "scores")


def test_both_parse_formats_give_the_published_frames(conformance):
    def bracketed(words, frame):
        words = list(words)
        for role in frame:
            words[role.start] = f"[{role.label} {words[role.start]}"
            words[role.stop - 1] += "]"
        return " ".join(words)

    for ending, expected in (("conll09", "conll09.frames"), ("assert", "assert")):
        parses = parses_for(f"test_ref.en.{ending}", "x" * 10)
        lines = Path(f"test_ref.en.{expected}").read_text("utf-8").strip().splitlines()
        found = [bracketed(parse.words, frame) for parse in parses for frame in parse.frames]
        assert found == [re.sub(r"^\d+: ", "", line).strip() for line in lines if "[" in line]


def test_flags_defaults_and_refusals(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("ref").write_text("a b c d\nÜber\n", "utf-8")
    Path("hyp").write_text("a b\nüber", "utf-8")
    Path("config").write_text("srclang=de\nref-file=ref\nhyp-file=hyp\nn=2\nlexsim-type=lcs\n")
    assert main(["yisi", "--config", "config", "--n", "1", "--alpha", "1"]) == 0
    assert Path("hyp.sntyisi").read_text() == "0.5\n0.6\n"  # three of five bytes in a row
    assert Path("hyp.sntyisi.docyisi").read_text() == "0.55\n"
    assert main(["yisi", "--config", "config", "--n", "1", "--mode", "features"]) == 0
    assert np.loadtxt("hyp.sntyisi")[0].tolist() == [0] * 9 + [1] + [0] * 9 + [0.5]
    for flags, message in (
        (["--ref-file", "config"], "config has 5 lines, but hyp has 2"),
        (["--inp-file", "ref"], "cannot compare two languages"),
        (["--sntscore-file", "ref"], "would overwrite an input"),
        (["--lexsim-type", "w2v"], "needs --outlexsim-path"),
    ):
        assert main(["yisi", "--config", "config", *flags]) == 1
        assert message in capsys.readouterr().err
