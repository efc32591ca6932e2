"""A batch of sentence pairs. Each analysis of it is made once, when first asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from pairsift.data_schemas.columns import SIDES
from pairsift.data_schemas.language import Language, parse_language
from pairsift.models.language_id import Identifier, Verdict
from pairsift.models.once import lazy
from pairsift.models.text import literals
from pairsift.models.text.bags import Bags
from pairsift.models.text.characters import Sentences, Text, as_array, decode
from pairsift.models.text.profile import Profile, profile, skeletons
from pairsift.models.text.words import Words, find_words

Columns = dict[str, np.ndarray]


@dataclass
class Side:
    sentences: pa.Array | pa.ChunkedArray
    language: Language
    identifier: Identifier | None = None
    judged: np.ndarray | None = None  # if set, the rows that are worth the identifier's time

    def take(self, rows: np.ndarray) -> "Side":
        return Side(self.sentences.take(rows), self.language, self.identifier)

    @lazy
    def text(self) -> Text:
        return decode(self.sentences, self.language.scripts)

    @lazy
    def profile(self) -> Profile:
        return profile(self.text)

    @lazy
    def skeleton(self) -> np.ndarray:
        return skeletons(self.text)

    @lazy
    def words(self) -> Words:
        return find_words(self.text)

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
        found = np.full((2, len(self.sentences)), np.nan, np.float32)
        if self.identifier and self.identifier.label_of(self.language):
            rows = np.ones(len(self.sentences), bool) if self.judged is None else self.judged
            found[:, rows] = self.identifier.judge(self.sentences.filter(rows), self.language)
        return Verdict(*found)

    @property
    def language_confidence(self) -> np.ndarray:
        """From -1, surely another language, to 1."""
        return self.verdict.own - self.verdict.other


@dataclass(frozen=True)
class Pairs:
    source: Side
    target: Side
    # For YiSi-1: a machine translation of one side, as a third side in the other's language.
    translation: Side | None = None
    translated: str = "source"

    @classmethod
    def of(
        cls, table: pa.Table, langs: tuple[Language, Language], identifier: Identifier | None = None
    ) -> "Pairs":
        return cls(
            Side(table["source"], langs[0], identifier), Side(table["target"], langs[1], identifier)
        )

    @classmethod
    def from_lists(
        cls,
        sources: Sequence[str],
        targets: Sequence[str],
        langs: Sequence[str],
        identifier: Identifier | None = None,
    ) -> "Pairs":
        source, target = map(parse_language, langs)
        return cls.of(
            pa.table([as_array(sources), as_array(targets)], SIDES), (source, target), identifier
        )

    def __len__(self) -> int:
        return len(self.source.sentences)

    def take(self, rows: np.ndarray, target_rows: np.ndarray | None = None) -> "Pairs":
        """Some of the pairs, or with `target_rows`, other pairings of their sentences."""
        return Pairs(
            self.source.take(rows),
            self.target.take(rows if target_rows is None else target_rows),
            self.translation and self.translation.take(rows),
            self.translated,
        )

    def with_translation(self, sentences: Sentences, translated: str = "source") -> "Pairs":
        """Add machine translations of the `translated` side. A missing one is None or blank."""
        language = self.sides[1 - SIDES.index(translated)].language
        side = Side(as_array(sentences).fill_null(""), language)
        return replace(self, translation=side, translated=translated)

    def mismatched(self) -> "Pairs":
        """Each source with another pair's target of about the right length."""
        order = np.argsort(self.target.profile.length, kind="stable")
        return self.take(order, np.roll(order, 1))

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.source, self.target
