"""Rules and language ID."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import SIDES, Reason
from pairsift.data_schemas.settings import RuleSettings
from pairsift.models.language_check import check_languages
from pairsift.models.language_id import IdentifierSpec, load_identifier
from pairsift.models.pairs import Pairs
from pairsift.models.rules import apply_rules
from pairsift.transforms.shard import Corpus, Shard
from pairsift.transforms.stage import Stage

CHECKED_SHARDS, CHECKED_ROWS = 4, 1000


class ApplyRules(Stage):
    """Sets `reason`, and adds each side's language confidence."""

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
        return pa.table(columns)

    def check(self, corpus: Corpus) -> None:
        """Raise if pairs from all over the corpus contradict its languages."""
        if not self.check_langs:
            return
        shards = corpus.every_shard()[:: -(-corpus.shards // CHECKED_SHARDS)]
        tables = (shard.read_kept(*SIDES) for shard in shards)
        sample = pa.concat_tables(
            t.take(np.arange(0, len(t), len(t) // CHECKED_ROWS + 1)) for t in tables
        )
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
