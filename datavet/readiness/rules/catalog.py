"""Every rule that looks at one column, in the order in which they run."""

from datavet.readiness.rules import roles
from datavet.readiness.rules.cells import (
    caps,
    compounds,
    dates,
    labels,
    magnitudes,
    missing,
    numbers,
    outliers,
    reading,
)
from datavet.readiness.rules.examination import Rule

AS_READ: list[Rule] = [reading.met_on_reading, roles.prompt_injection]
SIZES: list[Rule] = [magnitudes.two_scales, magnitudes.impossible_values, outliers.outliers]
"""They judge a number by the others in its column, so they run once swapped columns are back in their places."""
CELLS: list[Rule] = [
    dates.dates_among_labels,
    missing.missing_words,
    dates.dates_in_text,
    compounds.compound_values,
    numbers.numbers_in_text,
    labels.spilled_values,
    labels.label_forms,
    labels.stated_labels,
    labels.label_variants,
    missing.missing_codes,
    *SIZES,
]
"""Each sees the cells as the proven and confirmed repairs before it leave them. They also examine the target."""
ROLES: list[Rule] = [roles.constant, roles.identifier]
"""A column that one of these leaves out is spared the later ones."""
FEATURES: list[Rule] = [compounds.list_values, roles.many_labels, caps.capped_values, magnitudes.unit_in_another_column]
"""For the columns that feed features."""
