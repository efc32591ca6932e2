"""Every option, declared once. The command line, config files and Python all read these."""

import os
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic.fields import FieldInfo

from pairsift.data_schemas.features import scorer_of
from pairsift.errors import PairsiftError

MAX_LENGTH = 20_000  # characters on a side; matching takes the square of it in memory
CONFLICTS = [
    ("model", "clean"),
    ("model", "vectors"),
    ("translation", "translator"),
    ("rank_by", "labels"),
    ("rank_by", "features"),
]
INPUT_OPTIONS = (
    "inputs",
    "clean",
    "labels",
    "vectors",
    "dictionary",
    "source",
    "references",
    "systems",
    "table",
    "human",
    "source_parses",
    "reference_parses",
    "system_parses",
)
MULTIPLIERS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9}


def _parse_count(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    number = r"(\d{1,3}(?:,\d{3})+|[\d_]*\d(?:\.\d+)?(?:e\d{1,2})?)"
    match = re.fullmatch(number + r"\s*([kmbg]?)", value.strip().lower())
    if not match or re.fullmatch(r"\d{1,3}\.\d{3}", match[0]):  # 10.000 has two readings
        raise ValueError("write a count such as 5000, 250k or 10M")
    return Decimal(match[1].replace(",", "")) * MULTIPLIERS[match[2]]


def _path_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | os.PathLike) else value


def _language_code(value: str) -> str:
    from pairsift.data_schemas.language import parse_language  # slow to import, unused by --help

    parse_language(value)
    return value


CountOrZero = Annotated[int, BeforeValidator(_parse_count), Field(ge=0, lt=2**62)]
Count = Annotated[CountOrZero, Field(gt=0)]
Location = Annotated[str, BeforeValidator(_path_text), Field(min_length=1)]
Locations = Annotated[tuple[Location, ...], BeforeValidator(_listed)]
LanguageCode = Annotated[str, AfterValidator(_language_code)]
Side = Literal["source", "target"]
Precision = Literal["auto", "float32", "bfloat16", "float16", "int8"]
BudgetRule = Literal["exact", "wmt"]
RuleName = Literal[
    "no_letters", "copy", "too_long", "length_ratio", "wrong_script", "wrong_language"
]


def option(default: Any, text: str, metavar: str | tuple[str, ...] = "", **limits: Any) -> Any:
    """A field with its help text. `...` makes it required."""
    return Field(default, description=text, json_schema_extra={"metavar": metavar}, **limits)  # type: ignore[dict-item]


def types_in(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from types_in(argument)


def choices_of(field: FieldInfo) -> list[str]:
    literals = (it for it in types_in(field.annotation) if get_origin(it) is Literal)
    return [choice for literal in literals for choice in get_args(literal)]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _fold_choices(cls, value: Any, info: ValidationInfo) -> Any:
        if not choices_of(cls.model_fields[info.field_name or ""]):
            return value
        if isinstance(value, list | tuple):
            return [str(it).lower() for it in value]
        return value.lower() if isinstance(value, str) else value

    @classmethod
    def parse(cls, **values: Any) -> Self:
        """Like the constructor, with errors in the words of the command line."""
        try:
            return cls(**values)
        except ValidationError as error:
            raise PairsiftError(_explain(error)) from None

    @classmethod
    def of(cls, settings: "Settings") -> Self:
        """The part of wider settings that this class declares."""
        return cls(**{name: getattr(settings, name) for name in cls.model_fields})


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:
        return message
    name = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        return f"unknown option {name!r}"
    flag = "the input" if name == "inputs" else "--" + name.replace("_", "-")
    if problem["type"] == "missing":
        return f"{flag} is required" if len(problem["loc"]) == 1 else f"{flag} needs two values"
    return f"{flag}: {message} (got {problem['input']!r})"


class InputSettings(Settings):
    """Input"""

    inputs: Locations = option(
        ..., "two aligned text files or one TSV, plain or compressed", min_length=1, max_length=2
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
    format: Literal["tsv"] | None = option(None, "a table's format, whatever its file's ending")
    check_langs: bool = option(True, "stop if the text contradicts --langs")
    encoding: str = option("utf-8", "the input's text encoding", "NAME")


class RuleSettings(Settings):
    """Rules"""

    skip_rules: Annotated[tuple[RuleName, ...], BeforeValidator(_listed)] = option(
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


class EncoderSettings(Settings):
    """Encoder"""

    encoder: Location = option(
        "sentence-transformers/LaBSE", "a Hugging Face model's name or folder", "NAME"
    )
    device: str = option("auto", "auto, cpu, cuda or cuda:N", "DEVICE")
    precision: Precision = option("auto", "auto takes the fastest that the hardware has")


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
    features: Annotated[tuple[str, ...], BeforeValidator(_listed)] = option(
        (), "more columns for the combiner: features, or scores that came with the corpus", "COLUMN"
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

    clean: Annotated[Locations, Field(max_length=2)] = option(
        (), "learn from these clean pairs, one TSV or two files, and not from the corpus", "FILE"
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


class RunSettings(Settings):
    """Run"""

    out: Location = option(..., "the folder for the results", "DIR")
    seed: int = option(0, "the seed of every sample", "N", ge=0, lt=2**32)
    runner: Literal["local"] = option("local", "where the pipeline runs")
    workers: int | None = option(None, "worker threads (default: one a core)", "N", gt=0, le=1024)
    beam_args: tuple[str, ...] = ()

    def input_files(self) -> list[str]:
        found = (getattr(self, name, None) or () for name in INPUT_OPTIONS)
        return [path for value in found for path in _listed(value)]


class TrainSettings(
    EncoderSettings, DuplicateSettings, RuleSettings, LearningSettings, RunSettings, InputSettings
):
    @model_validator(mode="after")
    def _check_dictionary(self) -> Self:
        if self.dictionary and not self.vectors:
            raise ValueError("--dictionary maps --vectors, which are not given")
        return self


class FilterSettings(BudgetSettings, CoverageSettings, RankingSettings, TrainSettings):
    @model_validator(mode="after")
    def _check_together(self) -> Self:
        for one, other in CONFLICTS:
            if getattr(self, one) and getattr(self, other):
                raise ValueError(f"--{one} and --{other} cannot be used together".replace("_", "-"))
        if self.encoder_budget is not None and self.preset != "balanced":
            raise ValueError("--encoder-budget is for --preset balanced")
        for name in (self.rank_by, *self.features):
            if scorer_of(name) == "encoder" and self.preset == "fast":
                raise ValueError(f"{name} comes from the encoder, which --preset fast does not run")
            if scorer_of(name) == "translation" and not (self.translation or self.translator):
                raise ValueError(f"{name} needs --translation or --translator")
        return self


class SelectionSettings(Settings):
    """Selection"""

    run: Location = option(..., "the folder of a finished filter run")
    to: tuple[Location, Location] = option(
        ..., "the files to write, compressed if their ending says so", ("SOURCE", "TARGET")
    )
    pairs: Count | None = option(None, "keep at most this many pairs", "N")
    min_score: float | None = option(None, "keep pairs that score at least this", "X")


class SelectSettings(BudgetSettings, SelectionSettings):
    @model_validator(mode="after")
    def _check_rule(self) -> Self:
        others = self.pairs or self.min_score is not None
        if self.budget_rule == "wmt" and (others or not self.words):
            raise ValueError("--budget-rule wmt takes --words and no other limit")
        return self
