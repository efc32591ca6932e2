"""The options and the summary of `evaluate`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from pairsift.data_schemas.comet import CometSettings, FittingSettings, TauSettings
from pairsift.data_schemas.options import LanguageCode, Location, Locations, Settings, option
from pairsift.data_schemas.running import RunSettings
from pairsift.data_schemas.settings import EncoderSettings, SeedSettings

FORMAT_VERSION = 1
MAX_SYSTEMS = 300
MetricName = Literal[
    "bleu",
    "chrf",
    "ter",
    "bertscore",
    "yisi0",
    "yisi1",
    "yisi2",
    "yisi0_srl",
    "yisi1_srl",
    "yisi2_srl",
    "comet",
    "comet-tau",
]
FLAWS = ("empty", "copied", "wrong_language", "truncated")


def lower_is_better(metric: str) -> bool:
    return metric == "ter"


def digits_of(metric: str) -> int:
    """The decimals that are worth showing."""
    return 1 if metric in ("bleu", "chrf", "ter") else 4


def _split_commas(value: Any) -> Any:
    values = [value] if isinstance(value, str) else value
    names = (name.strip().lower().replace("-", "_") for it in values for name in str(it).split(","))
    return list(dict.fromkeys(it.replace("comet_", "comet-") for it in names if it))


class MetricSettings(Settings):
    """Metrics"""

    langs: tuple[LanguageCode, LanguageCode] = option(..., "language codes", ("SOURCE", "TARGET"))
    metrics: Annotated[tuple[MetricName, ...], BeforeValidator(_split_commas)] = option(
        (), "by default bleu,chrf,yisi1, or with no reference yisi2. Any of", "NAME"
    )
    tokenize: Literal["13a", "intl", "zh", "char", "none", "ja-mecab", "ko-mecab"] | None = option(
        None, "BLEU's tokeniser, if not the target language's usual one"
    )
    ngram: int | None = option(None, "YiSi's n-gram size (default: by metric)", "N", ge=1, le=100)
    alpha: float | None = option(
        None, "YiSi's weight of recall (default: by metric)", "X", ge=0, le=1
    )
    beta: float = option(0.1, "the weight of the frames in the _srl metrics", "X", ge=0, le=1)
    idf: bool = option(True, "weigh YiSi's tokens by their rarity")
    layer: int | None = option(
        None, "the encoder's layer, from 1, or -1 for the last (default: by metric)", "N"
    )
    vectors: Annotated[Locations, Field(max_length=2)] = option(
        (), "static word vectors for YiSi: the target's, or the source's and the target's", "FILE"
    )


class ScoreSettings(SeedSettings, EncoderSettings, TauSettings, CometSettings, MetricSettings):
    @model_validator(mode="after")
    def _check_comet(self) -> Self:
        if self.comet and self.metrics and not {"comet", "comet-tau"} & set(self.metrics):
            raise ValueError("--comet is given, but --metrics has neither comet nor comet-tau")
        if "comet-tau" in self.metrics and self.comet_backend != "pairsift":
            raise ValueError("comet-tau runs on pairsift's own back end alone")
        return self


class TrainCometSettings(SeedSettings, EncoderSettings, FittingSettings):
    pass


class TestSetSettings(Settings):
    """Input"""

    source: Location | None = option(None, "the source text", "FILE")
    references: Locations = option((), "one or more reference translations", "FILE")
    systems: Locations = option((), "each system's output", "FILE", max_length=MAX_SYSTEMS)
    table: Location | None = option(
        None, "in place of those, a table or Parquet data set with a system column", "PATH"
    )
    encoding: str = option("utf-8", "the input's text encoding", "NAME")
    source_parses: Location | None = option(None, "for _srl: CoNLL-09 or ASSERT parses", "FILE")
    reference_parses: Locations = option((), "likewise, one for each reference", "FILE")
    system_parses: Locations = option((), "likewise, one for each system", "FILE")


class ReportSettings(Settings):
    """Results"""

    human: Location | None = option(None, "human scores, by system or by segment", "FILE")
    darr_threshold: float | None = option(
        None,
        "the least human difference that daRR counts (default: 25 on a 0-100 scale, else any)",
        "X",
        ge=0,
    )
    wmt: str | None = option(
        None, "also write WMT score files, for a test set of this name", "NAME", pattern=r"^\S+$"
    )


class EvaluateSettings(ReportSettings, RunSettings, ScoreSettings, TestSetSettings):
    @model_validator(mode="after")
    def _check_input(self) -> Self:
        if bool(self.table) == bool(self.systems) or (
            self.table and (self.source or self.references)
        ):
            raise ValueError("give either --systems, with --references or --source, or one --table")
        for parses, texts, name in (
            (self.system_parses, self.systems, "system"),
            (self.reference_parses, self.references, "reference"),
            (
                [self.source_parses] * bool(self.source_parses),
                [self.source] * bool(self.source),
                "source",
            ),
        ):
            if parses and len(parses) != len(texts):
                raise ValueError(f"--{name}-parses needs one file for each {name} file")
        return self


class Difference(BaseModel):
    better: str
    worse: str
    p: float  # corrected for the number of comparisons


class Evaluation(BaseModel):
    """Maps are by system and then by metric, or by metric alone."""

    format_version: int = FORMAT_VERSION
    pairsift_version: str
    segments: int
    systems: dict[str, dict[str, float]]
    signatures: dict[str, str]
    intervals: dict[str, dict[str, tuple[float, float]]]
    differences: dict[str, list[Difference]]
    flaws: dict[str, dict[str, int]]
    correlations: dict[str, dict[str, float | None]] = Field(
        default={}, exclude_if=lambda it: not it
    )
    human: dict[str, float] = Field(default={}, exclude_if=lambda it: not it)
    notes: list[str] = []
    settings: dict[str, Any]
    seconds: dict[str, float]

    def best_first(self, metric: str) -> list[str]:
        sign = 1 if lower_is_better(metric) else -1
        return sorted(self.systems, key=lambda system: sign * self.systems[system][metric])
