"""Cut costly work into lots of equal cost, keeping pairs that share a sentence together."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa


def cut_by_budget(costs: np.ndarray, budget: int) -> list[slice]:
    """Consecutive ranges of about equal cost, each at most `budget` plus one item."""
    if not len(costs):
        return []
    before = np.cumsum(costs) - costs
    total = int(before[-1] + costs[-1]) + 1
    parts = -(-total // budget)
    firsts = np.flatnonzero(np.diff(before * parts // total, prepend=-1)).tolist()
    return list(map(slice, firsts, [*firsts[1:], len(costs)]))


def distinct(sentences: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct sentences, and where each sentence is among them."""
    coded = pa.array(sentences, pa.string()).dictionary_encode()
    return coded.dictionary.to_pylist(), coded.indices.to_numpy().astype(np.int64)


def group_by_shared_sentences(sources: Sequence[str], targets: Sequence[str]) -> np.ndarray:
    """A label for each pair, equal for pairs that are linked by sentences in common."""
    from scipy.sparse import coo_array  # slow to import, and only the filter needs it
    from scipy.sparse.csgraph import connected_components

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
