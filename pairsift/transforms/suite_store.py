"""Finding and loading the metrics' models. Only `--vectors` need Beam, for their files."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pairsift.data_schemas.evaluation import MetricSettings, ScoreSettings
from pairsift.models.metrics.similarity import VectorTable
from pairsift.models.metrics.suite import Suite, Vectors, choose_metrics, needs_encoder
from pairsift.models.once import load_once

if TYPE_CHECKING:
    from pairsift.models.encoder.encoder import EncoderSpec

MAX_VECTORS = 1_000_000


@dataclass(frozen=True)
class SuiteSpec:
    """Enough to load the same metrics on any worker."""

    names: tuple[str, ...]
    settings: MetricSettings
    encoder: "EncoderSpec | None"
    vector_hashes: tuple[str, ...]


def resolve_suite(settings: ScoreSettings, columns: Sequence[str]) -> SuiteSpec:
    names, encoder, hashes = choose_metrics(settings, columns), None, []
    if any(needs_encoder(name, settings) for name in names):
        from pairsift.models.encoder.encoder import EncoderSpec  # loads torch

        encoder = EncoderSpec.resolve(settings)
    if settings.vectors:
        from pairsift.formats.storage import hash_file

        hashes = list(map(hash_file, settings.vectors))
    return SuiteSpec(names, MetricSettings.of(settings), encoder, tuple(hashes))


@load_once
def load_suite(spec: SuiteSpec) -> Suite:
    encoder, vectors = None, []
    if spec.encoder:
        from pairsift.models.encoder.encoder import load_encoder

        encoder = load_encoder(spec.encoder)
    for path, digest in zip(spec.settings.vectors, spec.vector_hashes, strict=True):
        from pairsift.formats.vectors import read_vectors

        vectors.append(Vectors(VectorTable(*read_vectors(path, MAX_VECTORS)), digest))
    return Suite(spec.names, spec.settings, encoder, vectors)
