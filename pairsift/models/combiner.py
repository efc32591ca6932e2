"""From features to `quality`: log-odds that are a sum of one piecewise-linear curve a signal.

A curve never falls where its signal should help. A missing value adds nothing.
"""

from collections.abc import Iterable, Mapping
from importlib import resources

import numpy as np
from pydantic import BaseModel, ConfigDict

from pairsift.models.compiled import vector_kernel
from pairsift.models.signals import features_of, read_signal, signal_direction

KNOT_QUANTILES = (0.002, 0.03, 0.15, 0.5, 0.85, 0.97, 0.998)
GIVEN_WEIGHT = 1.5  # the log-odds that a user's own feature adds at its best, until it is fitted

Features = Mapping[str, np.ndarray]


class Curve(BaseModel):
    """Level beyond its first and last knots."""

    model_config = ConfigDict(frozen=True)
    knots: tuple[float, ...]
    values: tuple[float, ...]


class Combiner(BaseModel):
    model_config = ConfigDict(frozen=True)
    intercept: float = 0.0
    curves: dict[str, Curve] = {}

    @property
    def features(self) -> set[str]:
        return {name for signal in self.curves for name in features_of(signal)}

    def log_odds(self, columns: Features) -> np.ndarray:
        total = np.full(len(next(iter(columns.values()))), self.intercept)
        for signal, curve in self.curves.items():
            if (values := read_signal(signal, columns)) is not None:
                known = np.isfinite(values)
                knots, heights = np.array(curve.knots), np.array(curve.values)
                _add_curve(np.where(known, values, 0), known, knots, heights, total)
        return total

    def quality(self, columns: Features) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(self.log_odds(columns) / 2)

    def effects(self, pair: Features) -> dict[str, float]:
        """What each signal takes from one pair's log-odds, against its best value."""
        return {
            signal: float(np.interp(values[0], it.knots, it.values) - max(it.values))
            for signal, it in self.curves.items()
            if (values := read_signal(signal, pair)) is not None and np.isfinite(values[0])
        }

    def with_signals(self, signals: Iterable[str], sample: Features, weight: float) -> "Combiner":
        """Add the signals that it lacks, each worth from `-weight` to `weight` by its rank."""
        curves = dict(self.curves)
        for signal in signals:
            values = read_signal(signal, sample)
            if signal in curves or values is None or not np.isfinite(values).any():
                continue
            values = np.sort(values[np.isfinite(values)])
            knots = _place_knots(values)
            ranks = np.searchsorted(values, knots, "left") + np.searchsorted(values, knots, "right")
            heights = weight * signal_direction(signal) * (ranks / len(values) - 1)
            curves[signal] = Curve(knots=knots.tolist(), values=heights.tolist())
        return Combiner(intercept=self.intercept, curves=curves)


class Combiners(BaseModel):
    """One for each tier. Both give the chance that a pair is good, so they share a ranking."""

    cheap: Combiner
    encoder: Combiner

    @classmethod
    def shipped(cls) -> "Combiners":
        return cls.model_validate_json(
            resources.files(__package__).joinpath("combiners.json").read_bytes()
        )

    @property
    def features(self) -> set[str]:
        return self.cheap.features | self.encoder.features

    def with_signals(self, signals: Iterable[str], sample: Features) -> "Combiners":
        """Add a user's own features to both tiers."""
        cheap, encoder = (
            it.with_signals(signals, sample, GIVEN_WEIGHT) for it in (self.cheap, self.encoder)
        )
        return Combiners(cheap=cheap, encoder=encoder)

    def quality(self, columns: Features) -> np.ndarray:
        """By the encoder's tier wherever the encoder ran."""
        quality = self.cheap.quality(columns)
        if "yisi2" in columns:
            rows = np.flatnonzero(np.isfinite(columns["yisi2"]))
            quality[rows] = self.encoder.quality({name: it[rows] for name, it in columns.items()})
        return quality


def _place_knots(values: np.ndarray) -> np.ndarray:
    knots = np.quantile(values, KNOT_QUANTILES, method="nearest")
    if len(unusual := values[values != np.median(values)]) < len(values) / 2:
        # Most pairs have no broken character, say: the first one matters more than the fifth.
        knots = np.append(knots, unusual[len(unusual) // 2 :][:1])
    return np.unique(knots)


@vector_kernel
def _add_curve(
    values: np.ndarray, known: np.ndarray, knots: np.ndarray, heights: np.ndarray, total: np.ndarray
) -> None:
    for n in range(len(total)):
        total[n] += known[n] * heights[0]
    for k in range(len(knots) - 1):
        low, high = knots[k], knots[k + 1]
        slope = (heights[k + 1] - heights[k]) / (high - low)
        for n in range(len(total)):
            total[n] += known[n] * slope * (min(max(values[n], low), high) - low)
