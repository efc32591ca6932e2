"""How well a metric agrees with people. Higher is better in both; None means undefined."""

import numpy as np

DA_THRESHOLD = 25.0


def pearson(metric: np.ndarray, human: np.ndarray) -> float | None:
    varied = len(metric) > 1 and np.ptp(metric) and np.ptp(human)
    return float(np.corrcoef(metric, human)[0, 1]) if varied else None


def pairwise_accuracy(metric: np.ndarray, human: np.ndarray) -> float | None:
    """The share of pairs of systems that the metric orders as people do (Kocmi et al. 2021)."""
    a, b = np.triu_indices(len(metric), 1)
    return (
        float(np.mean(np.sign(metric[a] - metric[b]) == np.sign(human[a] - human[b])))
        if len(a)
        else None
    )


def kendall(metric: np.ndarray, human: np.ndarray) -> float | None:
    """Tau-b over all the segments of all the systems."""
    from scipy.stats import kendalltau  # slow to import

    return (
        float(kendalltau(metric, human).statistic) if pearson(metric, human) is not None else None
    )


def darr(
    metric: np.ndarray, human: np.ndarray, segments: np.ndarray, threshold: float
) -> float | None:
    """WMT's variant: over translations of one segment whose human scores differ by `threshold`
    or more. A tie in the metric counts against it."""
    order = np.argsort(segments, kind="stable")
    metric, human, segments = metric[order], human[order], segments[order]
    agreeing = total = 0
    for gap in range(1, np.unique(segments, return_counts=True)[1].max(initial=0)):
        difference = human[gap:] - human[:-gap]
        counted = (
            (segments[gap:] == segments[:-gap]) & (difference != 0) & (abs(difference) >= threshold)
        )
        agreeing += int(
            (counted & (np.sign(metric[gap:] - metric[:-gap]) == np.sign(difference))).sum()
        )
        total += int(counted.sum())
    return 2 * agreeing / total - 1 if total else None


def usual_threshold(human: np.ndarray) -> float:
    """Direct assessments run from 0 to 100. On any other scale, every difference counts."""
    return DA_THRESHOLD if human.min() >= 0 and DA_THRESHOLD < human.max() <= 100 else 0.0
