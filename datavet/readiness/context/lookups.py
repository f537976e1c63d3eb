"""The columns that a base row takes from its parents."""

from collections import Counter
from collections.abc import Iterator

from datavet.db.types import CALENDAR
from datavet.readiness.context.paths import Path, parent_paths
from datavet.readiness.context.setting import Setting
from datavet.recipes.context.records import Attribute, Lookup

FEWEST_ROWS_PER_LABEL = 1.5


def lookups(setting: Setting) -> Iterator[Lookup]:
    paths = list(parent_paths(setting))
    ways = Counter(path.table for path in paths)
    for path in paths:
        steps = (
            [*path.by, *(part.own for part in path.source.join.key if path.is_joined)] if path.source.join else path.by
        )
        suffix = f"_of_{'_'.join(steps)}" if ways[path.table] > 1 else ""
        if attributes := tuple(_attributes(setting, path, suffix)):
            # An age needs the moment even where the parent has no time.
            yield Lookup(**dict(path.source) | {"moment": setting.moment}, attributes=attributes)


def _attributes(setting: Setting, path: Path, suffix: str) -> Iterator[Attribute]:
    frame = setting.frames[path.table]
    in_seconds = setting.moment and setting.moment.unit != "number"
    for name in setting.values_of(path.table):
        column = frame.columns[name]
        if column.type == "text":
            [(labels, filled)] = frame.summary(
                f"SELECT count(DISTINCT {column}), count({column}) FROM {frame.rows(column)}"
            )
            # A parent's name says no more than the link to it does.
            if filled < FEWEST_ROWS_PER_LABEL * labels:
                continue
        is_an_age = bool(in_seconds) and column.type in CALENDAR
        yield Attribute(
            name=f"{path.table}.{name}{'_days_before' if is_an_age else ''}{suffix}",
            origin=f"{path.table}.{column.origin}",
            column=name,
            type=column.type,
            is_joined=path.is_joined,
            is_an_age=is_an_age,
        )
