"""Rules and language ID."""

from contextlib import nullcontext
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import SIDES, Reason
from pairsift.data_schemas.settings import RuleSettings
from pairsift.errors import about
from pairsift.models.language_check import check_languages
from pairsift.models.language_id import IdentifierSpec, load_identifier
from pairsift.models.pairs import Pairs
from pairsift.models.rules import apply_rules
from pairsift.transforms.ingest import read_origins
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import Stage

CHECKED_CORPORA, CHECKED_SHARDS, CHECKED_ROWS = 50, 4, 1000


class ApplyRules(Stage):
    """Sets `reason`, and adds each side's language confidence and the hash of its letters."""

    name = "rules"

    def __init__(self, settings: RuleSettings, check_langs: bool = True) -> None:
        self.check_langs = check_langs
        self.settings = RuleSettings.of(settings)
        self.identifier = IdentifierSpec.resolve(settings.lid)
        super().__init__(self.settings, self.identifier)

    def columns(self, shard: Shard) -> pa.Table:
        table = shard.read(*SIDES, "reason")
        pairs = Pairs.of(table, shard.corpus.langs, load_identifier(self.identifier))
        earlier = table["reason"].to_numpy()
        columns = {
            "reason": np.where(earlier == Reason.kept, apply_rules(pairs, self.settings), earlier)
        }
        for name, side in zip(SIDES, pairs.sides, strict=True):
            columns[f"{name}_language"] = pa.array(side.language_confidence, from_pandas=True)
            columns[f"_{name}_letters"] = side.skeleton
        return pa.table(columns)

    def check(self, corpus: Corpus) -> None:
        """Raise if pairs from all over one of the largest corpora contradict the languages."""
        if not self.check_langs:
            return
        origins = [it for it in read_origins(corpus) if it.pairs]
        starts = [shard.first_id for shard in corpus.every_shard()]
        for origin in sorted(origins, key=lambda it: -it.pairs)[:CHECKED_CORPORA]:
            places = np.linspace(0, origin.pairs - 1, max(1, CHECKED_SHARDS // len(origins)))
            numbers = np.unique(np.searchsorted(starts, origin.first_id + places, "right") - 1)
            own = (pc.field("id") >= origin.first_id) & (
                pc.field("id") < origin.first_id + origin.pairs
            )
            tables = (
                Shard(corpus, n).read_kept("id", *SIDES).filter(own) for n in numbers.tolist()
            )
            sample = pa.concat_tables(
                t.take(np.arange(0, len(t), len(t) // CHECKED_ROWS + 1)) for t in tables
            )
            with about(origin.name) if len(origins) > 1 else nullcontext():
                check_languages(Pairs.of(sample, corpus.langs, load_identifier(self.identifier)))

    def models(self, corpus: Corpus) -> dict[str, dict[str, Any]]:
        return {"language_id": asdict(self.identifier)}

    def notes(self, corpus: Corpus) -> list[str]:
        identifier = load_identifier(self.identifier)
        return [
            f"{self.identifier.name} does not know {language.code} in this script, so the {side} "
            "side was scored without language ID. --lid takes a fastText model that does."
            for side, language in zip(SIDES, corpus.langs, strict=True)
            if identifier and not identifier.label_of(language)
        ]
