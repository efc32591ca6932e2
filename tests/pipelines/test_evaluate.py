import functools
import gzip
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sacrebleu

import pairsift
from pairsift import PairsiftError
from pairsift.cli.main import main
from pairsift.formats.test_sets import read_test_set
from pairsift.pipelines import evaluate as pipeline
from tests.helpers import example_rows, read_parts, write_tsv

SOURCES, REFERENCES = map(list, zip(*dict.fromkeys(example_rows("translation")), strict=True))
SECOND = [line.replace("the", "a") for line in REFERENCES]
SYSTEMS = {
    "good": [line.replace(" is ", " was ") for line in REFERENCES],
    "[bold]poor": [" ".join(line.split()[::2]) + " of it" for line in REFERENCES],
    "flawed": [
        "",
        SOURCES[1],
        "Nous vous remercions de votre commande et de votre confiance.",
        "The",
        *REFERENCES[4:],
    ],
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pipeline, "read_test_set", functools.partial(read_test_set, rows=40))
    for name, lines in {"src": SOURCES, "ref": REFERENCES, "second": SECOND, **SYSTEMS}.items():
        Path(f"{name}.txt").write_bytes("".join(f"{line}\r\n" for line in lines).encode())
    Path("good.txt.gz").write_bytes(gzip.compress(Path("good.txt").read_bytes()))


def evaluate(**options):
    given = {
        "source": "src.txt",
        "references": ["ref.txt"],
        "systems": ["good.txt.gz", "[bold]poor.txt", "flawed.txt"],
    }
    options = (
        {"langs": ("de", "en"), "out": "eval", "metrics": "bleu,yisi0"}
        | ({} if "table" in options else given)
        | options
    )
    return pairsift.evaluate(**options)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_sacrebleu_scores_are_sacrebleus(language):
    summary = evaluate(
        references=["ref.txt", "second.txt"], metrics="BLEU, chrF,ter", langs=("de", language)
    )
    segments, asian = read_parts("eval/segments").to_pylist(), language == "zh"
    metrics = {
        "bleu": sacrebleu.BLEU(trg_lang=language, effective_order=True),
        "chrf": sacrebleu.CHRF(),
        "ter": sacrebleu.TER(normalized=asian, asian_support=asian),
    }
    assert len(segments) == 90
    for name, metric in metrics.items():
        for system, lines in SYSTEMS.items():
            assert summary.systems[system][name] == pytest.approx(
                metric.corpus_score(lines, [REFERENCES, SECOND]).score
            )
        for row in segments:
            n = row["segment"] - 1
            assert row[name] == pytest.approx(
                metric.sentence_score(SYSTEMS[row["system"]][n], [REFERENCES[n], SECOND[n]]).score
            )
        assert [
            it.p < 0.05
            for it in summary.differences[name]
            if (it.better, it.worse) == ("good", "[bold]poor")
        ] == [True]
    assert ("tok:zh" in summary.signatures["bleu"]) == asian


def test_the_pipeline_agrees_with_scoring_one_system_in_memory(tiny_encoder):
    options = {"metrics": "yisi0,yisi1,yisi2,bertscore", "encoder": tiny_encoder, "ngram": 2}
    summary = evaluate(**options)
    for system, lines in SYSTEMS.items():
        for name, score in pairsift.score(
            lines, REFERENCES, SOURCES, langs=("de", "en"), **options
        ).items():
            assert summary.systems[system][name] == pytest.approx(score.value, abs=1e-5)
            assert summary.signatures[name] == score.signature
            low, high = summary.intervals[system][name]
            assert low < score.value < high
    assert summary.flaws["flawed"] == {"empty": 1, "copied": 1, "wrong_language": 1, "truncated": 1}
    assert not any(summary.flaws["good"].values())


def test_tables_give_what_files_give():
    expected = evaluate().systems
    rows = [
        (name, str(n + 1), line, SOURCES[n], REFERENCES[n])
        for name, lines in SYSTEMS.items()
        for n, line in enumerate(lines)
    ]
    header = ("System", "segment", "hypothesis", "source", "reference")
    table = pa.table(list(map(list, zip(*rows[::-1], strict=True))), header)
    pq.write_to_dataset(table, "parts", partition_cols=["System"])
    for path in (write_tsv(Path("in.tsv"), [("My test set",), header, *rows]), "parts"):
        assert evaluate(table=path).systems == {
            name: pytest.approx(it) for name, it in expected.items()
        }
    with pytest.raises(PairsiftError, match="flawed has 29 segments but good has 30"):
        evaluate(table=write_tsv(Path("in.tsv"), [header, *rows[:-1]]))
    with pytest.raises(
        PairsiftError, match="differ in their segment numbers, sources or references"
    ):
        evaluate(table=write_tsv(Path("in.tsv"), [header, *rows[:-1], (*rows[-1][:4], "Other")]))


def test_the_command_with_human_scores_and_wmt_files(capsys):
    ratings = [
        f"{name};{n}.0;{score}\r\n"
        for n in range(5, 31)
        for name, score in (("GOOD", "90,5"), ("[bold]poor", 20), ("ref", 99))
    ]
    Path("human.csv").write_text(
        "\ufeffSystem scores\r\nSystem;Segment;Score\r\n\r\n" + "".join(ratings), "utf-8"
    )
    files = [
        "-r",
        "ref.txt",
        "-t",
        "good.txt",
        "[bold]poor.txt",
        "flawed.txt",
        "--human",
        "human.csv",
    ]
    assert (
        main(
            [
                "evaluate",
                *files,
                "--langs",
                "de",
                "en",
                "--metrics",
                "ter",
                "--out",
                "eval",
                "--wmt",
                "news",
            ]
        )
        == 0
    )
    summary, printed = json.loads(Path("eval/summary.json").read_text()), capsys.readouterr().out
    found = summary["correlations"]["ter"]
    assert [
        found[it] for it in ("system_pearson", "pairwise_accuracy", "segment_darr")
    ] == pytest.approx([1, 1, 1])
    assert found["segment_kendall"] > 0.7
    assert "[bold]poor" in printed
    assert "no human scores: flawed" in printed
    line = f"ter\tde-en\tnews\tref\tgood\t{-summary['systems']['good']['ter']!r}"
    systems, segments = (
        gzip.decompress(Path(f"eval/wmt/ter.{it}.score.gz").read_bytes()).decode().splitlines()
        for it in ("sys", "seg")
    )
    assert line in systems
    assert len(segments) == 90
    assert segments[0].split("\t")[:6] == ["ter", "de-en", "news", "ref", "good", "1"]


@pytest.mark.parametrize("metric", ["yisi0", "yisi1"])
def test_frames_tell_who_did_what(metric, tiny_encoder):
    for name, (a, b) in {
        "r": ("Winter", "Park"),
        "same": ("Winter", "Park"),
        "swapped": ("Park", "Winter"),
    }.items():
        Path(name).write_text(f"{a} baut {b}\nJa\n")
        Path(f"{name}.srl").write_text(f"0: [A0 {a}] [TARGET baut] [A1 {b} ]\n")
    options = {
        "source": None,
        "references": "r",
        "systems": ["same", "swapped"],
        "encoder": tiny_encoder,
        "layer": 1,
    }
    parses = {"reference_parses": "r.srl", "system_parses": ["same.srl", "swapped.srl"]}
    evaluate(metrics=f"{metric},{metric}_srl", beta=0.5, ngram=1, **options, **parses)
    rows = read_parts("eval/segments").to_pydict()
    assert rows[f"{metric}_srl"][::2] == pytest.approx([1, 0.5], abs=1e-5)  # no frames, no credit
    if metric == "yisi0":
        assert (rows["yisi0"][1], rows["yisi0_srl"][1]) == pytest.approx(
            (1, 0.5 + 0.5 * 1.25 / 5.25)
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"systems": ["good.txt", "short.txt"], "metrics": "yisi1"},
            "has 30 lines and .*short.txt has 1",
        ),
        ({"systems": ["good.txt", "good.txt.gz"]}, "two systems' files are named good"),
        ({"systems": ["latin.txt"]}, "line 1 of .*latin.txt is not utf-8"),
        ({"source": None, "metrics": "yisi2"}, "yisi2 needs a source"),
        ({"metrics": "yisi0_srl"}, "needs --system-parses and --reference-parses"),
        ({"metrics": "meteor"}, "--metrics: Input should be"),
        ({"human": "short.txt"}, "needs a header with the columns system, score"),
        ({"human": "late.tsv"}, "segments that the test set lacks"),
        ({"references": ["ref.txt"], "reference_parses": ["short.txt"]}, "not CoNLL-09 or ASSERT"),
    ],
)
def test_refusals_come_before_any_model_loads(options, message):
    Path("short.txt").write_text("one line\n")
    Path("latin.txt").write_bytes(b"B\xe4r\n" + b"a\n" * 29)
    Path("late.tsv").write_text("system\tsegment\tscore\ngood\t31\t1\n")
    with pytest.raises(PairsiftError, match=message):
        evaluate(encoder="./no/such/model", **options)
