"""Runs of `pairsift filter` whose results several benchmarks read.

They are kept in the cache folder, where running one again redoes only what has changed.
"""

import json
import random
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import pairsift as api
from benchmarks.common import CACHE, pairsift, write_rows
from benchmarks.labelled import LabelledSet
from benchmarks.synthetic import split_clean, synthetic_crawl
from pairsift.data_schemas.features import FEATURES

RUNS = CACHE / "runs"


@dataclass(frozen=True)
class Scored:
    """A row for each input pair. Rejected ones have NaN features."""

    features: dict[str, np.ndarray]
    scores: np.ndarray
    quality: np.ndarray  # the scores before coverage
    reasons: np.ndarray  # empty for a kept pair

    @classmethod
    def read(cls, run: Path) -> "Scored":
        scores = np.loadtxt(run / "scores.txt", ndmin=1)
        names = [
            it
            for it in pq.ParquetDataset(run / "ranked").schema.names
            if it in (*FEATURES, "comet")
        ]
        ranked, features = pq.read_table(run / "ranked", columns=["id", "quality", *names]), {}
        for name in names:
            features[name] = np.full(len(scores), np.nan, np.float32)
            features[name][ranked["id"].to_numpy()] = ranked[name].to_numpy()
        rejected, reasons = pq.read_table(run / "rejected"), np.full(len(scores), "", object)
        reasons[rejected["id"].to_numpy()] = rejected["reason"].to_pylist()
        quality = scores.copy()
        quality[ranked["id"].to_numpy()] = ranked["quality"].to_numpy()
        return cls(features, scores, quality, reasons)

    def take(self, rows: np.ndarray) -> "Scored":
        features = {name: values[rows] for name, values in self.features.items()}
        return Scored(features, self.scores[rows], self.quality[rows], self.reasons[rows])

    def counted(self, labels: np.ndarray) -> np.ndarray:
        """The pairs that an AUC is over: labelled, and not rejected as duplicates."""
        return (labels >= 0) & (self.reasons != "duplicate")


def run_filter(
    name: str, rows: Iterable[Sequence[str]], language: str, **options: object
) -> Scored:
    table = write_rows(RUNS / f"{name}.tsv", rows)
    api.filter(
        table, langs=(language, "en"), out=RUNS / name, coverage="off", header=False, **options
    )
    return Scored.read(RUNS / name)


def time_filter(table: Path, out: Path, *options: object) -> tuple[float, dict]:
    """Seconds for the whole command from nothing, and its summary."""
    shutil.rmtree(out, ignore_errors=True)
    seconds = pairsift("filter", table, "--langs", "de", "en", "--out", out, *options)
    return seconds, json.loads((out / "summary.json").read_text())


@cache
def clean_model(language: str) -> Path:
    """Learned from the clean pairs that are in no synthetic crawl."""
    table = write_rows(RUNS / f"clean.{language}.tsv", split_clean(language)[1])
    api.train_filter(table, langs=(language, "en"), out=RUNS / f"model.{language}")
    return RUNS / f"model.{language}"


def mix_into_crawl(
    sets: Sequence[LabelledSet], size: int, seed: int
) -> tuple[list[tuple[str, str, str]], list[np.ndarray]]:
    """(source, target, kind) for `size` pairs in all, and where each set's pairs went."""
    rows = [(*pair, "labelled") for it in sets for pair in it.pairs]
    rows += synthetic_crawl("de", size - len(rows), seed)
    order = random.Random(seed).sample(range(size), size)
    places = np.split(np.argsort(order), np.cumsum([len(it.pairs) for it in sets]))
    return [rows[n] for n in order], places[:-1]
