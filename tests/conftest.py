import functools
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import pairsift
from pairsift.transforms.read import Ingest
from tests.comet_helpers import ratings_table
from tests.helpers import EXAMPLE, example_rows

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("PAIRSIFT_DATA", EXAMPLE.parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("PAIRSIFT_DATA does not name the public data")
    return folder


@pytest.fixture(scope="session")
def make_encoder(tmp_path_factory):
    """Saves a tiny random model of a transformers architecture, with a 24-token window."""
    import tokenizers
    import torch
    import transformers

    def make(model_type):
        folder = tmp_path_factory.mktemp(model_type)
        text = " ".join(cell for row in example_rows() for cell in row)
        letters, words = sorted(set(text) - {" "}), sorted(set(filter(str.isalpha, text.split())))
        units = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *letters, *(f"##{c}" for c in letters), *words]
        vocabulary = {unit: n for n, unit in enumerate(dict.fromkeys(units))}
        backend = tokenizers.Tokenizer(tokenizers.models.WordPiece(vocabulary, unk_token="[UNK]"))
        backend.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
        backend.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
        transformers.PreTrainedTokenizerFast(
            tokenizer_object=backend, pad_token="[PAD]", model_max_length=26
        ).save_pretrained(folder)
        config = transformers.AutoConfig.for_model(
            model_type,
            vocab_size=len(vocabulary),
            hidden_size=64,
            num_hidden_layers=2,
            num_attention_heads=4,
            intermediate_size=128,
            max_position_embeddings=32,
            pad_token_id=1,
            initializer_range=0.15,
        )
        torch.manual_seed(0)
        model = transformers.AutoModel.from_config(config)
        for name, weight in model.named_parameters():
            if "bias" in name or "LayerNorm" in name:
                weight.data += 0.1 * torch.randn_like(weight)
        model.save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture(scope="session")
def tiny_encoder(make_encoder):
    return make_encoder("bert")


@pytest.fixture
def small_shards(monkeypatch):
    """Call it with the rows that a shard should hold."""
    usual = Ingest.corpus
    return lambda rows: monkeypatch.setattr(
        Ingest, "corpus", functools.partial(usual, shard_rows=rows)
    )


@pytest.fixture(scope="session")
def tiny_comets(tmp_path_factory, tiny_encoder):
    """Models trained on made-up ratings, by whether they read a reference."""
    folder = tmp_path_factory.mktemp("comets")
    options = {"encoder": tiny_encoder, "hidden_sizes": (32, 16), "rate": 0.01, "epochs": 40}
    for references in (True, False):
        table = ratings_table(folder / f"{references}.tsv", references)
        pairsift.train_comet(table, out=folder / str(references), precision="float32", **options)
    return {references: folder / str(references) for references in (True, False)}
