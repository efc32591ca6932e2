"""One member of the YiSi family, with its settings settled, over segments."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pairsift.models.metrics import similarity
from pairsift.models.metrics.embedded import Embedded
from pairsift.models.metrics.roles import Roles, count_labels
from pairsift.models.metrics.segments import Segments
from pairsift.models.metrics.tokens import Tokens, Weights, tokenize
from pairsift.models.metrics.yisi_family import Text, compare

if TYPE_CHECKING:
    from pairsift.models.encoder.tokenizer import Subwords

# For each group of sentences, how many hold each token; and under "", how many there are.
Counts = Mapping[str, Mapping[str, int]]


@dataclass(frozen=True)
class YisiMetric:
    name: str
    ngram: int
    alpha: float
    beta: float
    idf: bool
    similarity: similarity.Similarity
    subwords: "Subwords | None" = None  # with `layer`, for contextual similarity
    layer: int = 0

    @property
    def parsed(self) -> bool:
        return self.name.endswith("_srl")

    @property
    def across_languages(self) -> bool:
        return self.name.startswith("yisi2")

    def counterparts(self, segments: Segments) -> list[str]:
        return ["source"] if self.across_languages else segments.references

    def sentences(self, segments: Segments, column: str) -> list[str]:
        """A parse brings its own words, which its roles refer to."""
        text = segments.text(column)
        if not self.parsed:
            return text
        return [
            " ".join(it.words or tokenize(raw))
            for it, raw in zip(segments.parses(column), text, strict=True)
        ]

    def _split(self, sentences: list[str]) -> Sequence[Sequence[str]]:
        if self.subwords:
            return self.subwords.spell(sentences)
        # Tuples, which the garbage collector stops following. Lists would double the time.
        split = {it: tuple(it.split() if self.parsed else tokenize(it)) for it in set(sentences)}
        return [split[it] for it in sentences]

    def count(self, segments: Segments, once: Segments) -> Iterator[tuple[str, Counter[str]]]:
        """What its weights need, by group. `once` has a single row for each segment."""
        groups = [("counterpart", once, column) for column in self.counterparts(once)]
        if self.across_languages:  # each system's own output, so that no other affects its score
            groups += [(f"system {name}", it, "hypothesis") for name, _, it in _by_system(segments)]
        for group, rows, column in groups:
            weights = Weights.learn(self._split(self.sentences(rows, column)))
            yield f"{self.name} {group}", Counter({**weights.counts, "": weights.sentences})
        for column in self.counterparts(once) if self.parsed else ():
            yield f"{self.name} roles", count_labels(once.parses(column))

    def score(self, segments: Segments, counts: Counts, embedded: Embedded | None) -> np.ndarray:
        roles = None
        if self.parsed:
            roles = Roles(weights=Roles().estimate_weights(counts.get(f"{self.name} roles", {})))

        def text(rows: Segments, column: str, group: str) -> Text:
            found = counts.get(f"{self.name} {group}", {}) if self.idf else {}
            sentences, weights = self.sentences(rows, column), Weights(found.get("", 0), found)
            tokens = (
                embedded.tokens(sentences, self.layer)
                if embedded and self.subwords
                else Tokens.of(self._split(sentences))
            )
            if not self.parsed:
                return Text(tokens, weights)
            return Text(
                tokens,
                weights,
                rows.parses(column),
                self.subwords.words_of(sentences) if self.subwords else None,
            )

        scores = np.zeros(len(segments))
        parts = (
            _by_system(segments)
            if self.across_languages
            else [("", np.arange(len(segments)), segments)]
        )
        for system, places, rows in parts:
            own = text(
                rows, "hypothesis", f"system {system}" if self.across_languages else "counterpart"
            )
            others = [
                (text(rows, it, "counterpart"), self.similarity) for it in self.counterparts(rows)
            ]
            scores[places] = compare(own, others, self.ngram, roles).scores(self.alpha, self.beta)
        return scores


def _by_system(segments: Segments) -> list[tuple[str, np.ndarray, Segments]]:
    names, numbers = np.unique(segments.text("system"), return_inverse=True)
    places = (np.flatnonzero(numbers == n) for n in range(len(names)))
    return [
        (str(name), rows, segments.take(rows)) for name, rows in zip(names, places, strict=True)
    ]
