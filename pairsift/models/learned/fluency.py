"""A bigram language model for each side: perplexity, word order and words of the wrong language."""

from dataclasses import dataclass

import numpy as np

from pairsift.models.learned.vocabulary import UNKNOWN, Vocabulary
from pairsift.models.pairs import Columns, Pairs
from pairsift.models.text.bags import Bags
from pairsift.models.text.words import hash_bigrams

DISCOUNT = 0.75
CLEARLY_LIKELIER = 3  # in one language than in the other, as a log ratio


@dataclass(frozen=True)
class LanguageModel:
    """Interpolated absolute discounting. Contexts are the words, and then a sentence's start."""

    words: Vocabulary
    bigrams: Vocabulary
    totals: np.ndarray  # for each context, the bigrams that begin with it
    spare: np.ndarray  # and the share of its probability that goes to the unigram model

    @classmethod
    def learn(cls, sentences: Bags) -> "LanguageModel":
        words, hashed = Vocabulary.learn(sentences), hash_bigrams(sentences)
        bigrams = Vocabulary.learn(hashed, 1 if len(hashed.items) < 500_000 else 2)
        contexts, counts = words(sentences).previous(len(words)), bigrams(hashed).items
        seen = np.where(counts == UNKNOWN, 0, 1 - DISCOUNT / np.maximum(bigrams.counts[counts], 1))
        totals = np.maximum(np.bincount(contexts, minlength=len(words) + 1), 1)
        spare = 1 - np.bincount(contexts, seen, len(words) + 1) / totals
        return cls(words, bigrams, totals.astype(np.float32), spare.astype(np.float32))

    def probabilities(self, sentences: Bags) -> tuple[np.ndarray, np.ndarray]:
        """Of each word: alone, and after the one before it."""
        ids, bigrams = self.words(sentences), self.bigrams(hash_bigrams(sentences)).items
        contexts, alone = ids.previous(len(self.words)), self.words.frequency[ids.items]
        counts = np.where(
            bigrams == UNKNOWN, 0, self.bigrams.counts[bigrams].astype(np.float32) - DISCOUNT
        )
        return alone, counts / self.totals[contexts] + self.spare[contexts] * alone


@dataclass(frozen=True)
class Fluency:
    source: LanguageModel
    target: LanguageModel

    @classmethod
    def learn(cls, pairs: Pairs) -> "Fluency":
        return cls(*(LanguageModel.learn(side.words.stems) for side in pairs.sides))

    def score(self, pairs: Pairs) -> Columns:
        models, found = (self.source, self.target), []
        for side, own, other in zip(pairs.sides, models, models[::-1], strict=True):
            stems = side.words.stems
            alone, in_order = map(np.log, own.probabilities(stems))
            elsewhere = np.log(other.words.frequency[other.words(stems).items])
            native = ((alone - elsewhere) / CLEARLY_LIKELIER).clip(-1, 1)
            by_word = -in_order, in_order - alone, native.clip(min=0), -native.clip(max=0)
            found.append([stems.means(values) for values in by_word])
        surprise, order, native, foreign = np.stack(found, 1)
        return {
            "source_perplexity": np.exp(surprise[0]),
            "target_perplexity": np.exp(surprise[1]),
            "perplexity_ratio": np.exp(-abs(surprise[0] - surprise[1])),
            "word_order": order.min(0),
            "native_words": native.min(0),
            "foreign_words": foreign.max(0),
        }
