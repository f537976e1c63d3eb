"""Which column of an equation was worked out from the others, and how closely the others give a column."""

import re
from collections.abc import Collection

import numpy as np

from datavet.meaning.relations.candidates import MOST_RATES
from datavet.meaning.relations.fitting import Fit
from datavet.meaning.relations.sample import Numbers, Sample

WITHIN_ITS_ROUNDING = 0.95
RATIO = re.compile(r"\w\s*/\s*\w")


def derived_columns(fit: Fit, target: str, sample: Sample, named: Collection[str]) -> list[str]:
    """The columns to leave out, so that the target no longer follows from the rest.

    They are the later time, the total of which the target is a part, or all parts where the target is the total. Of a
    product's factors it is one that is `named` as a rate, or else one that the others give at its own precision. A
    change with many values, as from an old price to a new one, was worked out from the two.
    """
    relation = fit.relation
    if relation.times:
        return [relation.column]
    if relation.is_linear:
        return _derived_in_a_sum(fit, target)
    rates = [factor.column for term in relation.terms for factor in term.factors if factor.rate]
    changes = [name for name in rates if name != target and len(np.unique(fit.cells[name])) > MOST_RATES]
    if len(changes) == 1 and len(relation.columns) == 3:
        return changes
    factors = [
        factor.column for term in relation.terms if not term.is_plain for factor in term.factors if not factor.rate
    ]
    if target != relation.column and (len(relation.terms) > 1 or target not in factors):
        return [relation.column]

    def looks_derived(name: str) -> tuple[bool, bool, bool, int]:
        is_named = name in named or bool(RATIO.search(name))
        return (
            is_named,
            _fills_its_rounding(fit, name, sample),
            name == relation.column,
            len(np.unique(fit.cells[name])),
        )

    return [max((name for name in (relation.column, *factors) if name != target), key=looks_derived)]


def _derived_in_a_sum(fit: Fit, target: str) -> list[str]:
    weights = {term.factors[0].column: term.weight for term in fit.relation.terms} | {fit.relation.column: -1}
    own = weights.pop(target)
    opposite = [name for name, weight in weights.items() if weight * own < 0]
    if opposite and len({round(abs(weight / own), 6) for weight in weights.values()}) == 1:
        return opposite
    effects = {name: abs(weight) * _spread(fit.cells[name]).mean() for name, weight in weights.items()}
    if len(opposite) == len(weights) and not fit.relation.constant:
        return opposite
    return [max(opposite or weights, key=lambda name: effects[name])]


def _fills_its_rounding(fit: Fit, name: str, sample: Sample) -> bool:
    """Whether the others give the column but for its own rounding. An exact input leaves far less than that."""
    if not (solved := fit.relation.solved_for(name)) or not (unit := sample.unit(name)):
        return solved is not None
    misses = np.abs(solved.miss(fit.cells))[fit.kept] / unit
    return bool(len(misses) and (misses <= 0.501).mean() >= WITHIN_ITS_ROUNDING and np.median(misses) >= 0.15)


def given_and_actual(fit: Fit, name: str) -> tuple[Numbers, Numbers] | None:
    """A column as the others give it, and as it is. In a product of positive values, both are logarithms."""
    if not (solved := fit.relation.solved_for(name)):
        return None
    given, actual = solved.expected(fit.cells), fit.cells[name]
    if len(solved.terms) == 1 and not solved.constant and (is_positive := actual > 0).mean() > 0.95:
        return np.log(np.maximum(given[is_positive], 1e-300)), np.log(actual[is_positive])
    return np.nan_to_num(given, nan=np.inf), actual


def _spread(values: Numbers) -> Numbers:
    return np.abs(values - np.median(values))
