"""COMET (Rei et al. 2020) and CometKiwi on pairsift's encoder."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pairsift.data_schemas.comet import CometSettings
from pairsift.data_schemas.settings import DeviceSettings
from pairsift.errors import PairsiftError
from pairsift.models.comet import checkpoint
from pairsift.models.comet.checkpoint import REFERENCELESS, UNIFIED, Hyperparameters, not_ours
from pairsift.models.comet.pooling import Pooler, Texts
from pairsift.models.comet.regressor import Regressor
from pairsift.models.comet.unbabel import UnbabelComet, load_unbabel
from pairsift.models.encoder import files, hardware
from pairsift.models.encoder.tokenizer import Subwords
from pairsift.models.encoder.transformer import Transformer, is_supported
from pairsift.models.hub import revision_of
from pairsift.models.once import load_once
from pairsift.models.threads import Map

DEFAULT_MODELS = {True: "Unbabel/wmt22-comet-da", False: "Unbabel/wmt20-comet-qe-da"}
ESTIMATOR_ROWS = 512


@dataclass(frozen=True)
class CometSpec:
    """Enough to load the same model on any worker."""

    name: str
    revision: str
    device: str
    precision: str
    backend: str
    mix: str  # softmax or sparsemax
    kind: str
    inputs: tuple[str, ...]  # of src and ref, those that it reads
    ambiguous: bool = False

    @classmethod
    def resolve(
        cls, comet: CometSettings, on: DeviceSettings, source: bool = True, reference: bool = False
    ) -> "CometSpec":
        """Raises unless the model can work with the source, the reference or both, as given."""
        if not (source or comet.comet):
            raise PairsiftError("comet needs a source")
        name, own = comet.comet or DEFAULT_MODELS[reference], comet.comet_backend == "pairsift"
        device = hardware.choose_device(on.device)
        # int8 can move every score by several thousandths, so it runs only when it is asked for.
        precision = hardware.choose_precision(on.precision, device, False) if own else "float32"
        # The settings are small, so a model of the wrong kind is refused before its weights come.
        stated = checkpoint.read_yaml(checkpoint.find_checkpoint(name, weights=False))
        kind = stated["class_identifier"]
        if own and kind not in checkpoint.CLASSES:
            raise not_ours(f"the class {kind}")
        inputs = _choose_inputs(name, stated, source, reference)
        path = checkpoint.find_checkpoint(name)
        if own:
            settings = checkpoint.read_checkpoint(path)[0]
            stated = settings.model_dump()
            inputs = _choose_inputs(name, stated, source, reference)
        sparse = stated.get("layer_transformation") == "sparsemax"
        return cls(
            name,
            revision_of(
                name, path.parents[1], [checkpoint.SETTINGS, os.path.join(*path.parts[-2:])]
            ),
            device,
            precision,
            comet.comet_backend,
            comet.comet_mix or ("sparsemax" if sparse else "softmax"),
            kind,
            inputs,
            own and sparse and kind == UNIFIED and not comet.comet_mix,
        )

    def load(self) -> "Comet | UnbabelComet":
        return load_unbabel(self) if self.backend == "unbabel" else load_comet(self)

    def notes(self) -> list[str]:
        note = (
            f"{self.name} says sparsemax, which is what was used. Unified models that were saved "
            "before COMET 2.2.5 ran with softmax; if this is one, give --comet-mix softmax."
        )
        return [note] * self.ambiguous

    def signature(self) -> dict[str, object]:
        found = {"model": self.name, "revision": self.revision[:12], "mix": self.mix}
        return found | {"precision": self.precision, "backend": self.backend}

    def select(self, texts: Texts) -> Texts:
        sources = texts.sources if "src" in self.inputs else None
        return Texts(texts.hypotheses, sources, texts.references if "ref" in self.inputs else ())


def _choose_inputs(
    name: str, settings: Mapping[str, Any], source: bool, reference: bool
) -> tuple[str, ...]:
    given, kind = ["src"] * source + ["ref"] * reference, settings["class_identifier"]
    joint = kind in (UNIFIED, "xcomet_metric")
    read = ["src"] if kind == REFERENCELESS else ["src", "ref"]
    read = [it for it in read if not joint or it in settings.get("input_segments", read)]
    inputs = tuple(it for it in read if it in given)
    if not inputs or (not joint and len(inputs) < len(read)):
        lacking = "source" if "src" in read and not source else "reference"
        advice = f"; {DEFAULT_MODELS[False]} needs none" * (lacking == "reference")
        raise PairsiftError(f"--comet: {name} needs a {lacking}{advice}")
    return inputs


def load_pooler(
    settings: Hyperparameters, weights: Mapping[str, Tensor], device: str, precision: str
) -> Pooler:
    """The config and the tokenizer are not in a checkpoint, but in the model that it names."""
    option = "--comet's encoder"
    config = files.read_json(
        files.fetch_tokenizer(settings.pretrained_model, option) / "config.json"
    )
    if settings.encoder_model not in ("XLM-RoBERTa", "MiniLM", "BERT") or not is_supported(config):
        raise not_ours(f"the encoder {settings.pretrained_model}")
    if settings.encoder_model == "BERT" and settings.class_identifier == UNIFIED:
        raise not_ours("a unified model over BERT")
    if settings.pool == "default":
        settings = settings.model_copy(update={"pool": "cls", "layer": config["num_hidden_layers"]})
    if settings.layer not in ("mix", *range(config["num_hidden_layers"] + 1)):
        raise PairsiftError(f"--comet: {settings.pretrained_model} has no layer {settings.layer}")
    subwords = Subwords(files.fetch_tokenizer(settings.tokenizer, option))
    subwords.lower = False  # a setting of sentence-transformers, which COMET does not read
    transformer = Transformer(config, weights, hardware.make_arithmetic(device, precision))
    return Pooler(settings, transformer, subwords)


class Comet:
    def __init__(self, spec: CometSpec) -> None:
        self.spec = spec
        path = checkpoint.find_checkpoint(spec.name, spec.revision)
        settings, weights = checkpoint.read_checkpoint(path)
        settings.layer_transformation = "sparsemax" if spec.mix == "sparsemax" else "softmax"
        with files.reading(spec.name, "--comet"):
            own = checkpoint.under(checkpoint.ENCODER, weights)
            self.pooler = load_pooler(settings, own, spec.device, spec.precision)
            layers = len(self.pooler.transformer.layers) + 1
            self.regressor = Regressor.read(self.pooler.settings, weights, layers, spec.device)

    @classmethod
    def load(cls, name: str | os.PathLike[str], references: bool = True, **options: str) -> "Comet":
        """The options are `device` and `precision`."""
        wanted = CometSettings.parse(comet=name), DeviceSettings.parse(**options)
        return load_comet(CometSpec.resolve(*wanted, reference=references))

    def score(
        self,
        hypotheses: Sequence[str],
        sources: Sequence[str] | None = None,
        references: Sequence[Sequence[str]] = (),
        spread: Map = map,
    ) -> np.ndarray:
        """`references` has a list for each translator, and the scores against them are averaged."""
        inputs = self.pooler.tokenize(self.spec.select(Texts(hypotheses, sources, references)))
        vectors = self.pooler.pool(inputs.sequences, self.regressor.layer_weights(), spread)
        unique, places = np.unique(inputs.places, axis=1, return_inverse=True)
        lots = np.array_split(unique, -(-unique.shape[1] // ESTIMATOR_ROWS), 1)
        scores = spread(lambda lot: self.regressor([vectors[it] for it in lot]), lots)
        return self.checked(torch.cat(list(scores)))[places.ravel()]

    def checked(self, scores: Tensor) -> np.ndarray:
        return hardware.check_finite(scores, self.spec.name, self.spec.precision).cpu().numpy()


def load_comet(spec: CometSpec) -> Comet:
    return _load(hardware.on_own_device(spec))


@load_once
def _load(spec: CometSpec) -> Comet:
    return Comet(spec)
