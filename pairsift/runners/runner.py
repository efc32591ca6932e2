"""What the pipelines need of an engine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from pairsift.data_schemas.running import RunSettings
from pairsift.errors import PairsiftError
from pairsift.models.machine import Machine, this_machine

Build = Callable[[beam.Pipeline], object]


class Runner:
    shares_disk: ClassVar[bool] = True  # whether its workers may see the driver's files

    def __init__(self, settings: RunSettings) -> None:
        self.settings = settings

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Held for all of a run's jobs."""
        yield

    def machine(self) -> Machine:
        return this_machine()

    def check_visible(self, path: str) -> None:
        """Raise if the workers cannot see a file that the driver can."""

    def run(self, name: str, build: Build) -> None:
        """Run the graph that `build` makes, to its end."""
        raise NotImplementedError


class Service(Runner):
    """An engine that takes the graph in Beam's portable form, and runs it without the driver."""

    shares_disk = False

    def options(self, name: str) -> dict[str, object]:
        """Beam's options for a job. Empty ones are left out, and the user's own come after them."""
        raise NotImplementedError

    def pipeline(self, name: str, build: Build) -> beam.Pipeline:
        own = ((key, value) for key, value in self.options(name).items() if value)
        flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in own]
        pipeline = beam.Pipeline(options=PipelineOptions([*flags, *self.settings.beam_args]))
        build(pipeline)
        return pipeline

    def run(self, name: str, build: Build) -> None:
        try:
            result = self.pipeline(name, build).run()
            try:
                state = result.wait_until_finish()
            except KeyboardInterrupt:
                result.cancel()  # or it would go on, and be paid for, with nobody to publish it
                raise
        except PairsiftError:
            raise
        except Exception as error:  # the service's, its client's, or a worker's as text
            last = (str(error).strip().splitlines() or [type(error).__name__])[-1]
            raise PairsiftError(f"the {self.settings.runner} job failed: {last}") from error
        if state not in (None, "DONE"):
            raise PairsiftError(f"the {self.settings.runner} job ended as {state}")
