"""Findings of one kind over many columns, which every front end shows as one. Each is still decided by its own key."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from datavet.readiness.report.verdict import JudgedFinding
from datavet.text.formatting import counted

T = TypeVar("T")
MANY_COLUMNS = 3


def grouped(items: Sequence[T], kind: Callable[[T], Hashable], column: Callable[[T], str | None]) -> list[list[T]]:
    """The items in their order. Those of one `kind` over many columns stand together, where the first of them stood."""
    columns: dict[Hashable, set[str | None]] = {}
    for item in items:
        columns.setdefault(kind(item), set()).add(column(item))
    groups: dict[Hashable, list[T]] = {}
    for at, item in enumerate(items):
        is_one_of_many = column(item) is not None and len(columns[kind(item)] - {None}) >= MANY_COLUMNS
        groups.setdefault((kind(item), None if is_one_of_many else at), []).append(item)
    return list(groups.values())


def by_kind(findings: Sequence[JudgedFinding]) -> list[list[JudgedFinding]]:
    """Groups of one kind and one state. Open findings of low severity stay apart from the pressing ones."""
    return grouped(findings, lambda judged: judged.standing, lambda judged: judged.finding.column)


def columns_of(group: Iterable[JudgedFinding]) -> list[str]:
    return list(dict.fromkeys(judged.finding.column for judged in group if judged.finding.column))


def title_of(group: Sequence[JudgedFinding]) -> str:
    """Such as `Outliers in 12 columns`."""
    return group[0].title_in(counted(len(columns_of(group)), "column"))
