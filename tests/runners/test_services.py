"""Dataflow and Flink, as far as they go with no service. Nothing here may open a connection."""

import socket
from dataclasses import replace

import pytest
from apache_beam.options.pipeline_options import FlinkRunnerOptions, PortableOptions
from apache_beam.transforms.environments import Environment

import pairsift
from pairsift import PairsiftError
from pairsift.pipelines import job
from pairsift.runners.dataflow import Dataflow
from pairsift.runners.flink import Flink
from pairsift.runners.local import Local
from tests.helpers import EXAMPLE, write_tsv

DATAFLOW = {
    "runner": "DataflowRunner",
    "project": "example-project",
    "region": "us-central1",
    "staging": "gs://example-bucket/dataflow",
    "image": "example/pairsift:1",
}
DRY = {"beam_args": ["--dry_run=True", "--no_auth"]}
PORTABLE = {f"beam:transform:{it}:v1" for it in ("impulse", "pardo", "group_by_key")}
ACCELERATOR = "beam:resources:accelerator:v1"


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    tried = []

    def refuse(*arguments, **options):
        tried.append(arguments)
        raise OSError("a test tried the network")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield
    assert not tried


@pytest.fixture
def graphs(monkeypatch):
    """Runs a job on an engine that only translates. Ingestion runs locally too."""

    def collect(engine, translate, run):
        found = {}

        class Translating(engine):
            shares_disk = True

            def run(self, name, build):
                found[name] = translate(self.pipeline(name, build))
                if name == "read":
                    Local(self.settings.model_copy(update={"beam_args": ()})).run(name, build)

        monkeypatch.setattr(job, "choose_runner", Translating)
        with pytest.raises(PairsiftError, match="left no result"):
            run()
        assert list(found) == ["read", "score"]
        return found

    return collect


def dry_run(pipeline):
    return pipeline.run().job.proto_pipeline


def leaves(graph):
    found = graph.components.transforms.values()
    return [
        it
        for it in found
        if not it.subtransforms and {*it.inputs.values()} != {*it.outputs.values()}
    ]


def on_gpus(graph):
    hints = {name: it.resource_hints for name, it in graph.components.environments.items()}
    return {
        "/".join(it.unique_name.split("/")[:2]): hints[it.environment_id][ACCELERATOR].decode()
        for it in leaves(graph)
        if ACCELERATOR in hints.get(it.environment_id, ())
    }


def test_dataflow_gives_gpus_to_the_model_steps_alone(graphs, tmp_path, tiny_encoder, tiny_comets):
    options = (
        DATAFLOW | DRY | {"accelerator": "nvidia-l4", "comet": tiny_comets[False], "tau": True}
    )
    options |= {"langs": ("de", "en"), "out": tmp_path, "encoder": tiny_encoder}
    found = graphs(Dataflow, dry_run, lambda: pairsift.filter(EXAMPLE, **options))
    assert on_gpus(found["read"]) == {}
    assert on_gpus(found["score"]) == dict.fromkeys(
        [
            "idf/Mean vectors",
            "encoder/Score",
            "recheck/Score",
            "tau/Adapt",
            "comet/Score",
            "report/Describe",
        ],
        "type:nvidia-l4;count:1;install-nvidia-driver:latest",
    )
    for graph in found.values():
        assert {it.spec.urn for it in leaves(graph)} == PORTABLE
        assert all(
            b"example/pairsift:1" in it.payload for it in graph.components.environments.values()
        )


def test_dataflows_graph_stays_small_for_a_billion_pairs(
    graphs, tmp_path, monkeypatch, tiny_encoder
):
    ingest = job.Jobs.ingest
    monkeypatch.setattr(
        job.Jobs, "ingest", lambda *it: replace(ingest(*it), shards=20_000, pairs=10**9)
    )
    options = DATAFLOW | DRY | {"out": tmp_path, "encoder": tiny_encoder, "check_langs": False}
    found = graphs(
        Dataflow, dry_run, lambda: pairsift.filter(EXAMPLE, langs=("de", "en"), **options)
    )
    assert any("Relayed" in it.unique_name for it in leaves(found["score"]))
    assert found["score"].ByteSize() < 2_000_000  # the service takes 10 MB


def test_dataflow_evaluates(graphs, tmp_path, tiny_encoder):
    ref, system = (write_tsv(tmp_path / it, [["A cat sat."]]) for it in ("ref", "system"))
    options = DATAFLOW | DRY | {"out": tmp_path / "out", "encoder": tiny_encoder}
    options |= {
        "accelerator": "nvidia-l4",
        "langs": ("de", "en"),
        "references": ref,
        "systems": system,
    }
    found = graphs(Dataflow, dry_run, lambda: pairsift.evaluate(**options))
    assert list(on_gpus(found["score"])) == ["score/Score"]


@pytest.mark.parametrize(
    ("workers", "urn"),
    [({"image": "example/pairsift:1"}, "docker"), ({"worker_pool": "localhost:50000"}, "external")],
)
def test_flinks_options_and_portable_graph(graphs, tmp_path, workers, urn):
    def translate(pipeline):
        flink = pipeline.options.view_as(FlinkRunnerOptions)
        assert (flink.flink_master, flink.parallelism) == ("127.0.0.1:8081", 7)
        environment = Environment.from_options(pipeline.options.view_as(PortableOptions))
        return pipeline.to_runner_api(default_environment=environment)

    options = {"runner": "flink", "address": "127.0.0.1:8081", "workers": 7, "preset": "fast"}
    options |= workers | {"langs": ("de", "en"), "out": tmp_path}
    for graph in graphs(Flink, translate, lambda: pairsift.filter(EXAMPLE, **options)).values():
        assert {it.spec.urn for it in leaves(graph)} == PORTABLE
        assert {it.urn for it in graph.components.environments.values()} == {f"beam:env:{urn}:v1"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runner": "dataflow", "region": "x"}, "needs --project, --staging, --image$"),
        ({"runner": "dataflow", "beam_args": ["--project", "p", "--region=x"]}, "needs --staging,"),
        ({"runner": "flink"}, "needs --address, one of --image and --worker-pool"),
        (DATAFLOW, "use an object store for the input, --out"),
        (DATAFLOW | {"staging": "/tmp"}, "--staging"),
        ({"project": "example-project"}, "--project does not apply to --runner local"),
    ],
)
def test_what_is_missing_is_named_before_anything_starts(tmp_path, options, message):
    with pytest.raises(PairsiftError, match=message):
        pairsift.filter(EXAMPLE, langs=("de", "en"), out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
