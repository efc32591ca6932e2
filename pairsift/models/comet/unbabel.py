"""The second back end: `unbabel-comet` itself, for classes such as XCOMET. It unpickles."""

import threading
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from pairsift.errors import PairsiftError
from pairsift.models.comet import checkpoint
from pairsift.models.comet.pooling import Texts
from pairsift.models.encoder import files
from pairsift.models.once import load_once
from pairsift.models.threads import Map

if TYPE_CHECKING:
    from pairsift.models.comet.model import CometSpec


class UnbabelComet:
    def __init__(self, spec: "CometSpec") -> None:
        if not find_spec("comet"):
            raise PairsiftError("--comet-backend unbabel needs pairsift's `comet` extra")
        from comet import load_from_checkpoint

        path = checkpoint.find_checkpoint(spec.name, spec.revision)
        with files.reading(spec.name, "--comet"):
            self.model = load_from_checkpoint(str(path))
        self.spec, self.lock = spec, threading.Lock()  # its trainer is not for two threads

    def score(
        self,
        hypotheses: Sequence[str],
        sources: Sequence[str] | None = None,
        references: Sequence[Sequence[str]] = (),
        spread: Map = map,
    ) -> np.ndarray:
        texts, found = self.spec.select(Texts(hypotheses, sources, references)), []
        kind, _, number = self.spec.device.partition(":")
        where = {"gpus": 0} if kind == "cpu" else {"gpus": 1, "devices": [int(number or 0)]}
        for reference in texts.references or [()]:
            given = {"mt": hypotheses, "src": texts.sources, "ref": reference}
            samples = [
                {name: side[n].strip() for name, side in given.items() if side}
                for n in range(len(hypotheses))
            ]
            with self.lock:
                found.append(self.model.predict(samples, progress_bar=False, **where).scores)
        return np.mean(found, 0)


load_unbabel = load_once(UnbabelComet)
