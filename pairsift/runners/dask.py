"""A Dask cluster: an existing one by its address, or one that is started on loopback."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import apache_beam as beam
import dask
import dask.bag
import distributed
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.dask import transform_evaluator as operations
from apache_beam.runners.dask.dask_runner import DaskOptions, DaskRunner
from apache_beam.runners.dask.overrides import dask_overrides
from threadpoolctl import threadpool_limits

from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.models.machine import Machine, this_machine
from pairsift.runners import progress
from pairsift.runners.local import count_cores, unwrap
from pairsift.runners.runner import Build, Runner

TOPIC, LOOPBACK = "pairsift-progress", "127.0.0.1"
CLIENT_OPTIONS = "address", "scheduler_file", "timeout", "name", "connection_limit"
PARTITIONS_PER_THREAD, MAX_PARTITIONS = 2, 4000


class Dask(Runner):
    @contextmanager
    def connected(self) -> Iterator[None]:
        with ExitStack() as stack:
            given = PipelineOptions(list(self.settings.beam_args)).view_as(DaskOptions)
            options = {it: getattr(given, it) for it in CLIENT_OPTIONS if getattr(given, it)}
            if not self.settings.has("address"):
                options["address"] = stack.enter_context(self._local_cluster())
            options = {"address": self.settings.address, "set_as_default": False} | options
            try:
                self.client = stack.enter_context(distributed.Client(**options))
            except (OSError, ValueError) as error:
                raise PairsiftError(f"--address: no Dask scheduler answers: {error}") from None
            self.client.subscribe_topic(TOPIC, _pass_on)
            try:
                self.client.register_plugin(_SetUp(self.settings.beam_args))
            except ImportError as error:
                raise PairsiftError(
                    f"Dask's scheduler and workers need pairsift: {error}"
                ) from None
            yield

    def _local_cluster(self) -> distributed.LocalCluster:
        """One process, so that its threads share each model. Every port is on loopback."""
        return distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=self.settings.workers or count_cores(),
            processes=True,
            memory_limit=0,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            worker_dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )

    def machine(self) -> Machine:
        return self.client.submit(this_machine).result()

    def check_visible(self, path: str) -> None:
        if blind := [at for at, seen in self.client.run(storage.exists, path).items() if not seen]:
            raise PairsiftError(
                f"the Dask worker at {blind[0]} cannot see {path}. Put the input, the models and "
                "--out on a shared disk or an object store."
            )

    def run(self, name: str, build: Build) -> None:
        """Beam's `DaskRunner` translates the graph, but for `GroupByKey`."""
        pipeline = beam.Pipeline(DaskRunner(), PipelineOptions(list(self.settings.beam_args)))
        build(pipeline)
        pipeline.replace_all(dask_overrides())
        threads = self.settings.workers or sum(self.client.nthreads().values()) or count_cores()
        visitor = DaskRunner.to_dask_bag_visitor({"partition_size": 1})
        partitions = min(PARTITIONS_PER_THREAD * threads, MAX_PARTITIONS)
        visitor.visit_transform = partial(_visit, visitor.visit_transform, visitor.bags, partitions)
        pipeline.visit(visitor)
        try:
            self.client.compute(list(visitor.bags.values())[-1].count()).result()
        except distributed.KilledWorker as error:
            raise PairsiftError(f"Dask's workers keep dying, perhaps for memory: {error}") from None
        except Exception as error:
            raise unwrap(error) from None


def _visit(usual: Any, bags: dict, partitions: int, node: Any) -> None:
    """Dask's own grouping adds no partitions, and takes tasks by the square of them. What is
    grouped here is a small reference for each shard, so one task can group it and deal it out."""
    if operations.TRANSLATIONS.get(type(node.transform)) is not operations.GroupByKey:
        usual(node)
        return
    parts = bags[node.inputs[0].producer].map_partitions(list).to_delayed(optimize_graph=False)
    dealt = dask.delayed(_group, nout=partitions)(parts, partitions)
    bags[node] = dask.bag.from_delayed(list(dealt))


def _group(parts: list[list], partitions: int) -> list[list]:
    groups = defaultdict(list)
    for key, value in (item for part in parts for item in part):
        groups[key].append(operations.defenestrate(value))
    found = list(groups.items())
    return [found[start::partitions] for start in range(partitions)]


class _SetUp(distributed.WorkerPlugin):
    name = "pairsift"

    def __init__(self, beam_args: tuple[str, ...]) -> None:
        self.beam_args = beam_args

    def setup(self, worker: distributed.Worker) -> None:
        storage.configure(self.beam_args)
        threadpool_limits(1, "blas")
        progress.forward_to(
            lambda work, it: worker.log_event(TOPIC, [work, it.stage, float(it.pairs), *it[2:]])
        )


def _pass_on(event: tuple[float, list]) -> None:
    work, *fields = event[1]
    progress.tell(work, progress.Progress(*fields))
