"""The CUDA path, checked and timed: `python -m benchmarks.gpu [--device cuda] [--tiny]`.

It needs no Beam and no download. The models have LaBSE's and XLM-R large's shapes with random
weights, and a tokenizer that is trained here. COMET's peer is transformers' padded forward pass
over every sentence, as unbabel-comet runs it with no cache, less its estimator.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import tokenizers
import torch
import transformers
from sentence_transformers import SentenceTransformer

from benchmarks.common import DATA, ROOT, print_table, read_rows
from pairsift.data_schemas.comet import TauSettings
from pairsift.models.comet import checkpoint
from pairsift.models.comet.model import Comet
from pairsift.models.comet.regressor import Regressor
from pairsift.models.comet.tau import adapt_and_score
from pairsift.models.contextual import ContextualScorer
from pairsift.models.encoder import files
from pairsift.models.encoder.encoder import Encoder

SHAPES = {"bert": (768, 12), "xlm-roberta": (1024, 24)}  # width and layers
THREADS, CHECKED, PASSES = 4, 32, 30


def sentences(count: int) -> tuple[list[str], list[str]]:
    """Distinct pairs, so that nothing is saved by sharing."""
    clean = DATA / "clean" / "mixed.de-en.tsv.gz"
    rows = read_rows(clean if clean.exists() else ROOT / "examples" / "crawl.de-en.tsv")
    drawn = random.Random(0).choices(rows, k=count)
    return tuple([f"{n} {row[side]}" for n, row in enumerate(drawn)] for side in (0, 1))


def save_encoder(folder: Path, kind: str, text: list[str], tiny: bool) -> Path:
    backend = tokenizers.Tokenizer(tokenizers.models.WordPiece(unk_token="[UNK]"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    special = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
    backend.train_from_iterator(
        text, tokenizers.trainers.WordPieceTrainer(special_tokens=special, show_progress=False)
    )
    backend.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    wrapped = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="[PAD]", model_max_length=510
    )
    wrapped.save_pretrained(folder)
    width, layers = (64, 2) if tiny else SHAPES[kind]
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=backend.get_vocab_size(),
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=width // 64,
        intermediate_size=4 * width,
        max_position_embeddings=514,
        pad_token_id=1,
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


def save_comet(folder: Path, encoder: Path) -> Path:
    config = files.read_json(encoder / "config.json")
    settings = checkpoint.Hyperparameters(
        class_identifier=checkpoint.REFERENCELESS, pretrained_model=str(encoder)
    )
    sizes = [config["hidden_size"] * it for it in (4, 2, 1)] + [1]
    linears = [it for pair in pairwise(sizes) for it in torch.nn.Linear(*pair).parameters()]
    own = Regressor.of(
        settings, [torch.zeros(config["num_hidden_layers"] + 1), torch.ones(1), *linears]
    )
    weights = {checkpoint.ENCODER + name: it for name, it in files.read_weights(encoder).items()}
    checkpoint.write_checkpoint(folder, settings.model_dump(), weights | own.named_weights())
    return folder


def rate(work: Callable[[slice], object], count: int) -> float:
    work(slice(count // 10 + 1))
    start = time.perf_counter()
    work(slice(count))
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return count / (time.perf_counter() - start)


def in_threads(score: Callable, *sides: list[str]) -> Callable[[slice], object]:
    """As a pipeline's worker threads take pieces, so that one tokenises while another computes."""

    def work(rows: slice) -> object:
        with ThreadPoolExecutor(THREADS) as pool:
            return list(
                pool.map(
                    score, *([it[rows][n::16] for n in range(min(16, rows.stop))] for it in sides)
                )
            )

    return work


def compare(folder: Path, device: str, count: int, tiny: bool) -> Iterator[list[str]]:
    sources, targets = sentences(count)
    few, dtype = (
        (sources[:CHECKED], targets[:CHECKED]),
        torch.float32 if device == "cpu" else torch.half,
    )
    batches = (32,) if tiny else (128, 512, 2048)

    def row(name: str, ours: float, theirs: float, gap: np.ndarray) -> list[str]:
        return [
            name,
            f"{ours:,.0f}",
            f"{theirs:,.0f}",
            f"{ours / theirs:.1f}",
            f"{abs(gap).max():.1e}",
        ]

    labse = save_encoder(folder / "labse", "bert", sources + targets, tiny)
    exact = ContextualScorer.fit(Encoder.load(labse, device="cpu", precision="float32"), *few)
    scorer = ContextualScorer(Encoder.load(labse, device=device), exact.source, exact.target)
    peer = SentenceTransformer(str(labse), device=device).to(dtype)

    def encode(size: int, rows: slice) -> object:
        return peer.encode(sources[rows] + targets[rows], batch_size=size, convert_to_tensor=True)

    theirs = max(rate(partial(encode, it), count) for it in batches)
    gap = scorer.score(*few)["yisi2"] - exact.score(*few)["yisi2"]
    yield row("YiSi-2", rate(in_threads(scorer.score, sources, targets), count), theirs, gap)

    large = save_encoder(folder / "large", "xlm-roberta", sources + targets, tiny)
    model, peer = (
        save_comet(folder / "comet", large),
        SentenceTransformer(str(large), device=device).to(dtype),
    )
    cpu, comet = (
        Comet.load(model, device="cpu", precision="float32"),
        Comet.load(model, device=device),
    )
    theirs = max(rate(partial(encode, it), count // 4) for it in batches)
    gap = comet.score(*few[::-1]) - cpu.score(*few[::-1])
    yield row("COMET", rate(in_threads(comet.score, targets, sources), count // 4), theirs, gap)

    def adapt(spec: object, rows: slice) -> np.ndarray:
        return adapt_and_score(
            spec, TauSettings(tau_passes=PASSES), 0, [(targets[rows], sources[rows])]
        )[0].scores

    gap = adapt(comet.spec, slice(4)) - adapt(cpu.spec, slice(4))
    yield row("TaU", rate(partial(adapt, comet.spec), count // 50), theirs / (PASSES + 1), gap)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--pairs", type=int, default=100_000)
    parser.add_argument("--tiny", action="store_true", help="small models, to try the command")
    options = parser.parse_args(arguments)
    header = ["Work", "Pairs/s", "The peer's", "Lead", "Gap to the CPU's float32"]
    with tempfile.TemporaryDirectory() as name:
        print_table(header, compare(Path(name), options.device, options.pairs, options.tiny))


if __name__ == "__main__":
    main()
