"""The main job: a noisy corpus in, a ranking out."""

import time

from pairsift.data_schemas.columns import SIDES, Reason
from pairsift.data_schemas.language import parse_language
from pairsift.data_schemas.settings import FilterSettings, SelectSettings
from pairsift.data_schemas.summary import Selection, Summary
from pairsift.formats import storage
from pairsift.formats.corpus import check_inputs
from pairsift.models.encoder.encoder import EncoderSpec
from pairsift.pipelines.run_folder import RunFolder
from pairsift.pipelines.select import write_selection
from pairsift.runners.local import local_pipeline
from pairsift.transforms.account import Account, read_counts
from pairsift.transforms.coverage import RerankByCoverage
from pairsift.transforms.duplicates import Deduplicate
from pairsift.transforms.encode import Encode
from pairsift.transforms.encoder_statistics import MeasureForEncoder
from pairsift.transforms.ingest import Ingest, ReadShards, SaveCorpus, open_corpus
from pairsift.transforms.progress import Listener, watching
from pairsift.transforms.quality import RankBy
from pairsift.transforms.rank import Rank, kept_words
from pairsift.transforms.rules import ApplyRules
from pairsift.transforms.shard import Corpus
from pairsift.transforms.stage import OUTPUT, Stage
from pairsift.version import __version__


def filter_stages(settings: FilterSettings) -> list[Stage]:
    encoder = EncoderSpec.resolve(settings)
    stages = [
        ApplyRules(settings),
        Deduplicate(settings.duplicates == "near") if settings.duplicates != "off" else None,
        MeasureForEncoder(encoder, settings.seed),
        Encode(encoder),
        RankBy("yisi2"),
        RerankByCoverage(settings),
        Rank(count_side(settings)),
        Account(),
    ]
    return [stage for stage in stages if stage]


def run_filter(settings: FilterSettings, listener: Listener = lambda progress: None) -> Summary:
    start = time.time()
    settings = _with_absolute_paths(settings)
    check_inputs(settings)
    folder = RunFolder(settings.out)
    folder.check_free(settings.inputs)
    stages = filter_stages(settings)
    with folder.claimed(), watching(folder.work, listener):
        with local_pipeline(settings.workers, settings.beam_args) as pipeline:
            pipeline | Ingest(settings, folder.work)
        corpus = open_corpus(folder.work)
        if settings.check_langs:
            for stage in stages:
                stage.check(corpus)
        with local_pipeline(settings.workers, settings.beam_args) as pipeline:
            shards = pipeline | ReadShards(corpus)
            for stage in stages:
                shards |= stage
            shards | SaveCorpus()
        corpus = open_corpus(folder.work)
        summary = _summarize(corpus, stages, settings)
        if settings.words:
            summary.selection = _select(corpus, summary, settings)
        summary.seconds["total"] = round(time.time() - start, 3)
        folder.publish(corpus, (Rank.name, Account.name), summary)
    return summary


def count_side(settings: FilterSettings) -> str:
    source, target = (parse_language(code).code for code in settings.langs)
    return settings.count_side or ("source" if source == "en" != target else "target")


def _with_absolute_paths(settings: FilterSettings) -> FilterSettings:
    inputs, out = tuple(map(storage.absolute, settings.inputs)), storage.absolute(settings.out)
    return settings.model_copy(update={"inputs": inputs, "out": out})


def _summarize(corpus: Corpus, stages: list[Stage], settings: FilterSettings) -> Summary:
    counts = read_counts(corpus)
    notes = [note for stage in stages for note in stage.notes(corpus)]
    if counts["long_sides"]:
        notes.append(
            f"{counts['long_sides']:,} sentences were longer than the encoder's window. Each was "
            "encoded in parts and scored whole; the long_sides column marks their pairs."
        )
    return Summary(
        pairsift_version=__version__,
        input_pairs=corpus.pairs,
        kept_pairs=counts["kept"],
        kept_words=kept_words(corpus),
        rejected={it.name: counts[it.name] for it in Reason if it and counts[it.name]},
        long_sentences=counts["long_sides"],
        count_side=count_side(settings),
        notes=notes,
        # Beam's arguments can hold credentials.
        settings=settings.model_dump(mode="json", exclude={"beam_args"}),
        models={name: spec for stage in stages for name, spec in stage.models().items()},
        seconds={step.name: round(step.seconds, 3) for step in corpus.steps},
    )


def _select(corpus: Corpus, summary: Summary, settings: FilterSettings) -> Selection:
    endings = settings.langs if len({code.lower() for code in settings.langs}) == 2 else SIDES
    source, target = (f"train.{ending}" for ending in endings)
    staged = corpus.path(OUTPUT, step=Rank.name)
    to = storage.join(staged, source), storage.join(staged, target)
    limits = SelectSettings(
        run=staged, to=to, words=settings.words, budget_rule=settings.budget_rule
    )
    return write_selection(limits, summary).model_copy(update={"files": (source, target)})
