import json
import lzma
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pairsift
from pairsift import PairsiftError
from pairsift.formats import ranked
from tests.helpers import EXAMPLE, read_parts, write_tsv


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("select") / "run"
    pairsift.filter(EXAMPLE, langs=("de", "en"), out=out, preset="fast")
    return out


def select(run, folder, **limits):
    paths = folder / "a.de", folder / "a.en.xz"
    selection = pairsift.select(run, to=paths, **limits)
    sides = paths[0].read_bytes(), lzma.decompress(paths[1].read_bytes())
    pairs = list(zip(*(side.decode().splitlines() for side in sides), strict=True))
    assert selection.pairs == len(pairs)
    return pairs


@settings(max_examples=30)
@given(st.none() | st.integers(1, 500), st.none() | st.integers(1, 50), st.none() | st.floats(0, 1))
def test_exact_limits(run, tmp_path, words, pairs, min_score):
    expected, total = [], 0
    for row in read_parts(run / "ranked").to_pylist()[:pairs]:
        total += len(row["target"].split())
        if total <= (words or total) and row["score"] >= (min_score or 0):
            expected.append((row["source"], row["target"]))
    assert select(run, tmp_path, words=words, pairs=pairs, min_score=min_score) == expected


@settings(max_examples=30)
@given(st.integers(1, 600))
def test_wmt_rule(run, tmp_path_factory, monkeypatch, words):
    monkeypatch.setattr(ranked, "KEYS_IN_MEMORY", 7)
    copy = shutil.copytree(run, tmp_path_factory.mktemp("wmt") / "run")
    rows = read_parts(run / "ranked").to_pylist()
    for row in rows:  # ties, and spaces that the script counts as words
        row.update(score=-(row["rank"] // 4) / 100, target=row["target"].replace(" the", "  the"))
    pq.write_table(pa.Table.from_pylist(rows), copy / "ranked" / "part-000000.parquet")

    def held(score):
        return sum(len(row["target"].split(" ")) for row in rows if row["score"] >= score)

    cutoff = max((row["score"] for row in rows if held(row["score"]) > words), default=-1)
    chosen = sorted((r["id"], r["source"], r["target"]) for r in rows if r["score"] >= cutoff)
    assert select(copy, copy, words=words, budget_rule="wmt") == [row[1:] for row in chosen]


def test_line_breaks_inside_a_sentence_become_spaces(tmp_path):
    source = write_tsv(tmp_path / "in.tsv", [("Guten\rMorgen\x0cdir", "Good\u2028morning")])
    pairsift.filter(source, langs=("de", "en"), out=tmp_path / "run", preset="fast")
    assert select(tmp_path / "run", tmp_path) == [("Guten Morgen dir", "Good morning")]


def test_refusals(run, tmp_path):
    for path in (EXAMPLE, run / "scores.txt", run / "ranked" / "x"):
        with pytest.raises(PairsiftError, match="belongs to the run"):
            pairsift.select(run, to=(path, tmp_path / "b"))
    with pytest.raises(PairsiftError, match="no finished run"):
        select(tmp_path, tmp_path)
    copy = shutil.copytree(run, tmp_path / "copy")
    (copy / "ranked" / "part-000000.parquet").unlink()
    with pytest.raises(PairsiftError, match="holds 0 pairs"):
        select(copy, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]
    (copy / "summary.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(PairsiftError, match="newer pairsift"):
        select(copy, tmp_path)


def test_orders_shares_and_other_columns(run, tmp_path, monkeypatch):
    def written(name="a.jsonl", **options):
        pairsift.select(run, to=tmp_path / name, share="50%", **options)
        return [json.loads(line) for line in (tmp_path / name).read_text("utf-8").splitlines()]

    names = ["source", "target", "id", "score", "made_as"]
    best = read_parts(run / "ranked").select(names).to_pylist()[:19]
    by_id, shuffled = sorted(best, key=lambda row: row["id"]), written(order="shuffle")
    monkeypatch.setattr(ranked, "KEYS_IN_MEMORY", 7)
    assert written() == best and written(order="input") == by_id
    assert shuffled == written(order="shuffle") != written(order="shuffle", seed=1)
    assert sorted(shuffled, key=lambda row: row["id"]) == by_id


@pytest.mark.parametrize("names", [["a.txt"], ["a.csv"], ["a.tmx", "b.tmx"], ["a.parquet.gz"]])
def test_an_unclear_format_is_refused(run, tmp_path, names):
    with pytest.raises(PairsiftError, match="--to"):
        pairsift.select(run, to=[tmp_path / it for it in names])
