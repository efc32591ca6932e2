"""An existing Apache Flink cluster."""

from pairsift.models.machine import Machine
from pairsift.runners.runner import Service


class Flink(Service):
    def machine(self) -> Machine:
        """The workers cannot be asked, so `--device` is taken at its word."""
        kind, _, number = getattr(self.settings, "device", "").lower().partition(":")
        return Machine(gpus=(int(number) + 1 if number.isdecimal() else 1) * (kind == "cuda"))

    def flags(self, name: str) -> list[str]:
        settings = self.settings
        return [
            "--runner=FlinkRunner",
            f"--job_name=pairsift-{name}",
            f"--flink_master={settings.address}",
            "--flink_submit_uber_jar",  # through Flink's REST API, so the driver needs no Java
            f"--environment_type={'DOCKER' if settings.image else 'EXTERNAL'}",
            f"--environment_config={settings.image or settings.worker_pool}",
            "--sdk_location=container",
            *[f"--parallelism={settings.workers}"] * bool(settings.workers),
        ]
