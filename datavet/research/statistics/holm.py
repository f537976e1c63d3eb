"""The correction for multiple tests."""

from collections.abc import Mapping, Sequence

from statsmodels.stats.multitest import multipletests


def holm_correction(p_values: Mapping[str, float], earlier: Sequence[float], gate: float = 0) -> dict[str, float]:
    """Return the p-values, corrected by Holm's method for each other and for the `earlier` ones.

    None is below `gate`, the corrected p-value of a primary hypothesis, which must be supported first.
    """
    corrected = multipletests([*p_values.values(), *earlier], method="holm")[1] if p_values else []
    return {name: max(gate, float(p)) for name, p in zip(p_values, corrected, strict=False)}
