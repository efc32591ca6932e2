"""YiSi for hypotheses against any number of counterparts: references, the source, or both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pairsift.data_schemas.frames import Parse
from pairsift.models import yisi
from pairsift.models.metrics.roles import Roles, Sentence
from pairsift.models.metrics.similarity import Similarity
from pairsift.models.metrics.tokens import Tokens, Weights


@dataclass(frozen=True)
class Text:
    tokens: Tokens
    weights: Weights
    parses: Sequence[Parse] | None = None
    words: Sequence[Sequence[int]] | None = None  # for subwords: the word that each is part of

    def sentence(self, number: int, weights: np.ndarray) -> Sentence:
        frames, edges = self.parses[number].frames if self.parses else [], None
        if self.words and frames:
            edges = np.searchsorted(
                self.words[number], np.arange(max(self.words[number], default=0) + 2)
            )
        return Sentence(frames, weights, edges)


class Parts(NamedTuple):
    """Precision is row 0 and recall row 1."""

    flat: np.ndarray  # (2, sentences)
    structure: np.ndarray  # (2, sentences, role classes)

    def scores(self, alpha: float, beta: float) -> np.ndarray:
        precision, recall = beta * self.structure.sum(2) + (1 - beta) * self.flat
        return yisi.f_score(precision, recall, alpha)


def compare(
    hypotheses: Text,
    counterparts: Sequence[tuple[Text, Similarity]],
    n: int,
    roles: Roles | None = None,
) -> Parts:
    """Precision and recall are each the best over the counterparts, as is each role's precision."""
    count, own_weights = len(hypotheses.tokens.ids.sizes), hypotheses.weights(hypotheses.tokens)
    flat, structure = np.zeros((2, count)), np.zeros((2, count, roles.classes if roles else 0))
    matches: dict[int, list[np.ndarray]] = {}
    for other, similarity in counterparts:
        other_weights, found = other.weights(other.tokens), []
        for number, matrix in enumerate(similarity(other.tokens, hypotheses.tokens)):
            theirs, mine = other_weights.of(number), own_weights.of(number)
            found.append(yisi.precision_recall(matrix, theirs, mine, n))
            if roles:
                reference, hypothesis = (
                    other.sentence(number, theirs),
                    hypotheses.sentence(number, mine),
                )
                recall = roles.structure(
                    reference, roles.align(reference, hypothesis, matrix, n, roles.check_recall)
                )
                structure[1, number] = max(structure[1, number], recall, key=np.sum)
                new = roles.align(hypothesis, reference, matrix.T, n, check=True)
                matches[number] = list(map(np.maximum, matches.get(number, new), new))
                structure[0, number] = roles.structure(hypothesis, matches[number])
        flat = np.maximum(flat, np.reshape(found, (count, 2)).T)
    return Parts(flat, structure)
