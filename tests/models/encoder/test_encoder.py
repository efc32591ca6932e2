import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoModel

from pairsift import PairsiftError
from pairsift.models.encoder import attention, files, int8_kernels
from pairsift.models.encoder.batch import Batch
from pairsift.models.encoder.dropout import Noise, derive_keys
from pairsift.models.encoder.encoder import Encoder
from pairsift.models.encoder.int8 import Avx2Int8Arithmetic, Int8Arithmetic
from pairsift.models.encoder.networks import GeneralNetwork, TunedNetwork
from pairsift.models.machine import this_machine
from tests.helpers import MINILM

SENTENCES = [
    "Der Zug fährt heute ab.",
    "  The  bridge stayed closed. ",
    "Ja",
    "感谢订购",
    "नमस्ते संसार",
    "Im Park.",
    "Im Winter.",
    "",
]
PUBLISHED = [
    "sentence-transformers/LaBSE",
    MINILM,
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def assert_matches_sentence_transformers(encoder, name):
    reference = SentenceTransformer(str(files.fetch(name)), device="cpu")
    found = encoder.encode(SENTENCES)
    stripped = [sentence.strip() for sentence in SENTENCES]
    tokens = reference.encode(stripped, output_value="token_embeddings")
    vectors = reference.encode(stripped, convert_to_tensor=True, normalize_embeddings=True)
    torch.testing.assert_close(
        found.tokens, torch.cat([t[1:-1] for t in tokens]), atol=1e-4, rtol=0
    )
    torch.testing.assert_close(found.sentences, vectors, atol=1e-4, rtol=0)


def pack(encoder):
    ids = encoder.subwords(SENTENCES)
    windows = [encoder.subwords.windows(ids.of(n))[0] for n in range(len(SENTENCES))]
    return windows, Batch.pack(windows, encoder.device)


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_models_in_float32(name):
    encoder = Encoder.load(name, device="cpu", precision="float32")
    assert isinstance(encoder.network, TunedNetwork)
    assert_matches_sentence_transformers(encoder, name)


def test_another_architecture_runs_through_sentence_transformers(make_encoder):
    name = make_encoder("electra")
    encoder = Encoder.load(name, device="cpu", precision="float32")
    assert isinstance(encoder.network, GeneralNetwork)
    assert_matches_sentence_transformers(encoder, name)


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta"])
def test_every_layer_matches_transformers(make_encoder, model_type):
    name = make_encoder(model_type)
    encoder = Encoder.load(name, device="cpu", precision="float32")
    windows, batch = pack(encoder)
    model = AutoModel.from_pretrained(name)
    outputs = [model(torch.tensor(ids)[None].long(), output_hidden_states=True) for ids in windows]
    expected = [torch.cat([out.hidden_states[n][0] for out in outputs]) for n in range(3)]
    torch.testing.assert_close(
        list(encoder.network.transformer.states(batch)), expected, atol=1e-4, rtol=0
    )


@pytest.mark.parametrize(
    ("device", "precision"),
    [("cpu", "int8"), ("cpu", "bfloat16"), pytest.param("cuda", "float16", marks=needs_gpu)],
)
def test_fast_arithmetic_is_close(device, precision):
    exact = Encoder.load(MINILM, device="cpu", precision="float32").encode(SENTENCES)
    fast = Encoder.load(MINILM, device=device, precision=precision).encode(SENTENCES)
    for a, b in zip(exact, fast, strict=True):
        assert 0.995 < torch.cosine_similarity(a, b.float().cpu()).mean() < 1


def test_int8_tokens_do_not_depend_on_the_batch(tiny_encoder):
    encoder = Encoder.load(tiny_encoder, device="cpu", precision="int8")
    alone = torch.cat([encoder.encode([sentence]).tokens for sentence in SENTENCES])
    assert torch.equal(encoder.encode(SENTENCES).tokens, alone)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_dropout_follows_its_seed(tiny_encoder, precision):
    encoder = Encoder.load(tiny_encoder, device="cpu", precision=precision)

    def last(seed):
        batch = pack(encoder)[1]
        keys = derive_keys(np.arange(len(batch.ids)), seed or 0)
        noise = None if seed is None else Noise(keys, encoder.device)
        return list(encoder.network.transformer.states(batch, noise))[-1]

    assert torch.equal(last(1), last(1))
    assert not torch.equal(last(1), last(2))
    assert 0.5 < torch.cosine_similarity(last(1), last(None)).mean() < 0.99


def test_the_end_of_a_long_sentence_counts(tiny_encoder):
    encoder = Encoder.load(tiny_encoder)
    found = encoder.encode(["Der Zug " * 30 + ending for ending in ("Winter.", "Winter!")])
    assert len(found.tokens) == 2 * 62
    assert not torch.allclose(*found.sentences, atol=1e-3)


@pytest.mark.parametrize("lengths", [[1], [3, 4, 5], [70, 2]])
def test_attention_kernel(lengths):
    qkv = 2 * torch.randn(sum(lengths), 3, 2, 24, generator=torch.Generator().manual_seed(0))
    out = np.empty((sum(lengths), 2, 24), np.float32)
    attention.attend(qkv.numpy(), np.cumsum([0, *lengths], dtype=np.int32), out)
    plain = torch.nn.functional.scaled_dot_product_attention
    expected = [plain(*part.permute(1, 2, 0, 3)).transpose(0, 1) for part in qkv.split(lengths)]
    np.testing.assert_allclose(out, torch.cat(expected), atol=2e-4)


def test_int8_attention_equals_its_steps_taken_one_by_one():
    torch.manual_seed(0)
    batch = Batch.pack([np.zeros(it, np.int64) for it in (2, 37, 5)], torch.device("cpu"))
    ops, x = Int8Arithmetic(), torch.randn(44, 48)
    linear = ops.prepare(torch.randn(144, 48) / 5, torch.randn(144))
    last = ops.prepare(torch.eye(48), torch.zeros(48))
    stepwise = attention.attend_on_cpu(ops.project(x, linear), 2, batch)
    fused = ops.attend(x, linear, 2, batch, None)
    assert torch.equal(ops.project(fused, last), ops.project(stepwise, last))


@pytest.mark.skipif("+avx2" not in this_machine().cpu_features, reason="no AVX2")
@pytest.mark.parametrize("tokens", [1, 5, 800])
def test_the_avx2_product_never_saturates(tokens):
    torch.manual_seed(0)
    ops = Avx2Int8Arithmetic()
    weight = torch.cat([torch.ones(1, 200), -torch.ones(1, 200), torch.randn(70, 200)])
    linear = ops.prepare(weight, torch.zeros(72))
    x = 127 * torch.randn(tokens, 200).sign()
    x[0] = 127
    exact = x @ (weight / linear.bias[0, :, None]).round().T
    assert torch.equal(ops.product(x.to(torch.int8).numpy(), linear.weight), exact)


def test_gelu_kernel():
    x = np.linspace(-8, 8, 1601, dtype=np.float32)
    columns = np.array([[1], [0], [0]], np.float32)
    ranges = np.stack([x, 0 * x], 1)
    q, new = np.empty((len(x), 1), np.int8), np.empty_like(ranges)
    int8_kernels.restore_gelu_quantize(np.ones(q.shape, np.int32), ranges, columns, q, new)
    exact = torch.nn.functional.gelu(torch.tensor(x))
    np.testing.assert_allclose(q[:, 0] * new[:, 0] + new[:, 1], exact, atol=4e-4)


@pytest.mark.skipif(torch.cuda.is_available(), reason="has a GPU")
def test_cuda_without_a_gpu_is_an_error(tiny_encoder):
    with pytest.raises(PairsiftError, match="finds 0 GPUs"):
        Encoder.load(tiny_encoder, device="cuda")


def test_a_folder_that_is_no_model(tmp_path):
    with pytest.raises(PairsiftError, match="cannot be loaded"):
        Encoder.load(tmp_path)
