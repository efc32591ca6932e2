"""The columns of a run's tables, and the reasons for which a record is rejected."""

from enum import IntEnum, auto

import pyarrow as pa

SIDES = ("source", "target")
REJECTED_SCORE = -2.0
SCORE_DECIMALS = 12
# The input's other columns travel under this prefix, so that no name of theirs can clash.
EXTRA_PREFIX = "extra:"


class Reason(IntEnum):
    """A record gets the first reason that applies. `rejected/` spells them as they are here."""

    kept = 0
    line_too_long = auto()
    undecodable = auto()
    empty = auto()
    too_few_columns = auto()
    too_many_columns = auto()
    malformed = auto()
    no_letters = auto()
    copy = auto()
    too_long = auto()
    length_ratio = auto()
    wrong_script = auto()
    wrong_language = auto()
    excluded = auto()
    duplicate = auto()


RANKED = pa.schema(
    [
        ("rank", pa.int64()),
        ("id", pa.int64()),
        ("source", pa.string()),
        ("target", pa.string()),
        ("score", pa.float64()),
        ("quality", pa.float64()),
        ("cumulative_words", pa.int64()),
    ]
)
REJECTED = pa.schema(
    [("id", pa.int64()), ("source", pa.string()), ("target", pa.string()), ("reason", pa.string())]
)
