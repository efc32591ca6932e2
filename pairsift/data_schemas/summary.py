"""`summary.json`: what a finished run did."""

from typing import Any

from pydantic import BaseModel

FORMAT_VERSION = 1


class Selection(BaseModel):
    files: tuple[str, str]
    pairs: int
    words: int
    lowest_score: float | None
    notes: list[str] = []


class Summary(BaseModel):
    format_version: int = FORMAT_VERSION
    pairsift_version: str
    input_pairs: int
    kept_pairs: int
    kept_words: int
    rejected: dict[str, int]
    long_sentences: int  # longer than the encoder's window, so encoded in several
    tiers: dict[str, int]  # the kept pairs whose quality came from each tier
    count_side: str
    selection: Selection | None = None
    notes: list[str]
    settings: dict[str, Any]
    models: dict[str, dict[str, Any]]
    seconds: dict[str, float]
