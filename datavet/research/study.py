"""What a research run is about, and its checks before any work starts."""

from collections.abc import Collection
from pathlib import Path

from datavet.db.names import match_name
from datavet.errors import InputError, Refusal
from datavet.records import Record
from datavet.research.design_checks import (
    dependence_warnings,
    few_groups_warnings,
    halving_warnings,
    panel_warnings,
    subject_under,
)
from datavet.research.hypotheses.planned import PlannedTest
from datavet.research.hypotheses.planning import Planner, plan_stated
from datavet.research.hypotheses.spec import Hypothesis, read_hypotheses
from datavet.research.hypotheses.study_design import frequency_column
from datavet.research.hypotheses.variables import Columns, Kind
from datavet.research.sealing import SealedSplit, SplitRule, load, seal, split_rule
from datavet.tables.cells import Cells
from datavet.tables.stored import Table
from datavet.text.formatting import listed
from datavet.text.translation import N_, _

FEWEST_ROWS_ON_A_SIDE = 5
MOST_ROWS_OF_COUNTS = 10_000
NEEDS_A_MODEL = N_(
    "A free-text --question needs a model: name one with --model. "
    "Without one, use --outcome COLUMN, or state your hypotheses with --hypotheses FILE."
)


class Request(Record):
    """What the user asked for."""

    question: str | None = None
    outcome: str | None = None
    group: str | None = None
    time: str | None = None
    stated: tuple[Hypothesis, ...] = ()

    @property
    def columns(self) -> list[str]:
        """The columns that it names, the outcome first."""
        stated = (name for each in self.stated for name in (each.outcome, each.exposure, *each.adjust_for))
        return [name for name in (self.outcome, self.group, self.time, *stated) if name]


class Study(Record):
    """The aim, and what the exploration rows show. Agents get this, so it holds no confirmation row."""

    question: str | None
    outcome: str | None
    sealed: SealedSplit
    kinds: dict[str, Kind]
    warnings: tuple[str, ...]
    faulty: tuple[str, ...] = ()
    """Columns whose cells need repair, which rules don't propose."""
    subject: str | None = None
    """The column that seems to name a subject with several rows, if the user named none."""

    def columns(self, show_values: bool = True) -> Columns:
        return Columns(self.sealed.sample(), self.sealed.rule.group, show_values)

    def planner(self, show_values: bool = True) -> Planner:
        return Planner(self.columns(show_values), self.sealed.rule, self.subject)


def make_request(
    question: str | None,
    outcome: str | None,
    group: str | None,
    time: str | None,
    hypotheses: str | Path | None,
    team: Collection[str],
) -> Request:
    """Return the request, with the file of hypotheses read. `team` names the agents that have a model."""
    question = (question or "").strip() or None
    if question and ("process_agent" if hypotheses else "hypothesis_agent") not in team:
        raise InputError(_(NEEDS_A_MODEL))
    stated = read_hypotheses(Path(hypotheses)) if hypotheses else ()
    return Request(question=question, outcome=outcome or None, group=group or None, time=time or None, stated=stated)


def _rule(table: Table, request: Request) -> SplitRule:
    rule = split_rule({each.name: each.type for each in table.profile.columns}, request.group, request.time)
    if rule != SplitRule() or request.stated or table.profile.rows > MOST_ROWS_OF_COUNTS:
        return rule
    frequency = frequency_column(load(table.file))
    is_the_outcome = request.outcome and frequency and match_name(request.outcome, [frequency])
    return rule if is_the_outcome else SplitRule(frequency=frequency)


def warnings_before_sealing(table: Table, request: Request) -> list[str]:
    """Return a warning if hypotheses are to be proposed from a table that is too small to halve."""
    frequency = _rule(table, request).frequency
    cases = int(load(table.file, [frequency])[frequency].sum()) if frequency else table.profile.rows
    return [] if request.stated else halving_warnings(cases)


def split_table(table: Table, request: Request) -> SealedSplit:
    """Return the sealed split. Raises `InputError` if the table is too small for one."""
    sealed = seal(table, _rule(table, request))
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


def explore(sealed: SealedSplit, request: Request, faulty: Collection[str] = ()) -> Study:
    """Return the study, with each column's kind and the warnings about its design. It reads no confirmation row."""
    columns = Columns(sealed.sample(), sealed.rule.group)
    outcome = request.outcome and columns.name(request.outcome)
    if (
        outcome
        and not request.stated
        and (kind := columns.kinds[outcome]) in ("identifier", "personal", "constant", "date")
    ):
        raise Refusal(_("{name} cannot be an outcome: it is of the kind {kind}.", name=repr(outcome), kind=repr(kind)))
    subject = subject_under(sealed.rule, columns)
    clustered = bool(request.stated) and all(each.cluster for each in request.stated)
    warnings = [
        *([] if request.stated else [*few_groups_warnings(columns, sealed), *panel_warnings(sealed, subject)]),
        *([] if clustered else dependence_warnings(columns, sealed, subject)),
    ]
    used = {
        columns.name(name)
        for each in request.stated
        for name in (each.outcome, each.exposure, *each.adjust_for)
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
        kinds=columns.kinds,
        warnings=tuple(warnings),
    )


def stated_tests(table: Table, request: Request) -> tuple[PlannedTest, ...]:
    """Return the tests of the user's own hypotheses, planned on all rows."""
    rule = _rule(table, request)
    return plan_stated(request.stated, Columns(load(table.file), rule.group), rule)


def check_inputs(cells: Cells, request: Request) -> None:
    """Raise `InputError` if the request does not fit a table with these columns."""
    if len(cells.names) < 2:
        raise InputError(_("The table has one column only. If it should have more, set --separator."))
    if request.group and request.time:
        raise InputError(_("Give --group or --time, not both."))
    for name in request.columns:
        cells.find(name)
