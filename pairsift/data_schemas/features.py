"""Every feature column: what computes it, and which way is better."""

from typing import Literal, NamedTuple

Scorer = Literal[
    "rules", "partners", "evidence", "alignment", "fluency", "bivec", "translation", "encoder"
]


class Feature(NamedTuple):
    scorer: Scorer
    direction: int  # 1 if higher is better, -1 if lower is, 0 if it depends


def _declare(
    scorer: Scorer, higher: str = "", lower: str = "", neither: str = ""
) -> dict[str, Feature]:
    names = {1: higher, -1: lower, 0: neither}
    return {name: Feature(scorer, sign) for sign in names for name in names[sign].split()}


FEATURES = {
    **_declare("rules", higher="source_language target_language"),
    **_declare("partners", lower="partners"),
    **_declare(
        "evidence",
        higher="letter_share script_share whole_sentence",
        lower="numbers_unshared numbers_conflicting number_mismatch marks_unshared "
        "punctuation_mismatch names_unshared start_mismatch breaks_mismatch broken_encoding "
        "length_mismatch",
        neither="length numbers_shared shared_words shared_trigrams capitals title_case",
    ),
    **_declare(
        "alignment",
        higher="yisi2_table yisi2_table_precision yisi2_table_recall yisi2_table_mutual "
        "hmm_forward hmm_backward hmm_gain",
        lower="yisi2_table_gap yisi2_table_drift",
        neither="known_words",
    ),
    **_declare(
        "fluency",
        higher="perplexity_ratio word_order native_words",
        lower="source_perplexity target_perplexity foreign_words",
    ),
    **_declare(
        "bivec",
        higher="yisi2_bivec yisi2_bivec_precision yisi2_bivec_recall cosine_bivec mahalanobis",
    ),
    **_declare("translation", higher="yisi1 yisi1_precision yisi1_recall"),
    **_declare(
        "encoder",
        higher="yisi2 yisi2_precision yisi2_recall yisi2_mutual yisi2_worst yisi2_translated "
        "cosine cosine_centred source_encoder_language target_encoder_language",
        lower="yisi2_gap yisi2_drift yisi2_spread",
        neither="shared_tokens",
    ),
}


def scorer_of(name: str | None) -> Scorer | None:
    """None for a column of the input."""
    return FEATURES[name].scorer if name in FEATURES else None


def direction_of(name: str) -> int:
    """A score that came with the corpus is taken to be higher for better pairs."""
    return FEATURES[name].direction if name in FEATURES else 1
