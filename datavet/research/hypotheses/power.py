"""The smallest effect that the sealed rows could show, judged from the exploration rows."""

import math

import pandas as pd
from scipy.stats import norm

from datavet.research.hypotheses.planned import PlannedTest
from datavet.research.statistics.estimation import estimate

POWER = 0.8


def with_expected_error(planned: PlannedTest, explored: pd.DataFrame, sealed_rows: int) -> PlannedTest:
    """Return the test with the error that it can expect, if the exploration rows give one."""
    if not (effect := estimate(planned.selected(explored), planned.test, in_full=False).adjusted):
        return planned
    low, high = effect.ci if planned.scale == "difference" else map(math.log, effect.ci)
    return planned.model_copy(
        update={"error": (high - low) / 2 / norm.ppf(0.975) * math.sqrt(len(explored) / sealed_rows)}
    )


def smallest_shown(error: float, tests: int) -> float:
    """Return the effect that is found four times in five, as one of this many tests. A ratio's is its logarithm."""
    return float(error * (norm.isf(0.025 / tests) + norm.ppf(POWER)))
