"""A numeric target that is the sum, difference, product or ratio of other columns."""

from collections.abc import Iterable, Mapping

import numpy as np

from datavet.readiness.rules.examination import Examined
from datavet.readiness.rules.leaks.association import Numbers, TrainingSample, correlation
from datavet.readiness.steps.target_means import LARGEST
from datavet.tables.formats import NUMERIC
from datavet.text.formatting import counted
from datavet.text.translation import _

MOST_CANDIDATES = 40
MOST_TERMS = 5
MOST_GAPS = 0.2


def sum_of_columns(sample: TrainingSample, names: Iterable[str]) -> dict[str, str]:
    """The columns that add up to the target, each with the evidence."""
    if sample.classifies or not (terms := _unit_terms(sample.target.to_numpy(dtype=float), _numeric(sample, names))):
        return {}
    formula, rows = _written(terms, "+", "−").removeprefix("+ "), counted(len(sample.table), "training row")
    return dict.fromkeys(
        terms, _("It is part of the target, which equals {formula} on {rows}.", formula=formula, rows=rows)
    )


def product_of_columns(sample: TrainingSample, columns: Mapping[str, Examined]) -> dict[str, str]:
    """Of the columns whose product or ratio is the target, the one that was likeliest worked out from it."""
    if sample.classifies:
        return {}
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = {name: np.log(each) for name, each in _numeric(sample, columns).items() if np.nanmin(each) > 0}
        terms = _unit_terms(np.log(sample.target.to_numpy(dtype=float)), logs)
    if not terms:
        return {}

    def looks_derived(name: str) -> tuple[bool, int]:
        meaning = columns[name].meaning
        is_a_rate = meaning.measure and meaning.measure.value == "rate"
        is_named_for_it = meaning.timing and meaning.timing.value in ("after_outcome", "related_to_outcome")
        return bool(is_a_rate or is_named_for_it), sample.table[name].nunique()

    evidence = _(
        "The target is in proportion to {formula} on {rows}, so this column completes it.",
        formula=f"1 {_written(terms, '×', '÷')}".removeprefix("1 × "),
        rows=counted(len(sample.table), "training row"),
    )
    return {max(terms, key=looks_derived): evidence}


def _numeric(sample: TrainingSample, names: Iterable[str]) -> dict[str, Numbers]:
    """The numeric columns that are mostly filled."""
    numbers = {name: sample.numbers(name) for name in names if sample.frame.columns[name].type in NUMERIC}
    return {name: each for name, each in numbers.items() if each is not None and np.isnan(each).mean() < MOST_GAPS}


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
    whole = (np.abs(table) < LARGEST).all(axis=1) & (np.abs(target) < LARGEST)
    if whole.sum() < 30 + 2 * len(names):
        return {}
    table, target = table[whole] - table[whole].mean(axis=0), target[whole] - target[whole].mean()
    weights = np.linalg.lstsq(table, target, rcond=None)[0]
    signs = np.where(np.abs(np.abs(weights) - 1) < 0.02, np.sign(weights), 0)
    signs[table.std(axis=0) < 0.01 * target.std()] = 0
    if not 2 <= np.count_nonzero(signs) <= MOST_TERMS or (target - table @ signs).std() > 0.01 * target.std():
        return {}
    return {name: int(sign) for name, sign in zip(names, signs, strict=True) if sign}
