"""The human-labelled sets, and how a ranking of them is measured."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.common import CACHE, DATA, ROOT, peer, read_rows, timed, write_rows

# ParaCrawl's valid and free translations against its misaligned and wrong-language pairs. Its
# other labels take no part in the AUC.
LABELS = {"1": 1, "V": 1, "F": 1, "0": 0, "A": 0, "L": 0}
RESAMPLES = 1000


@dataclass(frozen=True)
class LabelledSet:
    path: Path
    pairs: list[tuple[str, str]]
    labels: np.ndarray  # 1, 0, or -1 for neither

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def language(self) -> str:
        return self.name.rpartition(".")[2].partition("-")[0]

    def labse_cosines(self) -> np.ndarray:
        """From sentence-transformers in float32. They take minutes, so they are cached."""
        judged, result = self.labels >= 0, CACHE / "labse" / f"{self.name}.json"
        if not result.exists():
            run_labse([self.pairs[n] for n in np.flatnonzero(judged)], result)
        cosines = np.full(len(judged), np.nan)
        cosines[judged] = json.loads(result.read_text())["cosines"]
        return cosines


def labelled_sets() -> list[LabelledSet]:
    """WMT18 first."""
    found = []
    for path in sorted(DATA.glob("labelled/*.tsv"), key=lambda it: (it.name[0] != "w", it.name)):
        rows = read_rows(path)
        labels = np.array([LABELS.get(row[2], -1) for row in rows])
        found.append(LabelledSet(path, [(row[0], row[1]) for row in rows], labels))
    return found


def run_labse(
    pairs: list[tuple[str, str]], result: Path, dtype: str = "float32", batch: int = 32
) -> tuple[float, float]:
    """Seconds for the peer's encoding alone, and for its whole command."""
    table, script = (
        write_rows(result.with_suffix(".tsv"), pairs),
        ROOT / "benchmarks/peers/labse.py",
    )
    whole = timed(peer("labse") / "python", script, table, result, dtype, batch)
    return json.loads(result.read_text())["seconds"], whole


def auc(labels: np.ndarray, scores: np.ndarray) -> float:
    return float(roc_auc_score(labels, scores))


def resampled_aucs(labels: np.ndarray, scores: np.ndarray, seed: int = 0) -> np.ndarray:
    """The AUC of each bootstrap sample of the pairs."""
    from scipy.stats import rankdata

    draws = np.random.default_rng(seed).integers(len(labels), size=(RESAMPLES, len(labels)))
    good, ranks = labels[draws], rankdata(scores[draws], axis=1)
    count = good.sum(1)
    return ((ranks * good).sum(1) - count * (count + 1) / 2) / (count * (len(labels) - count))


def with_interval(value: float, resampled: np.ndarray) -> str:
    low, high = np.percentile(resampled, [2.5, 97.5])
    return f"{value:.3f} ({low:.3f}–{high:.3f})"


def top(scores: np.ndarray, share: float) -> np.ndarray:
    return np.argsort(-scores, kind="stable")[: round(len(scores) * share)]
