"""A result worded with its columns' labels and units, in place of their names."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from datavet.research.results import HypothesisResult
from datavet.research.statistics.design import Specification

Titles = Callable[[str], str]
ONE_COLUMN = (
    "outcome",
    "exposure",
    "by",
    "cluster",
    "time",
    "duration",
    "offset",
    "weights",
    "frequency",
    "before",
    "visit",
    "calendar",
)
SEVERAL_COLUMNS = ("adjust_for", "labels", "levels", "random", "auxiliary")


def titled(result: HypothesisResult, title_of: Titles) -> HypothesisResult:
    """Return a copy whose sentences use the titles. It is for wording only, since no table has such columns."""
    planned, found = result.planned, result.found
    conditions = tuple(
        condition.model_copy(update={"column": title_of(condition.column)}) for condition in planned.conditions
    )
    return result.model_copy(
        update={
            "planned": planned.model_copy(
                update={"test": _with_titles(planned.test, title_of), "conditions": conditions}
            ),
            "found": replace(found, fitted=found.fitted and _with_titles(found.fitted, title_of)),
        }
    )


def _with_titles(test: Specification, title_of: Titles) -> Specification:
    titles: dict[str, Any] = {key: title_of(name) for key in ONE_COLUMN if (name := getattr(test, key))}
    titles |= {key: tuple(map(title_of, getattr(test, key))) for key in SEVERAL_COLUMNS}
    return replace(test, **titles)
