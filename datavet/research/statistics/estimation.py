"""Estimate a test's association, before and after adjusting."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import pandas as pd

from datavet.research.statistics.assumptions import checks_of
from datavet.research.statistics.design import NotEstimable, Specification, cases_in, usable_rows
from datavet.research.statistics.effects import Effect, Regression
from datavet.research.statistics.follow_up import Dropout, Slopes
from datavet.research.statistics.uncertainty import TooFewTreated, is_a_small_table
from datavet.text.translation import _

EVENTS_FOR_A_TERM = 10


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


def estimate(table: pd.DataFrame, test: Specification, in_full: bool = True) -> Estimate:
    """Return the adjusted and the crude estimate, from the same rows. If one cannot be had, a note says why.

    `in_full` adds the crude estimate, the coefficients, the risks and the checks of assumptions.
    """
    rows, left_out = usable_rows(table, test)
    found = Estimate(cases_in(rows, test), left_out)
    if test.adjust_for and in_full:
        with suppress(NotEstimable):
            found = replace(found, crude=Regression(rows, replace(test, adjust_for=())).tested())
    try:
        model = Regression(rows, test)
        tested = model.tested()
        found = replace(
            found,
            adjusted=tested,
            strata=model.strata(),
            groups=model.groups(),
            is_a_small_table=is_a_small_table(model.design, rows, test),
        )
    except TooFewTreated as reason:
        return replace(found, point=None if test.is_joint else model.point, notes=(str(reason),))
    except NotEstimable as reason:
        return replace(found, notes=(str(reason),))
    found = replace(found, crude=found.crude if test.adjust_for else tested, notes=_warnings(model, found, table))
    with suppress(NotEstimable):
        if test.curve:
            found = replace(found, p_curved=model.p_curved(), curve=model.curve())
        if test.family == "binomial" and test.contrast and not test.by and in_full:
            found = replace(found, risks=model.risks())
    return replace(found, terms=model.terms(), checks=checks_of(model)) if in_full else found


def _warnings(model: Regression, found: Estimate, table: pd.DataFrame) -> tuple[str, ...]:
    design, rows, test = model.design, model.rows, model.test
    notes = [
        _("Collinearity: {name} adds nothing to the other columns, and was left out.", name=name)
        for name in design.redundant
    ]
    if test.cluster and (count := rows[test.cluster].nunique()) < 20:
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
    if (share := found.left_out["missing"] / cases_in(table, test)) > 0.2:
        notes.append(
            _(
                "{share:.0%} of the rows lack a value. If they differ from the rest, the estimate is biased.",
                share=share,
            )
        )
    return tuple(notes)
