"""The options of `filter`, `train filter` and `select`, and those that every job shares."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from pairsift.data_schemas.comet import CometSettings, RerankingSettings, TauSettings
from pairsift.data_schemas.features import scorer_of
from pairsift.data_schemas.options import (
    Count,
    CountOrZero,
    LanguageCode,
    Location,
    Locations,
    Settings,
    Share,
    listed,
    option,
)
from pairsift.data_schemas.running import RunSettings
from pairsift.data_schemas.scorers import OwnScorer

MAX_LENGTH = 20_000  # characters on a side; matching takes the square of it in memory
CONFLICTS = [
    ("model", "clean"),
    ("model", "vectors"),
    ("translation", "translator"),
    ("rank_by", "labels"),
    ("rank_by", "features"),
]
Side = Literal["source", "target"]
Precision = Literal["auto", "float32", "bfloat16", "float16", "int8"]
BudgetRule = Literal["exact", "wmt"]
RuleName = Literal[
    "no_letters", "copy", "too_long", "length_ratio", "wrong_script", "wrong_language"
]


class InputSettings(Settings):
    """Input"""

    inputs: Locations = option(
        ...,
        "two aligned text files, or any tables, aligned pairs, folders and patterns",
        min_length=1,
    )
    langs: tuple[LanguageCode, LanguageCode] = option(
        ..., "language codes, such as de en or deu_Latn eng_Latn", ("SOURCE", "TARGET")
    )
    columns: tuple[str, str] | None = option(
        None, "a table's text columns, by name or by number from 1", ("SOURCE", "TARGET")
    )
    header: bool | None = option(
        None, "whether a table has a header (default: if a row names the text columns)"
    )
    format: Literal["text", "tsv", "csv", "tmx", "jsonl", "parquet"] | None = option(
        None, "the input's format, whatever its files' endings"
    )
    separator: str | None = option(
        None,
        "a table's separator, if not the one that is found",
        "CHARACTER",
        pattern=r'^[^\w"\n\r]$',
    )
    check_langs: bool = option(True, "stop if the text contradicts --langs")
    encoding: str = option("utf-8", "the input's text encoding", "NAME")


class PreparationSettings(Settings):
    """Preparation"""

    exclude: Locations = option((), "reject pairs that have a sentence of these test sets", "FILE")
    repair: bool = option(False, "mend broken encodings, HTML entities and stray markup")
    sample: Count | None = option(None, "a quick preview, of this many pairs", "N", le=100_000)


class RuleSettings(Settings):
    """Rules"""

    skip_rules: Annotated[tuple[RuleName, ...], BeforeValidator(listed)] = option(
        (), "rules to turn off", "RULE"
    )
    max_length: Count = option(5000, "most characters on a side", "N", le=MAX_LENGTH)
    max_ratio: float = option(6.0, "most that one side may be longer than the other", "X", gt=1)
    min_script_share: float = option(
        0.1, "least share of a side's letters in its language's script", "X", ge=0, le=1
    )
    min_foreign_length: Count = option(
        60, "letters that a side needs before it can be rejected as another language", "N"
    )
    lid: Location = option(
        "cld2", "language identifier: cld2, off, a fastText file, or a hub REPO[:FILE]", "MODEL"
    )


class DuplicateSettings(Settings):
    """Duplicates"""

    duplicates: Literal["near", "exact", "off"] = option(
        "near", "near also ignores URLs, e-mail addresses, numbers, case and punctuation"
    )


class DeviceSettings(Settings):
    """Hardware"""

    device: str = option("auto", "auto, cpu, cuda or cuda:N", "DEVICE")
    precision: Precision = option("auto", "auto takes the fastest that the hardware has")


class EncoderNameSettings(Settings):
    """Encoder"""

    encoder: Location = option(
        "sentence-transformers/LaBSE", "a Hugging Face model's name or folder", "NAME"
    )


class EncoderSettings(DeviceSettings, EncoderNameSettings):
    pass


class CoverageSettings(Settings):
    """Bigram coverage"""

    coverage: Literal["soft", "hard", "off"] = option(
        "soft", "what happens to a pair with no new bigram: soft discounts it, hard ranks it last"
    )
    coverage_side: Side = option("source", "the side whose bigrams count")
    coverage_discount: float = option(0.8, "soft coverage's factor", "X", gt=0, le=1)


class BudgetSettings(Settings):
    """Word budget"""

    words: Count | None = option(None, "write training files of this many words, such as 10M", "N")
    budget_rule: BudgetRule = option(
        "exact", "exact never exceeds --words; wmt selects as the WMT task's script does"
    )


class LearningSettings(Settings):
    """Preset and learning"""

    preset: Literal["fast", "balanced", "best"] = option(
        "balanced", "the encoder runs on no pairs, on those that matter most, or on all"
    )
    labels: Location | None = option(
        None, "a TSV of pairs with a label column, to refit the combiner", "FILE"
    )
    features: Annotated[tuple[str, ...], BeforeValidator(listed)] = option(
        (), "more columns for the combiner: features, or scores that came with the corpus", "COLUMN"
    )
    scorers: Annotated[tuple[OwnScorer, ...], BeforeValidator(listed)] = option(
        (), "more columns for the combiner, from functions of your own", "FILE.py:FUNCTION"
    )
    learn_pairs: Count = option(200_000, "most pairs to learn from", "N", le=2_000_000)
    vectors: tuple[Location, Location] | None = option(
        None, "word2vec or fastText vectors to use in place of bivec's", ("SOURCE", "TARGET")
    )
    dictionary: Location | None = option(
        None, "word pairs that map --vectors onto one space", "FILE"
    )


class RankingSettings(Settings):
    """Ranking"""

    clean: Locations = option(
        (), "learn from these clean pairs, in any input format, and not from the corpus", "FILE"
    )
    model: Location | None = option(None, "use a model that was learned before", "DIR")
    encoder_budget: CountOrZero | None = option(
        None, "pairs that balanced encodes (default: 10,000 and 2% of the corpus)", "N"
    )
    rank_by: str | None = option(
        None, "rank by one feature or input column, not the combiner", "COLUMN"
    )
    translation: str | None = option(
        None, "the input's column of machine translations, for YiSi-1", "COLUMN"
    )
    translator: Location | None = option(
        None, "a Hugging Face model to make those translations", "NAME"
    )
    translated_side: Side = option("source", "the side that they translate")
    count_side: Side | None = option(
        None, "the side whose words are counted (default: the English one, else the target)"
    )


class SeedSettings(Settings):
    """Randomness"""

    seed: int = option(0, "the seed of every sample and of dropout", "N", ge=0, lt=2**32)


class TrainSettings(
    SeedSettings,
    EncoderSettings,
    DuplicateSettings,
    RuleSettings,
    PreparationSettings,
    LearningSettings,
    RunSettings,
    InputSettings,
):
    @model_validator(mode="after")
    def _check_dictionary(self) -> Self:
        if self.dictionary and not self.vectors:
            raise ValueError("--dictionary maps --vectors, which are not given")
        if len(set(self.scorer_names)) < len(self.scorers):
            raise ValueError("two of the --scorers have the same name")
        return self

    @property
    def scorer_names(self) -> tuple[str, ...]:
        return tuple(it.__name__.lower() for it in self.scorers)


class FilterSettings(
    BudgetSettings,
    CoverageSettings,
    TauSettings,
    RerankingSettings,
    CometSettings,
    RankingSettings,
    TrainSettings,
):
    @model_validator(mode="after")
    def _check_together(self) -> Self:
        for one, other in CONFLICTS:
            if getattr(self, one) and getattr(self, other):
                raise ValueError(f"--{one} and --{other} cannot be used together".replace("_", "-"))
        if self.encoder_budget is not None and self.preset != "balanced":
            raise ValueError("--encoder-budget is for --preset balanced")
        if self.tau and (not self.comet or self.comet_backend != "pairsift"):
            raise ValueError("--tau needs --comet, on pairsift's own back end")
        for name in (self.rank_by, *self.features):
            if scorer_of(name) == "encoder" and self.preset == "fast":
                raise ValueError(f"{name} comes from the encoder, which --preset fast does not run")
            if scorer_of(name) == "translation" and not (self.translation or self.translator):
                raise ValueError(f"{name} needs --translation or --translator")
        return self


class SelectionSettings(Settings):
    """Selection"""

    run: Location = option(..., "the folder of a finished filter run")
    to: Locations = option(
        ...,
        "two aligned files, or one .tsv, .tmx, .jsonl or .parquet, perhaps compressed",
        "FILE",
        min_length=1,
        max_length=2,
    )
    order: Literal["rank", "input", "shuffle"] | None = option(
        None, "of the pairs written (default: rank, or input under the wmt rule)"
    )
    share: Share | None = option(None, "keep this share of the ranked pairs", "25%")
    pairs: Count | None = option(None, "keep at most this many pairs", "N")
    min_score: float | None = option(None, "keep pairs that score at least this", "X")


class SelectSettings(SeedSettings, BudgetSettings, SelectionSettings):
    @model_validator(mode="after")
    def _check_rule(self) -> Self:
        others = self.pairs or self.share or self.min_score is not None
        if self.budget_rule == "wmt" and (others or not self.words):
            raise ValueError("--budget-rule wmt takes --words and no other limit")
        return self


class PairSettings(Settings):
    """Input"""

    pair: tuple[str, str] = option(..., "the source sentence and the target sentence")
    langs: tuple[LanguageCode, LanguageCode] = option(..., "language codes", ("SOURCE", "TARGET"))
    model: Location | None = option(None, "a trained model, or a run's model/ folder", "DIR")
    preset: Literal["fast", "best"] = option("best", "fast leaves out the encoder")


class ExplainSettings(EncoderSettings, RuleSettings, PairSettings):
    pass
