"""Settle a study's ledger, its order of rows, its split and its errors, before any row is explored."""

import numpy as np
import pandas as pd

from datavet.db.names import match_name
from datavet.records import Record
from datavet.research import ledger
from datavet.research.dependent_rows import find_dependence, follows_row_order, may_tell_dependence, subject_under
from datavet.research.design_checks import dependence_warnings, refuse_a_follow_up_as_the_time
from datavet.research.hypotheses.study_design import frequency_column
from datavet.research.hypotheses.variables import Columns
from datavet.research.request import StudyRequest
from datavet.research.row_order import POSITION, identify, reordered
from datavet.research.sealing import SplitRule, load, split_rule
from datavet.storage.blobs import Blob
from datavet.tables.stored import Table

MOST_ROWS_OF_COUNTS = 10_000
MOST_SEARCHED = 60


class Arrangement(Record):
    """A waiting study's journal keeps this."""

    ledger: str
    file: Blob
    """The typed table, with its rows in the order by which they are sealed."""
    split: SplitRule
    errors: SplitRule
    """The subject and the time that tests allow for. The split may ignore some of them."""
    warnings: tuple[str, ...] = ()

    def applied_to(self, table: Table) -> Table:
        return table.model_copy(update={"file": self.file})


def arrange(
    table: Table, file_hash: str, request: StudyRequest, sealed_by_line: SplitRule | None = None
) -> Arrangement:
    """Return the arrangement. The user's options come first, then the ledger's split, then what the rows show.

    `sealed_by_line` is a split that this study has already made of the rows in the file's order.
    """
    given = _given(table, request)
    subject = None
    if given.time and not sealed_by_line:
        columns = Columns(load(table.file, _searched(table, request)))
        subject = subject_under(given, columns)
        refuse_a_follow_up_as_the_time(columns, given.time, subject, request)
    identity, file_key = identify(table.file), ledger.file_key(file_hash, table.cells)
    history = ledger.history_of(identity, file_key, sealed_by_line)
    in_file = np.arange(len(identity.order))
    order = in_file if sealed_by_line else identity.order if history.order is None else history.order
    is_small = table.profile.rows <= MOST_ROWS_OF_COUNTS
    frequency = frequency_column(load(table.file)) if is_small and given == SplitRule() else None
    found = SplitRule()
    if not (frequency or request.sets_the_errors):
        rows = load(table.file, _searched(table, request))
        found = _in_columns(rows.iloc[identity.order], request)
        # The file's order counts only the first time, so that a sorted copy cannot change the split.
        sequence = in_file if history.order is None and not history.explored else history.order
        may_be_a_series = found == SplitRule() and POSITION not in table.cells.names
        if may_be_a_series and sequence is not None and follows_row_order(Columns(rows.iloc[sequence])):
            found, order = SplitRule(time=POSITION), order if sealed_by_line else sequence
    ledger.keep_order(identity, file_key, order)

    if frequency and not request.stated and not (request.outcome and match_name(request.outcome, [frequency])):
        given = SplitRule(frequency=frequency)
    is_given = request.sets_the_errors or bool(frequency)
    earlier = [rule for rule in history.explored if _fits(rule, table, request)]
    keeps_earlier = bool(earlier) and found not in earlier and not request.stated
    split = sealed_by_line or (given if is_given else earlier[-1] if keeps_earlier else found)
    errors = found if split == SplitRule() else split
    if subject and not request.stated and not (request.outcome and match_name(request.outcome, [subject])):
        # The earlier half of a short panel may not show that its subjects return.
        errors = SplitRule(group=subject, time=given.time)
    used = (errors, *(history.explored if request.stated else ()))
    with_position = POSITION not in table.cells.names and any(rule.time == POSITION for rule in used)
    return Arrangement(
        ledger=identity.key,
        file=reordered(table.file, order, with_position),
        split=split,
        errors=errors,
        warnings=() if is_given else tuple(dependence_warnings(found, split, bool(request.stated))),
    )


def expected_errors(table: Table, request: StudyRequest) -> SplitRule:
    """Return the subject and the time that stated hypotheses will get. No ledger is read or written."""
    if request.sets_the_errors:
        return _given(table, request)
    rows = load(table.file, _searched(table, request))
    found = _in_columns(rows, request)
    is_a_series = found == SplitRule() and POSITION not in table.cells.names and follows_row_order(Columns(rows))
    return SplitRule(time=POSITION) if is_a_series else found


def _given(table: Table, request: StudyRequest) -> SplitRule:
    return split_rule({column.name: column.type for column in table.profile.columns}, request.group, request.time)


def _in_columns(rows: pd.DataFrame, request: StudyRequest) -> SplitRule:
    """Return the subject and the time that the columns show. What every stated hypothesis compares is no subject."""
    names = list(rows.columns)
    parts = [
        {match_name(name, names) for name in (stated.outcome, stated.exposure, stated.by) if name}
        for stated in request.stated
    ]
    outcome = request.outcome and match_name(request.outcome, names)
    return find_dependence(Columns(rows), outcome, set.intersection(*parts) if parts else ())


def _searched(table: Table, request: StudyRequest) -> list[str]:
    """Return the columns in which dependence is looked for, with those of the request first."""
    names = table.cells.names
    requested = filter(None, (match_name(name, names) for name in request.columns))
    dates = [column.name for column in table.profile.columns if column.type.startswith(("date", "time"))]
    keys = [*filter(may_tell_dependence, names), *dates][:MOST_SEARCHED]
    return [*requested, *sorted({*names[:MOST_SEARCHED], *keys})]


def _fits(rule: SplitRule, table: Table, request: StudyRequest) -> bool:
    """Whether an earlier split can serve this request."""
    names = [name for name in (rule.group, rule.time) if name]
    is_the_outcome = bool(request.outcome and match_name(request.outcome, names))
    return not rule.frequency and not is_the_outcome and set(names) <= {*table.cells.names, POSITION}
