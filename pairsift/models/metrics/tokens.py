"""Sentences as tokens, and the tokens' weights."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, count

import numpy as np
import regex

from pairsift.data_schemas.language import UNSPACED_SCRIPTS
from pairsift.models import yisi
from pairsift.models.text.bags import Bags

_UNSPACED = "".join(rf"\p{{sc={script}}}" for script in UNSPACED_SCRIPTS)
_TOKEN = regex.compile(rf"(?V1)[[\w]--[{_UNSPACED}]]+|\X")
_split_chunk = lru_cache(maxsize=1 << 17)(_TOKEN.findall)


def tokenize(sentence: str) -> list[str]:
    """Words and single marks. In a script without spaces, each letter is a word."""
    return list(chain.from_iterable(map(_split_chunk, sentence.split())))


@dataclass(frozen=True)
class Tokens:
    types: Sequence[str]  # the distinct spellings
    ids: Bags  # each sentence's tokens, as places in `types`
    # For contextual similarity: unit vectors, and each token's row if they are not in its order.
    vectors: np.ndarray | None = None
    rows: Bags | None = None

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]], vectors: np.ndarray | None = None) -> "Tokens":
        places: dict[str, int] = defaultdict(count().__next__)
        items = np.fromiter(map(places.__getitem__, chain.from_iterable(sentences)), np.int64)
        return cls(list(places), Bags(items, np.cumsum([0, *map(len, sentences)])), vectors)


@dataclass(frozen=True)
class Weights:
    """idf from counts of the sentences that hold each token. With no counts, every weight is 1."""

    sentences: int = 0
    counts: Mapping[str, int] = field(default_factory=dict)
    lower: Callable[[str], str] = str.lower

    @classmethod
    def learn(
        cls, sentences: Sequence[Iterable[str]], lower: Callable[[str], str] = str.lower
    ) -> "Weights":
        return cls(len(sentences), Counter(chain.from_iterable(map(set, sentences))), lower)

    def __call__(self, tokens: Tokens) -> Bags:
        get = self.counts.get
        counts = np.array([get(it) or get(self.lower(it), 0) for it in tokens.types])
        return Bags(yisi.idf(counts, self.sentences)[tokens.ids.items], tokens.ids.offsets)
