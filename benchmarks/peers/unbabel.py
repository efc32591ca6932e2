"""unbabel-comet as builder, reference and peer. Runs in an environment that has it.

Usage: unbabel.py JOBS.json RESULT.json. A job has a `folder`, and any of `build` (a class and its
settings), `samples` to score, and `tau` (K), `half` or `cache` for how to score them.
"""

import json
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

import pytorch_lightning as lightning
import torch
import yaml
from comet import load_from_checkpoint
from comet.models import str2model
from transformers import XLMRobertaTokenizerFast


def build(folder: Path, kind: str, patch: bool = False, gain: float = 1, **settings: Any) -> None:
    """A seeded, untrained mix and estimator, saved by Lightning in the published layout."""
    torch.manual_seed(0)
    model = str2model[kind](**settings)
    for name, weight in model.named_parameters():
        if name.startswith("layerwise_attention"):
            weight.data += 0.3 * torch.randn_like(weight)
        elif name.startswith("estimator"):
            weight.data *= gain
    trainer = lightning.Trainer(accelerator="cpu", logger=False, enable_checkpointing=False)
    trainer.strategy.connect(model)
    trainer.save_checkpoint(folder / "checkpoints" / "model.ckpt")
    stated = dict(model.hparams) | ({"layer_transformation": "sparsemax_patch"} if patch else {})
    (folder / "hparams.yaml").write_text(yaml.safe_dump(stated))


def adapt(model: Any, samples: list[dict[str, str]], passes: int) -> list[float]:
    """The paper's method, for one system and one sweep. Only the layer mix takes gradients."""
    model.requires_grad_(False)
    optimizer = torch.optim.Adam(model.layerwise_attention.requires_grad_().parameters(), 1e-4)
    samples, scores = sorted(samples, key=lambda it: len(it["src"])), []
    for start in range(0, len(samples), 16):
        batch = model.prepare_for_inference(samples[start : start + 16])
        optimizer.zero_grad()
        torch.stack([model.train()(**batch).score for _ in range(passes)]).std(0).mean().backward()
        optimizer.step()
        with torch.no_grad():
            scores += model.eval()(**batch).score.tolist()
    return scores


def run(job: dict[str, Any]) -> dict[str, Any]:
    folder = Path(job["folder"])
    if "build" in job:
        build(folder, **job["build"])
    if "samples" not in job:
        return {}
    model = load_from_checkpoint(str(folder / "checkpoints" / "model.ckpt"))
    if job.get("half"):
        model.half()
    if job.get("cache"):
        model.set_embedding_cache()
    scores, seconds = [], []
    for system in [job["samples"]] if "tau" in job else job["samples"]:
        start = time.perf_counter()
        if "tau" in job:
            scores += adapt(model, system, job["tau"])
        else:
            scores += model.predict(system, gpus=0, progress_bar=False).scores
        seconds.append(time.perf_counter() - start)
    return {"scores": scores, "seconds": seconds}


if __name__ == "__main__":
    # Every job would spend seconds on reading the same tokenizer again.
    XLMRobertaTokenizerFast.from_pretrained = cache(XLMRobertaTokenizerFast.from_pretrained)
    jobs = json.loads(Path(sys.argv[1]).read_text())
    Path(sys.argv[2]).write_text(json.dumps(list(map(run, jobs))))
