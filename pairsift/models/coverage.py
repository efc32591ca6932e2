"""Bigram coverage (Lo et al. 2018): demote a pair that adds no bigram to those ranked above it.

Visiting pairs best first, a pair is novel exactly when it is the best-ranked holder of one of its
bigrams. That holder can be found for each bigram apart, in any order.
"""

import numpy as np

from pairsift.data_schemas.settings import CoverageSettings
from pairsift.models.text.bags import Bags
from pairsift.models.text.characters import Sentences, decode
from pairsift.models.text.words import find_words, hash_bigrams


def find_bigrams(sentences: Sentences) -> Bags:
    """The hash of each two neighbouring words. A one-word sentence has none."""
    words = find_words(decode(sentences)).hashes
    return hash_bigrams(words).keep(~words.firsts)


def demote(quality: np.ndarray, novel: np.ndarray, settings: CoverageSettings) -> np.ndarray:
    """Final scores, from qualities strictly between 0 and 1."""
    demoted = quality - 1 if settings.coverage == "hard" else quality * settings.coverage_discount
    return np.where(novel, quality, demoted)
