"""What makes two pairs duplicates, and which of them stays."""

import numpy as np

from pairsift.models.pairs import Pairs
from pairsift.models.text.bags import count_unshared
from pairsift.models.text.hashing import combine, hash_exact


def duplicate_keys(pairs: Pairs, near: bool) -> np.ndarray:
    """Equal for duplicates. Near ones differ only in addresses, numbers, case and punctuation."""
    if not near:
        return combine(*(hash_exact(side.sentences) for side in pairs.sides))
    keys = [side.skeleton for side in pairs.sides]
    for n, side in enumerate(pairs.sides):
        if (bare := side.profile.letters == 0).any():  # masking would leave nothing to compare
            keys[n] = np.where(bare, hash_exact(side.sentences), keys[n])
    return combine(*keys)


def agreement(pairs: Pairs) -> np.ndarray:
    """How well the sides agree on what the key masks: numbers and addresses, then punctuation,
    then case. 0 is best."""
    source, target = pairs.sides
    literals = count_unshared(source.numbers, target.numbers)
    literals += count_unshared(source.addresses, target.addresses)
    punctuation = np.minimum(count_unshared(source.punctuation, target.punctuation), 999)
    shouted = [side.profile.capitals > side.profile.letters / 2 for side in pairs.sides]
    return -(literals + punctuation / 1000 + (shouted[0] != shouted[1]) / 2000)
