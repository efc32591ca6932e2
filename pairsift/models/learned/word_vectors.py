"""One language's static word vectors, and the mapping of one such space onto another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import regex

from pairsift.errors import PairsiftError
from pairsift.models.learned.vocabulary import UNKNOWN, Vocabulary
from pairsift.models.products import unit_rows
from pairsift.models.text.bags import Bags
from pairsift.models.text.characters import decode
from pairsift.models.text.words import find_words


@dataclass(frozen=True)
class WordVectors:
    vocabulary: Vocabulary
    vectors: np.ndarray  # a row of unit length for each word, and zeros for the unknown one

    @classmethod
    def of(
        cls, words: Sequence[str], vectors: np.ndarray, corpus: Bags | None = None
    ) -> "WordVectors":
        """From a vector file's content, with idf from a corpus's hashed words.

        Words are matched in lower case, where the first spelling wins: files list frequent words
        first. Entries that are not one word, such as phrases and punctuation, are left out.
        """
        hashed = find_words(decode(words)).hashes
        plain = np.array(
            [regex.fullmatch(r"[\p{L}\p{M}\d]+", word) is not None for word in words], bool
        )
        single = np.flatnonzero((hashed.sizes == 1) & plain)
        keys = hashed.items[hashed.offsets[single]]
        firsts = np.sort(np.unique(keys, return_index=True)[1])
        rows = np.vstack(
            [np.zeros((1, vectors.shape[1]), np.float32), unit_rows(vectors[single[firsts]])]
        )
        return cls(Vocabulary.counted(keys[firsts], corpus or hashed), rows)

    def numbers(self, words: Sequence[str]) -> np.ndarray:
        """Each word's row, which is 0 if it has no vector."""
        ids = self.vocabulary(find_words(decode(words)).hashes)
        return np.where(ids.sizes == 1, np.append(ids.items, UNKNOWN)[ids.offsets[:-1]], UNKNOWN)

    def centred(self) -> "WordVectors":
        """With the mean of the vectors taken out, which all words have in common."""
        vectors = unit_rows(self.vectors - self.vectors.sum(0) / max(len(self.vectors) - 1, 1))
        vectors[UNKNOWN] = 0
        return replace(self, vectors=vectors)


@dataclass(frozen=True)
class Spaces:
    """Two languages' vectors in one space."""

    source: WordVectors
    target: WordVectors

    def __post_init__(self) -> None:
        widths = self.source.vectors.shape[1], self.target.vectors.shape[1]
        if widths[0] != widths[1]:
            raise PairsiftError(
                f"--vectors have {widths[0]} and {widths[1]} dimensions, so they do not share a "
                "space; --dictionary maps them onto one"
            )


def map_spaces(
    source: WordVectors, target: WordVectors, dictionary: Iterable[Sequence[str]]
) -> Spaces:
    """Centre two monolingual spaces, and rotate them so that a dictionary's pairs lie closest."""
    source, target, entries = source.centred(), target.centred(), list(dictionary)
    left, right = (
        space.numbers([it[n] for it in entries]) for n, space in enumerate((source, target))
    )
    found = (left != UNKNOWN) & (right != UNKNOWN)
    needed = min(source.vectors.shape[1], target.vectors.shape[1])
    if found.sum() < needed:
        raise PairsiftError(
            f"--dictionary: only {found.sum()} of its {len(entries)} word pairs have vectors on "
            f"both sides, and {needed} are needed. A line is a source word, then a target word."
        )
    products = source.vectors[left[found]].T @ target.vectors[right[found]]
    u, _, v = np.linalg.svd(products, full_matrices=False)
    return Spaces(
        replace(source, vectors=unit_rows(source.vectors @ u)),
        replace(target, vectors=unit_rows(target.vectors @ v.T)),
    )
