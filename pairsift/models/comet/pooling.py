"""Sentences through the encoder, keeping one pooled vector for each layer.

Pooling is linear, so the layers can be mixed after it, and nothing that learns the mix needs a
backward pass through the encoder.
"""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
import xxhash
from torch import Tensor
from torch.nn import functional

from pairsift.models.comet.checkpoint import UNIFIED, Hyperparameters
from pairsift.models.encoder.batch import Batch
from pairsift.models.encoder.batching import Batcher
from pairsift.models.encoder.dropout import Noise, derive_keys
from pairsift.models.encoder.tokenizer import Subwords
from pairsift.models.encoder.transformer import Transformer
from pairsift.models.lots import distinct
from pairsift.models.threads import Map


class Texts(NamedTuple):
    hypotheses: Sequence[str]
    sources: Sequence[str] | None = None
    references: Sequence[Sequence[str]] = ()  # a list for each translator

    def take(self, rows: np.ndarray) -> "Texts":
        def pick(side: Sequence[str]) -> list[str]:
            return [side[row] for row in rows.tolist()]

        sources = None if self.sources is None else pick(self.sources)
        return Texts(pick(self.hypotheses), sources, list(map(pick, self.references)))


class Inputs(NamedTuple):
    sequences: list[np.ndarray]  # the distinct ones, as token ids with their special tokens
    places: np.ndarray  # (inputs, segments): where each segment's are among them


class Pooler:
    def __init__(
        self, settings: Hyperparameters, transformer: Transformer, subwords: Subwords
    ) -> None:
        self.settings, self.transformer, self.subwords = settings, transformer, subwords
        self.device = transformer.arithmetic.device
        self.batcher = Batcher(self.device, transformer.arithmetic.batch_tokens)
        self.longest = transformer.config["max_position_embeddings"] - 2

    def tokenize(self, texts: Texts) -> Inputs:
        sides = [texts.hypotheses, *([] if texts.sources is None else [texts.sources])]
        sides += texts.references
        sentences, places = distinct([it.strip() for side in sides for it in side])
        ids, places = self.subwords(sentences), places.reshape(len(sides), -1)
        pieces = [ids.of(n)[: self.longest - 4] for n in range(len(sentences))]
        if self.settings.class_identifier != UNIFIED:
            return Inputs([self._join([it]) for it in pieces], places)
        views: list[tuple[int, ...]] = [(0, n) for n in range(1, len(sides))]
        if texts.sources is not None and texts.references:
            views = [it for n in range(2, len(sides)) for it in ((0, 1), (0, n), (0, 1, n))]
        found: dict[tuple[int, ...], int] = {}
        joint = [
            [found.setdefault(tuple(row), len(found)) for row in places[list(view)].T.tolist()]
            for view in views
        ]
        return Inputs([self._join([pieces[n] for n in it]) for it in found], np.array(joint))

    def _join(self, parts: Sequence[np.ndarray]) -> np.ndarray:
        closing = self.subwords.closing
        joined = [it for part in parts for it in (part, closing, closing)][:-1]
        return np.concatenate([self.subwords.opening, *joined])[: self.longest]

    def pool(
        self, sequences: Sequence[np.ndarray], mix: Tensor | None = None, spread: Map = map
    ) -> Tensor:
        """(sequences, layers, width), or with the layers' weights, (sequences, width)."""
        return self._run(sequences, None, mix, spread)

    def pool_noisily(
        self, sequences: Sequence[np.ndarray], passes: int, seed: int, spread: Map = map
    ) -> Tensor:
        """(sequences, passes, layers, width), with masks that follow from the seed and the text."""
        hashes = [xxhash.xxh3_64_intdigest(it.tobytes(), seed) for it in sequences]
        keys = derive_keys(np.array(hashes, np.uint64)[:, None], np.arange(passes))
        copies = [it for it in sequences for _ in range(passes)]
        return self._run(copies, keys.ravel(), None, spread).unflatten(0, (-1, passes))

    def _run(
        self,
        sequences: Sequence[np.ndarray],
        keys: np.ndarray | None,
        mix: Tensor | None,
        spread: Map,
    ) -> Tensor:
        @torch.no_grad()
        def run(rows: np.ndarray, batch: Batch) -> Tensor:
            noise = None
            if keys is not None:
                own = np.repeat(keys[rows], batch.lengths)
                noise = Noise(derive_keys(own, batch.positions.cpu().numpy()), self.device)
            return self._pool_batch(batch, noise, mix)

        return self.batcher.by_sentence(sequences, run, spread)

    def _pool_batch(self, batch: Batch, noise: Noise | None, mix: Tensor | None) -> Tensor:
        settings, starts = self.settings, batch.offsets[:-1].long()
        tokens = torch.arange(len(batch.ids), device=self.device)
        counts = batch.offsets.diff()

        def reduce(x: Tensor, how: str) -> Tensor:
            return functional.embedding_bag(tokens, x, starts, mode=how)

        def pool(x: Tensor) -> Tensor:
            how = {"avg": "mean", "max": "max"}.get(settings.pool)
            return reduce(x, how) if how else x[starts]

        def moments(x: Tensor) -> tuple[Tensor, Tensor]:
            """One mean and one deviation for each sentence, over all its tokens and dimensions."""
            if not settings.layer_norm:
                return x.new_zeros(len(starts), 1), x.new_ones(len(starts), 1)
            sums = torch.stack([x.sum(1), torch.linalg.vector_norm(x, dim=1).square()], 1)
            mean, square = (reduce(sums, "mean") / x.shape[1]).split(1, 1)
            return mean, (square - mean * mean + 1e-12).sqrt()

        states = (state.float() for state in self.transformer.states(batch, noise))
        if settings.layer != "mix":
            pooled = pool(next(islice(states, settings.layer, None)))[:, None]
        elif settings.pool == "max" and mix is not None:  # the one pooling that is not linear
            total = torch.zeros(1, device=self.device)
            for weight, x in zip(mix, states, strict=True):
                mean, deviation = (it.repeat_interleave(counts, 0) for it in moments(x))
                total = total + weight * (x - mean) / deviation
            return pool(total)
        else:
            layers = ((pool(x), *moments(x)) for x in states)
            pooled = torch.stack([(x - mean) / deviation for x, mean, deviation in layers], 1)
        return pooled if mix is None else mix @ pooled
