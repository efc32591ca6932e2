import bz2
import csv
import gzip
import lzma
import tracemalloc

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairsift import PairsiftError
from pairsift.data_schemas.columns import Reason
from pairsift.data_schemas.settings import InputSettings
from pairsift.formats import corpus, lines
from pairsift.formats.sources import find_sources

BODY = "Grüße\tGreetings\nStraße\tStreet\nBär\tBear\nÖl\tOil\n"
PAIRS = [(*line.split("\t"), "kept") for line in BODY.splitlines()]


def read_table(folder, *contents, name="corpus.tsv", rows=3, size=10**7, **options):
    name = name if len(contents) == 1 else name.replace(".tsv", ".txt")
    paths = [folder / f"{n}{name}" for n in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    settings = InputSettings.parse(inputs=paths, langs=("de", "en"), **options)
    [source] = find_sources(settings)
    found = list(corpus.regroup(corpus.read_source(source), rows, size))
    return pa.concat_tables((it.combine_chunks() for it in found), promote_options="default")


def read(*args, **options):
    rows = read_table(*args, **options).to_pylist()
    return [(row["source"], row["target"], Reason(row["reason"]).name) for row in rows]


sentences = st.text('aß語 \t\r\x0b\x0c\x1c\x85\u2028"\\', max_size=8).map(lambda s: s.rstrip("\r"))


@given(st.lists(st.tuples(sentences, sentences), min_size=1), st.integers(3, 40), st.booleans())
def test_only_lf_ends_a_line(tmp_path, monkeypatch, pairs, block, crlf):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block)
    ending = "\r\n" if crlf else "\n"
    files = ("".join(pair[side] + ending for pair in pairs) for side in (0, 1))
    assert [row[:2] for row in read(tmp_path, *files)] == pairs


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        BODY.rstrip(),
        "\ufeff" + BODY,
        BODY.replace("\n", "\r\n"),
        BODY.replace("\n", "\r"),
        BODY.replace("\n", "\t\n"),
        "source\ttarget\n" + BODY,
        "\ufeff Source \tTARGET\r\n" + BODY,
        "deu_Latn\ten-GB\n" + BODY,
        "German\tEnglish\n" + BODY,
        "text_de\tsentence_eng_Latn\n" + BODY,
        "".join(f'"{s}"\t"{t}"\n' for s, t, _ in [("source", "target", ""), *PAIRS]),
        "My corpus\t\n\nde\ten\n" + BODY,
        "en\tid\tde\n" + "".join(f"{t}\t1\t{s}\n" for s, t, _ in PAIRS),
    ],
)
def test_ways_of_saving_a_table(tmp_path, content):
    assert read(tmp_path, content) == PAIRS


@pytest.mark.parametrize(
    ("ending", "compress"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda data: pa.compress(data, "zstd", asbytes=True)),
    ],
)
def test_archives_whole_joined_and_cut_off(tmp_path, ending, compress):
    packed, name = compress(BODY.encode()), f"c.tsv.{ending}"
    assert read(tmp_path, packed + packed, name=name) == PAIRS * 2
    with pytest.raises(PairsiftError, match="cut off or damaged"):
        read(tmp_path, packed + packed[:-9], name=name)


def test_bad_records_keep_their_place(tmp_path):
    long = b"x" * (lines.MAX_LINE_BYTES + 1)
    content = b"de\ten\nalone\n\nB\xe4r\tBear\n" + long + b'\ty\na\tb\tc\n"open\tquote\n'
    assert read(tmp_path, content) == [
        ("alone", "", "too_few_columns"),
        ("", "", "empty"),
        ("B\\xe4r", "Bear", "undecodable"),
        ("x" * 1000, "", "line_too_long"),
        ("a\tb\tc", "", "too_many_columns"),
        ('"open', "quote", "kept"),
    ]


def test_quotes_are_text_unless_a_spreadsheet_added_them(tmp_path):
    rows = [('Er sagte "ja".', 'He said "yes".'), ('"Nein"', "No")]
    with (tmp_path / "saved").open("w", newline="") as file:
        csv.writer(file, "excel-tab").writerows(rows)
    for content in ((tmp_path / "saved").read_bytes(), "".join(f"{s}\t{t}\n" for s, t in rows)):
        assert [row[:2] for row in read(tmp_path, content)] == rows
    assert read(tmp_path, '"Nein"\t"No"\n') == [('"Nein"', '"No"', "kept")]


def test_a_huge_line_is_not_held(tmp_path):
    content = gzip.compress(b"a" * 60_000_000 + b"\nb\n", 1)
    tracemalloc.start()
    rows = read(tmp_path, content, gzip.compress(b"c\nd\n"), name="text.gz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == [("a" * 1000, "c", "line_too_long"), ("b", "d", "kept")]
    assert peak < 40_000_000


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings(tmp_path, encoding):
    with pytest.raises(PairsiftError, match="--encoding"):
        read(tmp_path, BODY.encode(encoding))
    assert read(tmp_path, BODY.encode(encoding), encoding=encoding) == PAIRS


def test_other_columns_are_kept(tmp_path):
    table = read_table(tmp_path, "url\tA\tB\turl\nu\tJa\tYes\tv\nw\tNein\tNo\n", columns=("a", "3"))
    assert table.drop_columns("reason").to_pydict() == {
        "source": ["Ja", "Nein"],
        "target": ["Yes", "No"],
        "extra:url": ["u", "w"],
        "extra:url_4": ["v", None],
    }


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        (["a\n" * 7, "b\n" * 5], {}, "has 7 lines and .* has 5"),
        (["a\n", "b\n" * 1200], {}, "has 1 lines and .* has 1,200"),
        ([BODY.replace("\t", ";")], {}, "no tabs"),
        (["Deutsch\tEnglish\n" + BODY], {}, "could be a header or a pair"),
        (["Text\tTranslation\nde\ten\n" + BODY], {}, "line 2 of .* looks like the header"),
        ([BODY], {"columns": (1, 3)}, "no single column '3'"),
        ([BODY], {"columns": (2, 2)}, "same column"),
        ([BODY], {"encoding": "rot13"}, "not a text encoding"),
        ([BODY], {"name": "c.ZIP"}, "zip files are not read"),
        (["http://a.de\thttp://a.com\tJa\tYes\n"], {}, "URLs or numbers"),
        (["a\t" * 5000 + "\n"], {}, "more than 1,000 columns"),
    ],
)
def test_refusals(tmp_path, contents, options, message):
    with pytest.raises(PairsiftError, match=message):
        read(tmp_path, *contents, **options)


def test_long_lines_make_shorter_shards(tmp_path):
    table = read_table(tmp_path, "12345\n" * 7, "abcde\n" * 7, rows=100, size=25)
    assert [len(chunk) for chunk in table["source"].chunks] == [3, 3, 1]
