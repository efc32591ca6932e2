"""The token similarities that tell YiSi-0, YiSi-1 and YiSi-2 apart.

Each is given two equally long lists of sentences, and yields a (left tokens, right tokens) matrix
for each two.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from pairsift.errors import PairsiftError
from pairsift.models.compiled import kernel
from pairsift.models.metrics.tokens import Tokens
from pairsift.models.products import unit_rows, word_similarities

Similarity = Callable[[Tokens, Tokens], Iterator[np.ndarray]]


def _spans(tokens: Tokens) -> Iterator[slice]:
    offsets = tokens.ids.offsets.tolist()
    return map(slice, offsets, offsets[1:])


def _number_alike(*lists: Sequence[str]) -> list[np.ndarray]:
    """Numbers that are equal where the strings are."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    return [np.array([numbers[it] for it in strings], np.uint64) for strings in lists]


def exact(left: Tokens, right: Tokens) -> Iterator[np.ndarray]:
    a, b = _number_alike(left.types, right.types)
    a, b = a[left.ids.items], b[right.ids.items]
    for i, j in zip(_spans(left), _spans(right), strict=True):
        yield np.where(a[i, None] == b[j], np.float32(1), np.float32(1e-5))


def _vectors(tokens: Tokens) -> Iterator[np.ndarray]:
    if tokens.vectors is None:
        raise ValueError("contextual similarity needs the tokens' vectors")
    for span in _spans(tokens):
        yield tokens.vectors[tokens.rows.items[span] if tokens.rows else span]


def contextual(left: Tokens, right: Tokens) -> Iterator[np.ndarray]:
    return (a @ b.T for a, b in zip(_vectors(left), _vectors(right), strict=True))


@dataclass(frozen=True)
class Substring:
    """Twice the longest common substring, over the two lengths."""

    in_bytes: bool = False

    def __call__(self, left: Tokens, right: Tokens) -> Iterator[np.ndarray]:
        spellings = *self._spell(left.types), *self._spell(right.types)
        for i, j in zip(_spans(left), _spans(right), strict=True):
            yield _substring_matrix(left.ids.items[i], right.ids.items[j], *spellings)

    def _spell(self, types: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        if self.in_bytes:
            types = [it.encode(errors="surrogateescape").decode("latin-1") for it in types]
        letters = np.frombuffer("".join(types).encode("utf-32-le", "surrogatepass"), np.uint32)
        return letters, np.cumsum([0, *map(len, types)])


@kernel
def _substring_matrix(
    left: np.ndarray,
    right: np.ndarray,
    a: np.ndarray,
    a_starts: np.ndarray,
    b: np.ndarray,
    b_starts: np.ndarray,
) -> np.ndarray:
    # The right sentence is laid out once, with a gap after each token that no letter matches.
    ends = np.cumsum(b_starts[right + 1] - b_starts[right] + 1)
    line = np.full(ends[-1] if len(right) else 0, 0xFFFFFFFF, np.uint32)
    for j, token in enumerate(right):
        for k in range(b_starts[token + 1] - b_starts[token]):
            line[(ends[j - 1] if j else 0) + k] = b[b_starts[token] + k]
    out = np.empty((len(left), len(right)), np.float32)
    runs, following = np.zeros(len(line) + 1, np.int32), np.zeros(len(line) + 1, np.int32)
    longest = np.zeros(len(line), np.int32)
    for i, token in enumerate(left):
        runs[:], longest[:] = 0, 0
        for letter in a[a_starts[token] : a_starts[token + 1]]:
            for k in range(len(line)):
                run = np.int32(runs[k] + 1) if line[k] == letter else np.int32(0)
                following[k + 1], longest[k] = run, max(longest[k], run)
            runs, following = following, runs
        start, size = 0, a_starts[token + 1] - a_starts[token]
        for j, end in enumerate(ends):
            best = 0
            for k in range(start, end):
                best = max(best, longest[np.uint64(k)])
            out[i, j], start = 2 * best / (size + end - start - 1), end
    return out


class VectorTable:
    """A vector file's rows at unit length. Row 0 is for a word with no vector."""

    def __init__(self, words: Sequence[str], vectors: np.ndarray) -> None:
        self.rows = {word: row for row, word in enumerate(words, 1)}
        self.vectors = np.vstack([np.zeros((1, vectors.shape[1]), np.float32), unit_rows(vectors)])

    def find(self, words: Sequence[str], lowered: Sequence[str]) -> np.ndarray:
        get, unknown = self.rows.get, self.rows.get("<unk>", 0)
        return np.array(
            [get(word) or get(low, unknown) for word, low in zip(words, lowered, strict=True)],
            np.int32,
        )


@dataclass(frozen=True)
class Static:
    """The cosine of word vectors, or 1 for the same word in any case.

    Across two tables the same spelling counts only if one of them lacks it, as with a name.
    `renamed` replaces left words before their vectors are looked up.
    """

    left: VectorTable
    right: VectorTable
    lower: Callable[[str], str] = str.lower
    renamed: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        if self.left.vectors.shape[1] != self.right.vectors.shape[1]:
            raise PairsiftError("the two languages' vectors differ in size, so they share no space")

    def __call__(self, left: Tokens, right: Tokens) -> Iterator[np.ndarray]:
        lowered = [list(map(self.lower, side.types)) for side in (left, right)]
        keys, sides = _number_alike(*lowered), []
        for n, (side, table) in enumerate(((left, self.left), (right, self.right))):
            words, low = side.types, lowered[n]
            copyable = np.array(
                [self.left is self.right or it not in table.rows for it in words], bool
            )
            if self.renamed and n == 0:
                words = [
                    self.renamed.get(a, self.renamed.get(b, a))
                    for a, b in zip(words, low, strict=True)
                ]
                low = list(map(self.lower, words))
            sides.append([it[side.ids.items] for it in (keys[n], copyable, table.find(words, low))])
        (a, b, c), (d, e, f) = sides
        for i, j in zip(_spans(left), _spans(right), strict=True):
            yield word_similarities(
                a[i], b[i], c[i], self.left.vectors, d[j], e[j], f[j], self.right.vectors
            )
