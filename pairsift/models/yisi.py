"""YiSi (Lo 2019): idf-weighted greedy matching over any token similarity."""

import numpy as np

from pairsift.models.compiled import kernel


def idf(document_frequency: np.ndarray, documents: int) -> np.ndarray:
    return np.log2(1 + (documents + 1) / (document_frequency + 1))


@kernel
def document_frequencies(tokens: np.ndarray, offsets: np.ndarray, vocabulary: int) -> np.ndarray:
    """How many sentences hold each token id."""
    counts = np.zeros(vocabulary, np.int64)
    last_seen = np.full(vocabulary, -1, np.int32)
    for sentence in range(len(offsets) - 1):
        for token in tokens[offsets[sentence] : offsets[sentence + 1]]:
            counts[token] += last_seen[token] != sentence
            last_seen[token] = sentence
    return counts


@kernel
def best_matches(similarity: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's and each column's best similarity, at least 0, and each row's best column."""
    rows, columns = similarity.shape
    row_best, column_best = np.zeros(rows, similarity.dtype), np.zeros(columns, similarity.dtype)
    partners = np.zeros(rows, np.int64)
    for i in range(rows):
        best, partner = row_best[i], 0
        for j in range(columns):
            value = similarity[i, j]
            if value > best:
                best, partner = value, j
            column_best[j] = max(column_best[j], value)
        row_best[i], partners[i] = best, partner
    return row_best, column_best, partners


@kernel
def weighted_mean(values: np.ndarray, weights: np.ndarray) -> float:
    matched = total = 0.0
    for i in range(len(values)):
        matched += values[i] * weights[i]
        total += weights[i]
    return matched / total if total else 0.0


@kernel
def _ngram_recall(similarity: np.ndarray, weights: np.ndarray, order: int) -> float:
    rows, columns = similarity.shape
    values, matched, total = np.empty(columns - order + 1), 0.0, 0.0
    for i in range(rows - order + 1):
        values[:] = 0
        for k in range(order):
            weight, shifted = weights[i + k], similarity[i + k, k:]
            total += weight
            for j in range(len(values)):
                values[j] += weight * max(shifted[j], 0)
        matched += values.max()
    return matched / total


@kernel
def precision_recall(
    similarity: np.ndarray, reference_weights: np.ndarray, hypothesis_weights: np.ndarray, n: int
) -> tuple[float, float]:
    """Over n-grams, or the shorter side's length. `similarity` is (reference, hypothesis)."""
    order = min(n, *similarity.shape)
    if order <= 1:
        row_best, column_best, _ = best_matches(similarity)
        return weighted_mean(column_best, hypothesis_weights), weighted_mean(
            row_best, reference_weights
        )
    precision = _ngram_recall(np.ascontiguousarray(similarity.T), hypothesis_weights, order)
    return precision, _ngram_recall(similarity, reference_weights, order)


def f_score(precision: np.ndarray, recall: np.ndarray, alpha: float = 0.5) -> np.ndarray:
    """`alpha` is the weight of recall."""
    product, blend = precision * recall, alpha * precision + (1 - alpha) * recall
    return np.divide(product, blend, out=np.zeros_like(product), where=product > 0)
