import os
import subprocess
import sys

import apache_beam as beam

import pairsift
from pairsift.formats import corpus
from pairsift.transforms.flow import Spread
from tests.helpers import EXAMPLE, example_rows, read_parts, read_scores, write_tsv

# Kills itself on writing or publishing the second file whose path has the given text.
VICTIM = """
import functools, os, sys
import pairsift
from pairsift.formats import storage
from pairsift.transforms.read import Ingest

Ingest.corpus = functools.partial(Ingest.corpus, shard_rows=6)
move, seen = storage.move, []

def deadly(source, destination):
    seen.extend([1] * (sys.argv[3] in destination))
    if len(seen) >= 2:
        os.kill(os.getpid(), 9)
    move(source, destination)

storage.move = deadly
pairsift.filter(sys.argv[1], langs=("de", "en"), out=sys.argv[2], preset="fast", words=100)
"""
PLACES = (
    "/shards/",
    "/duplicates-",
    "/learn-",
    "/features-",
    "/coverage-",
    "/write-",
    "/run/ranked/",
)


def test_killed_at_seven_stages_it_resumes_to_the_same_bytes(tmp_path, small_shards):
    small_shards(6)
    options = {"langs": ("de", "en"), "preset": "fast", "words": 100}
    pairsift.filter(EXAMPLE, out=tmp_path / "whole", **options)
    out, written = tmp_path / "run", {}
    for place in PLACES:
        assert subprocess.run([sys.executable, "-c", VICTIM, EXAMPLE, out, place]).returncode == -9
        assert not (out / "summary.json").exists()
        for path in out.glob("work/*/*.arrow"):
            if not path.parent.name.startswith(("rank", "write")):
                assert written.setdefault(path, path.stat().st_ino) == path.stat().st_ino
    pairsift.filter(EXAMPLE, out=out, **options)
    for name in ("scores.txt", "train.de", "ranked/part-000003.parquet"):
        assert (out / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    assert not [*out.rglob("*.tmp"), *out.rglob("scratch")]


def test_unchanged_input_is_not_read_again_but_a_disguised_change_is(tmp_path, monkeypatch):
    rows, options = (
        example_rows(),
        {"langs": ("de", "en"), "preset": "fast", "out": tmp_path / "run"},
    )
    source = write_tsv(tmp_path / "in.tsv", rows)
    pairsift.filter(source, **options)
    before, times = read_scores(tmp_path / "run"), source.stat()
    with monkeypatch.context() as patch:
        patch.setattr(corpus, "read_part", None)
        pairsift.filter(source, **options)
    write_tsv(source, rows[::-1])
    os.utime(source, ns=(times.st_atime_ns, times.st_mtime_ns))
    pairsift.filter(source, **options)
    assert read_scores(tmp_path / "run") != before


def test_every_task_may_run_twice(tmp_path, small_shards, monkeypatch):
    small_shards(12)
    options, expand = {"langs": ("de", "en"), "preset": "fast"}, Spread.expand
    pairsift.filter(EXAMPLE, out=tmp_path / "once", **options)
    monkeypatch.setattr(
        Spread, "expand", lambda *given: expand(*given) | beam.FlatMap(lambda it: [it, it])
    )
    pairsift.filter(EXAMPLE, out=tmp_path / "twice", **options)
    assert read_scores(tmp_path / "once") == read_scores(tmp_path / "twice")
    assert read_parts(tmp_path / "once" / "ranked") == read_parts(tmp_path / "twice" / "ranked")


def test_the_run_that_compiles_the_kernels_gives_the_same_bytes(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    command = sys.executable, "-m", "pairsift", "filter", EXAMPLE, "--langs", "de", "en"
    for name in ("first", "later"):
        subprocess.run([*command, "--preset", "fast", "--out", tmp_path / name], check=True)
    assert read_scores(tmp_path / "first") == read_scores(tmp_path / "later")
