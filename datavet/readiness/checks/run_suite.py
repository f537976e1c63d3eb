"""Running Great Expectations over a table of any size, in batches."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from datavet.readiness.checks.expectations import Expectation, for_rows
from datavet.readiness.checks.suite_file import great_expectations
from datavet.records import Record, Scalar
from datavet.tables.db.frame import Column, Frame, computed
from datavet.tables.formats import CALENDAR
from datavet.tables.profile import json_scalar
from datavet.text.formatting import counted, examples, figure, numeral, percent, shown
from datavet.text.translation import _

COLUMNS_PER_BATCH = 25
VECTORS_PER_BATCH = 250
"""Of 2,048 rows each."""


class Check(Record):
    column: str
    check: str
    success: bool
    rows: int
    unexpected: int
    message: str
    examples: tuple[Scalar, ...] = ()
    expectation: Expectation | None = None
    """Absent from the checks that are made in SQL: parsing, and the features' completeness."""

    def explained(self) -> str:
        return self.message + (
            " " + _("For example {examples}.", examples=examples(self.examples, 3)) if self.examples else ""
        )


class Validation(Record):
    rows: int
    checks: tuple[Check, ...]

    @property
    def failed(self) -> list[Check]:
        return [check for check in self.checks if not check.success]

    @property
    def tolerated(self) -> list[Check]:
        """Odd cells, too few to fail the file."""
        failed = {check.column for check in self.failed}
        return [check for check in self.checks if check.examples and check.column not in failed]

    def content(self) -> dict[str, Any]:
        """The content of `validation.json`."""
        evaluated, failed = len(self.checks), len(self.failed)
        return {
            "success": not failed,
            "rows": self.rows,
            "statistics": {
                "evaluated_expectations": evaluated,
                "successful_expectations": evaluated - failed,
                "unsuccessful_expectations": failed,
            },
            "failed_columns": list(dict.fromkeys(check.column for check in self.failed)),
            "results": [check.model_dump(mode="json") for check in self.checks],
        }


@dataclass
class _Total:
    rows: int = 0
    unexpected: int = 0
    examples: list[Any] = field(default_factory=list)


def run_expectations(frame: Frame, expectations: Sequence[Expectation]) -> Iterator[Check]:
    gx = great_expectations()
    from great_expectations.data_context.types.base import ProgressBarsConfig
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    batches = (
        context.data_sources.add_pandas("table").add_dataframe_asset("rows").add_batch_definition_whole_dataframe("all")
    )
    by_column: dict[str, list[int]] = {}
    for at, each in enumerate(expectations):
        by_column.setdefault(each["kwargs"]["column"], []).append(at)
    totals = [_Total() for __ in expectations]
    columns = [name for name in by_column if name in frame.columns]
    for start in range(0, len(columns), COLUMNS_PER_BATCH):
        names = columns[start : start + COLUMNS_PER_BATCH]
        suite, shown_to_gx = gx.ExpectationSuite(name="batch"), {}
        for name in names:
            places = by_column[name]
            shown_to_gx[name], restated = _quick_form(frame.columns[name], [expectations[at] for at in places])
            suite.expectations += [
                ExpectationConfiguration(**{**each, "meta": {"at": at}}).to_domain_obj()
                for at, each in zip(places, restated, strict=True)
            ]
        result = frame.db.connection.execute(replace(frame, columns=shown_to_gx).query())
        while len(rows := result.fetch_df_chunk(VECTORS_PER_BATCH)):
            batch = batches.get_batch(batch_parameters={"dataframe": rows})
            for outcome in batch.validate(suite, result_format="BASIC").results:
                _add(totals[outcome.expectation_config.meta["at"]], outcome)
    for expectation, total in zip(expectations, totals, strict=True):
        expectation = for_rows(expectation, total.rows)
        kwargs = expectation["kwargs"]
        check = expectation.get("meta", {}).get("check", "custom")
        if (name := kwargs["column"]) not in frame.columns:
            message = _("The suite expects this column, which the recipe's clean table does not have.")
            yield Check(
                column=name,
                check="column",
                success=False,
                rows=0,
                unexpected=0,
                message=message,
                expectation=expectation,
            )
            continue
        success = total.unexpected <= _allowed(total.rows, kwargs.get("mostly", 1))
        yield Check(
            column=kwargs["column"],
            check=check,
            success=success,
            rows=total.rows,
            unexpected=total.unexpected,
            message=_message(check, expectation, total),
            examples=() if check not in ("range", "labels", "custom") else tuple(map(json_scalar, total.examples)),
            expectation=expectation,
        )


def _quick_form(column: Column, expectations: list[Expectation]) -> tuple[Column, list[Expectation]]:
    """A column and its expectations as floats, where that gives the same result.

    Great Expectations compares dates and nullable integers one at a time, and floats all at once.
    """
    if column.type == "integer":
        labels = (label for each in expectations for label in each["kwargs"].get("value_set") or ())
        is_too_long = any(isinstance(label, int) and abs(label) >= 2**53 for label in labels)
        return column if is_too_long else replace(column, type="float"), expectations
    checks = {each.get("meta", {}).get("check") for each in expectations}
    if column.type not in CALENDAR or not checks <= {"missing", "earlier", "later"}:
        return column, expectations

    def in_seconds(key: str, value: Any) -> Any:
        if key not in ("min_value", "max_value") or not isinstance(value, str):
            return value
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    return computed(f"epoch({column})", "float", column), [
        {**each, "kwargs": {key: in_seconds(key, value) for key, value in each["kwargs"].items()}}
        for each in expectations
    ]


def _add(total: _Total, outcome: Any) -> None:
    found = outcome.result
    if "unexpected_count" in found:
        total.rows += found["element_count"] - (found.get("missing_count") or 0)
        total.unexpected += found["unexpected_count"]
        cells = [cell.item() if hasattr(cell, "item") else cell for cell in found.get("partial_unexpected_list", [])]
        total.examples = list(dict.fromkeys([*total.examples, *cells]))[:3]
    else:
        # An expectation about a whole column, added by hand, or one that could not be evaluated.
        total.rows += 1
        total.unexpected += not outcome.success


def _allowed(rows: int, mostly: float) -> int:
    """The most unexpected cells with which Great Expectations passes so many rows, by its own arithmetic."""
    near = math.floor(rows * (1 - mostly))
    return next((count for count in (near + 1, near, near - 1) if rows and (rows - count) / rows >= mostly), 0)


def _message(check: str, expectation: Expectation, total: _Total) -> str:
    kwargs = expectation["kwargs"]
    low, high = (
        figure(kwargs[key]) if isinstance(kwargs.get(key), int | float) else "" for key in ("min_value", "max_value")
    )
    label = shown(next(iter(kwargs.get("value_set") or [None])))
    what = {
        "missing": _("are missing"),
        "range": _("lie outside {low} to {high}", low=low, high=high),
        "strays": _("lie outside the training range of {low} to {high}", low=low, high=high),
        "earlier": _("are before {date}", date=str(kwargs.get("min_value"))[:10]),
        "later": _("are after {date}", date=str(kwargs.get("max_value"))[:10]),
        "higher": _("are above the training median of {high}", high=high),
        "lower": _("are below the training median of {low}", low=low),
        "labels": _("have a label not seen in training"),
        "rarer": _("are not {label}", label=label),
        "commoner": _("are {label}", label=label),
    }.get(check, _("fail {expectation}", expectation=expectation["type"]))
    allowed = _allowed(total.rows, kwargs.get("mostly", 1))
    limit = _("at most {count} ({share}) allowed", count=numeral(allowed), share=percent(allowed, total.rows))
    return _(
        "{unexpected} of {cells} ({share}) {what}; {limit}.",
        unexpected=numeral(total.unexpected),
        cells=counted(total.rows, "cell"),
        share=percent(total.unexpected, total.rows),
        what=what,
        limit=limit if allowed else _("none expected"),
    )


def check_features(frame: Frame, features: Sequence[str]) -> Iterator[Check]:
    for start in range(0, len(features), 200):
        columns = {name: frame.columns[name] for name in features[start : start + 200]}
        bad = ", ".join(f"count(*) FILTER (isfinite({each}::DOUBLE) IS NOT TRUE)" for each in columns.values())
        rows, *counts = frame.db.row(f"SELECT count(*), {bad} FROM {frame.rows(*columns.values())}")
        for name, count in zip(columns, counts, strict=True):
            message = _("{values} of this feature are null or infinite; none expected.", values=counted(count, "value"))
            yield Check(column=name, check="feature", success=not count, rows=rows, unexpected=count, message=message)
