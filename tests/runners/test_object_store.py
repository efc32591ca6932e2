from pathlib import Path

import boto3
import pytest
from apache_beam.utils import retry
from botocore.exceptions import ResponseStreamingError
from botocore.response import StreamingBody
from moto.server import ThreadedMotoServer

import pairsift
from pairsift import PairsiftError
from pairsift.formats import corpus, storage
from pairsift.formats.lines import open_unpacked
from pairsift.formats.lock import locked
from tests.helpers import EXAMPLE


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }.items():
        monkeypatch.setenv(name, value)
    boto3.client("s3").create_bucket(Bucket="corpora")
    yield "s3://corpora"
    server.stop()


def test_a_whole_run_with_nothing_on_disk(bucket, tmp_path, tiny_encoder, monkeypatch):
    monkeypatch.setattr(corpus, "RANGE_BYTES", 4000)
    storage.copy(str(EXAMPLE), f"{bucket}/in/crawl.tsv")
    for file in Path(tiny_encoder).iterdir():
        storage.copy(str(file), f"{bucket}/encoder/{file.name}")
    options = {"langs": ("de", "en"), "words": 100}
    pairsift.filter(
        f"{bucket}/in/*.tsv", encoder=f"{bucket}/encoder", out=f"{bucket}/run", **options
    )
    pairsift.filter(EXAMPLE, encoder=tiny_encoder, out=tmp_path / "run", **options)
    for name in ("scores.txt", "train.en"):
        assert storage.read_bytes(f"{bucket}/run/{name}") == (tmp_path / "run" / name).read_bytes()
    assert not [it for it in storage.list_files(f"{bucket}/run") if "scratch" in it or ".tmp" in it]
    assert pairsift.select(f"{bucket}/run", to=f"{bucket}/top.tsv.gz", pairs=3).pairs == 3
    with pytest.raises(PairsiftError, match="not a pairsift run"):
        pairsift.filter(EXAMPLE, out=f"{bucket}/in", **options)


@pytest.mark.parametrize("opener", [storage.open_bytes, open_unpacked])
def test_a_store_that_fails_during_a_read_is_named(bucket, opener, monkeypatch):
    def reset(*arguments):
        raise ResponseStreamingError(error="connection reset")

    storage.write_bytes(path := f"{bucket}/crawl.tsv", b"a\tb\n")
    monkeypatch.setattr(StreamingBody, "read", reset)
    monkeypatch.setattr(retry.Clock, "sleep", lambda *it: None)  # Beam tries for many minutes
    with pytest.raises(OSError, match=f"^{path}: the transfer failed"), opener(path) as file:
        file.read()
    with pytest.raises(KeyError), storage.open_bytes(path):
        raise KeyError("the caller's own")


def test_two_runs_cannot_share_a_folder_but_a_dead_one_frees_it(bucket):
    work = f"{bucket}/held/work"
    with locked(work):
        [lease] = storage.list_files(f"{work}/lock")
        with pytest.raises(PairsiftError, match="another pairsift run"), locked(work):
            pass
    storage.mark(f"{work}/lock/{lease.partition('-')[0]}-99999999-dead")
    with locked(work):
        assert len(storage.list_files(f"{work}/lock")) == 1
    storage.mark(f"{work}/lock/elsewhere-1-alive")
    with pytest.raises(PairsiftError, match="wait 90 seconds"), locked(work):
        pass
