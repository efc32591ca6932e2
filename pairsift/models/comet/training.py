"""Fit COMET's layer mix and estimator to human ratings, over a frozen encoder."""

import tempfile
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
import xxhash
from torch import Tensor

from pairsift.data_schemas.evaluation import TrainCometSettings
from pairsift.errors import PairsiftError
from pairsift.models.comet.pooling import Pooler, Texts
from pairsift.models.comet.regressor import Regressor
from pairsift.models.encoder.dropout import Noise, derive_keys
from pairsift.models.metrics.agreement import kendall
from pairsift.models.threads import Map

HELD_OUT, BATCH, LOT, PATIENCE = 0.1, 128, 2048, 3
MIX_RATE = 0.01  # a few scalars can move much faster than the estimator


class Fitted(NamedTuple):
    regressor: Regressor
    epochs: int
    held_out: int
    kendall: float | None  # on those held-out ratings, which also chose the epoch


def encode_ratings(
    pooler: Pooler, texts: Texts, spread: Map, advance: Callable[[float], None]
) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct sentence's (layers, width), in a temporary file, and each rating's places."""
    sequences, places = pooler.tokenize(texts)
    shape = len(pooler.transformer.layers) + 1, pooler.transformer.config["hidden_size"]
    with tempfile.TemporaryFile() as file:
        for start in range(0, len(sequences), LOT):
            lot = sequences[start : start + LOT]
            file.write(pooler.pool(lot, spread=spread).half().cpu().numpy().data)
            advance(len(lot) / len(sequences))
        file.flush()
        return np.memmap(file, np.float16, "r", shape=(len(sequences), *shape)), places


def hold_out(sources: list[str], seed: int) -> np.ndarray:
    """By source, so that no translation of a held-out sentence is learned from."""
    keys = np.array([xxhash.xxh3_64_intdigest(it.encode(), seed) for it in sources], np.uint64)
    distinct = np.unique(keys)
    if len(distinct) < 1 / HELD_OUT:
        raise PairsiftError(f"the ratings must cover at least {1 / HELD_OUT:.0f} different sources")
    return keys < distinct[round(HELD_OUT * len(distinct))]


def fit(
    pooler: Pooler,
    layers: np.ndarray,
    places: np.ndarray,
    ratings: np.ndarray,
    held: np.ndarray,
    settings: TrainCometSettings,
    advance: Callable[[float], None],
) -> Fitted:
    """By mean squared error, keeping the best epoch. The ratings' range becomes 0 to 1."""
    device, random = pooler.device, np.random.default_rng(settings.seed)
    targets = torch.tensor((ratings - ratings.mean()) / ratings.std(), device=device).float()
    # It learns standardised ratings, and the last layer is rescaled afterwards.
    scale, shift = np.array([ratings.std(), ratings.mean() - ratings.min()]) / np.ptp(ratings)
    sizes = [2 * len(places) * layers.shape[2], *settings.hidden_sizes, 1]
    tensors = [torch.zeros(layers.shape[1]), torch.ones(1)]
    for inputs, outputs in pairwise(sizes):
        weight = random.uniform(-1, 1, (outputs, inputs)) / inputs**0.5
        tensors += [torch.from_numpy(weight).float(), torch.zeros(outputs)]
    tensors = [it.to(device).requires_grad_() for it in tensors]
    regressor = Regressor.of(pooler.settings, tensors)
    groups: list[dict] = [
        {"params": tensors[:2], "lr": MIX_RATE, "weight_decay": 0},
        {"params": tensors[2:]},
    ]
    optimizer = torch.optim.AdamW(groups, settings.rate, fused=True)

    def predict(rows: np.ndarray, epoch: int | None = None) -> Tensor:
        kept = noise = None
        if epoch is not None:
            draws = random.random(layers.shape[1]) >= pooler.settings.dropout
            kept = torch.from_numpy(draws).to(device)
            noise = Noise(derive_keys(rows, epoch, settings.seed), device)
        pooled = torch.from_numpy(layers[places[:, rows]]).to(device).float()
        return regressor((regressor.layer_weights(kept) @ pooled).unbind(), noise)

    learned, checked = np.flatnonzero(~held), np.flatnonzero(held)
    best, least = Fitted(regressor, 0, len(checked), None), np.inf
    for epoch in range(1, settings.epochs + 1):
        for rows in np.array_split(random.permutation(learned), -(-len(learned) // BATCH)):
            optimizer.zero_grad()
            (predict(rows, epoch) - targets[rows]).square().mean().backward()
            optimizer.step()
        with torch.no_grad():
            scores = torch.cat(
                [predict(it) for it in np.array_split(checked, len(checked) // LOT + 1)]
            )
        if (loss := (scores - targets[checked]).square().mean().item()) < least:
            *rest, weight, bias = (it.detach().clone() for it in tensors)
            copy = Regressor.of(pooler.settings, [*rest, weight * scale, bias * scale + shift])
            agreement = kendall(scores.cpu().numpy(), ratings[checked])
            best, least = Fitted(copy, epoch, len(checked), agreement), loss
        advance(1 / settings.epochs)
        if epoch >= best.epochs + PATIENCE:
            break
    if not best.epochs:
        raise PairsiftError("the training gave numbers that are not finite; try a lower --rate")
    return best
