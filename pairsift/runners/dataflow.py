"""Google Cloud Dataflow."""

import uuid

import apache_beam as beam

from pairsift.models.machine import Machine
from pairsift.runners.hints import using_accelerator
from pairsift.runners.runner import Build, Service


class Dataflow(Service):
    def machine(self) -> Machine:
        return Machine(gpus=int(bool(self.settings.accelerator)))

    def options(self, name: str) -> dict[str, object]:
        settings, staging = self.settings, (self.settings.staging or "").rstrip("/")
        return {
            "runner": "DataflowRunner",
            "job_name": f"pairsift-{name}-{uuid.uuid4().hex[:8]}",
            "project": settings.project,
            "region": settings.region,
            "temp_location": staging and f"{staging}/temp",
            "staging_location": staging and f"{staging}/staging",
            "sdk_container_image": settings.image,
            "sdk_location": settings.image and "container",
            # Otherwise there is a process for each core, and a copy of every model in each.
            "experiments": "no_use_multiple_sdk_containers",
            "max_num_workers": settings.workers,
        }

    def pipeline(self, name: str, build: Build) -> beam.Pipeline:
        kind = self.settings.accelerator
        if kind and not kind.startswith("type:"):
            kind = f"type:{kind};count:1;install-nvidia-driver:latest"
        with using_accelerator(kind):
            return super().pipeline(name, build)
