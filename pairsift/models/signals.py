"""What the combiner reads: features, and blends of them that treat the two sides alike."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from pairsift.data_schemas.features import direction_of


class Blend(NamedTuple):
    join: Callable[..., np.ndarray]
    features: tuple[str, ...]


def _sides(join: Callable[..., np.ndarray], name: str) -> Blend:
    return Blend(join, (f"source_{name}", f"target_{name}"))


def _weaker(name: str) -> Blend:
    return Blend(np.minimum, (f"{name}_precision", f"{name}_recall"))


# A blend goes the way of its first feature.
BLENDS = {
    "worse_language": _sides(np.fmin, "language"),
    "better_language": _sides(np.fmax, "language"),
    "worse_encoder_language": _sides(np.minimum, "encoder_language"),
    "better_encoder_language": _sides(np.maximum, "encoder_language"),
    "weaker_yisi2": _weaker("yisi2"),
    "weaker_yisi2_table": _weaker("yisi2_table"),
    "weaker_hmm": Blend(np.minimum, ("hmm_forward", "hmm_backward")),
    # The same ratio is more surprising in a longer pair (Gale and Church 1993).
    "length_surprise": Blend(
        lambda ratio, length: ratio * np.sqrt(length), ("length_mismatch", "length")
    ),
}


def features_of(signal: str) -> tuple[str, ...]:
    return BLENDS[signal].features if signal in BLENDS else (signal,)


def signal_direction(signal: str) -> int:
    return direction_of(features_of(signal)[0])


def read_signal(signal: str, columns: Mapping[str, np.ndarray]) -> np.ndarray | None:
    """None if a feature that it needs was not computed."""
    if not all(name in columns for name in features_of(signal)):
        return None
    values = [columns[name].astype(np.float64) for name in features_of(signal)]
    return BLENDS[signal].join(*values) if signal in BLENDS else values[0]
