"""Counting each expectation's unexpected cells, in a table of any size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from datavet.db.frame import Column, Frame
from datavet.db.types import CALENDAR, NUMERIC
from datavet.recipes.suite.expectations import Expectation
from datavet.recipes.suite.grouping import BOUNDS, Group, groups_of
from datavet.recipes.suite.whole_table import ABOUT_THE_HEADER, Result, columns_named, evaluate

MOST_EXAMPLES = 3
NOT_NULL, BETWEEN, IN_SET, NOT_IN_SET = (
    f"expect_column_values_to_{kind}" for kind in ("not_be_null", "be_between", "be_in_set", "not_be_in_set")
)
ARGUMENTS = {NOT_NULL: set(), BETWEEN: set(BOUNDS), IN_SET: {"value_set"}, NOT_IN_SET: {"value_set"}}
"""The expectations that SQL counts, each with what it may have beside `column` and `mostly`."""
EPOCH = datetime(1970, 1, 1)


@dataclass
class Total:
    rows: int = 0
    unexpected: int = 0
    examples: list[Any] = field(default_factory=list)
    counted: Expectation | None = None
    """The expectation as SQL counted it, with its dates in seconds. None if SQL did not count it."""
    groups: Sequence[Group] = ()
    """Those of its column."""
    result: Result | None = None
    """What Great Expectations found in the whole table, if SQL did not count it."""


def totals(frame: Frame, expectations: Sequence[Expectation]) -> list[Total]:
    """A total for each expectation. It is empty for one whose column the frame lacks."""
    found = [Total() for __ in expectations]
    by_column: dict[str, list[Expectation]] = {}
    for expectation, total in zip(expectations, found, strict=True):
        if absent_columns(frame, expectation):
            continue
        name = expectation["kwargs"].get("column")
        if (column := frame.columns.get(name)) and _is_by_value(expectation, column):
            total.counted = _in_seconds(expectation) if column.type in CALENDAR else expectation
            by_column.setdefault(name, []).append(total.counted)
        else:
            total.result = result = evaluate(frame, expectation)
            total.rows, total.examples = result.rows, list(result.examples[:MOST_EXAMPLES])
            total.unexpected = int(not result.success) if result.unexpected is None else result.unexpected
    groups = groups_of(frame, by_column)
    for total in found:
        if total.counted:
            name = total.counted["kwargs"]["column"]
            _add_up(total, total.counted, groups[name], frame.columns[name])
    return found


def absent_columns(frame: Frame, expectation: Expectation) -> list[str]:
    """Return the columns whose cells the expectation needs, and that the frame lacks."""
    needed = [] if expectation["type"].startswith(ABOUT_THE_HEADER) else columns_named(expectation)
    return [name for name in needed if name not in frame.columns]


def most_unexpected(rows: int, mostly: float) -> int:
    """The most unexpected cells with which Great Expectations passes so many rows, by its own arithmetic."""
    near = math.floor(rows * (1 - mostly))
    return next((count for count in (near + 1, near, near - 1) if rows and (rows - count) / rows >= mostly), 0)


def _is_by_value(expectation: Expectation, column: Column) -> bool:
    """Whether it only compares a cell with constants of its own type, as all do that a run writes."""
    kwargs = expectation["kwargs"]
    constants = [*(kwargs.get("value_set") or ()), *(kwargs[key] for key in BOUNDS if kwargs.get(key) is not None)]
    kinds = (int, float) if column.type in NUMERIC else (bool,) if column.type == "boolean" else (str,)
    arguments, given = ARGUMENTS.get(expectation["type"]), {key for key, value in kwargs.items() if value is not None}
    if arguments is None or not given <= {"column", "mostly", *arguments} or (arguments and not given & arguments):
        return False
    is_comparable = column.type != "time" and not (column.type in CALENDAR and "value_set" in kwargs)
    return (is_comparable or not constants) and all(type(constant) in kinds for constant in constants)


def _in_seconds(expectation: Expectation) -> Expectation:
    """An expectation about dates as one about numbers, since a bound may be a date or a time."""
    moments = {key: datetime.fromisoformat(value) for key in BOUNDS if (value := expectation["kwargs"].get(key))}
    seconds = {key: moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() for key, moment in moments.items()}
    return {**expectation, "kwargs": expectation["kwargs"] | seconds}


def _add_up(total: Total, expectation: Expectation, groups: Sequence[Group], column: Column) -> None:
    judged = [group for group in groups if group.lowest is not None or expectation["type"] == NOT_NULL]
    unexpected = [group for group in judged if not _is_expected(group.lowest, expectation)]
    ends = dict.fromkeys(end for group in unexpected for end in (group.lowest, group.highest))
    total.groups = groups
    total.rows = sum(group.size for group in judged)
    total.unexpected = sum(group.size for group in unexpected)
    total.examples = [_as_cell(value, column) for value in list(ends)[:MOST_EXAMPLES]]


def _is_expected(value: Any, expectation: Expectation) -> bool:
    kind, kwargs = expectation["type"], expectation["kwargs"]
    if kind == NOT_NULL:
        return value is not None
    if kind == BETWEEN:
        low, high = map(kwargs.get, BOUNDS)
        return bool((low is None or value >= low) and (high is None or value <= high))
    return bool((value in kwargs["value_set"]) == (kind == IN_SET))


def _as_cell(value: Any, column: Column) -> Any:
    """A group's value in its column's type. Dates are counted as seconds."""
    if value is None or column.type not in CALENDAR:
        return value
    moment = EPOCH + timedelta(seconds=value)
    return moment.date() if column.type == "date" else moment
