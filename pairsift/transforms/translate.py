"""Machine translation of one side, for YiSi-1."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.models.encoder.hardware import use_one_thread
from pairsift.models.lots import cut_by_budget
from pairsift.models.translator import Translator, TranslatorSpec, load_translator
from pairsift.transforms.pieces import PiecewiseStage
from pairsift.transforms.shard import Corpus, Shard

PIECE_BYTES = {"cpu": 10_000, "cuda": 1_000_000}


class Translate(PiecewiseStage):
    """Adds `translation` for every kept pair."""

    name = "translate"
    reads = ()

    def __init__(self, translator: TranslatorSpec, side: str = "source") -> None:
        super().__init__(translator, side)
        self.translator, self.side, self.device = translator, side, translator.device

    def _load(self, corpus: Corpus) -> Translator:
        return load_translator(
            self.translator, *corpus.langs[:: 1 if self.side == "source" else -1]
        )

    def check(self, corpus: Corpus) -> None:
        self._load(corpus)

    def models(self, corpus: Corpus) -> dict[str, dict[str, Any]]:
        return {"translator": asdict(self.translator)}

    def cut(self, shard: Shard) -> tuple[pa.Table, list[np.ndarray]]:
        table, rows = shard.read(self.side), np.flatnonzero(shard.kept())
        sizes = pc.binary_length(table[self.side]).to_numpy()
        rows = rows[np.argsort(sizes[rows], kind="stable")]
        budget = PIECE_BYTES[self.translator.device.partition(":")[0]]
        return table, [rows[span] for span in cut_by_budget(sizes[rows], budget)]

    def score(self, shard: Shard, piece: pa.Table, advance: Callable[[float], None]) -> pa.Table:
        use_one_thread()
        made = self._load(shard.corpus).translate(piece[self.side].to_pylist())
        advance(1)
        return pa.table({"translation": pa.array(made, pa.string())})
