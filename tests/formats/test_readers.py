import contextlib
import csv
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairsift import PairsiftError
from pairsift.data_schemas.settings import InputSettings
from pairsift.formats import corpus, lines
from pairsift.formats.ratings import read_ratings
from pairsift.formats.sources import find_sources
from pairsift.formats.training import write_training
from tests.formats.test_corpus import read, read_table

ROWS = [("Ja, gern; danke.", 'Yes, "gladly".'), ("Zeile\neins", "Line\tone"), ("Öl & <b>", "Oil")]
KEPT = [(*row, "kept") for row in ROWS]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def as_parquet(table, **options):
    pq.write_table(table, content := io.BytesIO(), **options)
    return content.getvalue()


def tmx(units, prolog=""):
    return f'{prolog}<tmx version="1.4"><header srclang="de"/><body>{units}</body></tmx>'


def unit(*variants, start="<tu>"):
    return (
        start + "".join(f'<tuv xml:lang="{a}"><seg>{b}</seg></tuv>' for a, b in variants) + "</tu>"
    )


NESTED = [{"id": n, "translation": {"en": b, "fr": "x", "de": a}} for n, (a, b) in enumerate(ROWS)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", as_csv(ROWS)),
        ("a.CSV", "\ufeffMy corpus\n\n" + as_csv([("DE", "EN"), *ROWS], delimiter=";")),
        ("a.tsv", as_csv([("source", "target"), *ROWS], dialect="excel-tab")),
        ("a.jsonl", "".join(json.dumps({"target": b, "source": a}) + "\r\n" for a, b in ROWS)),
        ("a.json.gz", gzip.compress("\n".join(map(json.dumps, NESTED)).encode())),
        ("a.parquet", as_parquet(pa.Table.from_pylist(NESTED), row_group_size=2)),
        (
            "a.parquet",
            as_parquet(
                pa.table(
                    [pa.array(it).dictionary_encode() for it in zip(*ROWS, strict=True)], ["a", "b"]
                )
            ),
        ),
    ],
)
def test_the_same_pairs_in_every_format(tmp_path, name, content):
    assert read(tmp_path, content, name=name) == KEPT


def test_a_space_after_a_comma_is_text_unless_every_comma_has_one(tmp_path):
    assert read(tmp_path, "Ja, Yes\nNein,No\n", name="a.csv")[0][1] == " Yes"
    assert read(tmp_path, 'Ja, "Yes, sure"\nNein, No\n', name="a.csv")[0][1] == "Yes, sure"


def test_a_sum_is_not_a_rating(tmp_path):
    (tmp_path / "a.csv").write_text("Src,MT,score\nJa,Yes,1\nNein,,2\nTotal,,3\n")
    with pytest.raises(PairsiftError, match="'Total', which is not a rating"):
        read_ratings([str(tmp_path / "a.csv")], "utf-8", True)


def test_a_line_break_in_a_quoted_cell_makes_no_record(tmp_path):
    rows = [("Eins", "One"), ("Zwei\ndrei", "Two three"), ("Vier", "Four")]
    assert [it[:2] for it in read(tmp_path, as_csv(rows, dialect="excel-tab"))] == rows
    plain = [('"Hallo', "Hello"), ("Welt", 'world"')]
    assert [it[:2] for it in read(tmp_path, "".join(f"{a}\t{b}\n" for a, b in plain))] == plain


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_tmx_as_tools_write_it(tmp_path, encoding):
    marked = 'Ein <bpt i="1">&lt;b></bpt>gro<hi>ßes</hi><ept i="1">&lt;/b></ept><!-- x --> Haus'
    units = unit(("fr", "Non"), ("EN-us", "A big house"), ("de-AT", marked), start='<tu tuid="7">')
    units += unit(("de", "Allein"), start='<tu><prop type="score">0.5</prop>')
    prolog = f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">'
    table = read_table(tmp_path, tmx(units, prolog).encode(encoding), name="a.tmx")
    assert table.drop_columns("reason").to_pydict() == {
        "source": ["Ein großes Haus", "Allein"],
        "target": ["A big house", ""],
        "extra:tuid": ["7", None],
        "extra:score": [None, "0.5"],
    }


def test_bad_json_lines_keep_their_place(tmp_path):
    good = '{"de": "Ja", "en": "Yes"}\n'
    content = (
        good * 3 + '{"de": "a\n\n[1]\n{"de": "\\ud800", "en": "x"}\n{"de": [], "en": "x"}\n' + good
    )
    reasons = [it[2] for it in read(tmp_path, content, name="a.jsonl")]
    assert reasons == [
        *["kept"] * 3,
        "malformed",
        "kept",
        "malformed",
        "undecodable",
        "malformed",
        "kept",
    ]


ENTITY = '<!DOCTYPE tmx [<!ENTITY a "boom"><!ENTITY b SYSTEM "secret.txt">]>'
PAIR = unit(("de", "Ja"), ("en", "Yes"))
REFUSED = {
    "never expanded": ("a.tmx", tmx(unit(("de", "&a;"), ("en", "&b;")), ENTITY)),
    "cut off or is not XML": ("a.tmx", tmx(PAIR * 3)[:-20]),
    "its languages are en, fr": ("a.tmx", tmx(unit(("fr", "Oui"), ("en", "Yes")))),
    "is not XML": ("a.tmx", tmx(unit(("de", "<hi>" * 100_000)))),
    "no end of a <tu>": ("a.tmx", tmx("<tu>" + "<note/>" * 2_000_000)),
    "nested too deeply": ("a.jsonl", '{"de": ' + "[" * 200_000),
    "not JSON Lines": ("a.json", json.dumps(NESTED, indent=1)),
    "no fields for de and en": ("a.jsonl", '{"translation": {"fr": "Oui", "en": "Yes"}}'),
    "line 2 of .* is not well-formed": ("a.csv", 'Ja,Yes\n"Nein,No\nGut,Good\n'),
    "starts with a line of over 1 MiB": ("a.csv", "ab," * 1_000_000 + "\n"),
    "cannot be read as Parquet": ("a.parquet", as_parquet(pa.Table.from_pylist(NESTED))[:-9]),
    "divides evenly by ',' and by ';'": ("a.csv", "Ja, gern;Yes, gladly\n"),
    "URLs or numbers": ("a.csv", "".join(f"{n},Satz {n}\n" for n in range(20))),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(tmp_path, message):
    with pytest.raises(PairsiftError, match=message):
        read(tmp_path, REFUSED[message][1], name=REFUSED[message][0])


def test_an_endless_line_is_refused_without_reading_it_all(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "HOPELESS_BYTES", 2 << 20)
    with pytest.raises(PairsiftError, match="has a line of over 2 MiB"):
        read(tmp_path, gzip.compress(b"a" * 20_000_000, 1)[:-100], name="a.tsv.gz")


VALID = {
    "a.tsv": as_csv(ROWS, dialect="excel-tab").encode(),
    "a.csv": as_csv([("de", "en"), *ROWS]).encode(),
    "a.jsonl": "\n".join(map(json.dumps, NESTED)).encode(),
    "a.tmx": tmx(PAIR + unit(("de", "<ph>x</ph>a&amp;"), ("en", "b"))).encode(),
    "a.parquet": as_parquet(pa.Table.from_pylist(NESTED), compression="none"),
}
JUNK = st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b"\r", b"\t", b",", b"\0", b"<", b"{"])
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), JUNK), min_size=1, max_size=5)


@pytest.mark.parametrize("name", VALID)
@settings(max_examples=300)
@given(EDITS)
def test_damaged_files_give_records_or_a_message(tmp_path, name, edits):
    content = bytearray(VALID[name])
    for place, removed, junk in edits:
        at = int(place * len(content))
        content[at : at + (len(junk) if name == "a.parquet" else removed)] = junk
    (tmp_path / name).write_bytes(content)
    [source] = find_sources(InputSettings(inputs=tmp_path / name, langs=("de", "en")))
    with contextlib.suppress(PairsiftError):
        for table in corpus.read_source(source):
            table.validate(full=True)
            assert table.column_names[:3] == ["source", "target", "reason"]
            assert table["source"].null_count == table["target"].null_count == 0


texts = st.text('aß語 \t\n\r\x0b\x1c\x85\u2028"\\<&,\1', max_size=8).map(lambda it: f"x{it}y")


@pytest.mark.parametrize("name", ["a.tsv", "a.tmx.gz", "a.jsonl.zst", "a.parquet"])
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=6))
def test_what_is_written_reads_back_in_step(tmp_path, name, rows):
    table = pa.table(list(map(list, zip(*rows, strict=True))), ["source", "target"])
    write_training([str(tmp_path / name)], [name], [table], ("de", "en"))
    found = [it[:2] for it in read(tmp_path, (tmp_path / name).read_bytes(), name=name)]
    lost = {"a.tsv": "\t\n\r\x0b\x1c\x85\u2028", "a.tmx.gz": "\x0b\x1c\1"}.get(name, "")
    spaces = dict.fromkeys(map(ord, lost), " ")
    assert found == [tuple(it.translate(spaces) for it in row) for row in rows]


@given(st.lists(st.text("aß\r ", max_size=30), min_size=1), st.integers(1, 40), st.booleans())
def test_ranges_hold_each_line_once(tmp_path, texts, size, ended):
    path = tmp_path / "lines"
    path.write_bytes(("first\n" + "\n".join(texts) + "\n" * ended).encode())
    spans = [(at, at + size) for at in range(0, path.stat().st_size, size)]
    whole, parts = (
        [
            line
            for span in it
            for block in lines.LineReader(str(path), span=span)
            for line in block.text
        ]
        for it in ([None], spans)
    )
    assert parts == whole
