"""Finding and loading the metrics' models. Those that need torch are imported when asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pairsift.data_schemas.comet import TauSettings
from pairsift.data_schemas.evaluation import MetricSettings, ScoreSettings
from pairsift.formats import storage
from pairsift.formats.vectors import read_vectors
from pairsift.models.metrics.segments import reference_names
from pairsift.models.metrics.similarity import VectorTable
from pairsift.models.metrics.suite import COMETS, Suite, Vectors, choose_metrics, needs_encoder
from pairsift.models.once import load_once

if TYPE_CHECKING:
    from pairsift.models.comet.model import CometSpec
    from pairsift.models.encoder.encoder import EncoderSpec

MAX_VECTORS = 1_000_000


@dataclass(frozen=True)
class SuiteSpec:
    """Enough to load the same metrics on any worker."""

    names: tuple[str, ...]
    settings: MetricSettings
    vector_hashes: tuple[str, ...]
    encoder: "EncoderSpec | None"
    comet: "CometSpec | None"
    tau: TauSettings
    seed: int


def resolve_suite(settings: ScoreSettings, columns: Sequence[str]) -> SuiteSpec:
    names, encoder, comet = choose_metrics(settings, columns), None, None
    if set(names) & set(COMETS):
        from pairsift.models.comet.model import CometSpec

        references = bool(reference_names(list(columns)))
        comet = CometSpec.resolve(settings, settings, "source" in columns, references)
    if any(needs_encoder(name, settings) for name in names):
        from pairsift.models.encoder.encoder import EncoderSpec

        encoder = EncoderSpec.resolve(settings)
    hashes = tuple(map(storage.hash_file, settings.vectors))
    metrics, tau = MetricSettings.of(settings), TauSettings.of(settings)
    return SuiteSpec(names, metrics, hashes, encoder, comet, tau, settings.seed)


def load_suite(spec: SuiteSpec) -> Suite:
    vectors = list(map(_load_vectors, spec.settings.vectors, spec.vector_hashes))
    tau = spec.tau.signature(spec.seed)
    return Suite(spec.names, spec.settings, spec.encoder, vectors, spec.comet, tau)


@load_once
def _load_vectors(path: str, digest: str) -> Vectors:
    return Vectors(VectorTable(*read_vectors(path, MAX_VECTORS)), digest)
