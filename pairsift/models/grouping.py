"""The best row for each key, which duplicates and coverage both come down to."""

import numpy as np

from pairsift.models.compiled import kernel


@kernel
def best_of_each_key(keys: np.ndarray, merit: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Indices, ascending, of each key's row of highest merit; ties go to the lowest position.

    `keys` are well-mixed uint64 hashes, `merit` is float64 and `position` int64.
    """
    bits = 1
    while 1 << bits < 1.5 * len(keys):
        bits += 1
    holders = np.full(1 << bits, -1, np.int32)
    best = np.zeros(len(keys), np.bool_)
    for row in range(len(keys)):
        # Partitions are chosen by the low bits, so slots take the high ones.
        slot = np.int64(keys[row] >> np.uint64(64 - bits))
        while holders[slot] >= 0 and keys[holders[slot]] != keys[row]:
            slot = (slot + 1) & (len(holders) - 1)
        held = holders[slot]
        if held >= 0:
            if (merit[row], -position[row]) <= (merit[held], -position[held]):
                continue
            best[held] = False
        holders[slot], best[row] = row, True
    return np.flatnonzero(best)
