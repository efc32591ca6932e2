"""A model's subword tokenizer, and its window."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from tokenizers.pre_tokenizers import ByteLevel

from pairsift.models.encoder.files import read_json
from pairsift.models.encoder.transformer import first_position
from pairsift.models.text.bags import Bags

CHUNK = 4096  # sentences tokenised at once; the library's own objects are large


def _load(folder: Path) -> Tokenizer:
    if (path := folder / "tokenizer.json").exists():
        return Tokenizer.from_file(str(path))
    from transformers import AutoTokenizer  # takes seconds to import

    return AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer


class Subwords:
    def __init__(self, folder: Path) -> None:
        config = read_json(folder / "config.json")
        options = read_json(folder / "sentence_bert_config.json")
        self.backend = _load(folder)
        self.backend.no_truncation()
        self.backend.no_padding()
        self.lower = options.get("do_lower_case", False)
        self.byte_level = isinstance(self.backend.pre_tokenizer, ByteLevel)
        self.size = self.backend.get_vocab_size()
        probe = self.backend.encode("a")
        inside = np.flatnonzero(np.array(probe.special_tokens_mask) == 0)
        self.opening = np.array(probe.ids[: inside[0]], np.int32)
        self.closing = np.array(probe.ids[inside[-1] + 1 :], np.int32)
        positions = config.get("max_position_embeddings", 512) - first_position(config)
        stated = read_json(folder / "tokenizer_config.json").get("model_max_length")
        limit = int(min(options.get("max_seq_length") or stated or positions, positions))
        self.window = limit - len(self.opening) - len(self.closing)

    def __call__(self, sentences: Sequence[str], leading: str = "") -> Bags:
        """Token ids, with no special tokens and nothing cut off. `leading` goes before any text."""
        ids: list[np.ndarray] = [np.zeros(0, np.int32)]
        sizes = [0]
        for start in range(0, len(sentences), CHUNK):
            chunk = [
                it and leading + it for it in map(self._prepare, sentences[start : start + CHUNK])
            ]
            found = [
                it.ids for it in self.backend.encode_batch_fast(chunk, add_special_tokens=False)
            ]
            sizes += map(len, found)
            ids.append(np.fromiter(chain.from_iterable(found), np.int32))
        return Bags(np.concatenate(ids), np.cumsum(sizes))

    def names(self, ids: np.ndarray) -> list[str]:
        return [self.backend.id_to_token(it) or "" for it in ids.tolist()]

    def spell(self, sentences: Sequence[str]) -> list[list[str]]:
        ids = self(sentences)
        return [self.names(ids.of(number)) for number in range(len(sentences))]

    def words_of(self, sentences: Sequence[str]) -> list[list[int]]:
        """For each token, which of its sentence's space-separated words it ends in."""
        texts = list(map(self._prepare, sentences))
        found = self.backend.encode_batch(texts, add_special_tokens=False)
        return [
            [text.count(" ", 0, end) for _, end in it.offsets]
            for text, it in zip(texts, found, strict=True)
        ]

    def split_words(self, sentence: str) -> tuple[list[str], list[int]]:
        """The words as the tokenizer sees them, and the number of each one's first token."""
        text = self._prepare(sentence)
        found = self.backend.encode(text, add_special_tokens=False)
        starts = np.flatnonzero(np.diff([it or 0 for it in found.word_ids], prepend=-1)).tolist()
        spans = zip(starts, [*starts[1:], len(found)], strict=False)
        return [
            text[found.offsets[a][0] : found.offsets[b - 1][1]].strip() for a, b in spans
        ], starts

    def _prepare(self, sentence: str) -> str:
        return sentence.strip().lower() if self.lower else sentence.strip()

    def windows(self, ids: np.ndarray) -> list[np.ndarray]:
        """A sentence in as few equal parts as fit the model, each between special tokens."""
        parts = (
            [ids] if len(ids) <= self.window else np.array_split(ids, -(-len(ids) // self.window))
        )
        return [np.concatenate([self.opening, part, self.closing]) for part in parts]
