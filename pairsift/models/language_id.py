"""Language identification: CLD2, which needs no download, or any fastText model."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pycld2

from pairsift.data_schemas.language import Language, find_language
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.mirror import mirror
from pairsift.models import cld2, sidecar
from pairsift.models.hub import downloading
from pairsift.models.once import load_once
from pairsift.models.text.characters import Sentences, as_array, utf8_buffers

# Identifiers mix these up so often that one is no evidence against another.
LOOKALIKES = [
    set(group.split())
    for group in (
        "bs hr sr cnr",
        "id ms",
        "no nn da",
        "gl pt",
        "zh yue wuu lzh",
        "ar arz ary ars acm apc ajp aeb acq",
        "fa mzn glk",
        "en sco pcm",
        "hi bho mai mag awa hne",
        "rw rn",
        "xh zu nr ss",
        "st tn nso",
        "bo dz",
    )
]
GUESSES = 3
WORTH_A_PROCESS = 10_000  # sentences


class Verdict(NamedTuple):
    """For each sentence, in [0, 1]."""

    own: np.ndarray  # the confidence that it is in the expected language
    other: np.ndarray  # and in the likeliest other one


class Identifier(ABC):
    def __init__(self, labels: Iterable[str]) -> None:
        self.labels = list(labels)
        self.languages = [find_language(label.removeprefix("__label__")) for label in self.labels]

    @abstractmethod
    def guess(self, sentences: Sentences, hint: str | None) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest labels' numbers, and their weights: both (sentences, GUESSES)."""

    def label_of(self, language: Language) -> str | None:
        """None if the identifier does not know the language."""
        for label, known in zip(self.labels, self.languages, strict=True):
            if known and (known.code, known.usual_script) == (language.code, language.usual_script):
                return label
        return None

    def judge(self, sentences: Sentences, language: Language) -> Verdict:
        alike = next((group for group in LOOKALIKES if language.code in group), {language.code})
        own = np.array([bool(it and it.code in alike) for it in self.languages])
        other = np.array([it is not None for it in self.languages]) & ~own
        coded = as_array(sentences).dictionary_encode()  # a crawl repeats itself
        numbers, weights = self.guess(coded.dictionary, self.label_of(language))
        verdict = (weights * own[numbers]).sum(1).clip(0, 1), (weights * other[numbers]).max(1)
        return Verdict(*(it[coded.indices.to_numpy()] for it in verdict))


class Cld2(Identifier):
    def __init__(self) -> None:
        super().__init__(cld2.LABELS)

    def guess(self, sentences: Sentences, hint: str | None) -> tuple[np.ndarray, np.ndarray]:
        data, offsets = utf8_buffers(sentences)
        job = data[offsets[0] : offsets[-1]].tobytes(), (offsets - offsets[0]).tolist(), hint
        large = len(sentences) >= WORTH_A_PROCESS
        found = sidecar.call(cld2.detect, *job) if large else cld2.detect(*job)
        numbers, percents, scores = np.array(found).reshape(-1, GUESSES, 3).transpose(2, 0, 1)
        weights = (numbers >= 0) * percents / 100 * np.minimum(scores / cld2.SURE_SCORE, 1)
        return numbers.clip(min=0).astype(np.int32), weights


class FastText(Identifier):
    def __init__(self, path: str) -> None:
        import fasttext

        try:
            self.model = fasttext.load_model(path)
            self.model.predict([""])
        except ValueError as error:
            raise PairsiftError(f"--lid: {path} is not a fastText classifier ({error})") from None
        super().__init__(self.model.get_labels())

    def guess(self, sentences: Sentences, hint: str | None) -> tuple[np.ndarray, np.ndarray]:
        number = {label: n for n, label in enumerate(self.labels)}
        numbers = np.zeros((len(sentences), GUESSES), np.int32)
        weights = np.zeros(numbers.shape, np.float32)
        found = self.model.predict(as_array(sentences).to_pylist(), k=GUESSES)
        for row, (labels, chances) in enumerate(zip(*found, strict=True)):
            numbers[row, : len(labels)] = [number[label] for label in labels]
            weights[row, : len(labels)] = chances
        return numbers, weights


@dataclass(frozen=True)
class IdentifierSpec:
    """Enough to load the same identifier on any worker."""

    name: str
    revision: str

    @classmethod
    def resolve(cls, name: str) -> "IdentifierSpec":
        if name in ("cld2", "off"):
            return cls(name, pycld2.__version__ if name == "cld2" else "")
        return cls(name, storage.hash_file(_model_file(name)))


@load_once
def load_identifier(spec: IdentifierSpec) -> Identifier | None:
    if spec.name == "off":
        return None
    return Cld2() if spec.name == "cld2" else FastText(_model_file(spec.name))


def _model_file(name: str) -> str:
    if not storage.is_local(name):
        return str(mirror(name))
    if os.path.isfile(name):
        return name
    repository, _, file = name.partition(":")
    if repository.count("/") != 1 or repository.endswith((".bin", ".ftz")):
        raise PairsiftError(f"--lid: {name} is neither a file nor a hub name such as OWNER/REPO")
    from huggingface_hub import hf_hub_download

    with downloading(name, "--lid"):
        return hf_hub_download(repository, file or "model.bin")
