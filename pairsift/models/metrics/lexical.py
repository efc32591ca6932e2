"""BLEU, chrF and TER, from sacrebleu's own statistics for each segment.

This module imports nothing else, so that a helper process starts quickly.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sacrebleu.metrics import BLEU, CHRF, TER

from pairsift.errors import PairsiftError

NAMES = ("bleu", "chrf", "ter")


@cache
def make_metric(name: str, tokenizer: str, sentence_level: bool = False) -> Any:
    """`tokenizer` is BLEU's. If it is one for Chinese or Japanese, TER splits characters too."""
    if name == "bleu":
        try:
            return BLEU(tokenize=tokenizer, effective_order=sentence_level)
        except RuntimeError:
            raise PairsiftError(
                f"BLEU's {tokenizer} tokeniser needs `pip install 'sacrebleu[{tokenizer[:2]}]'`; "
                "or give --tokenize char"
            ) from None
    asian = tokenizer in ("zh", "ja-mecab")
    return CHRF() if name == "chrf" else TER(normalized=asian, asian_support=asian)


def signature(name: str, tokenizer: str, references: int) -> str:
    metric = make_metric(name, tokenizer)
    metric.num_refs = references
    return str(metric.get_signature()).replace("version:", "sacrebleu:")


def statistics(
    name: str, tokenizer: str, hypotheses: Sequence[str], references: Sequence[Sequence[str]]
) -> list[list[float]]:
    """For each segment, its score and then the statistics that add up to the corpus's."""
    metric = make_metric(name, tokenizer, sentence_level=True)

    @cache
    def prepare(texts: tuple[str, ...]) -> Any:
        return metric._extract_reference_info([metric._preprocess_segment(it) for it in texts])

    @cache  # systems often agree
    def measure(hypothesis: str, *texts: str) -> list[float]:
        found = metric._compute_segment_statistics(
            metric._preprocess_segment(hypothesis), prepare(texts)
        )
        return [metric._compute_score_from_stats(found).score, *found]

    return list(map(measure, hypotheses, *references))


def from_totals(name: str, tokenizer: str, totals: Sequence[Sequence[float]]) -> list[float]:
    return [make_metric(name, tokenizer)._compute_score_from_stats(it).score for it in totals]
