"""The checks of a table, each with its result in words."""

import json
import math
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

from datavet.db.frame import Frame
from datavet.db.types import json_scalar
from datavet.recipes.suite.counting import Total, absent_columns, most_unexpected, totals
from datavet.recipes.suite.expectations import Expectation, for_rows
from datavet.recipes.suite.whole_table import Result, columns_named
from datavet.records import Record, Scalar
from datavet.storage.blobs import Blob, store_text
from datavet.text.formatting import counted, examples, figure, numeral, percent, shortened, shown
from datavet.text.translation import N_, _

FEATURES_PER_QUERY = 1_000
PHRASES = {
    "missing": N_("are missing"),
    "negative": N_("are negative"),
    "range": N_("lie outside {low} to {high}"),
    "strays": N_("lie outside the training range of {low} to {high}"),
    "earlier": N_("are before {date}"),
    "later": N_("are after {date}"),
    "higher": N_("are above the training median of {high}"),
    "lower": N_("are below the training median of {low}"),
    "labels": N_("have a label not seen in training"),
    "rarer": N_("are not {label}"),
    "commoner": N_("are {label}"),
}
"""What each kind of check says of the cells that it does not expect."""


class Check(Record):
    column: str
    """Empty for an expectation about the whole table."""
    check: str
    success: bool
    rows: int
    unexpected: int
    message: str
    examples: tuple[Scalar, ...] = ()
    lines: tuple[int, ...] = ()
    """Those of the first unexpected rows, where they are known."""
    expectation: Expectation | None = None
    """Absent from the checks that are not in the suite: parsing, and the features' completeness."""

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


def run_expectations(frame: Frame, expectations: Sequence[Expectation]) -> tuple[list[Check], Blob]:
    """Return a check for each expectation, and the counts behind them, which `confirm` takes."""
    found = totals(frame, expectations)
    checks = list(_checks(frame, expectations, found))
    columns: dict[str, Any] = {}
    for check, total in zip(checks, found, strict=True):
        if total.counted and check.expectation:
            column = columns.setdefault(check.column, {"groups": total.groups, "results": []})
            kwargs = total.counted["kwargs"] | {"mostly": check.expectation["kwargs"].get("mostly", 1)}
            result = {"type": total.counted["type"], "kwargs": kwargs}
            column["results"].append(result | {"unexpected": check.unexpected, "success": check.success})
    return checks, store_text(".json", json.dumps(columns))


def _checks(frame: Frame, expectations: Sequence[Expectation], found: Sequence[Total]) -> Iterator[Check]:
    for expectation, total in zip(expectations, found, strict=True):
        expectation = for_rows(expectation, total.rows)
        kwargs = expectation["kwargs"]
        check = expectation.get("meta", {}).get("check", "custom")
        if absent := absent_columns(frame, expectation):
            message = _("The suite expects this column, which the recipe's clean table does not have.")
            yield Check(
                column=absent[0],
                check="column",
                success=False,
                rows=0,
                unexpected=0,
                message=message,
                expectation=expectation,
            )
            continue
        success = total.unexpected <= most_unexpected(total.rows, kwargs.get("mostly", 1))
        yield Check(
            column=next(iter(columns_named(expectation)), ""),
            check=check,
            success=total.result.success if total.result else success,
            rows=total.rows,
            unexpected=total.unexpected,
            message=_message(check, expectation, total),
            examples=() if check not in ("range", "labels", "custom") else tuple(map(json_scalar, total.examples)),
            lines=total.result.lines if total.result else (),
            expectation=expectation,
        )


def _message(check: str, expectation: Expectation, total: Total) -> str:
    kwargs, result = expectation["kwargs"], total.result
    if result and result.unexpected is None:
        return _about_the_whole(expectation["type"], result)
    low, high = (
        figure(kwargs[key]) if isinstance(kwargs.get(key), int | float) else "" for key in ("min_value", "max_value")
    )
    label = shown(next(iter(kwargs.get("value_set") or [None])))
    date = str(kwargs.get("min_value" if check == "earlier" else "max_value"))[:10]
    phrase = PHRASES.get(check, N_("fail {expectation}"))
    what = _(phrase, low=low, high=high, label=label, date=date, expectation=expectation["type"])
    allowed = most_unexpected(total.rows, kwargs.get("mostly", 1))
    limit = _("at most {count} ({share}) allowed", count=numeral(allowed), share=percent(allowed, total.rows))
    return _(
        "{unexpected} of {cells} ({share}) {what}; {limit}.",
        unexpected=numeral(total.unexpected),
        cells=counted(total.rows, "cell"),
        share=percent(total.unexpected, total.rows),
        what=what,
        limit=limit if allowed else _("none expected"),
    )


def _about_the_whole(kind: str, result: Result) -> str:
    if result.error:
        return _(
            "{expectation} could not be evaluated: {reason}", expectation=kind, reason=shortened(result.error, 300)
        )
    outcome = (
        _("{expectation} holds.", expectation=kind) if result.success else _("{expectation} fails.", expectation=kind)
    )
    if isinstance(result.observed, Real) and math.isfinite(result.observed):
        return outcome + " " + _("It found {value}.", value=figure(float(result.observed)))
    return outcome


def check_features(frame: Frame, features: Sequence[str]) -> Iterator[Check]:
    for start in range(0, len(features), FEATURES_PER_QUERY):
        columns = {name: frame.columns[name] for name in features[start : start + FEATURES_PER_QUERY]}
        bad = ", ".join(
            f"count(*) - count({column})"
            if column.type == "integer"
            else f"count(*) - coalesce(count_if(isfinite({column})), 0)"
            for column in columns.values()
        )
        rows, *counts = frame.db.row(f"SELECT count(*), {bad} FROM {frame.rows(*columns.values())}")
        for name, count in zip(columns, counts, strict=True):
            message = _("{values} of this feature are null or infinite; none expected.", values=counted(count, "value"))
            yield Check(column=name, check="feature", success=not count, rows=rows, unexpected=count, message=message)
