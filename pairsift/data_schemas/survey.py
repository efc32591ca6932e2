"""What the reports and `explain` show, beyond a summary."""

from pydantic import BaseModel


class Alignment(BaseModel):
    source: list[str]
    target: list[str]
    links: list[tuple[int, int, float]]  # each word with its best match, and their similarity
    threshold: float  # a weaker link counts as no match


class Example(BaseModel):
    id: int
    source: str
    target: str
    score: float | None = None
    alignment: Alignment | None = None


class Band(BaseModel):
    low: float
    high: float
    pairs: int
    examples: list[Example]


class Survey(BaseModel):
    """Of a bounded size, whatever the corpus's."""

    histograms: dict[str, list[tuple[float, int]]]  # by column: each bin's lower edge and pairs
    score_curve: list[tuple[int, float]]  # the lowest score within a number of words
    vocabulary_curve: list[tuple[int, float]]  # the share of the vocabulary within them
    vocabulary: int  # distinct words; an estimate, if there are many
    bands: list[Band]
    rejected: dict[str, list[Example]]
    corpora: dict[str, dict[str, int]]  # by name, and then by reason
    aligned_by: str


class Disagreement(BaseModel):
    segment: int
    against: dict[str, str]  # the source and a reference, as far as there are any
    hypotheses: tuple[str, str]
    scores: tuple[float, float]


class Contrast(BaseModel):
    systems: tuple[str, str]
    segments: list[Disagreement]


class Explanation(BaseModel):
    reason: str  # kept, or why not
    quality: float | None = None
    features: dict[str, float]
    effects: dict[str, float] = {}  # what each signal takes from the log-odds, against its best
    alignment: Alignment | None = None
    notes: list[str] = []
