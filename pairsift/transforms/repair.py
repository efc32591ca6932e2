"""Mend the text before anything judges it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pairsift.data_schemas.columns import SIDES
from pairsift.data_schemas.settings import MAX_LENGTH
from pairsift.models import sidecar
from pairsift.transforms.shard import Shard
from pairsift.transforms.stage import Stage


class Repair(Stage):
    """Replaces `source` and `target`, and adds `repaired`."""

    name = "repair"

    def columns(self, shard: Shard) -> pa.Table:
        from pairsift.models import repair  # slow to import

        columns, changed = {}, np.zeros(shard.rows, bool)
        for side, text in zip(SIDES, shard.read(*SIDES).combine_chunks().columns, strict=True):
            suspect = np.asarray(pc.match_substring_regex(text, repair.SUSPECT)) & shard.kept()
            suspect &= pc.utf8_length(text).to_numpy() <= MAX_LENGTH
            mended = sidecar.call(repair.repair, text.filter(suspect).to_pylist())
            columns[side] = pc.replace_with_mask(
                text.chunk(0), suspect, pa.array(mended, pa.string())
            )
            changed |= np.asarray(pc.not_equal(columns[side], text))
        return pa.table(columns | {"repaired": changed})
