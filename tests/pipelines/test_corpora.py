"""Several corpora and formats through the whole filter."""

import gzip
import json

import datasets
import duckdb
import pandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pairsift
from pairsift import PairsiftError
from pairsift.cli.main import main
from pairsift.formats import corpus, preview
from pairsift.formats.training import write_training
from tests.helpers import EXAMPLE, MINILM, example_rows, read_parts, toy_corpus, write_tsv

ROWS = example_rows()
TABLE = pa.table(list(map(list, zip(*ROWS, strict=True))), ["source", "target"])


@pytest.fixture
def run(tmp_path):
    def run(inputs, out="run", langs=("de", "en"), preset="fast", **options):
        summary = pairsift.filter(inputs, langs=langs, out=tmp_path / out, preset=preset, **options)
        return summary, tmp_path / out

    return run


def save(table, *paths):
    paths[0].parent.mkdir(exist_ok=True)
    write_training(list(map(str, paths)), list(map(str, paths)), [table], ("de", "en"))
    return list(paths)


def test_every_format_and_any_ranges_give_the_same_scores(run, tmp_path, monkeypatch, small_shards):
    small_shards(12)
    expected = (run(EXAMPLE)[1] / "scores.txt").read_bytes()
    monkeypatch.setattr(corpus, "RANGE_BYTES", 700)
    TABLE.to_pandas().to_csv(tmp_path / "a.csv", index=False, sep=";")
    pq.write_table(TABLE, tmp_path / "a.parquet", row_group_size=7)
    inputs = [EXAMPLE, tmp_path / "a.csv", tmp_path / "a.parquet"]
    inputs += [save(TABLE, tmp_path / name) for name in ("a.jsonl", "a.tmx.bz2")]
    inputs.append(save(TABLE, tmp_path / "a.de", tmp_path / "a.en.xz"))
    for number, files in enumerate(inputs):
        assert (run(files, f"run{number}")[1] / "scores.txt").read_bytes() == expected, files


def test_a_folder_of_downloads(run, tmp_path, small_shards):
    small_shards(12)
    folder = tmp_path / "downloads"
    save(TABLE[:20], folder / "OPUS.de-en.de", folder / "OPUS.de-en.en")
    save(TABLE[15:30], folder / "memory.tmx")
    write_tsv(folder / "nllb.de-en.txt", [(*row, "1.1", "http://a.de") for row in ROWS[30:40]])
    for name in ("README", "OPUS.de-en.ids", ".DS_Store"):
        (folder / name).write_text("not a corpus")
    crawl = "".join(f"http://a.com\thttp://a.de\t{en}\t{de}\t0.7\n" for de, en in ROWS[40:])
    (tmp_path / "en-de.txt.gz").write_bytes(gzip.compress(crawl.encode()))
    with pytest.raises(PairsiftError, match=r"(?s)URLs or numbers.*#3,4.*5 column_5: '0.7'"):
        run([folder, tmp_path / "en-de.txt.gz"])
    summary, out = run([folder, f"{tmp_path}/en-*.gz#4,3"])
    names = [
        "downloads/OPUS.de-en.de",
        "downloads/memory.tmx",
        "downloads/nllb.de-en.txt",
        "en-de.txt.gz",
    ]
    assert [(it.name, it.pairs) for it in summary.corpora] == list(
        zip(names, [20, 15, 10, 10], strict=True)
    )
    rows = [row for it in ("ranked", "rejected") for row in read_parts(out / it).to_pylist()]
    rows.sort(key=lambda row: row["id"])
    assert [(row["source"], row["target"]) for row in rows] == ROWS[:20] + ROWS[15:]
    assert [row["origin"] for row in rows] == [
        it.name for it in summary.corpora for _ in range(it.pairs)
    ]
    assert all("rank" not in row for row in rows[20:25])
    assert {row["column_3"] for row in rows if "rank" in row} == {None, "1.1"}


def test_one_swapped_corpus_among_several_is_named(run, tmp_path):
    good = write_tsv(tmp_path / "good.tsv", ROWS)
    swapped = write_tsv(tmp_path / "swapped.tsv", [row[::-1] for row in ROWS[:20]])
    with pytest.raises(PairsiftError, match="^swapped.tsv: --langs looks swapped"):
        run([good, swapped])


def test_another_encoding_late_in_a_file_is_found(run, tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "RANGE_BYTES", 3000)
    content = "Das Haus\tThe house\n" * 2000 + "Der Bär\tThe bear\n" * 4
    (tmp_path / "a.tsv").write_bytes(content.encode("cp1252"))
    with pytest.raises(PairsiftError, match="from line 2,001 on.*--encoding"):
        run(tmp_path / "a.tsv")


def test_test_sets_are_excluded_however_they_are_spelled(run, tmp_path):
    rows = [("Die Straße ist schön.", "The street is nice."), ("Tom & Maria", "Tom and Mary")]
    rows += [("Das ist ein Offizier.", "This is an officer."), ("Ein Haus", "A house")]
    lines = ["die straße ist scho\u0308n !", '<seg id="2">Tom &amp; Maria</seg>', "", "7"]
    tests = [write_tsv(tmp_path / "test.de", zip(lines)), tmp_path / "test.jsonl"]
    tests[1].write_text(json.dumps({"de": "Anders", "en": "THIS is an o\ufb03cer"}))
    summary, out = run(write_tsv(tmp_path / "in.tsv", rows), exclude=tests)
    assert summary.rejected == {"excluded": 3}
    assert read_parts(out / "ranked")["target"].to_pylist() == ["A house"]


def test_repair_mends_damage_and_nothing_else(run, tmp_path):
    rows = [
        ("Die TÃ¼r ist grÃ¶ÃŸer.", "The door isn&#39;t <b>small</b>.<br/>"),
        ("„Wenn a<b und b>c“, sagt <Name>.", "“If a<b and b>c”, says <name> of AT&T."),
    ]
    source = write_tsv(tmp_path / "in.tsv", rows)
    for repair, first in (
        (False, rows[0]),
        (True, ("Die Tür ist größer.", "The door isn't small.")),
    ):
        summary, out = run(source, repair=repair)
        ranked = read_parts(out / "ranked").sort_by("id").to_pylist()
        assert [(row["source"], row["target"]) for row in ranked] == [first, rows[1]]
        assert summary.repaired == repair


def test_a_preview_samples_the_whole_file_and_spares_a_whole_run(run, tmp_path, monkeypatch):
    monkeypatch.setattr(preview, "PLACE_BYTES", 2000)
    source = write_tsv(
        tmp_path / "in.tsv", [(*row, str(n)) for n, row in enumerate(toy_corpus(5000)[0])]
    )
    summary, out = run(source, sample=300, lid="off")
    lines = [int(it) for it in read_parts(out / "ranked")["column_3"].to_pylist()]
    assert summary.input_pairs == 300 and "preview" in summary.notes[0]
    assert min(lines) < 1000 and max(lines) > 4000
    run(EXAMPLE)
    with pytest.raises(PairsiftError, match="holds a whole run"):
        run(EXAMPLE, sample=10)


def test_ranked_opens_in_other_tools(run, tmp_path, small_shards):
    small_shards(12)
    summary, out = run(EXAMPLE)
    ranks, folder = list(range(1, summary.kept_pairs + 1)), out / "ranked"
    assert pandas.read_parquet(folder)["rank"].tolist() == ranks
    assert [
        it[0] for it in duckdb.sql(f"select rank from '{folder}/*.parquet'").fetchall()
    ] == ranks
    found = datasets.Dataset.from_parquet(f"{folder}/*.parquet", cache_dir=str(tmp_path / "cache"))
    assert list(found["rank"]) == ranks


def test_a_scorer_of_ones_own(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def brevity(sources, targets):\n    return [-len(it) for it in targets]\n"
    )
    _, out = run(EXAMPLE, scorers=f"{tmp_path}/mine.py:brevity", rank_by="brevity", coverage="off")
    lengths = [len(it) for it in read_parts(out / "ranked")["target"].to_pylist()]
    assert lengths == sorted(lengths)

    def favourite(sources, targets):
        return [it == liked for it in sources]

    qualities = []
    for liked in (ROWS[0][0], ROWS[1][0]):  # noqa: B007
        qualities.append(
            read_parts(run(EXAMPLE, scorers=favourite)[1] / "ranked").sort_by("id")["quality"]
        )
    assert qualities[0][0].as_py() > qualities[1][0].as_py()
    with pytest.raises(PairsiftError, match="len must give a number for each pair"):
        run(EXAMPLE, scorers=len)


def test_explain(capsys):
    pair = "Der Zug fährt um acht Uhr ab.", "The train leaves at eight."
    good, bad = (
        pairsift.explain(pair[0], it, langs=("de", "en"), encoder=MINILM)
        for it in (pair[1], "Prices include all local taxes.")
    )
    links = {
        (good.alignment.source[i], good.alignment.target[j]) for i, j, _ in good.alignment.links
    }
    assert {("Zug", "train"), ("acht", "eight.")} <= links
    assert good.quality > 0.5 > bad.quality
    assert (
        main(["explain", "[b]Hallo", "[b]hallo!", "--langs", "de", "en", "--preset", "fast"]) == 0
    )
    assert "Verdict: rejected as copy" in capsys.readouterr().out
