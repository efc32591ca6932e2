"""The TaU paper's experiment, and what COMET adds to the filter: `python -m benchmarks.tau`.

It takes an hour on two cores, with MiniLM, K = 4 for the paper's method, and three seeds.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import pairsift
from benchmarks.agreement import REFERENCES
from benchmarks.common import CACHE, DATA, print_table, read_lines, read_rows
from benchmarks.labelled import auc, labelled_sets
from benchmarks.runs import run_filter
from pairsift.data_schemas.comet import TauSettings
from pairsift.models.blending import reorder
from pairsift.models.comet.model import Comet
from pairsift.models.comet.tau import adapt_and_score
from pairsift.models.metrics.agreement import kendall, pearson
from pairsift.models.threads import thread_map

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SEEDS = range(3)
RUNS = {
    "paper, K = 4": TauSettings(tau_passes=4),
    "cheap": TauSettings(tau_method="cheap"),
    "released": TauSettings(tau_method="released"),
    "released, rate 0": TauSettings(tau_method="released", tau_rate=0),
}
WEIGHTS = (0, 0.1, 0.3, 0.5, 1)


def trained(ratings: str) -> Path:
    folder = CACHE / "comet" / ratings.partition(".")[0]
    if not (folder / "training.json").exists():
        tables = sorted(DATA.glob(f"ratings/{ratings}.tsv.gz"))
        print(pairsift.train_comet(tables, encoder=ENCODER, out=folder), flush=True)
    return folder


def read_set(name: str) -> tuple[list[tuple], np.ndarray]:
    """Each system's texts, and the (systems, segments) human scores, NaN where there is none."""
    folder = DATA / "metrics" / name
    sources = read_lines(next(folder.glob("source.*")))
    references = read_lines(next(folder.glob(f"references/{REFERENCES[name]}.*")))
    paths = sorted(folder.glob("systems/*"))
    names, human = (
        [it.name.partition(".txt")[0] for it in paths],
        np.full((len(paths), len(sources)), np.nan),
    )
    for system, segment, score in read_rows(folder / "human.tsv"):
        if system in names:
            human[names.index(system), int(segment) - 1] = float(score)
    return [(read_lines(it), sources, [references]) for it in paths], human


def agreement(scores: np.ndarray, uncertainty: np.ndarray, human: np.ndarray) -> list[float | None]:
    """Error is the distance from the straight line that best fits the human scores."""
    rated = np.isfinite(human)
    errors = abs(
        human[rated] - np.polyval(np.polyfit(scores[rated], human[rated], 1), scores[rated])
    )
    systems = pearson(np.nanmean(np.where(rated, scores, np.nan), 1), np.nanmean(human, 1))
    return [systems, kendall(scores[rated], human[rated]), kendall(uncertainty[rated], errors) or 0]


def experiment() -> None:
    comet, sets = Comet.load(trained("wmt20-mqm.*")), list(REFERENCES)[:4]
    found = defaultdict(list)
    for name in sets:
        systems, human = read_set(name)
        hypotheses, sources, references = zip(*systems, strict=True)
        everything = sum(hypotheses, []), sum(sources, []), [references[0][0] * len(systems)]
        plain = comet.score(*everything, thread_map()).reshape(human.shape)
        found["COMET, which is rate 0"].append([agreement(plain, 0 * plain, human)])
        for run, settings in RUNS.items():
            each = (
                adapt_and_score(comet.spec, settings, it, systems, thread_map()) for it in SEEDS
            )
            found[run].append([agreement(*np.swapaxes(it, 0, 1), human) for it in each])
    for n, measure in enumerate(("System Pearson", "Segment Kendall", "Uncertainty and error")):
        rows = {run: np.array(values)[:, :, n] for run, values in found.items()}
        print_table(
            [measure, *sets, "Mean", "Its range over seeds"],
            (
                [run, *it.mean(1), it.mean(), f"{np.ptp(it.mean(0)):.4f}"]
                for run, it in rows.items()
            ),
        )


def in_the_filter() -> Iterator[list[object]]:
    """`fast`, with every kept pair in COMET's budget."""
    model = trained("mlqe-da.train")
    for it in labelled_sets():
        options = {"preset": "fast", "comet": model, "comet_weight": 0, "tau": True}
        run = run_filter(f"comet.{it.name}", it.pairs, it.language, **options)
        kept, counted, row = run.reasons == "", run.counted(it.labels), []
        for weight in WEIGHTS:
            scores = run.scores.copy()
            scores[kept] = reorder(run.quality[kept], run.features["comet"][kept], weight)
            row.append(auc(it.labels[counted], scores[counted]))
        yield [it.name, *row]


if __name__ == "__main__":
    print_table(["AUC", *(f"weight {it}" for it in WEIGHTS)], in_the_filter())
    experiment()
