"""Human scores, by system or by segment. Higher is better."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.errors import PairsiftError
from pairsift.formats.extras import as_numbers
from pairsift.formats.named_table import read_named
from pairsift.formats.test_sets import as_segment_numbers


def read_human(path: str, encoding: str = "utf-8") -> pa.Table:
    """`system`, `human`, and `segment` if the file has it. Several ratings of one are averaged."""
    parts = []
    for table in read_named(path, ("system", "score"), encoding):
        scores = as_numbers(table["score"], "score")
        columns = {"system": pc.utf8_trim_whitespace(table["system"]), "human": scores}
        if named := [
            it for it in table.column_names if it in ("segment", "seg", "seg_id", "segment_id")
        ]:
            columns["segment"] = as_segment_numbers(table[named[0]], path)
        parts.append(pa.table(columns).filter(np.isfinite(scores)))
    if not sum(map(len, parts)):
        raise PairsiftError(f"{path} holds no scores")
    table = pa.concat_tables(parts)
    keys = [name for name in table.column_names if name != "human"]
    means = table.group_by(keys, use_threads=False).aggregate([("human", "mean")])
    return means.select([*keys, "human_mean"]).rename_columns([*keys, "human"])
