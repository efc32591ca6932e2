"""Fit the combiner that pairsift ships: `python -m benchmarks.combiner`.

It learns from every labelled set under several conditions, so that it holds whether the cheap
models come from a small corpus, a large crawl or clean pairs. A little synthetic noise stands for
the faults that the labelled sets lack, such as shuffled words.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.common import ROOT
from benchmarks.labelled import LabelledSet, labelled_sets
from benchmarks.runs import Scored, clean_model, mix_into_crawl, run_filter
from benchmarks.synthetic import Crawl, foreign_sentences, split_clean
from pairsift.data_schemas.features import scorer_of
from pairsift.models.combiner import Combiner, Combiners
from pairsift.models.combiner_fitting import fit

CHEAP = """
    partners worse_language better_language length length_mismatch length_surprise letter_share
    script_share capitals title_case whole_sentence start_mismatch breaks_mismatch broken_encoding
    numbers_shared numbers_unshared numbers_conflicting number_mismatch marks_unshared
    punctuation_mismatch shared_words shared_trigrams names_unshared weaker_yisi2_table
    yisi2_table_mutual yisi2_table_gap yisi2_table_drift weaker_hmm hmm_gain known_words
    native_words foreign_words
""".split()  # noqa: SIM905
ENCODER = """
    yisi2_bivec weaker_yisi2 yisi2_mutual yisi2_worst yisi2_translated yisi2_gap yisi2_drift
    yisi2_spread shared_tokens cosine cosine_centred worse_encoder_language better_encoder_language
""".split()  # noqa: SIM905
# WMT18 is the one raw crawl; ParaCrawl's pairs had been through a filter.
WEIGHTS = {"wmt18.de-en": 2.0, "synthetic.de-en": 0.5}
FOLDS = 5

Withheld = Callable[[LabelledSet], np.ndarray]


@dataclass(frozen=True)
class Examples:
    of: LabelledSet
    best: Scored
    cheap: list[Scored]  # without the encoder: learned from the set, from a crawl, from clean pairs

    @property
    def encoded(self) -> list[Scored]:
        seen = {k: v for k, v in self.best.features.items() if scorer_of(k) == "encoder"}
        return [self.best, *(replace(it, features=it.features | seen) for it in self.cheap[1:])]


@cache
def gather_examples() -> list[Examples]:
    rows = list(Crawl(split_clean("de")[1], foreign_sentences("de"), 7).generate(4000, vary=False))
    labels = np.array([row[2] == "good" for row in rows], int)
    sets = [
        *labelled_sets(),
        LabelledSet(Path("synthetic.de-en.tsv"), [r[:2] for r in rows], labels),
    ]
    found = {
        it.name: Examples(
            it,
            run_filter(f"best.{it.name}", it.pairs, it.language, preset="best"),
            [run_filter(f"fast.{it.name}", it.pairs, it.language, preset="fast")],
        )
        for it in sets
    }
    german, options = (
        [it for it in sets if it.language == "de"],
        {"preset": "fast", "rank_by": "yisi2_bivec"},
    )
    mixed, places = mix_into_crawl(german, 150_000, seed=7)
    crawl = run_filter("fitting-crawl", mixed, "de", **options)
    for it, rows_of_set in zip(german, places, strict=True):
        found[it.name].cheap.append(crawl.take(rows_of_set))
    for it in german[:-1]:  # the synthetic set was made from this model's clean pairs
        scored = run_filter(f"clean.{it.name}", it.pairs, "de", model=clean_model("de"), **options)
        found[it.name].cheap.append(scored)
    return list(found.values())


def fit_tier(signals: list[str], encoder: bool, withheld: Withheld) -> Combiner:
    parts, labels, weights = [], [], []
    for examples in gather_examples():
        it, conditions = examples.of, examples.encoded if encoder else examples.cheap
        for scored in conditions:
            rows = (it.labels >= 0) & (scored.reasons == "") & (examples.best.reasons == "")
            rows &= ~withheld(it)
            parts.append(scored.take(rows).features)
            labels.append(it.labels[rows])
            weights.append(np.full(rows.sum(), WEIGHTS.get(it.name, 1) / len(conditions) ** 0.5))
    names = set.intersection(*map(set, parts))
    columns = {name: np.concatenate([part[name] for part in parts]) for name in names}
    start = Combiner().with_signals(signals, columns, weight=0)
    return fit(start, columns, np.concatenate(labels), np.concatenate(weights))


def fit_combiners(withheld: Withheld = lambda it: np.zeros(len(it.labels), bool)) -> Combiners:
    return Combiners(
        cheap=fit_tier(CHEAP, False, withheld), encoder=fit_tier(CHEAP + ENCODER, True, withheld)
    )


@cache
def _without(name: str, language: str, fold: int) -> Combiners:
    def withheld(it: LabelledSet) -> np.ndarray:
        if name:
            return (np.arange(len(it.labels)) % FOLDS == fold) & (it.name == name)
        return np.full(len(it.labels), it.name.startswith("paracrawl") and it.language == language)

    return fit_combiners(withheld)


def held_out_scores(
    of: LabelledSet, scored: Scored, adapt: Callable[[Combiners], Combiners] = lambda it: it
) -> np.ndarray:
    """Scores from combiners that never saw the pair's label: WMT18 is cross-validated, and a
    ParaCrawl set's whole language is left out. Rejected pairs stay at the bottom."""
    if of.name.startswith("paracrawl"):
        quality = adapt(_without("", of.language, 0)).quality(scored.features)
    else:
        folds = [adapt(_without(of.name, "", n)).quality(scored.features) for n in range(FOLDS)]
        quality = np.choose(np.arange(len(of.labels)) % FOLDS, folds)
    return np.where(scored.reasons == "", quality, scored.scores)


if __name__ == "__main__":
    path = ROOT / "pairsift" / "models" / "combiners.json"
    path.write_text(fit_combiners().model_dump_json().replace("},", "},\n") + "\n")
    print(f"Wrote {path}")
