"""Holm's correction for multiple tests."""

from collections.abc import Sequence

from statsmodels.stats.multitest import multipletests


def holm_correction(p_values: Sequence[float]) -> list[float]:
    """Return the corrected p-values, in the same order."""
    return [float(each) for each in multipletests(p_values, method="holm")[1]] if p_values else []
