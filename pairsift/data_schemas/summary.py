"""`summary.json`: what a finished run did."""

from typing import Any

from pydantic import BaseModel

FORMAT_VERSION = 1


class Selection(BaseModel):
    files: tuple[str, ...]
    pairs: int
    words: int
    lowest_score: float | None
    notes: list[str] = []


class Origin(BaseModel):
    """One of a run's corpora, whose records have the ids from `first_id` on."""

    name: str
    files: tuple[str, ...]
    first_id: int
    pairs: int


class Summary(BaseModel):
    format_version: int = FORMAT_VERSION
    pairsift_version: str
    input_pairs: int
    kept_pairs: int
    kept_words: int
    rejected: dict[str, int]
    long_sentences: int  # longer than the encoder's window, so encoded in several
    tiers: dict[str, int]  # the kept pairs whose quality came from each tier
    repaired: int = 0  # records whose text `--repair` changed
    corpora: list[Origin] = []
    count_side: str
    selection: Selection | None = None
    notes: list[str]
    settings: dict[str, Any]
    models: dict[str, dict[str, Any]]
    seconds: dict[str, float]
