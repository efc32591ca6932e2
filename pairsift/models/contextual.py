"""Contextual YiSi-2 and sentence cosine, from one pass of the encoder."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from pairsift.data_schemas.features import FEATURES
from pairsift.data_schemas.survey import Alignment
from pairsift.models import matching, yisi
from pairsift.models.alignment import link_words
from pairsift.models.encoder.encoder import Encoder, Encoding
from pairsift.models.encoder.tokenizer import Subwords
from pairsift.models.lots import (
    cut_between_groups,
    cut_by_budget,
    distinct,
    group_by_shared_sentences,
)
from pairsift.models.pairs import Columns
from pairsift.models.products import unit_rows
from pairsift.models.text.bags import Bags, find_shared
from pairsift.models.text.hashing import seeded_uniform

MEAN_SAMPLE = 256  # pairs; some thousands of tokens fix a mean to about 1% of their spread
MATCH_THRESHOLD = 0.65
COLUMNS = [name for name, feature in FEATURES.items() if feature.scorer == "encoder"]
CHUNK_BATCHES = 16  # batches whose token vectors are held at once


class Centre(NamedTuple):
    """Where one language lies in the encoder's space."""

    token: np.ndarray
    sentence: np.ndarray

    @classmethod
    def measure(cls, encoder: Encoder, sample: Sequence[str]) -> "Centre":
        tokens, sentences = encoder.encode(sample)
        # The mean of a few sentences says more of them than of their language, so it is shrunk.
        means = tokens.double().sum(0) / max(len(tokens), 1), sentences.sum(0) / (len(sample) + 5)
        return cls(*(mean.float().cpu().numpy() for mean in means))


class SideStatistics(NamedTuple):
    """What YiSi-2 knows of one language, from the whole corpus."""

    idf: np.ndarray  # for each token id
    centre: Centre


def count_tokens(subwords: Subwords, sentences: Sequence[str]) -> np.ndarray:
    ids = subwords(sentences)
    return yisi.document_frequencies(ids.items, ids.offsets, subwords.size)


@dataclass(frozen=True)
class ContextualScorer:
    """YiSi-2 over the last layer: unigrams, each language's mean vector subtracted, F1.

    Recall is over the source's tokens and precision over the target's.
    """

    encoder: Encoder
    source: SideStatistics
    target: SideStatistics

    @classmethod
    def fit(
        cls, encoder: Encoder, sources: Sequence[str], targets: Sequence[str], seed: int = 0
    ) -> "ContextualScorer":
        """Take idf and the mean vectors from a corpus in memory."""
        sample = np.argsort(seeded_uniform(np.arange(len(sources)), seed))[:MEAN_SAMPLE]
        source, target = (
            SideStatistics(
                yisi.idf(count_tokens(encoder.subwords, side), len(side)),
                Centre.measure(encoder, [side[row] for row in sample]),
            )
            for side in (sources, targets)
        )
        return cls(encoder, source, target)

    def score(
        self,
        sources: Sequence[str],
        targets: Sequence[str],
        advance: Callable[[float], None] = lambda share: None,
    ) -> Columns:
        """A column for each feature. `advance` is told the share of the work just done."""
        if len(sources) != len(targets):
            raise ValueError(f"{len(sources)} sources but {len(targets)} targets")
        sentences, places = distinct([*sources, *targets])
        ids, places = self.encoder.subwords(sentences), places.reshape(2, -1)
        sizes = ids.sizes[places]
        costs = sizes.sum(0) + 1
        columns = {name: np.zeros(len(sources), np.float32) for name in COLUMNS}
        groups = group_by_shared_sentences(sources, targets)
        batcher, done = self.encoder.batcher, np.zeros(len(sources), bool)

        def score_the_rest() -> None:
            rest, budget = np.flatnonzero(~done), CHUNK_BATCHES * batcher.tokens
            for lot in cut_between_groups(groups[rest], costs[rest], budget):
                rows = rest[lot]
                needed, local = np.unique(places[:, rows], return_inverse=True)
                for name, it in self._score_chunk(ids.take(needed), *local.reshape(2, -1)).items():
                    columns[name][rows] = it
                done[rows] = True
                advance(costs[rows].sum() / costs.sum())

        batcher.shrinking(score_the_rest)
        return columns | {"long_sides": (sizes > self.encoder.subwords.window).sum(0, np.int8)}

    def align(self, source: str, target: str) -> Alignment:
        """Two words are as alike as their most alike subwords."""
        ids, sides = self.encoder.subwords([source, target]), np.arange(2)[:, None]
        found = self._similarities(self.encoder.encode_ids(ids).tokens, ids, *sides)
        similarity = next((it[0].cpu().numpy() for _, it in found), np.zeros(ids.sizes))
        words = [self.encoder.subwords.split_words(it) for it in (source, target)]
        for axis, (_, starts) in enumerate(words):
            similarity = np.maximum.reduceat(similarity, np.array(starts, int), axis)
        return link_words(words[0][0], words[1][0], similarity, MATCH_THRESHOLD)

    def _score_chunk(self, ids: Bags, left: np.ndarray, right: np.ndarray) -> Columns:
        """Pair n is sentence `left[n]` with sentence `right[n]`."""
        with self.encoder.batcher.turn:
            found = self.encoder.encode_ids(ids), ids, left, right
            return self._match(*found) | self._compare(*found)

    def _match(self, encoding: Encoding, ids: Bags, left: np.ndarray, right: np.ndarray) -> Columns:
        """Token by token."""
        source, target = ids.take(left), ids.take(right)
        best = [Bags(np.zeros(len(side.items)), side.offsets) for side in (source, target)]
        partners = np.zeros(len(source.items), np.int64)
        for pairs, cosines in self._similarities(encoding.tokens, ids, left, right):
            rows, columns = cosines.max(2), cosines.amax(1)  # on the device: only these come back
            for out, side, found in (
                (best[0].items, source, rows.values),
                (best[1].items, target, columns),
                (partners, source, rows.indices),
            ):
                real = np.arange(found.shape[1]) < side.sizes[pairs, None]
                places = side.offsets[pairs, None] + np.arange(found.shape[1])
                out[places[real]] = found.clamp_min(0).cpu().numpy()[real]
        # Of equal matches any may be named, and a copy stands for the last token.
        partners = np.minimum(partners, np.repeat(target.sizes - 1, source.sizes))
        measures = matching.measure_all(
            (best[0].items, best[1].items, partners),
            Bags(self.source.idf[source.items], source.offsets),
            Bags(self.target.idf[target.items], target.offsets),
            MATCH_THRESHOLD,
        )
        # Tokens that stand on both sides match whether or not anything was translated.
        sides = [Bags(side.items.astype(np.uint64), side.offsets) for side in (source, target)]
        own = [~find_shared(*sides), ~find_shared(*sides[::-1])]
        count = source.sums(own[0]) + target.sums(own[1])
        matched = source.sums(best[0].items * own[0]) + target.sums(best[1].items * own[1])
        return matching.as_columns("yisi2", measures) | {
            "yisi2_translated": (matched + 0.5) / (count + 1),
            "shared_tokens": 1 - count / np.maximum(source.sizes + target.sizes, 1),
        }

    def _compare(
        self, encoding: Encoding, ids: Bags, left: np.ndarray, right: np.ndarray
    ) -> Columns:
        """Sentence by sentence."""
        vectors, source, target = (
            encoding.sentences.cpu().numpy(),
            self.source.centre,
            self.target.centre,
        )
        centred = unit_rows(vectors[left] - source.sentence) * unit_rows(
            vectors[right] - target.sentence
        )
        # Where tokens lie on the line from the target language's mean, 0, to the source's, 1.
        axis = source.token - target.token
        axis /= max(axis @ axis, 1e-12)
        places = encoding.tokens.float() @ torch.tensor(axis, device=encoding.tokens.device)
        language = ids.means(places.cpu().numpy() - target.token @ axis)
        return {
            "cosine": (vectors[left] * vectors[right]).sum(1),
            "cosine_centred": centred.sum(1),
            "source_encoder_language": language[left],
            "target_encoder_language": 1 - language[right],
        }

    def _similarities(
        self, tokens: torch.Tensor, ids: Bags, left: np.ndarray, right: np.ndarray
    ) -> Iterator[tuple[np.ndarray, torch.Tensor]]:
        """Some pairs' numbers, and their (pairs, source tokens, target tokens) cosines.

        A sentence is padded with copies of its last token, which change no best match.
        """
        sizes = ids.sizes
        longer = np.maximum(sizes[left], sizes[right])
        order = np.argsort(longer, kind="stable")
        order = order[np.minimum(sizes[left], sizes[right])[order] > 0]

        def padded(sentences: np.ndarray, side: SideStatistics) -> torch.Tensor:
            places = np.minimum(np.arange(sizes[sentences].max()), sizes[sentences, None] - 1)
            vectors = tokens[ids.offsets[sentences, None] + places].float()
            return functional.normalize(
                vectors - torch.tensor(side.centre.token, device=tokens.device), dim=2
            )

        # Pairs within a factor of two in length go together, so that padding at most doubles.
        for band in np.split(order, np.flatnonzero(np.diff(np.log2(longer[order]) // 1)) + 1):
            for span in cut_by_budget(longer[band], self.encoder.batcher.tokens):
                pairs = band[span]
                yield pairs, padded(left[pairs], self.source) @ padded(right[pairs], self.target).mT
