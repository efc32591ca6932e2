"""Fit a combiner's curves: logistic regression over their rises, held near where they started."""

import numpy as np

from pairsift.models.combiner import Combiner, Curve, Features
from pairsift.models.signals import read_signal, signal_direction

STIFFNESS = 30.0  # the penalty on moving a rise by one log-odds, in examples' log-likelihood
LIMITS = {1: (0, None), -1: (None, 0), 0: (None, None)}


def fit(
    start: Combiner, columns: Features, labels: np.ndarray, weights: np.ndarray | None = None
) -> Combiner:
    """`labels` are in [0, 1]. With few of them the result stays close to `start`."""
    from scipy.optimize import minimize  # slow to import, and most runs fit nothing
    from scipy.special import expit

    weights = np.ones(len(labels)) if weights is None else weights
    blocks, centres, rises, limits = [np.ones((len(labels), 1))], {}, [np.zeros(1)], [LIMITS[0]]
    for signal, curve in start.curves.items():
        values, knots = read_signal(signal, columns), np.array(curve.knots)
        if values is None or not np.isfinite(values).any() or len(knots) < 2:
            continue
        # How far up each stretch between two knots a value is; a missing value is at the average.
        block = ((values[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)
        centres[signal] = np.nanmean(block, 0)
        blocks.append(np.nan_to_num(block - centres[signal]))
        rises.append(np.diff(curve.values))
        limits += [LIMITS[signal_direction(signal)]] * (len(knots) - 1)
    design, initial = np.hstack(blocks), np.concatenate(rises)
    initial[0] = start.log_odds(columns).mean()
    stiffness = np.append(1.0, np.full(len(initial) - 1, STIFFNESS))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        odds, moved = design @ parameters, parameters - initial
        value = weights @ (np.logaddexp(0, odds) - labels * odds) + stiffness @ moved**2 / 2
        return value, (weights * (expit(odds) - labels)) @ design + stiffness * moved

    found = minimize(loss, initial, jac=True, method="L-BFGS-B", bounds=limits).x
    intercept, *fitted = np.split(found, np.cumsum([len(it) for it in rises])[:-1])
    curves = dict(start.curves)
    for (signal, centre), rise in zip(centres.items(), fitted, strict=True):
        heights = np.append(0, np.cumsum(rise)) - centre @ rise
        curves[signal] = Curve(knots=curves[signal].knots, values=heights.round(5).tolist())
    return Combiner(intercept=round(float(intercept[0]), 5), curves=curves)


def teach(cheap: Combiner, encoder: Combiner, columns: Features) -> Combiner:
    """Fit the cheap tier to the encoder tier's verdicts on a random sample of the corpus."""
    return fit(cheap, columns, encoder.quality(columns))
