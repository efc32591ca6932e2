"""From an evaluation's summed statistics to its summary."""

import unicodedata
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.evaluation import (
    FLAWS,
    Difference,
    EvaluateSettings,
    Evaluation,
    lower_is_better,
)
from pairsift.errors import PairsiftError
from pairsift.models.metrics import agreement, significance
from pairsift.models.metrics.suite import Suite
from pairsift.transforms.metrics import AddUpSystems, list_systems, read_segment_scores
from pairsift.transforms.shard import Corpus
from pairsift.transforms.summarize import read_summary
from pairsift.version import __version__


def compare_systems(
    corpus: Corpus, suite: Suite, signatures: dict[str, str], settings: EvaluateSettings
) -> Evaluation:
    table = read_summary(corpus, "blocks", AddUpSystems.name).sort_by(
        [("system", "ascending"), ("block", "ascending")]
    )
    systems = pc.unique(table["system"]).to_pylist()
    blocks = len(table) // len(systems)

    def by_system(names: list[str] | tuple[str, ...]) -> np.ndarray:
        return np.stack([table[name].to_numpy() for name in names], 1).reshape(
            len(systems), blocks, -1
        )

    summary = Evaluation(
        pairsift_version=__version__,
        segments=corpus.pairs // len(systems),
        systems={system: {} for system in systems},
        signatures=signatures,
        intervals={system: {} for system in systems},
        differences={},
        flaws={
            system: dict(zip(FLAWS, counts, strict=True))
            for system, counts in zip(systems, by_system(FLAWS).sum(1).tolist(), strict=True)
        },
        settings=settings.model_dump(mode="json", exclude={"beam_args"}),
        seconds={step.name: round(step.seconds, 3) for step in corpus.steps},
    )
    draws = significance.draw_resamples(blocks, settings.seed)
    for metric in signatures:
        names = [it for it in table.column_names if it.rpartition("_")[0] == f"_{metric}"]
        scores, resampled = significance.resample(
            by_system(names), draws, partial(suite.from_totals, metric)
        )
        for system, score, samples in zip(systems, scores.tolist(), resampled, strict=True):
            summary.systems[system][metric] = score
            low, high = np.percentile(samples, [2.5, 97.5]).tolist()
            summary.intervals[system][metric] = low, high
        found = significance.compare_all(
            -scores if lower_is_better(metric) else scores, resampled, blocks
        )
        summary.differences[metric] = [
            Difference(better=systems[a], worse=systems[b], p=p) for a, b, p in found
        ]
    return summary


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()  # macOS decomposes file names


def match_human(human: pa.Table, corpus: Corpus) -> pa.Table:
    """The scores of the systems at hand, whose names may differ in case. Raises if none match."""
    found = list_systems(corpus)
    spelling = {_fold(name): name for name in found} | {name: name for name in found}
    rated = human["system"].to_pylist()
    systems = pa.array(
        [spelling.get(it, spelling.get(_fold(it or ""))) for it in rated], pa.string()
    )
    if systems.null_count == len(systems):
        raise PairsiftError(
            f"it rates {rated[0]!r} and others, but none of the systems, such as {min(found)!r}"
        )
    human = human.set_column(0, "system", systems).drop_null()
    if "segment" in human.column_names:
        keys = (shard.read("system", "segment") for shard in corpus.every_shard())
        matched = sum(
            len(it.join(human, ["system", "segment"], join_type="left semi")) for it in keys
        )
        if matched != len(human):
            raise PairsiftError(
                f"{len(human) - matched:,} of its scores are for segments that the test set lacks"
            )
    return human


def correlate(
    summary: Evaluation, corpus: Corpus, human: pa.Table, threshold: float | None
) -> None:
    """Adds `correlations`. A system's human score is the mean of its segments'."""
    means = human.group_by("system", use_threads=False).aggregate([("human", "mean")]).to_pydict()
    summary.human = dict(zip(means["system"], means["human_mean"], strict=True))
    if unrated := sorted(set(summary.systems) - set(means["system"])):
        summary.notes.append(
            f"Left out of the correlations, having no human scores: {', '.join(unrated)}."
        )
    rated = None
    if "segment" in human.column_names:
        keys = ["system", "segment"]
        parts = (
            it.join(human, keys, join_type="inner")
            for it in read_segment_scores(corpus, *summary.signatures)
        )
        rated = pa.concat_tables(parts).sort_by([(key, "ascending") for key in keys])
    for metric in summary.signatures:
        sign = -1 if lower_is_better(metric) else 1
        both = (
            sign * np.array([summary.systems[it][metric] for it in means["system"]]),
            np.array(means["human_mean"]),
        )
        found = {
            "system_pearson": agreement.pearson(*both),
            "pairwise_accuracy": agreement.pairwise_accuracy(*both),
            "segment_kendall": None,
            "segment_darr": None,
        }
        if rated is not None:
            both = sign * rated[metric].to_numpy(), rated["human"].to_numpy()
            threshold = agreement.usual_threshold(both[1]) if threshold is None else threshold
            summary.settings["darr_threshold"] = threshold
            found["segment_kendall"] = agreement.kendall(*both)
            found["segment_darr"] = agreement.darr(*both, rated["segment"].to_numpy(), threshold)
        summary.correlations[metric] = found
