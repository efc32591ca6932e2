"""Two ways from a batch of token ids to token and sentence vectors."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from pairsift.models.encoder.batch import Batch
from pairsift.models.encoder.head import Head
from pairsift.models.encoder.transformer import Transformer


class Network(Protocol):
    batch_tokens: int

    def layers(self, batch: Batch, wanted: Sequence[int]) -> list[Tensor]:
        """(tokens, width) for each of the ascending layers; 0 is the embeddings."""
        ...

    def __call__(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """(tokens, width) and (sentences, width)."""
        ...


class TunedNetwork:
    def __init__(self, transformer: Transformer, head: Head) -> None:
        self.transformer, self.head = transformer, head
        self.batch_tokens = transformer.arithmetic.batch_tokens

    def layers(self, batch: Batch, wanted: Sequence[int]) -> list[Tensor]:
        states = islice(self.transformer.states(batch), wanted[-1] + 1)
        return [state for number, state in enumerate(states) if number in wanted]

    def __call__(self, batch: Batch) -> tuple[Tensor, Tensor]:
        [states] = self.layers(batch, [len(self.transformer.layers)])
        return states, self.head(states, batch)


class GeneralNetwork:
    """Any other architecture, padded, through sentence-transformers."""

    batch_tokens = 2048

    def __init__(self, folder: Path, device: str, precision: str) -> None:
        from sentence_transformers import SentenceTransformer

        self.model = SentenceTransformer(str(folder), device=device, trust_remote_code=False)
        self.model.to(getattr(torch, precision)).eval()

    def _pad(self, batch: Batch) -> tuple[Tensor, Tensor]:
        sentences = list(batch.ids.split(batch.lengths.tolist()))
        ids = pad_sequence(sentences, True, self.model.tokenizer.pad_token_id or 0)
        return ids, pad_sequence([torch.ones_like(sentence) for sentence in sentences], True)

    def layers(self, batch: Batch, wanted: Sequence[int]) -> list[Tensor]:
        ids, mask = self._pad(batch)
        out = self.model[0].auto_model(
            input_ids=ids, attention_mask=mask, output_hidden_states=True
        )
        return [out.hidden_states[number][mask.bool()] for number in wanted]

    def __call__(self, batch: Batch) -> tuple[Tensor, Tensor]:
        ids, mask = self._pad(batch)
        out = self.model({"input_ids": ids, "attention_mask": mask})
        return out["token_embeddings"][mask.bool()], out["sentence_embedding"].float()
