"""A shard's features, and the input's own score columns, as arrays."""

import difflib
from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc

from pairsift.data_schemas.features import FEATURES
from pairsift.formats.extras import as_numbers, find_extra, require_extra
from pairsift.transforms.shard import Corpus, Shard


def read_numbers(shard: Shard, names: Collection[str]) -> dict[str, np.ndarray]:
    """Those of the named features and input columns that the shard has, with NaN for null."""
    columns = shard.corpus.columns
    table = shard.read(*(name for name in names if name in FEATURES and name in columns))
    found = {name: table[name].to_numpy() for name in table.column_names}
    for name in names:
        if name not in FEATURES and (extra := find_extra(name, columns)):
            found[name] = as_numbers(pc.if_else(shard.kept(), shard.read(extra)[extra], None), name)
    return found


def check_numbers(corpus: Corpus, names: Collection[str], option: str) -> None:
    """Raise unless each name is a feature, or an input column that starts with numbers."""
    for name in names:
        if name not in FEATURES:
            close = difflib.get_close_matches(name, FEATURES, 1)
            require_extra(
                name, corpus.columns, option + "".join(f" (did you mean {it}?)" for it in close)
            )
            read_numbers(Shard(corpus, 0), [name])
