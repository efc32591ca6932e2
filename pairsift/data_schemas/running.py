"""Where a job runs, and where its results go."""

import argparse
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from pairsift.data_schemas.options import Location, Settings, flag, option

BEAM_NAMES = {"direct": "local", "fnapi": "local"}
# For each runner, the options that it needs, and those that it may have.
OWN_OPTIONS = {
    "dask": ((), ("address",)),
    "dataflow": (("project", "region", "staging", "image"), ("accelerator",)),
    "flink": (("address",), ("image", "worker_pool")),
}


# Each of these may be given after the `--` instead, under Beam's names for it.
BEAM_OPTIONS = {
    "address": ("dask_client_address", "dask_scheduler_file", "flink_master"),
    "project": ("project",),
    "region": ("region",),
    "staging": ("temp_location", "staging_location"),
    "image": ("sdk_container_image", "setup_file", "extra_package", "environment_type"),
}


def _short_name(value: Any) -> Any:
    name = str(value).lower().rpartition(".")[2].removesuffix("runner")
    return BEAM_NAMES.get(name, name)


class RunSettings(Settings):
    """Run"""

    out: Location = option(..., "the folder for the results", "DIR")
    runner: Annotated[
        Literal["local", "dask", "dataflow", "flink"], BeforeValidator(_short_name)
    ] = option("local", "where the pipeline runs")
    workers: int | None = option(
        None, "threads (default: one a core), or a cluster's size", "N", gt=0, le=10_000
    )
    address: Location | None = option(
        None, "Dask's scheduler (default: start one on loopback), or Flink's master", "HOST:PORT"
    )
    project: Location | None = option(None, "Dataflow: the Google Cloud project", "ID")
    region: Location | None = option(None, "Dataflow: the region", "NAME")
    staging: Location | None = option(
        None, "Dataflow: a folder for its own files", "gs://PATH", pattern="^gs://."
    )
    image: Location | None = option(None, "Dataflow, Flink: the workers' container image", "NAME")
    accelerator: Location | None = option(
        None, "Dataflow: the GPU for the model stages, such as nvidia-l4", "TYPE"
    )
    worker_pool: Location | None = option(
        None, "Flink: a Beam worker pool beside each task manager, in place of --image", "HOST:PORT"
    )
    beam_args: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _take_runner(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Beam would not heed a `--runner` of its own, so it is taken for ours."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument("--runner", nargs="?")
        found, rest = parser.parse_known_args(list(map(str, values.get("beam_args", ()))))
        if found.runner and _short_name(values.get("runner", found.runner)) != _short_name(
            found.runner
        ):
            raise ValueError("--runner is given twice, with different values")
        return values | {"runner": found.runner, "beam_args": rest} if found.runner else values

    def has(self, name: str) -> bool:
        given = {argument.partition("=")[0] for argument in self.beam_args}
        return bool(getattr(self, name) or given & {f"--{it}" for it in BEAM_OPTIONS.get(name, ())})

    @model_validator(mode="after")
    def _check_runner(self) -> Self:
        needed, allowed = OWN_OPTIONS.get(self.runner, ((), ()))
        missing = [flag(name) for name in needed if not self.has(name)]
        if self.runner == "flink" and self.has("image") == bool(self.worker_pool):
            missing.append("one of --image and --worker-pool")
        if missing:
            raise ValueError(f"--runner {self.runner} needs {', '.join(missing)}")
        for name in {name for both in OWN_OPTIONS.values() for names in both for name in names}:
            if getattr(self, name) and name not in (*needed, *allowed):
                raise ValueError(f"{flag(name)} does not apply to --runner {self.runner}")
        return self
