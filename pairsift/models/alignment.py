"""YiSi's greedy matches between a pair's words, for people to look at."""

import numpy as np
import regex

from pairsift.data_schemas.survey import Alignment
from pairsift.models.learned.lexicon import MATCH_THRESHOLD
from pairsift.models.learned.model import LearnedModel, fold_of
from pairsift.models.pairs import Pairs, Side
from pairsift.models.text.characters import INVISIBLES


def link_words(
    source: list[str], target: list[str], similarity: np.ndarray, threshold: float
) -> Alignment:
    links = set()
    if similarity.size:
        links = set(enumerate(similarity.argmax(1).tolist()))
        links |= {(i, j) for j, i in enumerate(similarity.argmax(0).tolist())}
    found = [(i, j, round(float(similarity[i, j]), 3)) for i, j in sorted(links)]
    return Alignment(
        source=source, target=target, links=[it for it in found if it[2] > 0], threshold=threshold
    )


def align_by_table(model: LearnedModel, pair: Pairs) -> Alignment:
    lexicon = model.folds[fold_of(pair, len(model.folds))[0]].lexicon
    return link_words(
        _words(pair.source), _words(pair.target), lexicon.similarity(pair), MATCH_THRESHOLD
    )


def _words(side: Side) -> list[str]:
    text = regex.sub(f"[{INVISIBLES}]", "", side.sentences[0].as_py())
    return [
        text[at : at + size] for at, size in zip(side.words.starts, side.words.lengths, strict=True)
    ]
