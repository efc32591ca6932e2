"""Expectation maximisation for word alignment: IBM Model 1, then the HMM, in both directions."""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from pairsift.models.compiled import kernel, vector_kernel
from pairsift.models.learned import hmm
from pairsift.models.learned.vocabulary import UNKNOWN, Vocabulary
from pairsift.models.text.bags import Bags

NULL_SHARE = 0.2
# Counts of a word's translating into nothing in particular, which hold back rare words.
SMOOTHING = 1.0


class Links(NamedTuple):
    """Every source and target word that met in a pair. Link 0 stands for any unknown word."""

    source: np.ndarray  # ascending
    target: np.ndarray
    cells: Bags  # each pair's links, as a flat (source words, target words) matrix


@kernel
def find_links(source: Bags, target: Bags, target_size: int) -> Links:
    source_sizes, target_sizes = np.diff(source.offsets), np.diff(target.offsets)
    offsets = np.zeros(len(source.offsets), np.int64)
    offsets[1:] = np.cumsum(source_sizes * target_sizes)
    owners = np.repeat(np.arange(len(source_sizes)), source_sizes)
    cells = np.zeros(offsets[-1], np.int32)
    words = np.empty((2, len(cells) + 1), np.int32)  # pages that are never touched cost nothing
    words[:, 0] = UNKNOWN
    latest = np.zeros(target_size, np.int32)
    count = first = 1
    previous = UNKNOWN
    for token in np.argsort(source.items, kind="mergesort"):
        word, pair = source.items[token], owners[token]
        if word == UNKNOWN:
            continue
        if word != previous:
            previous, first = word, count
        cell = offsets[pair] + (token - source.offsets[pair]) * target_sizes[pair]
        for j, other in enumerate(target.items[target.offsets[pair] : target.offsets[pair + 1]]):
            if other != UNKNOWN:
                if latest[other] < first:
                    latest[other], words[0, count], words[1, count] = count, word, other
                    count += 1
                cells[cell + j] = latest[other]
    return Links(words[0, :count].copy(), words[1, :count].copy(), Bags(cells, offsets))


@vector_kernel
def _expect(
    cells: Bags,
    source: Bags,
    target: Bags,
    table: np.ndarray,
    spreads: np.ndarray,
    jumps: np.ndarray,
) -> None:
    """`table` has a row for each link: its emission ratio in each direction, then its counts.

    With no `spreads` the model is IBM 1, in which every position is as likely as the next.
    """
    for pair in range(len(cells.offsets) - 1):
        rows = source.offsets[pair + 1] - source.offsets[pair]
        columns = target.offsets[pair + 1] - target.offsets[pair]
        if not rows or not columns:
            continue
        links = cells.items[cells.offsets[pair] : cells.offsets[pair + 1]].reshape(rows, columns)
        emits = np.empty((columns, rows), f32), np.empty((rows, columns), f32)
        for i in range(rows):
            for j in range(columns):
                emits[0][j, i], emits[1][i, j] = table[links[i, j], 0], table[links[i, j], 1]
        for direction, emit in enumerate(emits):
            stay = f32(NULL_SHARE / (1 - NULL_SHARE))
            if len(spreads):
                hmm.posteriors(emit, np.full(len(emit), stay), spreads[direction], jumps[direction])
                continue
            for row in emit:
                total = stay * f32(len(row))
                for value in row:
                    total += value
                row *= f32(1) / total
        for i in range(rows):
            for j in range(columns):
                table[links[i, j], 2] += emits[0][j, i]
                table[links[i, j], 3] += emits[1][i, j]


@kernel
def _maximise(
    table: np.ndarray, direction: int, given: np.ndarray, made: np.ndarray, frequency: np.ndarray
) -> None:
    totals = np.full(given.max() + 1, SMOOTHING)
    for link in range(1, len(table)):
        totals[given[link]] += table[link, 2 + direction]
    for link in range(1, len(table)):
        ratio = table[link, 2 + direction] / (totals[given[link]] * frequency[made[link]])
        # A word that makes another far rarer than it is anyway is no translation of it.
        table[link, direction], table[link, 2 + direction] = ratio if ratio > 0.1 else 0, 0


def train_alignment(
    source: Bags, target: Bags, vocabularies: tuple[Vocabulary, Vocabulary], ibm1: int, hmms: int
) -> tuple[Links, np.ndarray, np.ndarray]:
    """From word numbers: the links, their (links, 2) p(target|source) and p(source|target), and
    the (2, jumps) weights. `ibm1` and `hmms` are the iterations of each model."""
    links = find_links(source, target, len(vocabularies[1]))
    table = np.zeros((len(links.source), 4), f32)
    table[1:, :2] = 1
    longest = int(max(source.sizes.max(initial=1), target.sizes.max(initial=1)))
    weights = np.ones((2, 2 * hmm.MAX_JUMP + 1), f32)
    directions = [
        (links.source, links.target, vocabularies[1].frequency),
        (links.target, links.source, vocabularies[0].frequency),
    ]
    for iteration in range(ibm1 + hmms):
        spreads = np.stack([hmm.spread_jumps(row, longest) for row in weights])
        jumps = np.zeros((2, 2, spreads.shape[1]))
        _expect(links.cells, source, target, table, spreads[: 2 * (iteration >= ibm1)], jumps)
        for direction, words in enumerate(directions):
            _maximise(table, direction, *words)
        if iteration >= ibm1:
            weights = np.stack([hmm.estimate_jumps(counts) for counts in jumps])
    frequencies = np.stack([frequency[made] for _, made, frequency in directions], 1)
    return links, table[:, :2] * frequencies, weights
