"""Bilingual skip-gram (Luong et al. 2015): words predict their neighbours on both sides."""

from dataclasses import dataclass

import numpy as np
from numpy import float32 as f32

from pairsift.models.compiled import inline, vector_kernel
from pairsift.models.learned.vocabulary import UNKNOWN
from pairsift.models.text.bags import Bags

NOISE_SLOTS = 1 << 20


@dataclass(frozen=True)
class BivecSettings:
    dimensions: int = 64
    window: int = 5
    negatives: int = 5
    subsample: float = 1e-3
    cross_weight: float = 4.0
    epochs: int = 6
    rate: float = 0.025
    min_count: int = 3
    seed: int = 0


def train_bivec(
    source: Bags, target: Bags, sizes: tuple[int, int], settings: BivecSettings
) -> tuple[np.ndarray, np.ndarray]:
    """From word numbers below `sizes`, each language's (words, dimensions) input vectors."""
    random = np.random.default_rng(settings.seed)
    inputs = (
        random.random((sum(sizes), settings.dimensions), f32) - f32(0.5)
    ) / settings.dimensions
    keep, noise = [], []
    for words, size, first in zip((source, target), sizes, (0, sizes[0]), strict=True):
        counts = np.bincount(words.items, minlength=size).astype(float)
        counts[UNKNOWN] = 0
        share = np.maximum(counts, 1) / (settings.subsample * max(counts.sum(), 1))
        keep.append(np.where(counts > 0, (np.sqrt(share) + 1) / share, 0))
        mass = np.cumsum(counts**0.75)
        noise.append(
            first + np.searchsorted(mass, (np.arange(NOISE_SLOTS) + 0.5) / NOISE_SLOTS * mass[-1])
        )
    target = Bags(target.items + np.int32(sizes[0]), target.offsets)
    model = inputs, np.zeros_like(inputs), np.concatenate(keep), np.stack(noise).astype(np.int32)
    pairs = len(source.sizes)
    rates = settings.rate * np.linspace(1, 1e-4, settings.epochs * pairs).reshape(
        settings.epochs, pairs
    )
    for epoch_rates in rates:
        state = random.integers(1, 2**63, 1, np.uint64)
        options = settings.window, settings.negatives, settings.cross_weight
        _epoch(source, target, random.permutation(pairs), epoch_rates, *model, *options, state)
    return inputs[: sizes[0]], inputs[sizes[0] :]


@inline
def _draw(state: np.ndarray) -> np.int64:
    """31 random bits."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(state[0] >> np.uint64(33))


@vector_kernel
def _thin(words: np.ndarray, keep: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The words that survive subsampling, and each original word's place among them, or -1."""
    kept, places = np.empty_like(words), np.full(len(words), -1)
    count = 0
    for n, word in enumerate(words):
        if _draw(state) < keep[word] * 2**31:
            kept[count], places[n] = word, count
            count += 1
    return kept[:count], places


@vector_kernel
def _predict_window(
    word: int,
    sentence: np.ndarray,
    centre: int,
    inputs: np.ndarray,
    outputs: np.ndarray,
    noise: np.ndarray,
    window: int,
    negatives: int,
    rate: f32,
    change: np.ndarray,
    state: np.ndarray,
) -> None:
    radius = int(1 + _draw(state) % window)
    row = np.uint64(word)
    for place in range(max(0, centre - radius), min(len(sentence), centre + radius + 1)):
        if place == centre:
            continue
        change[:] = 0
        for sample in range(negatives + 1):
            other = np.uint64(
                noise[_draw(state) & (NOISE_SLOTS - 1)] if sample else sentence[place]
            )
            if sample and other == sentence[place]:
                continue
            logit = f32(0)
            for d in range(len(change)):
                logit += inputs[row, d] * outputs[other, d]
            chance = f32(1) / (f32(1) + np.exp(-min(max(logit, f32(-20)), f32(20))))
            step = rate * (f32(sample == 0) - chance)
            for d in range(len(change)):
                output = outputs[other, d]
                change[d] += step * output
                outputs[other, d] = output + step * inputs[row, d]
        for d in range(len(change)):
            inputs[row, d] += change[d]


@vector_kernel
def _epoch(
    source: Bags,
    target: Bags,
    order: np.ndarray,
    rates: np.ndarray,
    inputs: np.ndarray,
    outputs: np.ndarray,
    keep: np.ndarray,
    noise: np.ndarray,
    window: int,
    negatives: int,
    cross_weight: float,
    state: np.ndarray,
) -> None:
    change = np.empty(inputs.shape[1], f32)

    def predict(word: int, sentence: np.ndarray, centre: int, language: int, rate: float) -> None:
        _predict_window(
            word,
            sentence,
            centre,
            inputs,
            outputs,
            noise[language],
            window,
            negatives,
            f32(rate),
            change,
            state,
        )

    for step, pair in enumerate(order):
        left, left_places = _thin(
            source.items[source.offsets[pair] : source.offsets[pair + 1]], keep, state
        )
        right, right_places = _thin(
            target.items[target.offsets[pair] : target.offsets[pair + 1]], keep, state
        )
        for place, word in enumerate(left):
            predict(word, left, place, 0, rates[step])
        for place, word in enumerate(right):
            predict(word, right, place, 1, rates[step])
        for position, i in enumerate(left_places if len(right) else left_places[:0]):
            j = right_places[position * len(right_places) // len(left_places)]
            if i >= 0 and j >= 0:
                predict(left[i], right, j, 1, rates[step] * cross_weight)
                predict(right[j], left, i, 0, rates[step] * cross_weight)
