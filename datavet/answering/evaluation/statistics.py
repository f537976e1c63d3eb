"""Intervals and p-values for a run's mean score, and for the difference between two runs."""

import math
from collections.abc import Sequence

import numpy as np

Z = 1.959964
DRAWS = 20_000
EXACT_UP_TO = 14


def interval_of_mean(scores: Sequence[float]) -> tuple[float, float]:
    """Return Wilson's 95% interval. It is valid even if all scores are 0, and a little wide for partial scores."""
    count, mean = len(scores), sum(scores) / len(scores)
    centre = mean + Z**2 / (2 * count)
    reach = Z * math.sqrt(mean * (1 - mean) / count + Z**2 / (4 * count**2))
    low, high = ((centre + sign * reach) / (1 + Z**2 / count) for sign in (-1, 1))
    return max(0.0, min(low, mean)), min(1.0, max(high, mean))


def paired_p(differences: Sequence[float]) -> float:
    """Return the two-sided p-value of a sign-flip test: how often random signs give a total as large."""
    changed = np.array([difference for difference in differences if abs(difference) > 1e-12])
    if len(changed) <= EXACT_UP_TO:
        flips = (np.arange(2 ** len(changed))[:, None] >> np.arange(len(changed))) & 1
    else:
        flips = np.random.default_rng(0).integers(0, 2, (DRAWS, len(changed)), dtype=np.int8)
        flips[0] = 1
    return float((np.abs((2 * flips - 1) @ changed) >= abs(changed.sum()) - 1e-9).mean())


def interval_of_difference(differences: Sequence[float]) -> tuple[float, float]:
    """Return a 95% bootstrap interval for the mean difference, resampling tasks."""
    chance = np.random.default_rng(0)
    means = [chance.choice(differences, len(differences)).mean() for _ in range(DRAWS // 10)]
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)
