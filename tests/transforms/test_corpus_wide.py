from collections import Counter
from pathlib import Path

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairsift.data_schemas.columns import Reason
from pairsift.data_schemas.settings import CoverageSettings
from pairsift.formats import tables
from pairsift.transforms.coverage import RerankByCoverage
from pairsift.transforms.duplicates import Deduplicate
from pairsift.transforms.exchange import Exchange
from pairsift.transforms.rank import Rank
from pairsift.transforms.stage import OUTPUT, Stage, add_columns
from tests.helpers import GivenQuality, column, ingest, read_parts, run_stages

sentences = st.lists(st.sampled_from(["a", "A", "b", "c", "ü1"]), min_size=1, max_size=4).map(
    " ".join
)
corpora = st.lists(
    st.tuples(sentences, sentences, st.sampled_from(["0.1", "0.45", "0.5", "0.9"])),
    min_size=1,
    max_size=30,
)


def sequential_coverage(texts, qualities, mode):
    seen, scores = set(), list(qualities)
    for n in sorted(range(len(texts)), key=lambda n: (-qualities[n], n)):
        words = texts[n].lower().split()
        bigrams = set(zip(words, words[1:], strict=False))
        if mode != "off" and bigrams <= seen:
            scores[n] = round(scores[n] * 0.8 if mode == "soft" else scores[n] - 1, 12)
        seen |= bigrams
    return scores


@settings(max_examples=25)
@given(corpora, st.integers(2, 12), st.sampled_from(["soft", "hard", "off"]), st.integers(0, 1))
def test_coverage_and_rank_equal_the_sequential_version(tmp_path_factory, rows, size, mode, side):
    options = CoverageSettings(coverage=mode, coverage_side=("source", "target")[side])
    corpus = ingest(tmp_path_factory.mktemp("run"), rows, size)
    corpus = run_stages(corpus, GivenQuality(), RerankByCoverage(options), Rank("target"))
    scores = sequential_coverage([r[side] for r in rows], [float(r[2]) for r in rows], mode)
    assert column(corpus, "score") == scores

    ranked = read_parts(corpus.path(OUTPUT, "ranked")).to_pydict()
    order = sorted(range(len(rows)), key=lambda n: (-scores[n], n))
    assert ranked["id"] == order
    assert ranked["rank"] == list(range(1, len(rows) + 1))
    assert list(zip(ranked["source"], ranked["target"], ranked["column_3"], strict=True)) == [
        rows[n] for n in order
    ]
    assert (
        ranked["cumulative_words"] == np.cumsum([len(rows[n][1].split()) for n in order]).tolist()
    )


def test_tied_scores_still_spread_over_the_ranges(tmp_path):
    corpus = ingest(tmp_path, [("a", "b", "0.5")] * 4000, 1000)
    off = RerankByCoverage(CoverageSettings(coverage="off"))
    corpus = run_stages(corpus, GivenQuality(), off, Rank("target"))
    sizes = tables.read_table(corpus.path("totals.arrow"))["pairs"].to_pylist()
    assert len(sizes) == 4
    assert max(sizes) < 1400


@pytest.mark.parametrize(
    ("near", "kept"), [(True, [2, 4, 6, 7, 8]), (False, [0, 1, 2, 4, 5, 6, 7, 8])]
)
def test_the_twin_whose_sides_agree_stays(tmp_path, near, kept):
    rows = [
        ("Zimmer 1.200 ist frei.", "Room 7 is free."),
        ("ZIMMER 1.200 IST FREI.", "Room 1,200 is free."),
        ("Zimmer 1.200 ist frei.", "Room 1,200 is free."),
        ("Zimmer 1.200 ist frei.", "Room 1,200 is free."),
        ("Zimmer 1.200 ist frei.", "Room 1,200 is vacant."),
        ("Siehe www.a.org", "See b@c.org"),
        ("Siehe https://d.org!", "See https://d.org!"),
        ("1", "1"),
        ("2", "2"),
    ]
    reasons = column(run_stages(ingest(tmp_path, rows, 2), Deduplicate(near)), "reason")
    assert reasons == [Reason.kept if n in kept else Reason.duplicate for n in range(len(rows))]


class Mirror(Stage):
    """Sends each id to the shard at the other end of the corpus."""

    name = "mirror"

    def __init__(self, fan_out):
        super().__init__()
        self.fan_out = fan_out

    def compute(self, shards):
        def send(shard):
            table = shard.read("id")
            return table, (shard.corpus.pairs - 1 - table["id"].to_numpy()) // 2

        exchange = Exchange("ids", send, self.fan_out)
        return (
            shards
            | exchange
            | beam.Map(add_columns, lambda inbox: pa.table({"got": inbox.table()["id"]}))
        )


@pytest.mark.parametrize(("fan_out", "most_reads"), [(64, 30 * 30), (4, 2 * 30 * 6)])
def test_exchange_in_one_round_and_two(tmp_path, monkeypatch, fan_out, most_reads):
    reads, original = [], tables.read_table

    def counting(path, columns=(), batch=None):
        reads.append(Path(path).parent.name)
        return original(path, columns, batch)

    monkeypatch.setattr(tables, "read_table", counting)
    corpus = run_stages(ingest(tmp_path, [("a", "b")] * 60, 2), Mirror(fan_out))
    assert column(corpus, "got") == [n for first in range(58, -1, -2) for n in (first, first + 1)]
    assert 0 < Counter(reads)["ids"] <= most_reads
