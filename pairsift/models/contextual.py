"""Contextual YiSi-2 and sentence cosine, from one pass of the encoder."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from torch.nn import functional

from pairsift.models import yisi
from pairsift.models.encoder.batch import cut_by_budget
from pairsift.models.encoder.encoder import Encoder
from pairsift.models.text.bags import Bags
from pairsift.models.text.hashing import seeded_uniform

MEAN_SAMPLE = 256  # pairs; some thousands of tokens fix a mean to about 1% of their spread
CHUNK_BATCHES = 16  # batches whose token vectors are held at once


class SideStatistics(NamedTuple):
    """What YiSi-2 knows of one language, from the whole corpus."""

    idf: np.ndarray  # for each token id
    mean: np.ndarray  # the mean token vector


def mean_vector(encoder: Encoder, sentences: Sequence[str]) -> np.ndarray:
    tokens = encoder.encode(sentences).tokens
    return (tokens.double().sum(0) / max(len(tokens), 1)).float().cpu().numpy()


def count_tokens(encoder: Encoder, ids: Bags) -> np.ndarray:
    return yisi.document_frequencies(ids.items, ids.offsets, encoder.subwords.size)


def distinct(sentences: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct sentences, and where each sentence is among them."""
    coded = pa.array(sentences, pa.string()).dictionary_encode()
    return coded.dictionary.to_pylist(), coded.indices.to_numpy().astype(np.int64)


def group_by_shared_sentences(sources: Sequence[str], targets: Sequence[str]) -> np.ndarray:
    """A label for each pair, equal for pairs that are linked by sentences in common."""
    sentences, places = distinct([*sources, *targets])
    left, right = places[: len(sources)], places[len(sources) :]
    links = coo_array((np.ones(len(left)), (left, right)), shape=(len(sentences),) * 2)
    return connected_components(links, directed=False)[1][left] if len(left) else left


def cut_between_groups(groups: np.ndarray, costs: np.ndarray, budget: int) -> list[np.ndarray]:
    """Rows in lots of about `budget`. A group is split only if it alone costs more than that."""
    order = np.argsort(groups, kind="stable")
    groups, costs = groups[order], costs[order]
    large = np.bincount(groups, costs)[groups] > budget
    firsts = np.flatnonzero((np.diff(groups, prepend=-1) != 0) | large)
    edges = np.append(firsts, len(order))
    spans = cut_by_budget(np.add.reduceat(costs, firsts), budget) if len(order) else []
    return [order[edges[span.start] : edges[span.stop]] for span in spans]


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
                yisi.idf(count_tokens(encoder, encoder.subwords(side)), len(side)),
                mean_vector(encoder, [side[row] for row in sample]),
            )
            for side in (sources, targets)
        )
        return cls(encoder, source, target)

    def score(
        self,
        sources: Sequence[str],
        targets: Sequence[str],
        advance: Callable[[float], None] = lambda share: None,
    ) -> dict[str, np.ndarray]:
        """A column for each feature. `advance` is told the share of the work just done."""
        if len(sources) != len(targets):
            raise ValueError(f"{len(sources)} sources but {len(targets)} targets")
        sentences, places = distinct([*sources, *targets])
        ids, places = self.encoder.subwords(sentences), places.reshape(2, -1)
        sizes = ids.sizes[places]
        costs = sizes.sum(0) + 1
        precision, recall, cosine = np.zeros((3, len(sources)))
        groups = group_by_shared_sentences(sources, targets)
        budget = CHUNK_BATCHES * self.encoder.network.batch_tokens
        for rows in cut_between_groups(groups, costs, budget):
            needed, local = np.unique(places[:, rows], return_inverse=True)
            left, right = local.reshape(2, -1)
            chunk = ids.take(needed)
            tokens, vectors = self.encoder.encode_ids(chunk)
            cosine[rows] = (vectors[left] * vectors[right]).sum(1).cpu().numpy()
            for n, similarity in self._similarities(tokens, chunk, left, right):
                weights = self.source.idf[chunk.of(left[n])], self.target.idf[chunk.of(right[n])]
                precision[rows[n]], recall[rows[n]] = yisi.precision_recall(similarity, *weights, 1)
            advance(costs[rows].sum() / costs.sum())
        return {
            "yisi2": yisi.f_score(precision, recall),
            "yisi2_precision": precision,
            "yisi2_recall": recall,
            "cosine": cosine,
            "long_sides": (sizes > self.encoder.subwords.window).sum(0).astype(np.int8),
        }

    def _similarities(
        self, tokens: torch.Tensor, ids: Bags, left: np.ndarray, right: np.ndarray
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Each pair's number and its (source tokens, target tokens) cosines, made on the device."""
        sizes = ids.sizes
        longer = np.maximum(sizes[left], sizes[right])
        order = np.argsort(longer, kind="stable")
        order = order[np.minimum(sizes[left], sizes[right])[order] > 0]

        def padded(sentences: np.ndarray, side: SideStatistics) -> torch.Tensor:
            rows = ids.offsets[sentences, None] + np.arange(sizes[sentences].max())
            vectors = tokens[rows.clip(max=len(tokens) - 1)].float()
            return functional.normalize(
                vectors - torch.tensor(side.mean, device=tokens.device), dim=2
            )

        # Pairs within a factor of two in length go together, so that padding at most doubles.
        for band in np.split(order, np.flatnonzero(np.diff(np.log2(longer[order]) // 1)) + 1):
            for span in cut_by_budget(longer[band], self.encoder.network.batch_tokens):
                pairs = band[span]
                product = padded(left[pairs], self.source) @ padded(right[pairs], self.target).mT
                for n, cosines in zip(pairs, product.cpu().numpy(), strict=True):
                    yield n, np.ascontiguousarray(cosines[: sizes[left[n]], : sizes[right[n]]])
