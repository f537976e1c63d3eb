"""A numeric target that is the sum, difference, product or ratio of other columns."""

import numpy as np

from datavet.readiness.rules.association import Numbers, TrainingSample, correlation
from datavet.tables.formats import NUMERIC
from datavet.tables.names import hints_at, words_in
from datavet.text.formatting import counted
from datavet.text.translation import _

MOST_CANDIDATES = 40
MOST_TERMS = 5


def formula_of_target(sample: TrainingSample, names: list[str]) -> dict[str, str]:
    """The columns to blame, with the evidence."""
    if sample.classifies:
        return {}
    target = sample.target.to_numpy(dtype=float)
    columns = {
        name: numbers
        for name in names
        if sample.frame.columns[name].type in NUMERIC
        and (numbers := sample.numbers(name)) is not None
        and np.isnan(numbers).mean() < 0.2
    }
    rows = counted(len(target), "training row")
    if terms := _unit_terms(target, columns):
        formula = _written(terms, "+", "−").removeprefix("+ ")
        return dict.fromkeys(
            terms, _("It is part of the target, which equals {formula} on {rows}.", formula=formula, rows=rows)
        )
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = {name: np.log(numbers) for name, numbers in columns.items() if np.nanmin(numbers) > 0}
        terms = _unit_terms(np.log(target), logs)
    if not terms:
        return {}
    formula = f"1 {_written(terms, '×', '÷')}".removeprefix("1 × ")
    # Of `area` and `price per area`, only the second was worked out from the price.
    derived = max(
        terms,
        key=lambda name: (
            hints_at(name, ("per", "ratio", *words_in(sample.goal.target))),
            sample.table[name].nunique(),
        ),
    )
    return {
        derived: _(
            "The target is in proportion to {formula} on {rows}, so this column completes it.",
            formula=formula,
            rows=rows,
        )
    }


def _written(terms: dict[str, int], plus: str, minus: str) -> str:
    return " ".join(
        f"{plus if terms[name] > 0 else minus} {name!r}" for name in sorted(terms, key=lambda name: -terms[name])
    )


def _unit_terms(target: Numbers, columns: dict[str, Numbers]) -> dict[str, int]:
    """Columns, with signs, that add up to the target but for a constant and rounding."""

    def closeness(name: str) -> float:
        both = np.isfinite(columns[name]) & np.isfinite(target)
        return abs(correlation(columns[name][both], target[both]))

    names = sorted(columns, key=closeness, reverse=True)[:MOST_CANDIDATES]
    if len(names) < 2:
        return {}
    table = np.column_stack([columns[name] for name in names])
    whole = np.isfinite(table).all(axis=1) & np.isfinite(target)
    if whole.sum() < 30 + 2 * len(names):
        return {}
    table, target = table[whole] - table[whole].mean(axis=0), target[whole] - target[whole].mean()
    weights = np.linalg.lstsq(table, target, rcond=None)[0]
    signs = np.where(np.abs(np.abs(weights) - 1) < 0.02, np.sign(weights), 0)
    signs[table.std(axis=0) < 0.01 * target.std()] = 0
    if not 2 <= np.count_nonzero(signs) <= MOST_TERMS or (target - table @ signs).std() > 0.01 * target.std():
        return {}
    return {name: int(sign) for name, sign in zip(names, signs, strict=True) if sign}
