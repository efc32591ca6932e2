"""Train transformers' Marian model from nothing on some pairs, and translate with it."""

import random
from collections.abc import Sequence

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from torch.nn.utils.rnn import pad_sequence
from transformers import MarianConfig, MarianMTModel

PAD, END, UNKNOWN = range(3)
VOCABULARY, WIDTH, LAYERS, BATCH_PAIRS, RATE = 3000, 192, 2, 48, 2e-3


def train_and_translate(
    pairs: Sequence[tuple[str, str]], test: Sequence[str], epochs: int, seed: int
) -> list[str]:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    draw, device = random.Random(seed), "cuda" if torch.cuda.is_available() else "cpu"
    subwords = Tokenizer(models.BPE(unk_token="<unk>"))
    subwords.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Metaspace(), pre_tokenizers.Punctuation()]
    )
    subwords.decoder = decoders.Metaspace()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY, special_tokens=["<pad>", "</s>", "<unk>"], show_progress=False
    )
    subwords.train_from_iterator((text for pair in pairs for text in pair), trainer)

    def encode(text: str) -> torch.Tensor:
        return torch.tensor([*subwords.encode(text).ids[:100], END], device=device)

    sizes = {"layers": LAYERS, "attention_heads": 4, "ffn_dim": 3 * WIDTH}
    config = MarianConfig(
        vocab_size=VOCABULARY,
        d_model=WIDTH,
        **{
            f"{half}_{name}": size
            for half in ("encoder", "decoder")
            for name, size in sizes.items()
        },
        activation_function="relu",
        dropout=0.15,
        scale_embedding=True,
        init_std=0.04,
        attn_implementation="eager",  # the fused kernel trains slowly on a CPU
        pad_token_id=PAD,
        decoder_start_token_id=PAD,
        eos_token_id=END,
        forced_eos_token_id=END,
    )
    model = MarianMTModel(config).to(device).train()
    examples = [(encode(source), encode(target)) for source, target in pairs]
    steps = epochs * -(-len(examples) // BATCH_PAIRS)
    optimiser = torch.optim.AdamW(model.parameters(), RATE, (0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda n: min((n + 1) / (0.2 * steps), (steps - n) / (0.8 * steps))
    )
    for _ in range(epochs):
        examples.sort(key=lambda pair: len(pair[0]) + len(pair[1]) + 4 * draw.random())
        batches = [examples[n : n + BATCH_PAIRS] for n in range(0, len(examples), BATCH_PAIRS)]
        for batch in draw.sample(batches, len(batches)):
            sources, targets = (
                pad_sequence(list(side), True, PAD) for side in zip(*batch, strict=True)
            )
            with torch.autocast(device, torch.bfloat16):
                shifted = torch.nn.functional.pad(targets[:, :-1], (1, 0), value=PAD)
                logits = model(
                    sources, sources != PAD, decoder_input_ids=shifted, use_cache=False
                ).logits
            real = targets != PAD
            torch.nn.functional.cross_entropy(
                logits[real].float(), targets[real], label_smoothing=0.1
            ).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()

    model.eval()
    order, out = sorted(range(len(test)), key=lambda n: len(test[n])), [""] * len(test)
    for start in range(0, len(order), 100):
        sources = pad_sequence([encode(test[n]) for n in order[start : start + 100]], True, PAD)
        made = model.generate(
            sources,
            attention_mask=sources != PAD,
            max_new_tokens=sources.shape[1] + 10,
            num_beams=1,
        )
        for n, ids in zip(order[start:], made.tolist(), strict=False):
            out[n] = subwords.decode(ids)
    return out
