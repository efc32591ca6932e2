"""Every metric against human scores, on five test sets: `python -m benchmarks.agreement`.

Then YiSi-1 against BERTScore, both on the same vectors and on those that bert-score chooses.
"""

import numpy as np
import pyarrow.parquet as pq

import pairsift
from benchmarks.common import CACHE, DATA, print_table
from pairsift.formats.human import read_human
from pairsift.models.metrics.agreement import kendall
from pairsift.models.metrics.significance import draw_resamples

REFERENCES = {
    "wmt21-news.en-de": "ref-C",
    "wmt21-news.zh-en": "ref-B",
    "wmt21-ted.en-de": "ref-A",
    "wmt21-ted.zh-en": "ref-B",
    "wmt18-news.de-en": "ref",
}
METRICS = ["bleu", "chrf", "ter", "yisi0", "bertscore", "yisi1", "yisi2"]
# bert-score's own model and layer, by the target language.
USUAL = {"en": ("roberta-large", 17), "de": ("google-bert/bert-base-multilingual-cased", 9)}


def evaluate(name: str, out: str, **options: object) -> dict[str, dict]:
    folder = DATA / "metrics" / name
    return pairsift.evaluate(
        source=next(folder.glob("source.*")),
        references=next(folder.glob(f"references/{REFERENCES[name]}.*")),
        systems=sorted(folder.glob("systems/*")),
        langs=name.rpartition(".")[2].split("-"),
        human=folder / "human.tsv",
        out=CACHE / out / name,
        **options,
    ).correlations


def resampled_leads(name: str) -> np.ndarray:
    """YiSi-1's Kendall less BERTScore's, in each of 1,000 resamples of the segments."""
    human = read_human(str(DATA / "metrics" / name / "human.tsv"), "utf-8")
    table = pq.read_table(CACHE / "evaluations" / name / "segments")
    table = table.join(human, ["system", "segment"], join_type="inner")
    ours, theirs, rated = (table[it].to_numpy() for it in ("yisi1", "bertscore", "human"))
    segments = np.unique(table["segment"], return_inverse=True)[1]
    draws = draw_resamples(segments.max() + 1, 0).astype(int)
    samples = (np.repeat(np.arange(len(table)), counts[segments]) for counts in draws)
    return np.array(
        [kendall(ours[it], rated[it]) - kendall(theirs[it], rated[it]) for it in samples]
    )


def main() -> None:
    found = {name: evaluate(name, "evaluations", metrics=METRICS) for name in REFERENCES}
    for measure in ("system_pearson", "pairwise_accuracy", "segment_kendall", "segment_darr"):
        sets = {name: it for name, it in found.items() if it["yisi1"][measure] is not None}
        rows = [[it[metric][measure] for it in sets.values()] for metric in METRICS]
        print_table(
            [measure, *sets, "Mean"],
            ([it, *row, np.mean(row)] for it, row in zip(METRICS, rows, strict=True)),
        )
    low, high = np.percentile(np.mean(list(map(resampled_leads, sets)), 0), [2.5, 97.5])
    print(f"\nYiSi-1's lead over BERTScore in mean segment Kendall: {low:.4f} to {high:.4f}")
    usual = []
    for name in sets:
        encoder, layer = USUAL[name[-2:]]
        scores = evaluate(name, "bertscore", metrics="bertscore", encoder=encoder, layer=layer)
        usual.append(scores["bertscore"]["segment_kendall"])
    print_table(
        ["segment_kendall", *sets, "Mean"], [["bert-score's models", *usual, np.mean(usual)]]
    )


if __name__ == "__main__":
    main()
