"""`scores.txt`: a number on each line, in plain decimals that `sort -n` and Perl both read."""

import numpy as np

from pairsift.data_schemas.columns import SCORE_DECIMALS


def format_scores(scores: np.ndarray) -> bytes:
    return (f"%.{SCORE_DECIMALS}f\n" * len(scores) % tuple(scores.tolist())).encode()
