"""Beam's own engine, with a thread for each core.

`DirectRunner` would first try to download Prism, and this engine's other modes listen on every
network interface. In this mode nothing listens; the kernels release the GIL, so threads scale.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import apache_beam as beam
import joblib
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners import common
from apache_beam.runners.portability.fn_api_runner import FnApiRunner, fn_runner
from threadpoolctl import threadpool_limits

from pairsift.runners.runner import Build, Runner


def count_cores() -> int:
    """Those that this process may use, within a container's or a scheduler's limits."""
    return joblib.cpu_count()


class _Engine(FnApiRunner):
    """Beam sets each step up on every worker, and only one can do so at a time. That would cost
    a small job half a second for each core, so a step gets no more workers than it has groups."""

    def _execute_bundle(self, job: Any, step: Any, bundle: Any) -> Any:
        if len(inputs := list(bundle.data.values())) == 1:
            # Once another branch has read the groups, they are dealt out for good.
            groups = getattr(inputs[0], "_table", ()) or getattr(inputs[0], "_grouped_output", ())
            step.num_workers = min(step.num_workers, len(groups or ()) or step.num_workers)
        return super()._execute_bundle(job, step, bundle)


class _Options(PipelineOptions):
    # Beam would parse the flags anew for each step that is added to the graph.
    view_as = lru_cache(PipelineOptions.view_as)


@contextmanager
def _quiet() -> Iterator[None]:
    """Beam warns that these threads will not run in parallel, which holds for pure Python alone,
    and logs each error before raising it."""
    loggers = [logging.getLogger(module.__name__) for module in (fn_runner, common)]

    def is_news(record: logging.LogRecord) -> bool:
        return record.levelno < logging.WARNING

    for logger in loggers:
        logger.addFilter(is_news)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(is_news)


@contextmanager
def local_pipeline(
    workers: int | None = None, beam_args: Sequence[str] = ()
) -> Iterator[beam.Pipeline]:
    """A pipeline that runs when the block ends."""
    own = [f"--direct_num_workers={workers or count_cores()}", "--direct_running_mode=in_memory"]
    own.append("--no_pipeline_type_check")  # it only slows the graph's building
    try:
        with (
            _quiet(),
            threadpool_limits(1, "blas"),
            beam.Pipeline(_Engine(), _Options([*own, *beam_args])) as pipeline,
        ):
            yield pipeline
    except Exception as error:
        raise unwrap(error) from None


class Local(Runner):
    def run(self, name: str, build: Build) -> None:
        with local_pipeline(self.settings.workers, self.settings.beam_args) as pipeline:
            build(pipeline)


def unwrap(error: BaseException) -> BaseException:
    """A task's own error. Beam raises a copy, often of another type, with the step's name added."""
    while "[while running " in str(error) and error.__context__:
        error = error.__context__
    return error
