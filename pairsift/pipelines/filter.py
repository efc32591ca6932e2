"""The main job: a noisy corpus in, a ranking out."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pairsift.data_schemas.features import Scorer, scorer_of
from pairsift.data_schemas.settings import FilterSettings, TrainSettings
from pairsift.data_schemas.summary import Summary
from pairsift.errors import about
from pairsift.formats import storage
from pairsift.formats.results import MODEL, REPORT
from pairsift.pipelines.folders import CLEAN_WORK, RunFolder
from pairsift.pipelines.job import Jobs, jobs_in
from pairsift.pipelines.paths import with_absolute_paths
from pairsift.pipelines.summary import count_side, summarize
from pairsift.pipelines.train import (
    cleaning_stages,
    describe_model,
    read_corpus,
    resolve_encoder,
    train,
)
from pairsift.report.filter_page import filter_page
from pairsift.runners.progress import Listener, watching
from pairsift.transforms.account import Account
from pairsift.transforms.choose import ChooseForEncoder
from pairsift.transforms.coverage import RerankByCoverage
from pairsift.transforms.features import AddFeatures
from pairsift.transforms.fit_combiner import FitCombiner
from pairsift.transforms.learn import Learn
from pairsift.transforms.model_store import copy_model
from pairsift.transforms.own_scorers import AddScores
from pairsift.transforms.partners import CountPartners
from pairsift.transforms.quality import Combine, RankBy
from pairsift.transforms.rank import Rank
from pairsift.transforms.select import Select, read_selection
from pairsift.transforms.stage import Stage
from pairsift.transforms.survey import TakeSurvey, read_survey
from pairsift.transforms.use_model import ModelStage, UseModel

if TYPE_CHECKING:
    from pairsift.models.encoder.encoder import EncoderSpec


def filter_stages(
    settings: FilterSettings, model: ModelStage, encoder: "EncoderSpec | None"
) -> Iterator[Stage]:
    """Stages that need torch are imported where they are used, so that `fast` never loads it."""
    everything = settings.preset == "best" or scorer_of(settings.rank_by) == "encoder"
    translated = settings.translation or settings.translator
    features = (*settings.features, *settings.scorer_names, *["yisi1_precision"] * bool(translated))

    yield from cleaning_stages(settings)
    yield CountPartners()
    if encoder:
        from pairsift.transforms.encode import Encode, EncodeChosen, EncodeSample
        from pairsift.transforms.encoder_statistics import MeasureForEncoder

        yield MeasureForEncoder(encoder, whole=everything)
        yield Encode(encoder) if everything else EncodeSample(encoder, settings.encoder_budget)
    yield model
    if settings.translator:
        from pairsift.transforms.translate import Translate, TranslatorSpec

        translator = TranslatorSpec.resolve(settings.translator, settings.device)
        yield Translate(translator, settings.translated_side)
    yield AddFeatures(
        model, vector_scorers(settings), settings.translation, settings.translated_side
    )
    if settings.scorers:
        yield AddScores(settings.scorers)
    if settings.rank_by:
        yield RankBy(settings.rank_by, later=settings.rank_by.lower() in settings.scorer_names)
    else:
        yield FitCombiner(settings, model, encoder, features, teach=not everything)
        if encoder and not everything:
            yield ChooseForEncoder(settings.encoder_budget, settings.words, count_side(settings))
            yield EncodeChosen(encoder)
        yield Combine(settings.features)
    if settings.comet:
        from pairsift.transforms.comet import comet_stages

        yield from comet_stages(settings)
    yield RerankByCoverage(settings)
    yield Rank(count_side(settings))
    yield Account()
    if settings.words:
        yield Select(settings.words, settings.budget_rule, settings.langs, count_side(settings))
    yield TakeSurvey(model, encoder, count_side(settings))


def vector_scorers(settings: FilterSettings) -> list[Scorer]:
    asked = {scorer_of(name) for name in (settings.rank_by, *settings.features)}
    wanted: dict[Scorer, object] = {
        "bivec": settings.preset != "fast" or settings.vectors or "bivec" in asked,
        "translation": settings.translation or settings.translator,
    }
    return [scorer for scorer, reason in wanted.items() if reason]


def run_filter(settings: FilterSettings, listener: Listener = lambda progress: None) -> Summary:
    start = time.time()
    settings = with_absolute_paths(settings)
    folder = RunFolder(settings.out)
    reading = read_corpus(settings, folder.work)
    if settings.sample:
        folder.check_preview()
    with jobs_in(folder, settings, listener) as jobs:
        encoder = resolve_encoder(settings)
        model = _find_model(settings, jobs, folder, listener)
        stages = list(filter_stages(settings, model, encoder))
        corpus = jobs.run(jobs.ingest(reading), stages)
        summary = summarize(corpus, stages, settings)
        summary.selection = read_selection(corpus) if settings.words else None
        storage.remove(folder.staged)
        if settings.labels or not settings.model:
            manifest = describe_model(corpus, model, settings)
            copy_model(model.folder(corpus), storage.join(folder.staged, MODEL), manifest)
        summary.seconds["total"] = round(time.time() - start, 3)
        page = filter_page(summary, read_survey(corpus))
        storage.write_bytes(storage.join(folder.staged, REPORT), page)
        folder.publish(
            corpus, [Rank.name, Account.name, *[Select.name] * bool(settings.words)], summary
        )
    return summary


def _find_model(
    settings: FilterSettings, jobs: Jobs, folder: RunFolder, listener: Listener
) -> ModelStage:
    vectors = bool(vector_scorers(settings))
    if settings.model:
        return UseModel(settings.model, vectors)
    if not settings.clean:
        return Learn(settings, vectors, seed=settings.seed)
    # How the corpus's table is laid out says nothing of the clean one's.
    unset = dict.fromkeys(["columns", "header", "format", "separator", "sample", "labels"])
    own = {"inputs": settings.clean, "features": (), "scorers": ()}
    training = TrainSettings.of(settings).model_copy(update=unset | own)
    work = storage.join(folder.work, CLEAN_WORK)
    with (
        about("--clean"),
        watching(work, lambda it: listener(it._replace(stage=f"clean: {it.stage}"))),
    ):
        return UseModel(train(training, jobs, read_corpus(training, work), vectors)[0], vectors)
