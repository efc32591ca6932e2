import gzip
import json

import pytest

import pairsift
from pairsift import PairsiftError
from pairsift.data_schemas.settings import FilterSettings
from pairsift.formats import tables
from pairsift.pipelines import filter as pipeline
from pairsift.pipelines.folders import RunFolder
from tests.helpers import EXAMPLE, MINILM, example_rows, read_parts, read_scores, write_tsv


@pytest.fixture
def run(tiny_encoder, tmp_path):
    def run(inputs=EXAMPLE, out="run [1]", langs=("de", "en"), **options):
        options.setdefault("encoder", tiny_encoder)
        return pairsift.filter(inputs, langs=langs, out=tmp_path / out, **options), tmp_path / out

    return run


@pytest.fixture
def five_shards(small_shards):
    small_shards(12)


def assert_accounted_for(out, rows):
    ranked, rejected = (read_parts(out / name).to_pylist() for name in ("ranked", "rejected"))
    summary, scores = json.loads((out / "summary.json").read_text()), read_scores(out)
    records = sorted(ranked + rejected, key=lambda record: record["id"])
    assert [(r["id"], r["source"], r["target"]) for r in records] == [
        (n, *r) for n, r in enumerate(rows)
    ]
    assert scores == [record.get("score", -2) for record in records]
    assert [r["score"] for r in ranked] == sorted((r["score"] for r in ranked), reverse=True)
    assert (summary["input_pairs"], summary["kept_pairs"]) == (len(rows), len(ranked))
    assert sum(summary["rejected"].values()) == len(rejected)


def test_the_example_with_a_real_encoder(run):
    summary, out = run(encoder=MINILM, words=100)
    assert_accounted_for(out, example_rows())
    assert summary.rejected == {
        "empty": 1,
        "no_letters": 2,
        "copy": 2,
        "length_ratio": 1,
        "wrong_script": 1,
        "wrong_language": 1,
        "duplicate": 3,
    }
    ranked = read_parts(out / "ranked").to_pydict()
    assert ranked["made_as"][:25] == ["translation"] * 25
    assert ranked["made_as"][-6:] == ["noise"] * 6
    count = sum(words <= 100 for words in ranked["cumulative_words"])
    assert (out / "train.de").read_text("utf-8").splitlines() == ranked["source"][:count]
    assert (out / "train.en").read_text("utf-8").splitlines() == ranked["target"][:count]
    assert len(summary.models["encoder"]["revision"]) == 40


def test_workers_and_input_format_change_nothing(run, five_shards, tmp_path):
    files = [tmp_path / "crawl.de.gz", tmp_path / "crawl.en.gz"]
    for side, path in enumerate(files):
        path.write_bytes(
            gzip.compress("".join(row[side] + "\r\n" for row in example_rows()).encode())
        )
    _, one = run(workers=1, encoder_budget=20)
    _, three = run(files, "three", ("deu_Latn", "EN-gb"), workers=3, encoder_budget=20)
    assert (one / "scores.txt").read_bytes() == (three / "scores.txt").read_bytes()
    assert_accounted_for(three, example_rows())


@pytest.mark.parametrize(
    "rows",
    [
        [("Guten Morgen", "Good morning")],
        [("same", "same"), ("", "")],
        [("", "")] * 13 + [("Guten\rMorgen\u2028", 'Good "morning')] + [("1", "2")] * 13,
        [("\u200b\u0301a", "\ue000b"), ("Wort " * 400, "word " * 400)],
    ],
)
def test_awkward_corpora(run, five_shards, tmp_path, rows):
    _, out = run(write_tsv(tmp_path / "in.tsv", rows), words=5, coverage="hard")
    assert_accounted_for(out, rows)


def test_input_columns_never_displace_ours(run, tmp_path):
    rows = [("Score", "de", "en", "id", "yisi2"), ("7", "Guten Morgen", "Good morning", "x", "y")]
    ranked = read_parts(run(write_tsv(tmp_path / "in.tsv", rows))[1] / "ranked").to_pylist()[0]
    assert [ranked[name] for name in ("id", "input_Score", "input_id", "input_yisi2")] == [
        0,
        "7",
        "x",
        "y",
    ]


def test_notes(run, tmp_path):
    rows = [("Wort " * 30, "word " * 10)]
    summary, _ = run(write_tsv(tmp_path / "in.tsv", rows), langs=("gsw", "en"))
    assert summary.long_sentences == 2
    assert "does not know gsw" in summary.notes[0]
    assert "longer than the encoder's window" in summary.notes[1]


def test_english_words_are_counted_on_either_side(run, tmp_path):
    source = write_tsv(tmp_path / "in.tsv", [("Good morning to you all", "Guten Morgen")])
    assert run(source, langs=("en", "de"))[0].kept_words == 5


def test_a_changed_setting_redoes_only_what_it_affects(run, monkeypatch):
    run(words=50)
    written, original = [], tables.write_batches
    monkeypatch.setattr(
        tables, "write_batches", lambda path, *rest: written.append(path) or original(path, *rest)
    )
    _, out = run(coverage="hard", words=50)
    assert {path.split("/work/")[1].split("-")[0] for path in written} == {
        "coverage",
        "rank",
        "write",
        "report",
    }
    assert read_scores(out) == read_scores(run(out="fresh", coverage="hard")[1])
    assert (out / "train.de").exists()
    assert not (run()[1] / "train.de").exists()


def test_changed_input_is_scored_anew(run, tmp_path):
    rows = example_rows()
    run(write_tsv(tmp_path / "in.tsv", rows))
    _, out = run(write_tsv(tmp_path / "in.tsv", rows[::-1]))
    assert_accounted_for(out, rows[::-1])
    assert len(list((out / "work" / "shards").iterdir())) == 1


@pytest.mark.parametrize("stage", ["duplicates", "encoder", "learn", "rank", "write"])
def test_a_stopped_run_resumes_and_spares_the_earlier_one(run, five_shards, tiny_encoder, stage):
    expected = read_scores(run(out="fresh")[1])
    _, out = run(duplicates="off")
    before = read_scores(out)

    def fail(progress):
        if progress.stage == stage and progress.pairs:
            raise OSError("No space left on device")

    settings = FilterSettings(
        inputs=EXAMPLE, langs=("de", "en"), out=out, encoder=tiny_encoder, workers=1
    )
    with pytest.raises(OSError, match="No space"):
        pipeline.run_filter(settings, fail)
    assert read_scores(out) == before != expected
    assert_accounted_for(out, example_rows())
    assert read_scores(run()[1]) == expected


def test_folders_that_are_not_ours_are_left_alone(run, tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "scores.txt").write_text("mine")
    with pytest.raises(PairsiftError, match="not a pairsift run"):
        run(out="thesis")
    assert [path.read_text() for path in (tmp_path / "thesis").iterdir()] == ["mine"]
    _, out = run(words=100)
    with pytest.raises(PairsiftError, match="holds the input"):
        run([out / "train.de", out / "train.en"])
    with pytest.raises(PairsiftError, match="holds the input"):
        run(tmp_path / "*" / "train.*")
    with RunFolder(str(out)).claimed(), pytest.raises(PairsiftError, match="another pairsift run"):
        run()
