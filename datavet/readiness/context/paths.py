"""The ways from a base row to other rows, over at most two links."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from datavet.meaning.schema.records import Link
from datavet.readiness.context.setting import Setting
from datavet.recipes.context.records import Clock, Join, KeyPart, Source

Timing = Literal["timed", "at_once", "untimed"]
"""`at_once`: the rows count as known at the moment. `untimed`: nothing says when they became known."""


@dataclass(frozen=True)
class Path:
    source: Source
    table: str
    """The table whose values it gives: the source's own, or its joined one."""
    timing: Timing

    @property
    def is_joined(self) -> bool:
        return self.table != self.source.table

    @property
    def by(self) -> tuple[str, ...]:
        return tuple(part.own for part in self.source.key)


def parent_paths(setting: Setting) -> Iterator[Path]:
    """To the row that a base row points to, and on to the rows that this one points to."""
    for link in _links_from(setting, setting.base):
        key = setting.key_parts((setting.base, link.child_columns), (link.parent, link.parent_columns))
        own = _own_clock(setting, link.parent, at_once=True)
        time = setting.schema.time_of(link.parent)
        if time and time[0] and time[0].parent != setting.base:
            through = _timed_source(setting, link.parent, key, at_once=True)
            yield Path(through, link.parent, "at_once")
            further = [time[0]]
        else:
            yield Path(_source(setting, link.parent, key, None, own), link.parent, "at_once")
            further = list(_links_from(setting, link.parent))
        reached = {other.parent for other in _links_from(setting, setting.base)}
        for onward in further:
            is_a_detour = onward.parent in reached and set(onward.child_columns) <= set(link.parent_columns)
            if not is_a_detour:
                clocks = [*own, *_own_clock(setting, onward.parent, at_once=True, is_joined=True)]
                yield Path(_source(setting, link.parent, key, _join(setting, onward), clocks), onward.parent, "at_once")


def event_paths(setting: Setting) -> Iterator[Path]:
    """To the base row's children, their children and their other parents, and to rows that share a key with it."""
    base, schema = setting.base, setting.schema
    for link in _links_to(setting, base):
        key = setting.key_parts((base, link.parent_columns), (link.child, link.child_columns))
        child = _path(setting, link.child, key, is_a_child=True)
        yield child
        for onward in _links_from(setting, link.child):
            if child.source.join in (None, join := _join(setting, onward)):
                clocks = [clock for clock in child.source.clocks if not clock.is_joined]
                at_once = child.timing == "at_once"
                clocks += (
                    _own_clock(setting, onward.parent, at_once, is_joined=True) if clocks or child.source.join else []
                )
                yield Path(_source(setting, link.child, key, join, clocks), onward.parent, child.timing)
        for below in _links_to(setting, link.child):
            if below.child != base and not any(other.child == below.child for other in _links_to(setting, base)):
                yield _grandchildren(setting, link, below, child)
    siblings = [
        (link.child_columns, other.child, other.child_columns)
        for link in _links_from(setting, base)
        for other in _links_to(setting, link.parent)
        if other.parent_columns == link.parent_columns and not _is_pointed_to(setting, other.child, link.child_columns)
    ]
    for shared in schema.shared:
        if base in shared.columns and setting.may_link_by(base, shared.columns[base]):
            others = (
                table for table in shared.columns if table != base and setting.may_link_by(table, shared.columns[table])
            )
            siblings += [(shared.columns[base], table, shared.columns[table]) for table in others]
    for ours, table, theirs in dict.fromkeys(siblings):
        time = schema.time_of(table)
        # Its time would be that of other base rows, which a later file does not bring along.
        if not (time and time[0] and time[0].parent == base):
            yield _path(setting, table, setting.key_parts((base, ours), (table, theirs)), is_a_child=False)


def own_keys(setting: Setting) -> list[tuple[str, ...]]:
    """The keys that base rows share with each other, by the schema."""
    base, moment = setting.base, setting.target.moment
    links = (link.child_columns for link in _links_from(setting, base))
    shared = (key.columns[base] for key in setting.schema.shared if base in key.columns)
    keys = (columns for columns in (*links, *shared) if setting.may_link_by(base, columns))
    return list(dict.fromkeys(columns for columns in keys if moment not in columns))


def _path(setting: Setting, table: str, key: tuple[KeyPart, ...], is_a_child: bool) -> Path:
    at_once = table in setting.schema.at_once
    source = _timed_source(setting, table, key, at_once)
    time = setting.schema.time_of(table)
    # A time that cannot be compared with the moment still shows that the rows do not come with the base row.
    comes_with_it = is_a_child and (not time or bool(time[0] and time[0].parent == setting.base))
    if at_once or (not source.clocks and (comes_with_it or not setting.moment)):
        return Path(source, table, "at_once")
    return Path(source, table, "timed" if source.clocks else "untimed")


def _grandchildren(setting: Setting, link: Link, below: Link, child: Path) -> Path:
    key = setting.key_parts((setting.base, link.parent_columns), (link.child, link.child_columns), is_joined=True)
    at_once = below.child in setting.schema.at_once
    own = _own_clock(setting, below.child, at_once)
    above = _own_clock(setting, link.child, link.child in setting.schema.at_once, is_joined=True)
    timing: Timing = ("at_once" if at_once else "timed") if own else child.timing
    # A time two links away is out of reach.
    time = setting.schema.time_of(below.child)
    is_dated_otherwise = bool(setting.moment and time) and not (time and time[0] and time[0].parent == link.child)
    is_out_of_reach = not own and not at_once and (is_dated_otherwise or (not above and child.timing == "timed"))
    source = _source(setting, below.child, key, _join(setting, below), [*own, *above])
    return Path(source, below.child, "untimed" if is_out_of_reach else timing)


def _timed_source(setting: Setting, table: str, key: tuple[KeyPart, ...], at_once: bool) -> Source:
    """With the table's own time, or that of the parent through which it has one."""
    link, column = setting.schema.time_of(table) or (None, "")
    if link and setting.moment and link.parent != setting.base:
        clock = setting.clock_of(link.parent, column, at_once, is_joined=True)
        return _source(setting, table, key, _join(setting, link), [clock] if clock else [])
    return _source(setting, table, key, None, _own_clock(setting, table, at_once))


def _own_clock(setting: Setting, table: str, at_once: bool, is_joined: bool = False) -> list[Clock]:
    time = setting.schema.time_of(table)
    clock = setting.clock_of(table, time[1], at_once, is_joined) if setting.moment and time and not time[0] else None
    return [clock] if clock else []


def _source(
    setting: Setting, table: str, key: tuple[KeyPart, ...], join: Join | None, clocks: Sequence[Clock]
) -> Source:
    return Source(table=table, key=key, join=join, moment=setting.moment if clocks else None, clocks=tuple(clocks))


def _join(setting: Setting, link: Link) -> Join:
    key = setting.key_parts((link.child, link.child_columns), (link.parent, link.parent_columns))
    return Join(table=link.parent, key=key)


def _is_pointed_to(setting: Setting, table: str, by: Sequence[str]) -> bool:
    """Whether the base row points to one row of this table by just these columns."""
    return any(link.parent == table and link.child_columns == by for link in _links_from(setting, setting.base))


def _links_from(setting: Setting, table: str) -> Iterator[Link]:
    return (link for link in _usable_links(setting) if link.child == table and link.parent != setting.base)


def _links_to(setting: Setting, table: str) -> Iterator[Link]:
    return (link for link in _usable_links(setting) if link.parent == table and link.child != setting.base)


def _usable_links(setting: Setting) -> Iterator[Link]:
    return (
        link
        for link in setting.schema.links
        if link.child != link.parent
        and setting.may_link_by(link.child, link.child_columns)
        and (link.parent != setting.base or setting.may_link_by(link.parent, link.parent_columns))
    )
