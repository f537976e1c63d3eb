"""Estimate a test's association, before and after adjusting."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace

import pandas as pd

from datavet.research.statistics.assumptions import checks_of
from datavet.research.statistics.design import NotEstimable, Specification, as_labels, cases_in, usable_rows
from datavet.research.statistics.effects import Effect, Regression, stepping_down
from datavet.research.statistics.follow_up import Dropout, Slopes, dropout_of, slopes_of
from datavet.research.statistics.imputation import imputable_rows, imputed_tables
from datavet.research.statistics.matrix import check_values
from datavet.research.statistics.pooling import PooledRegression
from datavet.research.statistics.uncertainty import TooFewTreated, is_a_small_table
from datavet.text.translation import _

EVENTS_FOR_A_TERM = 10
IMPUTE_ABOVE = 0.1
MOST_ROWS_UNASKED = 100_000


@dataclass(frozen=True)
class Sensitivity:
    """The same question under another assumption about what is missing."""

    effect: Effect
    n: int
    disagrees: bool


@dataclass(frozen=True)
class Estimate:
    n: int
    left_out: dict[str, int]
    adjusted: Effect | None = None
    crude: Effect | None = None
    strata: dict[str, Effect] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    point: float | None = None
    """An estimate whose error cannot be measured."""
    is_a_small_table: bool = False
    groups: dict[str, Effect] = field(default_factory=dict)
    curve: tuple[tuple[float, Effect], ...] = ()
    p_curved: float | None = None
    risks: dict[str, Effect] = field(default_factory=dict)
    terms: dict[str, Effect] = field(default_factory=dict)
    checks: dict[str, float] = field(default_factory=dict)
    fitted: Specification | None = None
    """The simpler model that was fitted, if the planned one failed."""
    steps_down: tuple[str, ...] = ()
    """Why, in a sentence for each step."""
    slopes: Slopes | None = None
    dropout: Dropout | None = None
    sensitivity: dict[str, Sensitivity] = field(default_factory=dict)
    """By name: "imputation" and "mixed_model"."""
    imputed: int = 0
    """How many of the `n` rows had a value imputed."""
    imputations: int = 0
    widened_by: str | None = None
    """The column whose rows vary more than the mixed model allows, so that its errors are robust ones."""


def estimate(table: pd.DataFrame, test: Specification, in_full: bool = True) -> Estimate:
    """Return the adjusted and the crude estimate, from the same rows. If one cannot be had, a note says why.

    `in_full` adds the crude estimate, the coefficients, the risks, the checks of assumptions, the dropout and the
    sensitivity analyses.
    """
    rows, left_out = usable_rows(table, test)
    found, tables = Estimate(cases_in(rows, test), left_out), [rows]
    if test.impute and left_out["missing"]:
        try:
            found, tables = _with_imputations(table, rows, test)
        except NotEstimable as reason:
            return replace(found, notes=(str(reason),))

    def fit(simpler: Specification) -> Regression:
        return PooledRegression(tables, simpler) if tables[1:] else Regression(tables[0], simpler)

    if test.adjust_for and in_full:
        with suppress(NotEstimable):
            found = replace(found, crude=stepping_down(fit, replace(test, adjust_for=()))[0].tested())
    try:
        model, steps = stepping_down(fit, test)
        found = replace(found, fitted=model.test if steps else None, steps_down=steps)
        tested = model.tested()
        found = replace(
            found,
            adjusted=tested,
            strata=model.strata(),
            groups=model.groups(),
            is_a_small_table=is_a_small_table(model.design, model.rows, test),
            widened_by=model.uncertainty.widened_by,
        )
    except TooFewTreated as reason:
        has_a_point = not (test.is_joint or tables[1:])
        return replace(found, point=model.point if has_a_point else None, notes=(str(reason),))
    except NotEstimable as reason:
        return replace(found, notes=(str(reason),))
    found = replace(found, crude=found.crude if test.adjust_for else tested, notes=_warnings(model, found, table))
    with suppress(NotEstimable):
        if test.curve:
            found = replace(found, p_curved=model.p_curved(), curve=model.curve())
        if test.family == "binomial" and test.contrast and not test.by and not model.test.levels and in_full:
            found = replace(found, risks=model.risks())
    if not in_full:
        return replace(found, checks=model.fit.checks) if model.test.levels else found
    compared = table
    for name, labels in ((test.exposure, test.arms), (test.by, test.by_levels)):
        compared = compared[as_labels(compared[name]).isin(labels) | compared[name].isna()] if labels else compared
    slopes, dropout = slopes_of(rows, model.test), dropout_of(compared, test)
    found = replace(found, terms=model.terms(), checks=checks_of(model), slopes=slopes, dropout=dropout)
    return _with_sensitivity(found, tested, table, test)


def _with_imputations(
    table: pd.DataFrame, complete: pd.DataFrame, test: Specification
) -> tuple[Estimate, list[pd.DataFrame]]:
    """Return the counts of rows, and the usable rows of each imputed table."""
    check_values(complete, test)
    kept = imputable_rows(table, test)
    if not kept[test.columns].isna().any(axis=None):
        return Estimate(len(complete), usable_rows(table, test)[1]), [complete]
    if test.family == "lognormal" or (test.family == "poisson" and test.event is None):
        check_values(kept.dropna(subset=[test.outcome]), test)
    with warnings.catch_warnings(action="ignore"):
        tables = [usable_rows(completed, test) for completed in imputed_tables(kept, test)]
    first, left_out = tables[0]
    for reason, count in usable_rows(table.drop(index=kept.index), test)[1].items():
        left_out[reason] += count
    found = Estimate(len(first), left_out, imputed=len(first) - len(complete), imputations=len(tables))
    return found, [rows for rows, __ in tables]


def _with_sensitivity(found: Estimate, tested: Effect, table: pd.DataFrame, test: Specification) -> Estimate:
    """Return the estimate with the analyses that its missing values call for, and a note for any that failed."""
    others, notes, analyses = dict[str, Specification](), list(found.notes), {}
    if found.left_out["missing"] > IMPUTE_ABOVE * len(table) and not (test.impute or test.frequency):
        others["imputation"] = replace(test, impute=True)
    is_for_the_population = not (test.levels or test.is_linear or test.weights or test.cluster in test.adjust_for)
    if test.cluster and found.dropout and found.dropout.left and is_for_the_population:
        others["mixed_model"] = replace(test, levels=(test.cluster,), impute=False)
    for name, other in others.items():
        what = _("multiple imputation") if other.impute else _("a mixed model")
        if len(table) > MOST_ROWS_UNASKED:
            reason = _("It runs unasked on up to {rows:,} rows.", rows=MOST_ROWS_UNASKED)
        else:
            second = estimate(table, other, in_full=False)
            is_another = second.imputed if other.impute else (second.fitted or other).levels
            if second.adjusted and is_another:
                spread = 0 if other.impute or test.family == "poisson" else second.checks["subject_sd"]
                disagrees = _disagree(tested, second.adjusted, test, spread)
                analyses[name] = Sensitivity(second.adjusted, second.n, disagrees)
                continue
            reason = " ".join(second.steps_down if second.adjusted else second.notes) or _(
                "The missing values are in columns of the design, which cannot be imputed."
            )
        notes.append(_("No sensitivity analysis with {method} was made. {reason}", method=what, reason=reason))
    return replace(found, sensitivity=analyses, notes=tuple(notes))


def _disagree(main: Effect, other: Effect, test: Specification, spread: float) -> bool:
    """Whether they support different conclusions, or the other estimate lies outside the main one's interval.

    An odds ratio for subjects whose log odds have this `spread` is first made the population's, by Zeger's formula.
    """
    value = other.estimate ** (1 + 0.346 * spread**2) ** -0.5 if spread else other.estimate
    return (main.p < 0.05) != (other.p < 0.05) or not (test.is_joint or main.ci[0] <= value <= main.ci[1])


def _warnings(model: Regression, found: Estimate, table: pd.DataFrame) -> tuple[str, ...]:
    design, rows, test = model.design, model.rows, model.test
    notes = [
        _("Collinearity: {name} adds nothing to the other columns, and was left out.", name=name)
        for name in design.redundant
    ]
    if test.cluster and not test.levels and (count := rows[test.cluster].nunique()) < 20:
        notes.append(_("There are only {count} clusters, so the interval is approximate.", count=count))
    events, needed = cases_in(rows[design.y > 0], test), EVENTS_FOR_A_TERM * (design.x.shape[1] - 1)
    if test.family == "binomial" and (rarer := min(events, found.n - events)) < needed:
        notes.append(_("The rarer outcome has only {count} rows, so the odds ratio may be exaggerated.", count=rarer))
    if test.family == "cox" and events < needed:
        notes.append(_("There are only {count} events, so the hazard ratio may be exaggerated.", count=events))
    if found.is_a_small_table:
        notes.append(
            _(
                "The table has too few rows for robust errors. These are Poisson errors, widened if the rows clearly "
                "vary more. They assume that cases arise independently."
            )
        )
    if (share := found.left_out["missing"] / cases_in(table, test)) > 0.2 and not test.levels:
        notes.append(
            _(
                "{share:.0%} of the rows lack a value. If they differ from the rest, the estimate is biased.",
                share=share,
            )
        )
    return tuple(notes)
