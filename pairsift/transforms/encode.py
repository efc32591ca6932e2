"""Contextual YiSi-2 and sentence cosine: for every pair, for a sample, or for those chosen."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import SIDES
from pairsift.models.cascade import teaching_pairs
from pairsift.models.encoder.encoder import EncoderSpec
from pairsift.models.encoder.hardware import use_one_thread
from pairsift.models.lots import cut_between_groups, group_by_shared_sentences
from pairsift.transforms.encoder_statistics import MeasureForEncoder, load_scorer
from pairsift.transforms.pieces import PiecewiseStage
from pairsift.transforms.sample import DrawSample, drawn, kept_pairs
from pairsift.transforms.shard import Corpus, Shard

# Tokens in a piece. The upper limits are about a minute of LaBSE on a core, and a shard on a GPU.
MIN_PIECE, MAX_CPU_PIECE, MAX_GPU_PIECE = 2_000, 200_000, 10_000_000
SMALL_CORPUS_PIECES = 64


class Encode(PiecewiseStage):
    """Adds the encoder's features for every kept pair. It follows `MeasureForEncoder`."""

    name = "encoder"
    reads: tuple[str, ...] | None = (DrawSample.name, MeasureForEncoder.name)

    def __init__(self, encoder: EncoderSpec, *identity: object) -> None:
        super().__init__(encoder, *identity)
        self.encoder, self.device = encoder, encoder.device

    def wanted(self, shard: Shard) -> np.ndarray:
        return shard.kept()

    def models(self, corpus: Corpus) -> dict[str, dict[str, Any]]:
        return {"encoder": asdict(self.encoder)}

    def cut(self, shard: Shard) -> tuple[pa.Table, list[np.ndarray]]:
        table, rows = shard.read(*SIDES), np.flatnonzero(self.wanted(shard))
        sources, targets = (side.to_pylist() for side in table.take(rows).columns)
        subwords = self.encoder.subwords
        costs = subwords(sources).sizes + subwords(targets).sizes + 1
        budget = MAX_GPU_PIECE
        if self.encoder.device == "cpu":
            even = costs.sum() / shard.share / SMALL_CORPUS_PIECES
            budget = int(np.clip(even, MIN_PIECE, MAX_CPU_PIECE))
        pieces = cut_between_groups(group_by_shared_sentences(sources, targets), costs, budget)
        return table, [rows[piece] for piece in pieces]

    def score(self, shard: Shard, piece: pa.Table, advance: Callable[[float], None]) -> pa.Table:
        use_one_thread()
        sources, targets = (piece[side].to_pylist() for side in SIDES)
        return pa.table(load_scorer(shard.corpus, self.encoder).score(sources, targets, advance))


class EncodeSample(Encode):
    """The random part of the budget, which teaches the cheap models."""

    def __init__(self, encoder: EncoderSpec, budget: int | None) -> None:
        super().__init__(encoder, budget)
        self.budget = budget

    def wanted(self, shard: Shard) -> np.ndarray:
        pairs = kept_pairs(shard.corpus)
        size = teaching_pairs(pairs, self.budget)
        return shard.kept() if size == pairs else drawn(shard, size)


class EncodeChosen(Encode):
    """The pairs that `ChooseForEncoder` marked."""

    name = "recheck"
    reads = None

    def wanted(self, shard: Shard) -> np.ndarray:
        return shard.read("_chosen")["_chosen"].to_numpy()
