"""The part of the contract that Great Expectations can express: its limits on single cells.

A file that fails one of these expectations raises the alarm that its `meta` names.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from datavet.db.types import ColumnType
from datavet.recipes.contract.limits import Limit, absurd_ends, limits_of
from datavet.recipes.contract.records import ColumnContract, Contract
from datavet.recipes.contract.wording import moment

Expectation = dict[str, Any]


def expectations_of(contract: Contract | None) -> list[Expectation]:
    if not contract:
        return []
    return [
        {
            "type": f"expect_column_values_to_{kind}",
            "kwargs": {"column": column.name, "mostly": round(1 - limit.tolerance, 4), **arguments},
            "meta": {"check": check, "alarm": f"{limit.kind}:{column.origin}"},
        }
        for column in contract.columns
        for limit in limits_of(contract, column)
        if limit.tolerance < 1 and (limit.kind == "gaps" or not column.is_parsed)
        for kind, check, arguments in _expressed(limit, column)
    ]


def _expressed(limit: Limit, column: ColumnContract) -> Iterator[tuple[str, str, Mapping[str, Any]]]:
    """Yield the expectation's type, its name in `validation.json`, and its arguments."""
    if limit.condition == "gaps":
        yield "not_be_null", "missing", {}
    elif limit.condition == "negative":
        yield "be_between", "negative", {"min_value": 0}
    elif column.numbers:
        low, high = absurd_ends(column) if limit.condition == "absurd" else column.numbers.limits
        yield "be_between", "range", {"min_value": low, "max_value": high}
    elif column.dates:
        # Great Expectations compares a bound only with values of its own type.
        first, last = (
            moment(days).isoformat()[: 19 if column.type == "datetime" else 10] for days in column.dates.limits
        )
        yield "be_between", "earlier", {"min_value": first}
        yield "be_between", "later", {"max_value": last}
    elif column.labels and column.type != "time":
        yield "be_in_set", "labels", {"value_set": sorted(_typed(label, column.type) for label in column.labels.counts)}


def _typed(label: str, kind: ColumnType) -> Any:
    return (
        int(label)
        if kind == "integer"
        else float(label)
        if kind == "float"
        else label == "true"
        if kind == "boolean"
        else label
    )


def for_rows(expectation: Expectation, rows: int) -> Expectation:
    """The expectation for so many rows. A released one is more lenient in a file shorter than it allows for."""
    meta, mostly = expectation.get("meta", {}), expectation["kwargs"].get("mostly", 1)
    if mostly == 1 or not 0 < rows < meta.get("from_rows", 0):
        return expectation
    share = meta.get("share", 1 - mostly)
    if mostly != _rounded_down(1 - _with_chance(share, meta["from_rows"])):
        return expectation  # The user has edited it.
    return {**expectation, "kwargs": {**expectation["kwargs"], "mostly": _rounded_down(1 - _with_chance(share, rows))}}


def most_tolerated(rows: int, allowed_share: float) -> int:
    """How many cells may be unexpected."""
    return math.floor(rows * _with_chance(allowed_share, rows)) if rows else 0


def _with_chance(share: float, rows: int) -> float:
    """A share with three standard errors added."""
    return min(1, share + 3 * math.sqrt(share * (1 - share) / rows))


def _rounded_down(share: float) -> float:
    return math.floor(share * 1e6) / 1e6
