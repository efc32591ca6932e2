"""Each feature alone, with its scorer's cost, and bivec's word translations:
`python -m benchmarks.features`.

The models learn from the clean German-English pairs. Costs are on one core, over the WMT18 pairs.
The slow translation model sees only the first 300 of them.
"""

import time
from collections.abc import Callable, Iterator

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.common import DATA, print_table, read_rows
from benchmarks.labelled import auc, labelled_sets, top
from benchmarks.synthetic import clean_pairs
from pairsift.data_schemas.features import direction_of
from pairsift.models.contextual import ContextualScorer
from pairsift.models.encoder.encoder import Encoder
from pairsift.models.evidence import cheap_evidence
from pairsift.models.language_id import Cld2
from pairsift.models.learned.fluency import Fluency
from pairsift.models.learned.lexicon import Lexicon
from pairsift.models.learned.static import StaticScorer
from pairsift.models.learned.word_vectors import Spaces
from pairsift.models.pairs import Columns, Pairs
from pairsift.models.translator import TranslatorSpec, load_translator

LANGS = ("de", "en")
Scorer = Callable[[list[str], list[str]], Columns]


def feature_rows(name: str, scorer: Scorer, only_wmt: bool = False) -> Iterator[list[object]]:
    sets = [it for it in labelled_sets() if it.language == "de"][: 1 if only_wmt else None]
    found, costs = [], []
    scorer(["Guten Morgen"], ["Good morning"])  # compiles its kernels
    for it in sets:
        judged = np.flatnonzero(it.labels >= 0)[: 300 if only_wmt else None]
        start = time.perf_counter()
        found.append(
            (it.labels[judged], scorer(*([it.pairs[n][side] for n in judged] for side in (0, 1))))
        )
        costs.append((time.perf_counter() - start) / len(judged) * 1e6)
    for feature in (it for it in found[0][1] if direction_of(it) and it != "long_sides"):
        scores = [
            direction_of(feature) * np.nan_to_num(it[feature].astype(float)) for _, it in found
        ]
        aucs = [auc(labels, it) for (labels, _), it in zip(found, scores, strict=True)]
        precision = found[0][0][top(scores[0], found[0][0].mean())].mean()
        yield [
            name,
            f"`{feature}`",
            aucs[0],
            precision,
            np.mean(aucs[1:]) if aucs[1:] else "",
            f"{costs[0]:,.0f}",
        ]


def word_translation(spaces: Spaces) -> list[object]:
    """Of the dictionary's words with a vector, how many have a listed translation nearest."""
    entries = read_rows(DATA / "dictionary" / "test.de-en.tsv")
    sources, targets = (
        space.numbers([it[n] for it in entries])
        for n, space in enumerate((spaces.source, spaces.target))
    )
    words = np.unique(sources[(sources > 0) & (targets > 0)])
    nearest = np.argsort(-spaces.source.vectors[words] @ spaces.target.vectors.T, axis=1)[:, :5]
    hits = np.array(
        [np.isin(row, targets[sources == word]) for word, row in zip(words, nearest, strict=True)]
    )
    return [len(entries), len(words), hits[:, 0].mean(), hits.any(1).mean()]


def main() -> None:
    torch.set_num_threads(1)
    clean = Pairs.from_lists(*zip(*clean_pairs("de"), strict=True), LANGS)
    static, encoder = StaticScorer.learn(clean), Encoder.load()

    def on_pairs(score: Callable[[Pairs], Columns]) -> Scorer:
        return lambda sources, targets: score(Pairs.from_lists(sources, targets, LANGS))

    def languages(pairs: Pairs) -> Columns:
        verdicts = (identifier.judge(side.sentences, side.language) for side in pairs.sides)
        return {
            f"{side}_language": it.own - it.other
            for side, it in zip(("source", "target"), verdicts, strict=True)
        }

    def contextual(sources: list[str], targets: list[str]) -> Columns:
        return fitted.score(sources, targets)

    def translated(pairs: Pairs) -> Columns:
        made = translator.translate(pairs.target.sentences.to_pylist())
        return static.score_translations(pairs.with_translation(made, "target"))

    identifier = Cld2()
    everything = [pair for it in labelled_sets() if it.language == "de" for pair in it.pairs]
    fitted = ContextualScorer.fit(encoder, *map(list, zip(*everything, strict=True)))
    translator = load_translator(
        TranslatorSpec.resolve("google-t5/t5-small", "cpu"),
        clean.target.language,
        clean.source.language,
    )
    scorers = {
        "language ID": on_pairs(languages),
        "evidence": on_pairs(cheap_evidence),
        "alignment": on_pairs(Lexicon.learn(clean).score),
        "fluency": on_pairs(Fluency.learn(clean).score),
        "bivec": on_pairs(static.score),
        "encoder": contextual,
        "t5-small": on_pairs(translated),
    }
    rows = (
        row for name, it in scorers.items() for row in feature_rows(name, it, name == "t5-small")
    )
    print_table(
        [
            "Scorer",
            "Feature",
            "AUC, WMT18",
            "Precision, WMT18",
            "AUC, ParaCrawl de",
            "Scorer's µs a pair",
        ],
        rows,
    )
    print_table(
        ["Dictionary entries", "Words with vectors", "Precision at 1", "At 5"],
        [word_translation(static.spaces)],
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
