"""Learn a model from clean pairs, and refit the combiner from labelled ones."""

from typing import TYPE_CHECKING

from pairsift.data_schemas.settings import TrainSettings
from pairsift.errors import PairsiftError
from pairsift.formats import model_files
from pairsift.formats.corpus import check_inputs
from pairsift.formats.model_files import Manifest
from pairsift.pipelines.folders import ModelFolder
from pairsift.pipelines.job import ingest, run_stages, with_absolute_paths
from pairsift.transforms.duplicates import Deduplicate
from pairsift.transforms.fit_combiner import FROM_LABELS, FitCombiner, read_combiners
from pairsift.transforms.ingest import Ingest
from pairsift.transforms.learn import Learn
from pairsift.transforms.progress import Listener, watching
from pairsift.transforms.rules import ApplyRules
from pairsift.transforms.sample import DrawSample
from pairsift.transforms.shard import Corpus
from pairsift.transforms.stage import Stage
from pairsift.transforms.use_model import ModelStage

if TYPE_CHECKING:
    from pairsift.models.encoder.encoder import EncoderSpec


def cleaning_stages(settings: TrainSettings) -> list[Stage]:
    stages: list[Stage] = [ApplyRules(settings, settings.check_langs)]
    if settings.duplicates != "off":
        stages.append(Deduplicate(near=settings.duplicates == "near"))
    return [*stages, DrawSample(settings.seed, settings.learn_pairs)]


def run_train(settings: TrainSettings, listener: Listener = lambda progress: None) -> Manifest:
    settings = with_absolute_paths(settings)
    check_inputs(settings)
    folder = ModelFolder(settings.out)
    folder.check_free(settings.input_files())
    with folder.claimed(), watching(folder.work, listener):
        source, manifest = train(settings, folder.work, bivec=True)
        folder.publish(source, manifest)
    return manifest


def train(settings: TrainSettings, work: str, bivec: bool) -> tuple[str, Manifest]:
    """The folder under `work` that holds the model, and its manifest."""
    learn = Learn(settings, bivec, clean=True, seed=settings.seed)
    stages = [*cleaning_stages(settings), learn]
    if settings.labels:
        stages.append(FitCombiner(settings, learn, resolve_encoder(settings), settings.features))
    elif settings.features:
        raise PairsiftError("--features are fitted from --labels, which are not given")
    corpus = run_stages(settings, ingest(settings, Ingest.corpus(settings, work)), stages)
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
