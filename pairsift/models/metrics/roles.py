"""YiSi's structural score: semantic frames and their roles, aligned by maximum-weight matching."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pairsift.data_schemas.frames import Parse, Role
from pairsift.models import yisi

# Predicate, agent, patient, benefactive, time, place and cause. Any other label is manner.
PROPBANK = [
    re.compile(pattern)
    for pattern in (
        "V|VB|TARGET",
        "A(RG)?0",
        "A(RG)?1",
        "A(RG)?2|.*BNF",
        ".*TMP",
        "A(RG)?[34]|.*(LOC|DIR)",
        ".*(CAU|PNC|PRP)",
    )
]
PREDICATE_COUNTS = 0.25  # of an argument, when role weights are estimated


def propbank_class(label: str) -> int:
    bare = re.sub(r"^([CR]-)+", "", label.upper())
    for candidate in (bare, bare.partition("-")[0]):
        for number, pattern in enumerate(PROPBANK):
            if pattern.fullmatch(candidate):
                return number
    return len(PROPBANK)


def count_labels(parses: Iterable[Parse]) -> Counter[str]:
    """Arguments by label, and predicates by label with a space in front."""
    frames = (frame for parse in parses for frame in parse.frames)
    return Counter(" " * (n == 0) + role.label for frame in frames for n, role in enumerate(frame))


class Sentence(NamedTuple):
    frames: list[list[Role]]
    weights: np.ndarray  # for each token
    edges: np.ndarray | None  # where each word's tokens start, and the end; None if they are words

    def span(self, role: Role) -> slice:
        if self.edges is None:
            return slice(role.start, role.stop)
        return slice(*self.edges[np.minimum([role.start, role.stop], len(self.edges) - 1)])


@dataclass(frozen=True)
class Roles:
    classify: Callable[[str], int] = propbank_class
    classes: int = len(PROPBANK) + 1
    weights: Sequence[float] | None = None  # for each class; None weighs a role by its words' idf
    by_coverage: bool = True  # whether a frame counts by its words, or each the same
    check_recall: bool = True  # NRC's program checks labels for precision alone

    def estimate_weights(self, labels: Mapping[str, int]) -> list[float]:
        """From `count_labels` over the references' and sources' parses."""
        weights = [1.0] * self.classes
        for label, count in labels.items():
            weights[self.classify(label.strip())] += count * (
                PREDICATE_COUNTS if label[0] == " " else 1
            )
        return weights

    def align(
        self, own: Sentence, other: Sentence, similarity: np.ndarray, n: int, check: bool
    ) -> list[np.ndarray]:
        """For each of `own`'s frames, each role's match. `similarity` is (own, other)."""
        from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

        def match(mine: Sequence[Role], theirs: Sequence[Role]) -> Iterable[tuple[int, int, float]]:
            edges = np.zeros((len(mine), len(theirs)))
            for i, j in np.ndindex(edges.shape):
                rows, columns = own.span(mine[i]), other.span(theirs[j])
                part = np.ascontiguousarray(similarity[rows, columns])
                edges[i, j] = yisi.precision_recall(
                    part, own.weights[rows], other.weights[columns], n
                )[1]
            return (
                (i, j, edges[i, j])
                for i, j in zip(*linear_sum_assignment(edges, maximize=True), strict=True)
            )

        found = [np.zeros(len(frame)) for frame in own.frames]
        for i, j, value in match([it[0] for it in own.frames], [it[0] for it in other.frames]):
            mine, theirs, found[i][0] = own.frames[i][1:], other.frames[j][1:], value
            for a, b, filler in match(mine, theirs):
                if not check or self.classify(mine[a].label) == self.classify(theirs[b].label):
                    found[i][a + 1] = filler
        return found

    def structure(self, own: Sentence, matches: Sequence[np.ndarray]) -> np.ndarray:
        """Each class's part of the structural score, which is their sum."""
        parts, total = np.zeros(self.classes), 0.0
        for frame, values in zip(own.frames, matches, strict=True):
            classes = [self.classify(role.label) for role in frame]
            if self.weights is None:
                weights = np.array([own.weights[own.span(role)].sum() for role in frame])
            else:
                weights = np.array(self.weights, float)[classes]
            size = sum(role.stop - role.start for role in frame) if self.by_coverage else 1
            np.add.at(parts, classes, size * weights * values / (weights.sum() or 1))
            total += size
        return parts / (total or 1)
