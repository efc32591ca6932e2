"""The Mahalanobis ratio (Littell et al. 2018): are two vectors likelier together than apart?"""

from dataclasses import dataclass

import numpy as np

RIDGE = 1e-3  # as a share of the mean variance


@dataclass(frozen=True)
class Mahalanobis:
    mean: np.ndarray  # of the source and target vectors, side by side
    precision: np.ndarray

    @classmethod
    def learn(cls, source: np.ndarray, target: np.ndarray) -> "Mahalanobis":
        """From (pairs, width) vectors. The two spaces need not be aligned or of one width."""
        joint = np.hstack([source, target], dtype=np.float64)
        mean = joint.sum(0) / max(len(joint), 1)
        covariance = (joint - mean).T @ (joint - mean) / max(len(joint), 1)
        ridge = (RIDGE + len(mean) / max(len(joint), 1)) * covariance.diagonal().mean() + 1e-12
        return cls(mean, np.linalg.inv(covariance + ridge * np.eye(len(mean))))

    def score(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """In [0, 1], higher for parallel pairs and about 0.5 for unrelated ones."""
        width = source.shape[1]
        x, y = source - self.mean[:width], target - self.mean[width:]
        projected = x @ self.precision[:width]
        apart = (projected[:, :width] * x).sum(1) + (y @ self.precision[width:, width:] * y).sum(1)
        return 0.5 - (projected[:, width:] * y).sum(1) / np.maximum(apart, 1e-12)
