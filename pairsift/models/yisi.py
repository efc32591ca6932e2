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
def matched_share(similarity: np.ndarray, weights: np.ndarray, n: int) -> float:
    """The weighted share of the rows' n-grams that find a match among the columns' n-grams."""
    rows, columns = similarity.shape
    order = min(n, rows, columns)
    matched = total = 0.0
    for i in range(rows - order + 1):
        best = 0.0
        for j in range(columns - order + 1):
            value = 0.0
            for k in range(order):
                value += weights[i + k] * max(similarity[i + k, j + k], 0.0)
            best = max(best, value)
        matched += best
        for k in range(order):
            total += weights[i + k]
    return matched / total if total else 0.0


@kernel
def precision_recall(
    similarity: np.ndarray, reference_weights: np.ndarray, hypothesis_weights: np.ndarray, n: int
) -> tuple[float, float]:
    """`similarity` is (reference, hypothesis) tokens. YiSi-2's reference is the source."""
    precision = matched_share(similarity.T, hypothesis_weights, n)
    return precision, matched_share(similarity, reference_weights, n)


def f_score(precision: np.ndarray, recall: np.ndarray, alpha: float = 0.5) -> np.ndarray:
    """`alpha` is the weight of recall."""
    product, blend = precision * recall, alpha * precision + (1 - alpha) * recall
    return np.divide(product, blend, out=np.zeros_like(product), where=product > 0)
