"""The step that gives a cell the value for which the other rows with its key vote."""

from typing import Literal, Self

from pydantic import Field

from datavet.db.frame import Frame, as_text, computed
from datavet.db.sql import literals, lookup
from datavet.db.types import SQL_TYPES
from datavet.errors import Refusal
from datavet.recipes.steps.base import ColumnStep, Goal
from datavet.text.formatting import counted, listed
from datavet.text.translation import _

MOST_KEYS = 100_000
MOST_DETERMINANTS = 3
FEWEST_VOTES = 2
CLEAR_LEAD = 3
"""A clear winner has this many times the votes of any value that repeats."""
Winners = dict[str, str]
"""For each key of a determinant, the value that won its vote. Both are text."""


class FollowDependency(ColumnStep):
    """Give each cell, empty or not, the value that a clear majority of the rows with the same `by` have (any
    lead, with `plurality`). A cell that one of `by` bears out stays. `only` limits it to some values of each `by`,
    and `replaces` to cells with these values."""

    op: Literal["follow_dependency"] = "follow_dependency"
    by: tuple[str, ...] = Field(min_length=1, max_length=MOST_DETERMINANTS)
    plurality: bool = False
    only: dict[str, tuple[str, ...]] = {}
    replaces: tuple[str, ...] = ()
    fitted: tuple[Winners, ...] | None = None

    effect = "rewrites"
    column_fields = ("column", "by")

    def fit(self, train: Frame, goal: Goal) -> Self:
        if goal.target in self.inputs():
            raise Refusal(f"{goal.target!r} is the target. It neither settles a column nor is settled by one.")
        if self.column in self.by:
            raise Refusal(f"{self.column!r} cannot settle itself. Name other columns in `by`.")
        return self.model_copy(update={"fitted": tuple(self._winners(train, name) for name in self.by)})

    def _winners(self, train: Frame, name: str) -> Winners:
        key, value = as_text(train.column(name)), train.column(self.column)
        wanted = f"{key} IN ({literals(self.only[name]) or 'NULL'})" if name in self.only else f"{key} IS NOT NULL"
        clear = "true" if self.plurality else f"2 * first > votes AND (second = 1 OR first >= {CLEAR_LEAD} * second)"
        winners = dict(
            train.db.rows(
                f"""SELECT k, winner::VARCHAR FROM (
                    SELECT k, arg_max(v, n) AS winner, max(n) AS first, coalesce(max(n, 2)[2], 0) AS second,
                           sum(n) AS votes
                    FROM (SELECT {key} AS k, {value} AS v, count(*) AS n FROM {train.rows(key, value)}
                          WHERE {wanted} AND {value} IS NOT NULL GROUP BY ALL)
                    GROUP BY k)
                WHERE first >= {FEWEST_VOTES} AND first > second AND {clear}
                ORDER BY votes DESC, k LIMIT {MOST_KEYS + 1}"""
            )
        )
        if len(winners) > MOST_KEYS:
            raise Refusal(f"{name!r} has more than {MOST_KEYS:,} keys. Name those that need the repair in `only`.")
        return winners

    def apply(self, frame: Frame) -> Frame:
        # Rules try a repair out before it is fitted.
        fitted = self.fitted or [self._winners(frame.training(), name) for name in self.by]
        cell = frame.column(self.column)
        keys = [as_text(frame.column(name)) for name in self.by]
        votes = [
            computed(lookup(str(key), winners, SQL_TYPES[cell.type]), cell.type, key)
            for key, winners in zip(keys, fitted, strict=True)
        ]
        borne_out = " OR ".join(f"{cell} = {vote}" for vote in votes)
        if self.replaces:
            borne_out += f" OR {cell} IS NULL OR {as_text(cell)} NOT IN ({literals(self.replaces)})"
        outvoted = [f"CASE WHEN {votes[1]} = {votes[2]} THEN {votes[1]} END"] if len(votes) == MOST_DETERMINANTS else []
        chosen = ", ".join(map(str, [*outvoted, *votes, cell]))
        sql = f"CASE WHEN {borne_out} THEN {cell} ELSE coalesce({chosen}) END"
        return frame.put(self.column, computed(sql, cell.type, cell, *votes))

    def describe(self) -> str:
        if self.replaces:
            return _(
                "Replace {spellings} with the value that most rows with the same {columns} have.",
                spellings=counted(len(self.replaces), "spelling"),
                columns=listed(map(repr, self.by)),
            )
        return _("Use the value that most rows with the same {columns} have.", columns=listed(map(repr, self.by)))
