"""Leaks that the search for relations shows: a target that follows from other columns by a formula."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from datavet.meaning.relations.candidates import weighted_sum
from datavet.meaning.relations.derivation import derived_columns, given_and_actual
from datavet.meaning.relations.fitting import Fit, fitted
from datavet.meaning.relations.records import Term
from datavet.meaning.relations.sample import Numbers
from datavet.meaning.relations.search import USUAL_CONSTANTS
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.readiness.rules.leaks.association import TrainingSample
from datavet.readiness.rules.leaks.one_column import Leak, is_in_step, timing_of
from datavet.readiness.rules.relations.search import RelationSearch
from datavet.text.formatting import counted, percent
from datavet.text.translation import _

CLOSE = 0.02
"""A formula gives the target if it misses by no more than this share of the target's spread."""
LEAST_SHARE, MOST = 0.4, 0.8
BY_CHANCE = 0.2
"""As a part of the rows in which the formula gives the target."""
FEE_BAND = 0.12
FLAT = 2.35
"""The width of 95% of the values over that of half: 1.9 if they are spread evenly, and 2.9 if normally."""
PROVEN_SHARE = 0.99


class Match(NamedTuple):
    share: float
    """Of the rows in which the formula's columns are filled."""
    is_exact: bool


def leaks_through_formulas(
    search: RelationSearch,
    sample: TrainingSample,
    columns: Mapping[str, ExaminedColumn],
    known: Collection[str],
    lags: Collection[str],
) -> dict[str, Leak]:
    """The columns to leave out beside the `known` leaks, so that the target no longer follows from the rest."""
    found: dict[str, Leak] = {}
    named = [name for name, column in columns.items() if _is_named_as_derived(column)]
    # A near copy that is still among the columns has been judged to be an earlier value, or to share a trend.
    earlier = {
        name
        for name, column in columns.items()
        if timing_of(column) in ("before_outcome", "calendar") or is_in_step(sample, column)
    }
    without: set[str] = set()
    while search.target:
        fits = [fit for fit in search.equations(without) if search.target in fit.relation.columns]
        with np.errstate(all="ignore"):
            matches = [(fit, match) for fit in fits if (match := _match(fit, search.target, earlier))]
            # A lag of a slow series is close to the target, whatever is added to it.
            matches = [
                (fit, match) for fit, match in matches if match.is_exact or {*lags}.isdisjoint(fit.relation.columns)
            ]
            for fit, match in matches:
                others = set(fit.relation.columns) - {search.target}
                if len(others) == 1 and others <= {*known} and (leak := _leak(fit, match)).proven:
                    # A formula proves what a correlation only suggests.
                    found |= dict.fromkeys(others, leak)
                if {*known, *found}.isdisjoint(fit.relation.columns):
                    derived = derived_columns(fit, search.target, search.sample, named)
                    found |= dict.fromkeys(derived, _leak(fit, match))
        # One formula hides another, so the search goes on without the leaks.
        if not (new := {*known, *found}.intersection(search.names) - without):
            break
        without |= new
    return found


def parts_of_leaks(search: RelationSearch, leaks: Collection[str]) -> dict[str, Leak]:
    """The columns that add up to one of these leaks, or of which it is the mean."""
    found: dict[str, Leak] = {}
    with np.errstate(all="ignore"):
        relations = [fit.relation for fit in (*search.equations(), *_weighted_sums(search, leaks)) if fit.is_a_rule]
    for relation in relations:
        weights = np.array([term.weight for term in relation.terms])
        is_a_mean = np.allclose(weights, 1 / len(weights), rtol=0.02)
        is_a_sum = relation.is_linear and len(weights) > 1 and (is_a_mean or (weights == 1).all())
        if is_a_sum and not relation.times and relation.column in leaks and search.target not in relation.columns:
            evidence = _(
                "It is a term of {formula}, which equals the leak {name}.",
                formula=relation.formula(),
                name=repr(relation.column),
            )
            found |= {name: Leak(evidence) for name in relation.inputs if name not in leaks}
    return found


def _weighted_sums(search: RelationSearch, names: Collection[str]) -> Iterator[Fit]:
    for name in (name for name in search.sample.numbers() if name in names):
        others = search.sample.only({*search.sample.cells} - {*names, search.target} | {name})
        yield from filter(None, (fitted(candidate, others) for candidate in weighted_sum(others, name)))


def _is_named_as_derived(column: ExaminedColumn) -> bool:
    is_a_rate = column.meaning.measure and column.meaning.measure.value == "rate"
    return bool(is_a_rate) or timing_of(column) in ("after_outcome", "related_to_outcome")


def _match(fit: Fit, target: str, earlier: Collection[str]) -> Match | None:
    """How well a formula gives the target, if that is better than any honest predictor does."""
    relation, values = fit.relation, given_and_actual(fit, target)
    is_a_rule = fit.is_a_rule and fit.share_by_chance(target) <= 0.35
    if not values:
        return Match(fit.share, is_exact=True) if is_a_rule else None
    given, actual = values
    misses, spreads = np.abs(given - actual), np.abs(actual - np.median(actual))
    scatter = _near_the_most(misses) / (_near_the_most(spreads) or 1e-300)
    if is_a_rule and scatter <= 0.1:
        return Match(fit.share, is_exact=True)
    close = CLOSE * float(np.median(spreads))
    share = float((misses <= close).mean())
    is_often_close = share >= LEAST_SHARE and (np.abs(np.roll(given, 1) - actual) <= close).mean() <= BY_CHANCE * share
    if len(relation.columns) > 2:
        is_plain = bool(relation.times) or (
            all(map(_is_plain, relation.terms)) and (relation.constant in USUAL_CONSTANTS or share > MOST)
        )
        is_a_product = len(relation.terms) == 1
        return (
            Match(share, is_exact=False) if is_often_close and (is_plain or (is_a_product and share > MOST)) else None
        )
    if relation.constant or not {*earlier}.isdisjoint(relation.columns):
        return None
    if scatter <= 0.2 and (within := _share_as_a_fee(fit)) >= 0.95:
        return Match(within, is_exact=False)
    return Match(share, is_exact=False) if is_often_close and (share > MOST or scatter < 0.25) else None


def _is_plain(term: Term) -> bool:
    """Whether its weight is given and not fitted: 1 in a sum, and any power of ten in a product."""
    return abs(term.weight) == 1 or (not term.is_plain and math.log10(abs(term.weight)) % 1 < 1e-9)


def _share_as_a_fee(fit: Fit) -> float:
    """The share of rows in which one column is a part of the other that stays within a narrow band.

    A tariff has hard limits, and the noise of an honest predictor has tails. A column of about the other's size is no
    fee.
    """
    [term] = fit.relation.terms
    if not term.is_plain or term.weight <= 0 or 0.5 < term.weight < 2:
        return 0
    ratios = np.log(fit.cells[fit.relation.column] / fit.relation.expected(fit.cells))
    if not len(ratios := ratios[np.isfinite(ratios)]):
        return 0
    lowest, low, high, highest = np.quantile(ratios, [0.025, 0.25, 0.75, 0.975])
    return float((np.abs(ratios) <= FEE_BAND).mean()) if highest - lowest <= FLAT * (high - low) else 0


def _near_the_most(values: Numbers) -> float:
    return float(np.quantile(values, 0.9, method="lower"))


def _leak(fit: Fit, match: Match) -> Leak:
    about = {
        "formula": fit.relation.describe(),
        "share": percent(match.share),
        "rows": counted(fit.rows, "training row"),
    }
    if not match.is_exact:
        return Leak(_("It gives the target away: {formula} holds closely in {share} of {rows}.", **about))
    is_plain = fit.relation.is_linear and (len(fit.relation.terms) == 1 or not fit.relation.constant)
    return Leak(
        _("It gives the target away: {formula} holds, but for rounding, in {share} of {rows}.", **about),
        proven=is_plain and match.share >= PROVEN_SHARE,
    )
