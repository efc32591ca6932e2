"""An existing Apache Flink cluster."""

from pairsift.models.machine import Machine
from pairsift.runners.runner import Service


class Flink(Service):
    def machine(self) -> Machine:
        """The workers cannot be asked, so `--device` is taken at its word."""
        kind, _, number = getattr(self.settings, "device", "").lower().partition(":")
        return Machine(gpus=(int(number) + 1 if number.isdecimal() else 1) * (kind == "cuda"))

    def options(self, name: str) -> dict[str, object]:
        settings = self.settings
        return {
            "runner": "FlinkRunner",
            "job_name": f"pairsift-{name}",
            "flink_master": settings.address,
            "flink_submit_uber_jar": True,  # through the REST API, so the driver needs no Java
            "environment_type": "EXTERNAL" if settings.worker_pool else "DOCKER",
            "environment_config": settings.image or settings.worker_pool,
            "sdk_location": "container",
            "parallelism": settings.workers,
        }
