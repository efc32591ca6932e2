"""Human ratings of translations, to train a metric on. Higher is better."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.errors import PairsiftError
from pairsift.formats.extras import as_numbers
from pairsift.formats.named_table import read_named

MAX_RATINGS = 2_000_000
SUM = r"^\s*((grand )?total|sum|mean|average)\W*$"


def read_ratings(paths: Sequence[str], encoding: str, references: bool) -> pa.Table:
    """`source`, `hypothesis`, `score` and perhaps `reference`. Rows with no score are left out."""
    parts: list[pa.Table] = []
    count = 0
    for path in paths:
        for table in read_named(path, ("source", "hypothesis", "score"), encoding):
            names = ["source", "hypothesis"]
            names += ["reference"] * (references and "reference" in table.column_names)
            scores = as_numbers(table["score"], "score")
            part = pa.table({it: table[it].fill_null("") for it in names} | {"score": scores})
            parts.append(part.filter(np.isfinite(scores)))
            labels = part["source"].filter(pc.equal(part["hypothesis"], ""))
            if len(sums := labels.filter(pc.match_substring_regex(labels, SUM, ignore_case=True))):
                raise PairsiftError(f"{path} has a row {sums[0].as_py()!r}, which is not a rating")
            if part.schema != parts[0].schema:
                raise PairsiftError(
                    f"only one of {paths[0]} and {path} has references; give --no-use-references"
                )
            if (count := count + len(part)) > MAX_RATINGS:
                raise PairsiftError(f"there are over {MAX_RATINGS:,} ratings; use a sample")
    if not parts or len((ratings := pa.concat_tables(parts))["score"].unique()) < 2:
        raise PairsiftError(f"{paths[0]} needs ratings with different scores")
    return ratings
