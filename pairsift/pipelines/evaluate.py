"""Score many MT systems at once, say which differences are real, and compare with people."""

import time
from collections.abc import Iterator
from functools import partial

from pairsift.data_schemas.evaluation import EvaluateSettings, Evaluation, lower_is_better
from pairsift.errors import about
from pairsift.formats import storage
from pairsift.formats.human import read_human
from pairsift.formats.lines import check_encoding
from pairsift.formats.results import REPORT
from pairsift.formats.test_sets import read_test_set, system_name
from pairsift.formats.wmt_scores import write_wmt_scores
from pairsift.models.metrics.segments import reference_names
from pairsift.pipelines.contrasts import find_contrasts
from pairsift.pipelines.folders import EvaluationFolder
from pairsift.pipelines.job import jobs_in
from pairsift.pipelines.paths import with_absolute_paths
from pairsift.pipelines.verdicts import compare_systems, correlate, match_human
from pairsift.report.evaluation_page import evaluation_page
from pairsift.runners.progress import Listener
from pairsift.transforms.ingest import IngestStream
from pairsift.transforms.metrics import (
    AddUpSystems,
    CountTokens,
    ScoreSegments,
    read_segment_scores,
)
from pairsift.transforms.shard import Corpus
from pairsift.transforms.stage import Stage
from pairsift.transforms.suite_store import SuiteSpec, load_suite, resolve_suite


def evaluation_stages(suite: SuiteSpec, settings: EvaluateSettings) -> Iterator[Stage]:
    yield CountTokens(suite)
    yield ScoreSegments(suite)
    if suite.comet and "comet-tau" in suite.names:
        from pairsift.transforms.tau import AdaptToSystems  # loads torch

        yield AdaptToSystems(suite.comet, suite.tau, suite.seed, settings.workers)
    yield AddUpSystems()


def run_evaluate(
    settings: EvaluateSettings, listener: Listener = lambda progress: None
) -> Evaluation:
    start = time.time()
    names = list(map(system_name, settings.references))
    settings = with_absolute_paths(settings)
    check_encoding(settings.encoding)
    folder = EvaluationFolder(settings.out)
    with about("--human"):
        human = read_human(settings.human, settings.encoding) if settings.human else None
    with jobs_in(folder, settings, listener) as jobs:
        corpus = jobs.ingest(
            IngestStream(partial(read_test_set, settings), settings.langs, folder.work)
        )
        if human is not None:
            with about("--human"):
                human = match_human(human, corpus)
        spec = resolve_suite(settings, corpus.columns)
        suite, references = load_suite(spec), len(reference_names(corpus.columns))
        signatures = {name: suite.signature(name, references) for name in spec.names}
        corpus = jobs.run(corpus, list(evaluation_stages(spec, settings)))
        summary = compare_systems(corpus, suite, signatures, settings)
        summary.notes += spec.comet.notes() if spec.comet else []
        if human is not None:
            correlate(summary, corpus, human, settings.darr_threshold)
        storage.remove(folder.staged)
        if settings.wmt:
            _write_wmt(storage.join(folder.staged, "wmt"), corpus, summary, settings.wmt, names)
        summary.seconds["total"] = round(time.time() - start, 3)
        page = evaluation_page(summary, find_contrasts(corpus, summary))
        storage.write_bytes(storage.join(folder.staged, REPORT), page)
        folder.publish(corpus, [AddUpSystems.name], summary)
    return summary


def _write_wmt(
    folder: str, corpus: Corpus, summary: Evaluation, test_set: str, references: list[str]
) -> None:
    pair = "-".join(language.code for language in corpus.langs)
    for metric in summary.signatures:
        against = (
            "src" if "|nrefs:0|" in summary.signatures[metric] else "+".join(references) or "ref"
        )
        scores = {system: found[metric] for system, found in summary.systems.items()}
        segments, sign = read_segment_scores(corpus, metric), -1 if lower_is_better(metric) else 1
        write_wmt_scores(folder, metric, (pair, test_set, against), scores, segments, sign)
