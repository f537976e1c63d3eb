"""What a research run is about, and what its exploration rows show."""

from collections.abc import Collection
from math import comb

from datavet.db.names import match_name
from datavet.errors import InputError, Refusal
from datavet.records import Record
from datavet.research.dependent_rows import subject_under
from datavet.research.design_checks import few_groups_warnings, halving_warnings, panel_warnings
from datavet.research.hypotheses.planned import PlannedTest
from datavet.research.hypotheses.planning import Planner, plan_stated
from datavet.research.hypotheses.variables import Columns, Kind
from datavet.research.request import StudyRequest
from datavet.research.sealing import SealedSplit, SplitRule, load, seal
from datavet.research.statistics.design import FEWEST_CLUSTERS
from datavet.tables.stored import Table
from datavet.text.formatting import listed
from datavet.text.translation import _

FEWEST_ROWS_ON_A_SIDE = 5


class Study(Record):
    """The aim, and what the exploration rows show. Agents get this, so it holds no confirmation row."""

    question: str | None
    outcome: str | None
    sealed: SealedSplit
    errors: SplitRule
    """The subject and the time that tests allow for."""
    kinds: dict[str, Kind]
    warnings: tuple[str, ...]
    faulty: tuple[str, ...] = ()
    """Columns whose cells need repair, which rules don't propose."""
    subject: str | None = None
    """The column that names a subject who is followed over time."""

    def columns(self, show_values: bool = True) -> Columns:
        return Columns(self.sealed.sample(), self.errors.group, show_values)

    def planner(self, show_values: bool = True) -> Planner:
        columns = self.columns(show_values)
        count = sum(kind not in ("identifier", "personal", "constant") for kind in self.kinds.values())
        pairs = max(1, count - 1 if self.outcome else comb(count, 2))
        # Where a random split ignores the dependence, both halves share its luck.
        picked_among = 1 if self.errors == self.sealed.rule or self.sealed.rule.time else pairs
        return Planner(
            columns, self.errors, self.subject, split=self.sealed.rule, picked_among=picked_among, explored_pairs=pairs
        )


def warnings_before_sealing(table: Table, rule: SplitRule, request: StudyRequest) -> list[str]:
    """Return a warning if hypotheses are to be proposed from a table that is too small to halve."""
    frequency = rule.frequency
    cases = int(load(table.file, [frequency])[frequency].sum()) if frequency else table.profile.rows
    return [] if request.stated else halving_warnings(cases)


def split_table(table: Table, rule: SplitRule, request: StudyRequest) -> SealedSplit:
    """Return the sealed split. Raises `InputError` if the table is too small for one."""
    sealed = seal(table, rule)
    if not request.stated and min(sealed.exploration_rows, sealed.confirmation_rows) < FEWEST_ROWS_ON_A_SIDE:
        raise InputError(
            _(
                "The table cannot be split usefully: {explored} rows would be explored, and {sealed} left to "
                "confirm. State your hypotheses beforehand with --hypotheses, which uses all rows.",
                explored=sealed.exploration_rows,
                sealed=sealed.confirmation_rows,
            )
        )
    return sealed


def explore(sealed: SealedSplit, errors: SplitRule, request: StudyRequest, faulty: Collection[str] = ()) -> Study:
    """Return the study, with each column's kind and the warnings about its design. It reads no confirmation row."""
    columns = Columns(sealed.sample(), None if request.stated else errors.group)
    outcome = request.outcome and columns.name(request.outcome)
    if (
        outcome
        and not request.stated
        and (kind := columns.kinds[outcome]) in ("identifier", "personal", "constant", "date")
    ):
        raise Refusal(_("{name} cannot be an outcome: it is of the kind {kind}.", name=repr(outcome), kind=repr(kind)))
    group = sealed.rule.group
    if group and not (request.stated or request.sets_the_errors) and columns.table[group].nunique() < FEWEST_CLUSTERS:
        raise InputError(
            _(
                "{name} is taken as the subject, and has too few values to split. State your hypotheses beforehand "
                "with --hypotheses, which uses all rows. If the rows are independent, use --independent.",
                name=repr(group),
            )
        )
    subject = subject_under(errors, columns)
    warnings = [] if request.stated else [*few_groups_warnings(columns, sealed), *panel_warnings(sealed, subject)]
    used = {
        columns.name(name)
        for hypothesis in request.stated
        for name in (hypothesis.outcome, hypothesis.exposure, *hypothesis.adjust_for)
        if name and match_name(name, columns.kinds)
    }
    if unrepaired := [name for name in faulty if name in used or not used]:
        warnings.append(
            _(
                "{names} may hold codes for missing values, or numbers stored as text, which can give false results. "
                "The values do not prove it. Settle that with `datavet readiness`, and use its clean.parquet.",
                names=listed(unrepaired, 8),
            )
        )
    return Study(
        faulty=tuple(faulty),
        subject=subject,
        question=request.question,
        outcome=outcome,
        sealed=sealed,
        errors=errors,
        kinds=columns.kinds,
        warnings=tuple(warnings),
    )


def stated_tests(table: Table, errors: SplitRule, request: StudyRequest) -> tuple[PlannedTest, ...]:
    """Return the tests of the user's own hypotheses, planned on all rows."""
    columns = Columns(load(table.file), errors.group)
    return plan_stated(request.stated, columns, errors, is_detected=not request.sets_the_errors)
