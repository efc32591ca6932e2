"""Machine translation by a Hugging Face sequence-to-sequence model, for YiSi-1."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.utils.logging import disable_progress_bar

from pairsift.data_schemas.language import Language, find_language
from pairsift.errors import PairsiftError
from pairsift.models.encoder import files, hardware
from pairsift.models.lots import cut_by_budget
from pairsift.models.once import load_once

MAX_TOKENS, BATCH_TOKENS = 256, 1024


@dataclass(frozen=True)
class TranslatorSpec:
    name: str
    revision: str
    device: str

    @classmethod
    def resolve(cls, name: str, device: str) -> "TranslatorSpec":
        folder = files.fetch(name, option="--translator")
        return cls(name, files.revision_of(name, folder), hardware.choose_device(device))


class Translator:
    """T5 is told the languages by a prefix, and NLLB, M2M-100 and mBART by language tokens. Any
    other model is taken to translate in this direction alone."""

    def __init__(self, spec: TranslatorSpec, source: Language, target: Language) -> None:
        folder = files.fetch(spec.name, spec.revision, "--translator")
        disable_progress_bar()
        with files.reading(spec.name, "--translator"):
            self.tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            model = AutoModelForSeq2SeqLM.from_pretrained(folder, trust_remote_code=False)
        self.model, self.lock = model.to(spec.device).eval(), threading.Lock()
        self.prefix, self.options = "", {"num_beams": 1, "do_sample": False}
        tasks = getattr(model.config, "task_specific_params", None) or {}
        if directions := [task for task in tasks if task.startswith("translation_")]:
            wanted = f"translation_{source.code}_to_{target.code}"
            if wanted not in directions:
                raise PairsiftError(
                    f"--translator: {spec.name} has {', '.join(directions)} but not {wanted}; "
                    "--translated-side chooses the direction"
                )
            self.prefix = tasks[wanted]["prefix"]
        elif hasattr(self.tokenizer, "src_lang"):
            self.tokenizer.src_lang = self._token(source, spec.name).strip("_")
            first = self.tokenizer.convert_tokens_to_ids(self._token(target, spec.name))
            self.options["forced_bos_token_id"] = first

    def _token(self, language: Language, name: str) -> str:
        for token in self.tokenizer.all_special_tokens:
            known = find_language(token.strip("_").removesuffix("_XX"))
            if known and (known.code, known.usual_script) == (language.code, language.usual_script):
                return token
        raise PairsiftError(f"--translator: {name} does not know {language.code}")

    @torch.inference_mode()
    def translate(self, sentences: Sequence[str]) -> list[str | None]:
        """Greedily. None for a sentence too long to be translated whole."""
        if not sentences:
            return []
        with self.lock:  # the tokenizer keeps its padding settings as state
            ids = self.tokenizer([self.prefix + sentence for sentence in sentences])["input_ids"]
        lengths = np.array([len(it) for it in ids])
        order = np.argsort(lengths, kind="stable")[: (lengths <= MAX_TOKENS).sum()]
        out: list[str | None] = [None] * len(sentences)
        for span in cut_by_budget(lengths[order], BATCH_TOKENS):
            batch = self.tokenizer.pad(
                {"input_ids": [ids[n] for n in order[span]]}, return_tensors="pt"
            )
            limit = 2 * int(lengths[order[span]].max()) + 10
            made = self.model.generate(
                **batch.to(self.model.device), max_new_tokens=limit, **self.options
            )
            texts = self.tokenizer.batch_decode(made, skip_special_tokens=True)
            for n, text in zip(order[span], texts, strict=True):
                out[n] = text
        return out


def load_translator(spec: TranslatorSpec, source: Language, target: Language) -> Translator:
    return _load(hardware.on_own_device(spec), source, target)


@load_once
def _load(spec: TranslatorSpec, source: Language, target: Language) -> Translator:
    return Translator(spec, source, target)
