"""The encoder: token and sentence vectors from one pass, for sentences of any length."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pairsift.data_schemas.settings import EncoderSettings
from pairsift.errors import PairsiftError
from pairsift.models.encoder import files, hardware
from pairsift.models.encoder.batch import Batch
from pairsift.models.encoder.batching import Batcher
from pairsift.models.encoder.head import Head
from pairsift.models.encoder.networks import GeneralNetwork, Network, TunedNetwork
from pairsift.models.encoder.plan import Plan
from pairsift.models.encoder.tokenizer import Subwords
from pairsift.models.encoder.transformer import Transformer, is_supported
from pairsift.models.once import load_once
from pairsift.models.text.bags import Bags


@dataclass(frozen=True)
class EncoderSpec:
    """Enough to load the same encoder on any worker, with nothing left to choose."""

    name: str
    revision: str
    device: str
    precision: str
    depth: int  # layers

    @classmethod
    def resolve(cls, settings: EncoderSettings) -> "EncoderSpec":
        device = hardware.choose_device(settings.device)
        precision = hardware.choose_precision(settings.precision, device)
        folder = files.fetch(settings.encoder)
        with files.reading(settings.encoder):
            tuned = _tuned_head(folder, "cpu") is not None
            config = files.read_json(folder / "config.json")
            depth = (
                config.get("num_hidden_layers") or config.get("n_layers") or config["num_layers"]
            )
        if precision == "int8" and not tuned:
            if settings.precision == "int8":
                raise PairsiftError("--precision int8 needs a model of the BERT or XLM-R family")
            precision = "float32"
        revision = files.revision_of(settings.encoder, folder)
        return cls(settings.encoder, revision, device, precision, depth)

    def load(self) -> "Encoder":
        """One copy for each device, which a process's threads share."""
        return _load(hardware.on_own_device(self))

    @property
    def subwords(self) -> Subwords:
        """The tokenizer alone, for steps that run where there may be no GPU."""
        return _load_subwords(self.name, self.revision)

    def layer_number(self, layer: int) -> int:
        """From 0, the embeddings; a negative one counts back from the last, which is -1."""
        if not -self.depth - 1 <= layer <= self.depth:
            raise PairsiftError(f"{self.name} has {self.depth} layers, so no layer {layer}")
        return layer % (self.depth + 1)


class Encoding(NamedTuple):
    tokens: Tensor  # (tokens, width), in the order of the ids given; no special tokens
    sentences: Tensor  # (sentences, width), float32 of unit length


class LayerOutput(NamedTuple):
    tokens: np.ndarray  # (tokens, width), as in `Encoding`
    special: np.ndarray  # (sentences, special tokens, width), of each sentence's first window


class Encoder:
    def __init__(self, spec: EncoderSpec) -> None:
        self.spec, self.device = spec, torch.device(spec.device)
        folder = files.fetch(spec.name, spec.revision)
        self.network: Network
        with files.reading(spec.name):
            self.subwords = spec.subwords
            if head := _tuned_head(folder, spec.device):
                config = files.read_json(folder / "config.json")
                arithmetic = hardware.make_arithmetic(spec.device, spec.precision)
                transformer = Transformer(config, files.read_weights(folder), arithmetic)
                self.network = TunedNetwork(transformer, head)
            else:
                self.network = GeneralNetwork(folder, spec.device, spec.precision)
        self.batcher = Batcher(self.device, self.network.batch_tokens)

    @classmethod
    def load(cls, name: str | os.PathLike[str] | None = None, **options: str) -> "Encoder":
        """The default encoder or a named one. The options are `device` and `precision`."""
        named = {"encoder": name} if name else {}
        return EncoderSpec.resolve(EncoderSettings.parse(**named, **options)).load()

    def encode(self, sentences: Sequence[str]) -> Encoding:
        ids = self.subwords(sentences)
        return self.batcher.shrinking(lambda: self.encode_ids(ids))

    @torch.inference_mode()
    def encode_ids(self, ids: Bags) -> Encoding:
        """A sentence longer than the window is encoded in parts, and its vector is their mean."""
        if not len(ids.sizes):
            return Encoding(torch.zeros(0, 0), torch.zeros(0, 0))
        plan = Plan.of(ids, self.subwords, self.batcher.tokens)
        outputs = [self.network(Batch.pack(windows, self.device)) for windows in plan.batches]
        states, vectors = (torch.cat(tensors) for tensors in zip(*outputs, strict=True))
        vectors = functional.normalize(vectors[plan.places], dim=1)
        counts = torch.tensor(plan.counts, device=self.device)
        sentences = self._checked(torch.segment_reduce(vectors, "sum", lengths=counts))
        return Encoding(states[plan.token_rows], functional.normalize(sentences, dim=1))

    def encode_layers(self, ids: Bags, layers: Sequence[int]) -> list[LayerOutput]:
        """For each of the ascending layers. No layer past the last of them is run."""
        return self.batcher.shrinking(lambda: self._encode_layers(ids, layers))

    @torch.inference_mode()
    def _encode_layers(self, ids: Bags, layers: Sequence[int]) -> list[LayerOutput]:
        plan = Plan.of(ids, self.subwords, self.batcher.tokens)
        with self.batcher.turn:
            outputs = [
                self.network.layers(Batch.pack(it, self.device), layers) for it in plan.batches
            ]
            states = [
                self._checked(torch.cat(it)).float().cpu().numpy()
                for it in zip(*outputs, strict=True)
            ]
        return [LayerOutput(it[plan.token_rows], it[plan.special_rows]) for it in states]

    def _checked(self, values: Tensor) -> Tensor:
        return hardware.check_finite(values, self.spec.name, self.spec.precision)


@load_once
def _load_subwords(name: str, revision: str) -> Subwords:
    folder = files.fetch_tokenizer(name, "--encoder", revision)
    with files.reading(name):
        return Subwords(folder)


@load_once
def _load(spec: EncoderSpec) -> Encoder:
    return Encoder(spec)


def _tuned_head(folder: Path, device: str) -> Head | None:
    """The model's head if the tuned network can run all of the model."""
    if is_supported(files.read_json(folder / "config.json")) and files.weight_file(folder):
        return Head.read(folder, device)
    return None
