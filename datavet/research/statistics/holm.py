"""The correction for multiple tests."""

from collections.abc import Mapping, Sequence

import numpy as np


def holm_correction(p_values: Mapping[str, float], earlier: Sequence[float], gate: float = 0) -> dict[str, float]:
    """Return the p-values, corrected by Holm's method for each other and for the `earlier` ones.

    None is below `gate`, the corrected p-value of a primary hypothesis, which must be supported first.
    statsmodels' function collects garbage on each call, which takes far longer than a test's fit.
    """
    known = np.sort([*p_values.values(), *earlier])
    corrected = np.minimum(1, np.maximum.accumulate(known * np.arange(len(known), 0, -1)))
    return {name: max(gate, float(corrected[np.searchsorted(known, p)])) for name, p in p_values.items()}
