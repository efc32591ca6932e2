import json
import os
import subprocess
import sys
import time

import distributed
import psutil
import pytest

import pairsift
from pairsift import PairsiftError
from pairsift.data_schemas.running import RunSettings
from pairsift.data_schemas.settings import FilterSettings
from pairsift.pipelines.filter import run_filter
from pairsift.runners.dask import TOPIC, Dask
from tests.helpers import EXAMPLE, example_rows, read_parts, write_tsv

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler's address, and its two worker processes."""
    folder, processes = tmp_path_factory.mktemp("dask"), []

    def start(*arguments):
        command = sys.executable, "-m", "dask", *arguments, *LOOPBACK
        with (folder / f"{len(processes)}.log").open("w") as log:
            processes.append(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log))

    try:
        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        for _ in range(2):
            start("worker", "--scheduler-file", "scheduler.json", "--nthreads", "1", "--no-nanny")
        with distributed.Client(scheduler_file=str(folder / "scheduler.json")) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads((folder / "scheduler.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_filter_gives_the_same_bytes(cluster, tmp_path, small_shards, tiny_encoder):
    small_shards(12)
    options = {"langs": ("de", "en"), "encoder": tiny_encoder, "encoder_budget": 20, "words": 100}
    runs = {"one": {"workers": 1}, "two": {"workers": 2, "runner": "DirectRunner"}}
    runs["dask"] = {"runner": "dask", "address": cluster[0]}
    for name, own in runs.items():
        pairsift.filter(EXAMPLE, out=tmp_path / name, **options, **own)
    for file in ("scores.txt", "train.de"):
        assert len({(tmp_path / name / file).read_bytes() for name in runs}) == 1


def test_evaluate_gives_the_same_scores(cluster, tmp_path, tiny_encoder):
    sources, references = zip(*example_rows("translation"), strict=True)
    texts = {"ref": references, "a": sources, "b": [it[:30] for it in references]}
    ref, *systems = (write_tsv(tmp_path / name, zip(it)) for name, it in texts.items())
    options = {
        "langs": ("de", "en"),
        "references": ref,
        "systems": systems,
        "encoder": tiny_encoder,
    }
    here = pairsift.evaluate(out=tmp_path / "here", **options)
    beams = ["--runner=DaskRunner", f"--dask_client_address={cluster[0]}"]
    there = pairsift.evaluate(out=tmp_path / "there", beam_args=beams, **options)
    with distributed.Client(cluster[0]) as client:
        assert "score" in {it[1][1] for it in client.get_events(TOPIC)}
    assert here.systems == there.systems
    assert read_parts(tmp_path / "here" / "segments") == read_parts(tmp_path / "there" / "segments")


def test_a_workers_error_reaches_the_user(cluster, tmp_path):
    files = write_tsv(tmp_path / "a", [["eins"], ["zwei"]]), write_tsv(tmp_path / "b", [["one"]])
    with pytest.raises(PairsiftError, match="^the files are not aligned"):
        pairsift.filter(
            files,
            langs=("de", "en"),
            out=tmp_path / "run",
            preset="fast",
            runner="dask",
            address=cluster[0],
        )


def test_a_killed_worker_changes_nothing(cluster, tmp_path, small_shards):
    """The last test of this cluster, as it leaves it one worker."""
    small_shards(6)
    options = {"inputs": EXAMPLE, "langs": ("de", "en"), "preset": "fast"}
    pairsift.filter(out=tmp_path / "local", **options)
    victim, driver = cluster[1][0], os.getpid()

    def kill(progress):
        if progress.stage == "features" and progress.pairs and os.getpid() == driver:
            victim.kill()

    run_filter(
        FilterSettings(out=tmp_path / "dask", runner="dask", address=cluster[0], **options), kill
    )
    assert victim.poll() == -9
    assert len({(tmp_path / it / "scores.txt").read_bytes() for it in ("local", "dask")}) == 1


def test_its_own_cluster_listens_on_loopback_alone():
    with (runner := Dask(RunSettings(out="unused", runner="dask", workers=1))).connected():
        assert runner.client.submit(time.time).result() > 0
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        found = [it for process in processes for it in process.net_connections()]
        assert {it.laddr.ip for it in found if it.status == "LISTEN"} == {"127.0.0.1"}
