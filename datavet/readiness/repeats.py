"""Telling copied rows from different people who happen to look alike."""

from collections.abc import Mapping

from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame, fingerprint
from datavet.db.uniqueness import few_tell_apart
from datavet.records import Record

FEW_VALUES = 20
CORRELATION_ALLOWANCE = 20


class Repeats(Record):
    count: int
    """Rows that equal an earlier row."""
    by_chance: bool
    example_lines: tuple[int, ...] = ()


NO_REPEATS = Repeats(count=0, by_chance=False)


def find_repeats(frame: Frame, views: Mapping[str, ColumnView], distinct: Mapping[str, int] | None = None) -> Repeats:
    """Repeats over the columns of these `views`. A row that is empty in all of them repeats nothing.

    They are put down to chance if independent columns with these values would repeat about as often.
    Real columns are correlated, and coarse ones most of all, so the allowance is wide. Rough numbers of `distinct`
    values may spare reading most columns.
    """
    if distinct and few_tell_apart(frame, {name: distinct[name] for name in views if name in distinct}):
        return NO_REPEATS
    columns = [frame.columns[name] for name in views]
    [(rows, count, lines)] = frame.summary(
        f"""SELECT sum(n), sum(n - 1), min_by([first, last], first) FILTER (n > 1)
        FROM (SELECT count(*) AS n, min(__line) AS first, max(__line) AS last, {fingerprint(columns)} AS __content
              FROM {frame.rows(*columns)} GROUP BY __content)
        WHERE __content <> {fingerprint(["NULL"] * len(columns))}"""
    )
    if not count:
        return NO_REPEATS
    counts = {name: view.counts for name, view in views.items()}
    expected = rows * (rows - 1) / 2
    for counted in counts.values():
        expected *= sum((n / rows) ** 2 for n in [*counted.values.values(), counted.missing])
    coarse = all(counted.distinct <= FEW_VALUES for counted in counts.values())
    by_chance = count <= CORRELATION_ALLOWANCE * expected or (coarse and expected >= 0.05)
    return Repeats(count=count, by_chance=bool(count) and by_chance, example_lines=tuple(lines or ()))
