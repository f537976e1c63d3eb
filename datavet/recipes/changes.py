"""What a step did to a table, measured by comparing the table before and after it."""

from collections.abc import Callable

from datavet.db.frame import Column, Frame
from datavet.db.types import NUMERIC, json_scalar
from datavet.recipes.steps.base import Step
from datavet.records import Record, Scalar
from datavet.text.formatting import counted, listed, numeral, shown
from datavet.text.translation import _


class Change(Record):
    cells_changed: int = 0
    turned_null: int = 0
    rows_dropped: int = 0
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    examples: tuple[tuple[Scalar, Scalar], ...] = ()

    def describe(self, show: Callable[[Scalar], str] | None = shown) -> str:
        parts = []
        if self.cells_changed:
            pairs = listed(f"{show(old)} → {show(new)}" for old, new in self.examples) if show else ""
            cells = counted(self.cells_changed, "cell")
            if not self.turned_null:
                changed = _("{cells} changed", cells=cells)
            elif self.turned_null == self.cells_changed:
                changed = _("{cells} changed to null", cells=cells)
            else:
                changed = _(
                    "{cells} changed, {turned_null} of them to null", cells=cells, turned_null=numeral(self.turned_null)
                )
            parts.append(f"{changed} ({pairs})" if pairs else changed)
        if self.rows_dropped:
            parts.append(_("{rows} dropped", rows=counted(self.rows_dropped, "row")))
        if self.added:
            columns = listed(map(repr, self.added), 4) if show else counted(len(self.added), "column")
            parts.append(_("added {columns}", columns=columns))
        elif self.removed:
            parts.append(_("{columns} left out", columns=counted(len(self.removed), "column")))
        return "; ".join(parts) or _("nothing changed")


def measure(before: Frame, after: Frame, names: tuple[str, ...]) -> Change:
    """What differs between two frames. `names` are the columns that a step could have rewritten."""
    added = tuple(name for name in after.columns if name not in before.columns)
    changed, nulled, examples = 0, 0, []
    for name in names:
        old, new = before.columns[name], after.columns.get(name)
        if new is not None and new is not old:
            moved_to = [after.columns[new_name] for new_name in added if old in after.columns[new_name].inputs]
            count, lost, pairs = _compare(before, old, new, [column for column in moved_to if not column.never_null])
            changed, nulled = changed + count, nulled + lost
            examples += [(json_scalar(a), json_scalar(b)) for a, b in pairs or ()]
    return Change(
        cells_changed=changed,
        turned_null=nulled,
        rows_dropped=before.count() - after.count() if after.filters != before.filters else 0,
        added=added,
        removed=tuple(name for name in names if name not in after.columns),
        examples=tuple(examples[:3]),
    )


def loses_most(step: Step, frame: Frame) -> bool:
    """Whether a step would empty most rows and most distinct cells. Recurring words may fill any number of rows."""
    text = frame.column(step.inputs()[0])
    made = [column for name, column in step.apply(frame).columns.items() if column is not frame.columns.get(name)]
    is_lost = " AND ".join(f"{column} IS NULL" for column in made)
    [(loses,)] = frame.summary(
        f"""SELECT 2 * count(*) FILTER ({is_lost}) > count(*)
            AND 2 * count(DISTINCT {text}) FILTER ({is_lost}) > count(DISTINCT {text})
        FROM {frame.rows(text, *made)} WHERE {text} IS NOT NULL"""
    )
    return bool(loses)


def differs_sql(old: Column, new: Column) -> str:
    """SQL for whether a cell has another value, and not just another type."""
    if {old.type, new.type} <= {*NUMERIC, "boolean"}:
        return f"{old}::DOUBLE IS DISTINCT FROM {new}::DOUBLE"
    if new.type in NUMERIC:
        return f"{old} IS NOT NULL AND ({new} IS NULL OR try_cast({old} AS DOUBLE) IS DISTINCT FROM {new})"
    return f"{old}::VARCHAR IS DISTINCT FROM {new}::VARCHAR"


def _compare(
    frame: Frame, old: Column, new: Column, moved_to: list[Column]
) -> tuple[int, int, list[tuple[object, object]]]:
    """How many cells differ, how many of those became null, and some pairs of before and after."""
    differs = differs_sql(old, new)
    if not frame.is_long and not frame.count(differs, old, new):
        # On a short table, planning the next query takes several times as long as this count.
        return 0, 0, []
    lost = " AND ".join(f"{column} IS NULL" for column in [new, *moved_to])
    # One example of each shape says more than three of the commonest.
    shape = "regexp_replace(a, '[0-9.,]+', '', 'g')" if old.type == "text" else "a"
    [(count, nulled, pairs)] = frame.summary(
        f"""SELECT coalesce(sum(n), 0), coalesce(sum(n) FILTER (lost), 0), min_by(pair, (NOT lost, -n, pair), 3)
        FROM (SELECT min_by((a, b), (-n, a)) AS pair, lost, sum(n) AS n
              FROM (SELECT {old} AS a, {new} AS b, {lost} AS lost, count(*) AS n
                    FROM {frame.rows(old, new, *moved_to)} WHERE {differs} GROUP BY ALL)
              GROUP BY lost, {shape})"""
    )
    return count, nulled, pairs
