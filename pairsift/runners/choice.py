"""From `--runner` to the engine."""

from importlib.util import find_spec

from pairsift.data_schemas.running import RunSettings
from pairsift.errors import PairsiftError
from pairsift.runners.dataflow import Dataflow
from pairsift.runners.flink import Flink
from pairsift.runners.local import Local
from pairsift.runners.runner import Runner


def choose_runner(settings: RunSettings) -> Runner:
    if settings.runner != "dask":
        return {"local": Local, "dataflow": Dataflow, "flink": Flink}[settings.runner](settings)
    if not find_spec("distributed"):
        raise PairsiftError("--runner dask needs pairsift's `dask` extra")
    from pairsift.runners.dask import Dask

    return Dask(settings)
