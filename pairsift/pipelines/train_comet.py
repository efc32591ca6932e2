"""A COMET model of one's own, from human ratings."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from pairsift.data_schemas.comet import Training
from pairsift.data_schemas.evaluation import TrainCometSettings
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.lines import check_encoding
from pairsift.formats.ratings import read_ratings
from pairsift.models.comet import checkpoint, training
from pairsift.models.comet.checkpoint import Hyperparameters
from pairsift.models.comet.model import load_pooler
from pairsift.models.comet.pooling import Texts
from pairsift.models.encoder import files, hardware
from pairsift.models.encoder.tokenizer import Subwords
from pairsift.models.encoder.transformer import is_supported
from pairsift.models.threads import thread_map
from pairsift.pipelines.folders import CometFolder
from pairsift.runners.progress import Listener, Progress
from pairsift.version import __version__

XLMR_PIECES = 250_002


def run_train_comet(
    settings: TrainCometSettings, listener: Listener = lambda progress: None
) -> Training:
    check_encoding(settings.encoding)
    folder = CometFolder(storage.absolute(settings.out))
    folder.check_free(settings.inputs)
    table = read_ratings(settings.inputs, settings.encoding, settings.use_references)
    ratings, sources = table["score"].to_numpy(), table["source"].to_pylist()
    references = [table[it].to_pylist() for it in table.column_names if it == "reference"]
    held = training.hold_out(sources, settings.seed)

    def advance(stage: str) -> Callable[[float], None]:
        return lambda share: listener(Progress(stage, share * len(table), len(table)))

    device = hardware.choose_device(settings.device)
    precision = hardware.choose_precision(settings.precision, device, int8=False)
    source = files.fetch(settings.encoder)
    with folder.claimed():
        with files.reading(settings.encoder):
            own = _describe(settings.encoder, source, bool(references))
            weights = files.read_weights(source)
            pooler = load_pooler(own, weights, device, precision)
        texts = Texts(table["hypothesis"].to_pylist(), sources, references)
        layers, places = training.encode_ratings(pooler, texts, thread_map(), advance("encoder"))
        listener(Progress("encoder", 0, len(table), finished=True))
        fitted = training.fit(pooler, layers, places, ratings, held, settings, advance("fit"))
        listener(Progress("fit", 0, len(table), finished=True))
        summary = Training(
            pairsift_version=__version__,
            ratings=len(table),
            with_references=bool(references),
            lowest=ratings.min(),
            highest=ratings.max(),
            epochs=fitted.epochs,
            held_out=fitted.held_out,
            held_out_kendall=fitted.kendall,
        )
        stored = fitted.regressor.named_weights() | {
            checkpoint.ENCODER + name: it
            for name, it in weights.items()
            if name.startswith(("embeddings.", "encoder."))
        }
        described = own.model_dump(exclude={"input_segments"})
        described["hidden_sizes"] = list(settings.hidden_sizes)
        with tempfile.TemporaryDirectory() as scratch:
            checkpoint.write_checkpoint(Path(scratch), described, stored)
            folder.publish(scratch, summary)
    return summary


def _describe(name: str, folder: Path, references: bool) -> Hyperparameters:
    """COMET has a class for each pairing of architecture and tokenizer."""
    config, subwords = files.read_json(folder / "config.json"), Subwords(folder)
    pieces = type(subwords.backend.model).__name__
    kinds = {("xlm-roberta", "Unigram"): "XLM-RoBERTa", ("bert", "WordPiece"): "BERT"}
    if subwords.size == XLMR_PIECES:
        kinds["bert", "Unigram"] = "MiniLM"
    if not is_supported(config) or (config["model_type"], pieces) not in kinds:
        raise PairsiftError(f"--encoder: COMET runs on BERT, XLM-R and MiniLM models, not {name}")
    return Hyperparameters(
        class_identifier=checkpoint.WITH_REFERENCE if references else checkpoint.REFERENCELESS,
        encoder_model=kinds[config["model_type"], pieces],
        pretrained_model=os.path.abspath(name) if os.path.isdir(name) else name,
    )
