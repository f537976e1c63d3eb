"""Having Great Expectations validate the groups of cells that SQL counted, and comparing the two results.

It judges the lowest and the highest cell of each group against the suite's own constants, and then each share of
expected cells against `mostly`. Its time goes into setting each expectation up, and hardly depends on the rows. So
the comparisons of one kind, from all columns, are the rows of one expectation.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from datavet.recipes.suite.counting import BETWEEN, IN_SET, NOT_IN_SET, NOT_NULL
from datavet.recipes.suite.expectations import Expectation
from datavet.recipes.suite.grouping import Group
from datavet.recipes.suite.gx_calls import validate
from datavet.recipes.suite.run_suite import Check
from datavet.records import Record
from datavet.skipped_parts import SkippedParts
from datavet.storage.blobs import Blob
from datavet.text.formatting import counted, numeral
from datavet.text.translation import _

AT_LEAST = {
    "type": "expect_column_pair_values_a_to_be_greater_than_b",
    "kwargs": {"column_A": "a", "column_B": "b", "or_equal": True},
}


class Confirmation(Record):
    expectations: int = 0
    """How many Great Expectations validated."""
    disagreements: tuple[Check, ...] = ()
    """A failed check for each one on which its count or its verdict is not SQL's."""
    skipped_parts: tuple[str, ...] = ()

    @property
    def warnings(self) -> list[str]:
        """What a person must be told. None quotes a cell."""
        return [*(f"{check.column!r}: {check.message}" for check in self.disagreements), *self.skipped_parts]


@dataclass(eq=False)
class CountedExpectation:
    """What SQL found for one expectation."""

    type: str
    kwargs: dict[str, Any]
    unexpected: int
    success: bool
    groups: list[Group]
    """Those that it judges."""
    rejected: set[tuple[Group, Any]] = field(default_factory=set)
    """The groups' ends that Great Expectations did not expect."""

    @property
    def rows(self) -> int:
        return sum(group.size for group in self.groups)

    def recounted(self) -> list[int]:
        """The unexpected cells if the groups' lowest cells stand for them, and if their highest do."""
        return [sum(group.size for group in self.groups if (group, group[end]) in self.rejected) for end in (0, 1)]


def confirm(counts: Sequence[Blob]) -> Confirmation:
    """Return what Great Expectations makes of the counts that `run_expectations` gave."""
    skipped_parts = SkippedParts()
    with skipped_parts.on_error(_("Validation by Great Expectations")):
        results = [result for file in counts for result in _results(file)]
        _judge_cells(results)
        return Confirmation(expectations=len(results), disagreements=tuple(_disagreements(results)))
    return Confirmation(skipped_parts=tuple(skipped_parts))


def _results(counts: Blob) -> Iterator[CountedExpectation]:
    for column in json.loads(counts.text()).values():
        groups = [Group(*group) for group in column["groups"]]
        for result in column["results"]:
            judged = [group for group in groups if group.lowest is not None or result["type"] == NOT_NULL]
            yield CountedExpectation(**result, groups=judged)


def _judge_cells(results: Sequence[CountedExpectation]) -> None:
    asked: defaultdict[str, list[tuple[CountedExpectation, Group, Any]]] = defaultdict(list)
    rows: defaultdict[str, list[tuple[Any, Any]]] = defaultdict(list)
    members: defaultdict[str, list[str]] = defaultdict(list)
    for at, result in enumerate(results):
        members[result.type] += [_member(at, value) for value in result.kwargs.get("value_set") or ()]
        for group in result.groups:
            for value in dict.fromkeys((group.lowest, group.highest)):
                for row in _comparisons(at, result, value):
                    asked[result.type].append((result, group, value))
                    rows[result.type].append(row)
    for kind, cells in asked.items():
        sets = {"value_set": members[kind]} if kind in (IN_SET, NOT_IN_SET) else {}
        expectation = AT_LEAST if kind == BETWEEN else {"type": kind, "kwargs": {"column": "a", **sets}}
        for result, group, value in map(cells.__getitem__, _unexpected_rows(rows[kind], expectation)):
            result.rejected.add((group, value))


def _comparisons(at: int, result: CountedExpectation, value: Any) -> list[tuple[Any, Any]]:
    """The rows that stand for one cell under the expectation numbered `at`."""
    if result.type == BETWEEN:
        pairs = [(value, result.kwargs.get("min_value")), (result.kwargs.get("max_value"), value)]
        return [pair for pair in pairs if None not in pair]
    return [(value if result.type == NOT_NULL else _member(at, value), None)]


def _member(at: int, value: Any) -> str:
    """A value as a member of one expectation's set alone. 7 and 7.0 are the same member."""
    return repr((at, int(value) if isinstance(value, float) and value.is_integer() else value))


def _unexpected_rows(rows: Sequence[tuple[Any, Any]], expectation: Expectation) -> list[int]:
    if not rows:
        return []
    [outcome] = validate(dict(zip("ab", zip(*rows, strict=True), strict=True)), [expectation], as_objects=True)
    return list(outcome["unexpected_index_list"])


def _disagreements(results: Sequence[CountedExpectation]) -> Iterator[Check]:
    shares = [
        ((result.rows - max(result.recounted())) / result.rows if result.rows else 1, result.kwargs["mostly"])
        for result in results
    ]
    failed = set(_unexpected_rows(shares, AT_LEAST))
    for at, result in enumerate(results):
        theirs = max(result.recounted(), key=lambda count: abs(count - result.unexpected))
        if theirs != result.unexpected or result.success == (at in failed):
            message = _(
                "Great Expectations and SQL disagree on {expectation}. Of {cells}, they find {theirs} and {ours} "
                "unexpected. This is a fault in datavet, so do not rely on that check.",
                expectation=result.type,
                cells=counted(result.rows, "cell"),
                theirs=numeral(theirs),
                ours=numeral(result.unexpected),
            )
            yield Check(
                column=result.kwargs["column"],
                check="agreement",
                success=False,
                rows=result.rows,
                unexpected=theirs,
                message=message,
            )
