"""Counting each expectation's unexpected cells with Great Expectations, in a table of any size."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from itertools import islice, zip_longest
from typing import Any

from datavet.db.frame import Column, Frame, computed
from datavet.db.sql import literal, literals
from datavet.db.summaries import Rows, kept, recalled, summary_path
from datavet.db.types import CALENDAR, NUMERIC
from datavet.recipes.suite.expectations import Expectation
from datavet.recipes.suite.gx_worker import MOST_LISTED, Outcome, validate
from datavet.system.progress import advance, part

COLUMNS_PER_BATCH = 25
VECTORS_PER_BATCH = 250
"""Of 2,048 rows each."""
MOST_EXAMPLES = 3
ABOUT_ONE_CELL = {
    f"expect_column_values_to_{each}" for each in ("not_be_null", "be_between", "be_in_set", "not_be_in_set")
}
BOUNDS = ("min_value", "max_value")
EPOCH = datetime(1970, 1, 1)


@dataclass
class Total:
    rows: int = 0
    unexpected: int = 0
    examples: list[Any] = field(default_factory=list)


def totals(frame: Frame, expectations: Sequence[Expectation]) -> list[Total]:
    """A total for each expectation. It is empty for one whose column the frame lacks."""
    found = [Total() for __ in expectations]
    by_column: dict[str, list[tuple[Expectation, Total]]] = {}
    for each, total in zip(expectations, found, strict=True):
        if (column := frame.columns.get(name := each["kwargs"]["column"])) is None:
            continue
        if _is_by_value(each, column):
            by_column.setdefault(name, []).append((_in_seconds(each) if column.type in CALENDAR else each, total))
        else:
            _count_by_row(frame, each, total)
    names = list(by_column)
    starts = range(0, len(names), COLUMNS_PER_BATCH)
    for number, start in enumerate(starts, 1):
        with part(number, len(starts)):
            _count_by_value(frame, {name: by_column[name] for name in names[start : start + COLUMNS_PER_BATCH]})
    return found


def _is_by_value(expectation: Expectation, column: Column) -> bool:
    """Whether it only compares a cell with constants of its own type, as all do that a run writes."""
    kwargs = expectation["kwargs"]
    constants = [*(kwargs.get("value_set") or ()), *(kwargs[key] for key in BOUNDS if kwargs.get(key) is not None)]
    kinds = (int, float) if column.type in NUMERIC else (bool,) if column.type == "boolean" else (str,)
    is_simple = expectation["type"] in ABOUT_ONE_CELL and kwargs.keys() <= {"column", "mostly", "value_set", *BOUNDS}
    is_comparable = column.type != "time" and not (column.type in CALENDAR and "value_set" in kwargs)
    return is_simple and (is_comparable or not constants) and all(type(constant) in kinds for constant in constants)


def _in_seconds(expectation: Expectation) -> Expectation:
    """An expectation about dates as one about numbers, since a bound may be a date or a time."""
    moments = {key: datetime.fromisoformat(value) for key in BOUNDS if (value := expectation["kwargs"].get(key))}
    seconds = {key: each.replace(tzinfo=each.tzinfo or UTC).timestamp() for key, each in moments.items()}
    return {**expectation, "kwargs": expectation["kwargs"] | seconds}


def _count_by_value(frame: Frame, by_column: dict[str, list[tuple[Expectation, Total]]]) -> None:
    """Cells that no expectation can tell apart are validated once, and counted as often as they occur."""
    expectations = {name: [each for each, __ in pairs] for name, pairs in by_column.items()}
    cases = {}
    for done, name in enumerate(by_column, 1):
        cases[name] = _cases(frame, name, expectations[name])
        advance(done, len(by_column) + 1)
    rejected = _unexpected_values({name: [value for value, __ in each] for name, each in cases.items()}, expectations)
    for name, pairs in by_column.items():
        for (expectation, total), values in zip(pairs, rejected[name], strict=True):
            unexpected = [(value, n) for value, n in cases[name] if value in values]
            counts_gaps = expectation["type"].endswith("not_be_null")
            total.rows = sum(n for value, n in cases[name] if value is not None or counts_gaps)
            total.unexpected = sum(n for __, n in unexpected)
            total.examples = [_as_cell(value, frame.columns[name]) for value, __ in unexpected[:MOST_EXAMPLES]]


def _as_cell(value: Any, column: Column) -> Any:
    """A case's value in its column's type. Dates are validated as seconds."""
    if value is None or column.type not in CALENDAR:
        return value
    moment = EPOCH + timedelta(seconds=value)
    return moment.date() if column.type == "date" else moment


def _unexpected_values(values: dict[str, list[Any]], expectations: dict[str, list[Expectation]]) -> dict[str, Rows]:
    """For each column, the values that each of its expectations rejects.

    The answers are kept, so that a run after a correction asks only about the columns that it has changed.
    """
    release = version("great-expectations")
    paths = {name: summary_path([release, values[name], expectations[name]]) for name in values}
    known = {name: rows for name, path in paths.items() if (rows := recalled(path)) is not None}
    names = [name for name in values if name not in known]
    asked = [each for name in names for each in expectations[name]]
    found: list[tuple[Any, ...]] = [()] * len(asked)
    # The columns go in one table, padded with gaps, and in pieces so short that every unexpected value is listed.
    rows = list(zip_longest(*(values[name] for name in names)))
    for start in range(0, len(rows), MOST_LISTED):
        columns = dict(zip(names, zip(*rows[start : start + MOST_LISTED], strict=True), strict=True))
        outcomes = validate(columns, asked, as_objects=True)
        found = [(*old, *new["partial_unexpected_list"]) for old, new in zip(found, outcomes, strict=True)]
    answers = iter(found)
    return known | {name: kept(paths[name], list(islice(answers, len(expectations[name])))) for name in names}


def _cases(frame: Frame, name: str, expectations: Sequence[Expectation]) -> list[tuple[Any, int]]:
    """A value of each group of alike cells, with the group's size. Further values serve as examples, and count 0."""
    column = frame.columns[name]
    column = computed(f"epoch({column})", "float", column) if column.type in CALENDAR else column
    given = [expectation["kwargs"] for expectation in expectations]
    bounds = {_exact(each[key], column) for each in given for key in BOUNDS if each.get(key) is not None}
    sets = dict.fromkeys(filter(None, (_members(each.get("value_set") or (), column) for each in given)))
    rank = " ".join(
        f"WHEN v < {literal(bound)} THEN {2 * at} WHEN v = {literal(bound)} THEN {2 * at + 1}"
        for at, bound in enumerate(sorted(bounds))
    )
    keys = ["v IS NULL", *[f"CASE {rank} END"] * bool(bounds), *(f"v IN ({each})" for each in sets)]
    cells = f"SELECT {column} AS v, {'count(*)' if sets else 1} AS n FROM {frame.rows(column)}"
    cells += " GROUP BY 1" * bool(sets)
    groups = frame.summary(
        f"SELECT min(v), max(v), sum(n) FROM ({cells}) GROUP BY {', '.join(keys)} ORDER BY 3 DESC, 1"
    )
    return [case for low, high, n in groups for case in [(low, n), *[(high, 0)] * (high != low)]]


def _exact(constant: Any, column: Column) -> Any:
    """The constant as an integer, if it is whole and the column is too. As floats, long integers would look alike."""
    is_whole = column.type == "integer" and abs(constant) < 2**63 and constant == int(constant)
    return int(constant) if is_whole else constant


def _members(values: Sequence[Any], column: Column) -> str:
    """SQL for those of the values that a cell of the column can equal."""
    exact = [_exact(value, column) for value in values]
    return literals(each for each in exact if column.type != "integer" or isinstance(each, int))


def _count_by_row(frame: Frame, expectation: Expectation, total: Total) -> None:
    """For an expectation that was added by hand."""
    name = expectation["kwargs"]["column"]
    result = frame.db.connection.execute(replace(frame, columns={name: frame.columns[name]}).query())
    while len(rows := result.fetch_df_chunk(VECTORS_PER_BATCH)):
        _add(total, validate({name: rows[name]}, [expectation])[0])


def _add(total: Total, found: Outcome) -> None:
    if "unexpected_count" in found:
        total.rows += found["element_count"] - (found.get("missing_count") or 0)
        total.unexpected += found["unexpected_count"]
        cells = [cell.item() if hasattr(cell, "item") else cell for cell in found.get("partial_unexpected_list", [])]
        total.examples = list(dict.fromkeys([*total.examples, *cells]))[:MOST_EXAMPLES]
    else:
        # It is about a whole column, or could not be evaluated.
        total.rows += 1
        total.unexpected += not found["success"]
