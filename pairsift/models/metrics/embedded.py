"""Sentences that have been through the encoder, each once, and BERTScore over them."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pairsift.models import yisi
from pairsift.models.metrics.tokens import Tokens
from pairsift.models.products import unit_rows
from pairsift.models.text.bags import Bags

if TYPE_CHECKING:
    from pairsift.models.encoder.encoder import Encoder


class Embedded:
    def __init__(
        self, encoder: "Encoder", sentences: Iterable[str], layers: Sequence[int], leading: str = ""
    ) -> None:
        self.places = {sentence: n for n, sentence in enumerate(dict.fromkeys(sentences))}
        ids = encoder.subwords(list(self.places), leading)
        known, items = np.unique(ids.items, return_inverse=True)
        self.types, self.ids = encoder.subwords.names(known), Bags(items, ids.offsets)
        self.rows = Bags(np.arange(len(items)), ids.offsets)
        self.vectors, self.special = {}, {}
        for layer, found in zip(layers, encoder.encode_layers(ids, layers), strict=True):
            self.vectors[layer] = unit_rows(found.tokens)
            self.special[layer] = found.special / np.linalg.norm(
                found.special, axis=2, keepdims=True
            )

    def tokens(self, sentences: Sequence[str], layer: int) -> Tokens:
        chosen = np.array([self.places[it] for it in sentences])
        return Tokens(
            self.types, self.ids.take(chosen), self.vectors[layer], self.rows.take(chosen)
        )

    def bertscores(
        self, hypotheses: Sequence[str], references: Sequence[str], layer: int
    ) -> list[float]:
        return [self._bertscore(*pair, layer) for pair in zip(hypotheses, references, strict=True)]

    def _bertscore(self, hypothesis: str, reference: str, layer: int) -> float:
        """F1 (Zhang et al. 2020), unweighted. Special tokens may be matched, but need no match."""
        places = self.places[reference], self.places[hypothesis]
        rows, columns = (len(self.ids.of(n)) for n in places)
        if not rows or not columns:
            return 0.0
        left, right = (
            np.vstack([self.vectors[layer][self.rows.of(n)], self.special[layer][n]])
            for n in places
        )
        recall, precision, _ = yisi.best_matches(left @ right.T)
        return float(
            yisi.f_score(
                precision[:columns].mean(keepdims=True), recall[:rows].mean(keepdims=True)
            )[0]
        )
