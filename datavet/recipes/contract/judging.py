"""Judging a later file's counts against the contract."""

from collections.abc import Collection, Iterable

from datavet.recipes.contract.alarms import LEVELS, Alarm, Report
from datavet.recipes.contract.counts import Counts
from datavet.recipes.contract.reading import reading_alarms
from datavet.recipes.recipe import Recipe
from datavet.text.formatting import listed


def judge(recipe: Recipe, counts: Counts, ignore: Collection[str] = (), further: Iterable[Alarm] = ()) -> Report:
    """Return the verdict. `ignore` holds keys of alarms, or whole kinds. `further` are ranked with the contract's."""
    alarms = [*further, *reading_alarms(recipe, counts)]
    alarms.sort(key=lambda alarm: (-LEVELS.index(alarm.level), -(alarm.harm or 0), -alarm.rows))
    unwanted = {key.casefold() for key in ignore}
    ignored = [alarm for alarm in alarms if {alarm.key.casefold(), alarm.kind} & unwanted]
    return Report(
        file=listed(counts.files, 3),
        rows=counts.rows,
        alarms=tuple(alarm for alarm in alarms if alarm not in ignored),
        ignored=tuple(ignored),
        notes=counts.notes,
    )
