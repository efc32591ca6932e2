"""A batch of sentence pairs. Each analysis of it is made once, when first asked for."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from pairsift.data_schemas.language import Language
from pairsift.models.language_id import Identifier, Verdict
from pairsift.models.once import lazy
from pairsift.models.text import literals
from pairsift.models.text.bags import Bags
from pairsift.models.text.characters import Text, decode
from pairsift.models.text.profile import Profile, profile


@dataclass
class Side:
    sentences: pa.Array | pa.ChunkedArray
    language: Language
    identifier: Identifier | None = None

    @lazy
    def text(self) -> Text:
        return decode(self.sentences, self.language.scripts)

    @lazy
    def profile(self) -> Profile:
        return profile(self.text)

    @lazy
    def numbers(self) -> Bags:
        return literals.find_numbers(self.text)

    @lazy
    def addresses(self) -> Bags:
        return literals.find_addresses(self.text)

    @lazy
    def punctuation(self) -> Bags:
        return literals.find_punctuation(self.text)

    @lazy
    def script_share(self) -> np.ndarray:
        """The share of the letters that are in the language's script; 1 if that is not known."""
        if not self.language.scripts:
            return np.ones(len(self.sentences))
        return self.profile.native / np.maximum(self.profile.letters, 1)

    @lazy
    def verdict(self) -> Verdict:
        """NaN where there is no identifier for the language."""
        if self.identifier and self.identifier.label_of(self.language):
            return self.identifier.judge(self.sentences, self.language)
        unknown = np.full(len(self.sentences), np.nan, np.float32)
        return Verdict(unknown, unknown)


@dataclass(frozen=True)
class Pairs:
    source: Side
    target: Side

    @classmethod
    def of(
        cls, table: pa.Table, langs: tuple[Language, Language], identifier: Identifier | None = None
    ) -> "Pairs":
        return cls(
            Side(table["source"], langs[0], identifier), Side(table["target"], langs[1], identifier)
        )

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.source, self.target
