"""Counting each expectation's unexpected cells with Great Expectations, in a table of any size."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from datavet.readiness.checks.expectations import Expectation
from datavet.readiness.checks.gx_worker import Outcome, validate
from datavet.system.progress import advance
from datavet.tables.db.frame import Column, Frame, computed
from datavet.tables.db.sql import literal, literals
from datavet.tables.formats import CALENDAR, NUMERIC

COLUMNS_PER_BATCH = 25
VECTORS_PER_BATCH = 250
"""Of 2,048 rows each."""
MOST_EXAMPLES = 3
ABOUT_ONE_CELL = {
    f"expect_column_values_to_{each}" for each in ("not_be_null", "be_between", "be_in_set", "not_be_in_set")
}
BOUNDS = ("min_value", "max_value")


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
    for start in range(0, len(names), COLUMNS_PER_BATCH):
        advance(start, len(names), part=2, parts=2)
        _count_by_value(frame, {name: by_column[name] for name in names[start : start + COLUMNS_PER_BATCH]})
    return found


def _is_by_value(expectation: Expectation, column: Column) -> bool:
    """Whether it only compares a cell with constants of its own type, as all do that a run writes."""
    kwargs = expectation["kwargs"]
    constants = [*(kwargs.get("value_set") or ()), *(kwargs[key] for key in BOUNDS if kwargs.get(key) is not None)]
    kinds = (int, float) if column.type in NUMERIC else (bool,) if column.type == "boolean" else (str,)
    is_simple = expectation["type"] in ABOUT_ONE_CELL and kwargs.keys() <= {"column", "mostly", "value_set", *BOUNDS}
    is_comparable = column.type != "time" and not (column.type in CALENDAR and "value_set" in kwargs)
    return is_simple and (is_comparable or not constants) and all(type(each) in kinds for each in constants)


def _in_seconds(expectation: Expectation) -> Expectation:
    """An expectation about dates as one about numbers, since a bound may be a date or a time."""
    moments = {key: datetime.fromisoformat(value) for key in BOUNDS if (value := expectation["kwargs"].get(key))}
    seconds = {key: each.replace(tzinfo=each.tzinfo or UTC).timestamp() for key, each in moments.items()}
    return {**expectation, "kwargs": expectation["kwargs"] | seconds}


def _count_by_value(frame: Frame, by_column: dict[str, list[tuple[Expectation, Total]]]) -> None:
    """Cells that no expectation can tell apart are validated once, and counted as often as they occur."""
    cases = {name: _cases(frame, name, [each for each, __ in pairs]) for name, pairs in by_column.items()}
    length = max(map(len, cases.values()))
    columns = {name: [value for value, __ in each] + [None] * (length - len(each)) for name, each in cases.items()}
    pairs = [pair for each in by_column.values() for pair in each]
    for (expectation, total), outcome in zip(pairs, validate(columns, [each for each, __ in pairs], True), strict=True):
        own = cases[expectation["kwargs"]["column"]]
        unexpected = [own[at] for at in outcome["unexpected_index_list"] if at < len(own)]
        counts_gaps = expectation["type"].endswith("not_be_null")
        total.rows = sum(n for value, n in own if value is not None or counts_gaps)
        total.unexpected = sum(n for __, n in unexpected)
        total.examples = [value for value, __ in unexpected][:MOST_EXAMPLES]


def _cases(frame: Frame, name: str, expectations: Sequence[Expectation]) -> list[tuple[Any, int]]:
    """A value of each group of alike cells, with the group's size. Further values serve as examples, and count 0."""
    column = frame.columns[name]
    column = computed(f"epoch({column})", "float", column) if column.type in CALENDAR else column
    bounds = {each["kwargs"][key] for each in expectations for key in BOUNDS if each["kwargs"].get(key) is not None}
    labels = {label for each in expectations for label in each["kwargs"].get("value_set") or ()}
    rank = " ".join(
        f"WHEN v < {literal(each)} THEN {2 * at} WHEN v = {literal(each)} THEN {2 * at + 1}"
        for at, each in enumerate(sorted(bounds))
    )
    keys = [
        "v IS NULL",
        *[f"CASE {rank} END"] * bool(bounds),
        *[f"CASE WHEN v IN ({literals(sorted(labels))}) THEN v END"] * bool(labels),
    ]
    cells = (
        f"SELECT {column} AS v, {'count(*)' if labels else 1} AS n FROM {frame.rows(column)}"
        + " GROUP BY 1" * bool(labels)
    )
    groups = frame.summary(
        f"SELECT min(v), max(v), sum(n) FROM ({cells}) GROUP BY {', '.join(keys)} ORDER BY 3 DESC, 1"
    )
    return [case for low, high, n in groups for case in [(low, n), *[(high, 0)] * (high != low)]]


def _count_by_row(frame: Frame, expectation: Expectation, total: Total) -> None:
    """For an expectation that was added by hand."""
    name = expectation["kwargs"]["column"]
    result = frame.db.connection.execute(replace(frame, columns={name: frame.columns[name]}).query())
    while len(rows := result.fetch_df_chunk(VECTORS_PER_BATCH)):
        _add(total, validate({name: rows[name]}, [expectation], False)[0])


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
