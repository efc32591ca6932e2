"""Learn a model from clean pairs, and refit the combiner from labelled ones."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pairsift.data_schemas.settings import TrainSettings
from pairsift.errors import PairsiftError
from pairsift.formats import model_files
from pairsift.formats.model_files import Manifest
from pairsift.pipelines.folders import ModelFolder, check_apart
from pairsift.pipelines.job import Jobs, jobs_in
from pairsift.pipelines.paths import with_absolute_paths
from pairsift.runners.progress import Listener
from pairsift.transforms.duplicates import Deduplicate
from pairsift.transforms.exclude import Exclude
from pairsift.transforms.fit_combiner import FROM_LABELS, FitCombiner, read_combiners
from pairsift.transforms.learn import Learn
from pairsift.transforms.read import Ingest, IngestPreview
from pairsift.transforms.repair import Repair
from pairsift.transforms.rules import ApplyRules
from pairsift.transforms.sample import DrawSample
from pairsift.transforms.shard import Corpus
from pairsift.transforms.stage import Stage
from pairsift.transforms.use_model import ModelStage

if TYPE_CHECKING:
    from pairsift.models.encoder.encoder import EncoderSpec


def read_corpus(settings: TrainSettings, work: str) -> Ingest:
    reading = (
        IngestPreview(settings, work, settings.sample, settings.seed)
        if settings.sample
        else Ingest.corpus(settings, work)
    )
    # A pattern may match an earlier run's results.
    check_apart(settings.out, (it for source in reading.sources for it in source.settings.inputs))
    return reading


def cleaning_stages(settings: TrainSettings) -> Iterator[Stage]:
    if settings.repair:
        yield Repair()
    yield ApplyRules(settings, settings.check_langs)
    if settings.exclude:
        yield Exclude(settings.exclude, settings.langs, settings.encoding)
    if settings.duplicates != "off":
        yield Deduplicate(near=settings.duplicates == "near")
    yield DrawSample(settings.seed, settings.learn_pairs)


def run_train(settings: TrainSettings, listener: Listener = lambda progress: None) -> Manifest:
    settings = with_absolute_paths(settings)
    folder = ModelFolder(settings.out)
    reading = read_corpus(settings, folder.work)
    with jobs_in(folder, settings, listener) as jobs:
        source, manifest = train(settings, jobs, reading, bivec=True)
        folder.publish(source, manifest)
    return manifest


def train(
    settings: TrainSettings, jobs: Jobs, reading: Ingest, bivec: bool
) -> tuple[str, Manifest]:
    """The work folder that holds the model, and its manifest."""
    learn = Learn(settings, bivec, clean=True, seed=settings.seed)
    stages, features = (
        [*cleaning_stages(settings), learn],
        settings.features + settings.scorer_names,
    )
    if settings.labels:
        stages.append(FitCombiner(settings, learn, resolve_encoder(settings), features))
    elif features:
        raise PairsiftError(
            "--features and --scorers are fitted from --labels, which are not given"
        )
    corpus = jobs.run(jobs.ingest(reading), stages)
    manifest = describe_model(corpus, learn, settings)
    if not manifest.pairs:
        raise PairsiftError(
            f"{settings.inputs[0]} has no pair that passes the rules, so nothing can be learned"
        )
    return learn.folder(corpus), manifest


def describe_model(corpus: Corpus, model: ModelStage, settings: TrainSettings) -> Manifest:
    manifest = model_files.read_manifest(model.folder(corpus))
    if settings.labels:
        manifest.combiners = read_combiners(corpus, FROM_LABELS).model_dump()
    return manifest


def resolve_encoder(settings: TrainSettings) -> "EncoderSpec | None":
    """`fast` has none, and never loads torch."""
    if settings.preset == "fast":
        return None
    from pairsift.models.encoder.encoder import EncoderSpec

    return EncoderSpec.resolve(settings)
