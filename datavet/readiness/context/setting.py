"""The tables from which a context is chosen, and what may be used of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from datavet.db.frame import Frame
from datavet.db.types import CALENDAR, NUMERIC, ColumnType
from datavet.meaning.corrections import Correction
from datavet.meaning.records import Meaning
from datavet.meaning.schema.records import Schema
from datavet.meaning.series.cadence import Cadence
from datavet.readiness.choices.records import Choices
from datavet.readiness.horizon import horizon_in_ticks, working_horizon
from datavet.readiness.target import Target
from datavet.recipes.context.columns import table_sql
from datavet.recipes.context.queries import ticks
from datavet.recipes.context.records import DAY, TICKS, Clock, KeyPart, Unit

YEARS = (1800, 2200)
MOST_ON_DAYS_OFF = 0.02


@dataclass(frozen=True)
class Setting:
    base: str
    frames: Mapping[str, Frame]
    """The clean tables by name, the base among them. Its times and numbers are parsed."""
    meanings: Mapping[str, Mapping[str, Meaning]]
    schema: Schema
    target: Target
    choices: Choices
    cadence: Cadence | None
    own_lags: Mapping[str, int]
    """The user's own columns of earlier targets, each with its least lag in steps."""
    left_out: frozenset[str]
    """The base columns that feed no feature."""
    late: frozenset[str]
    """The base columns that are known only after the moment: the target, leaks, and those of which the user says so."""

    @property
    def clean(self) -> Frame:
        return self.frames[self.base]

    @property
    def related(self) -> dict[str, Frame]:
        return {name: frame for name, frame in self.frames.items() if name != self.base}

    def stated(self, table: str, column: str) -> Correction:
        origin = self.frames[table].columns[column].origin
        return self.choices.columns.get(origin if table == self.base else f"{table}.{origin}", Correction())

    def may_link_by(self, table: str, columns: Sequence[str]) -> bool:
        """An identifier links, though it is no feature. A leak does not, nor a column that the user leaves out."""
        if table == self.base and not self.late.isdisjoint(columns):
            return False
        return all(self.stated(table, column).use is not False for column in columns)

    def values_of(self, table: str) -> list[str]:
        """The columns of a table whose values, or whose past, may feed features. Keys and personal data do not."""
        schema, frame = self.schema, self.frames[table]
        links = (link.child_columns for link in schema.links if link.child == table)
        keys = (key.columns for key in schema.keys if key.table == table and len(key.columns) == 1)
        parents = (link.parent_columns for link in schema.links if link.parent == table)
        shared = (key.columns.get(table, ()) for key in schema.shared)
        structural = {name for columns in (*links, *keys, *parents, *shared) for name in columns}

        def is_usable(name: str) -> bool:
            meaning, stated = self.meanings[table].get(name), self.stated(table, name)
            if table == self.base and stated.known == "later":
                return not (meaning and meaning.personal)
            if stated.use is not None or not meaning:
                return bool(stated.use)
            return meaning.role.value != "identifier" and not meaning.personal and not meaning.is_prose

        return [name for name in frame.columns if name not in structural and is_usable(name)]

    def key_parts(
        self, own: tuple[str, Sequence[str]], other: tuple[str, Sequence[str]], is_joined: bool = False
    ) -> tuple[KeyPart, ...]:
        """Each side is a table and its columns."""
        parts = []
        for ours, theirs in zip(own[1], other[1], strict=True):
            types = {self.frames[own[0]].columns[ours].type, self.frames[other[0]].columns[theirs].type}
            is_whole, is_a_time = "integer" in types and types <= {*NUMERIC}, types <= {*CALENDAR}
            form = "integer" if is_whole else "time" if is_a_time else "text"
            parts.append(KeyPart(own=ours, other=theirs, compared_as=form, is_joined=is_joined))
        return tuple(parts)

    # Time

    @cached_property
    def moment(self) -> Clock | None:
        """The base rows' moment, on the scale of the related tables' times."""
        if not (name := self.target.moment):
            return None
        if self._type(self.base, name) in CALENDAR:
            return Clock(column=name, unit="seconds")
        times = ((table, self.schema.time_of(table)) for table in self.related)
        has_dates = any(time and not time[0] and self._type(table, time[1]) in CALENDAR for table, time in times)
        return Clock(column=name, unit="year" if has_dates and self.holds_years(self.base, name) else "number")

    @cached_property
    def own_moment(self) -> Clock | None:
        """The same, on the scale on which the base rows are compared with each other."""
        if not (moment := self.moment):
            return None
        in_months = self.cadence and self.cadence.unit == "months"
        unit: Unit = "months" if in_months else "number" if moment.unit == "year" else moment.unit
        return Clock(column=moment.column, unit=unit, days_off=self._days_off(moment.column))

    @property
    def seasons(self) -> list[int]:
        """The series' seasons, in steps of `own_moment`."""
        if not (cadence := self.cadence):
            return []
        days = 7 if self.own_moment and self.own_moment.days_off else 7 - len(cadence.days_off)
        return [season * 7 // days if season * cadence.step * TICKS > DAY else season for season in cadence.seasons]

    def _days_off(self, name: str) -> tuple[int, ...]:
        """Those of the series, unless its times are in another zone, where the days begin at other hours."""
        if not (self.cadence and self.cadence.days_off):
            return ()
        column, days = self.clean.columns[name], self.cadence.days_off
        [(share,)] = self.clean.summary(
            f"SELECT avg((isodow({column}) - 1 IN {list(days)})::INTEGER) FROM {self.clean.training().rows(column)}"
        )
        return days if share <= MOST_ON_DAYS_OFF else ()

    @cached_property
    def horizon(self) -> int | None:
        """In the ticks of `own_moment`."""
        if not (self.target.horizon and (clock := self.own_moment)):
            return None
        if clock.days_off and self.cadence:
            return working_horizon(self.target.horizon, self.cadence)
        holds_years = clock.unit == "number" and self.holds_years(self.base, clock.column)
        return horizon_in_ticks(self.target.horizon, clock.unit, self.cadence, holds_years)

    def clock_of(self, table: str, column: str, at_once: bool, is_joined: bool = False) -> Clock | None:
        """None if the column cannot be compared with the moment."""
        in_seconds = self.moment and self.moment.unit != "number"
        if self._type(table, column) in CALENDAR:
            unit: Unit = "seconds"
            delay = DAY if self._has_bare_dates(table, column) else 1
        elif in_seconds:
            unit, delay = "year", 365 * DAY
        else:
            unit, delay = "number", 1
        if (unit == "seconds" and not in_seconds) or (unit == "year" and not self.holds_years(table, column)):
            return None
        return Clock(column=column, unit=unit, delay=0 if at_once else delay, is_joined=is_joined)

    def last_training_moment(self, clock: Clock) -> int:
        column = self.clean.columns[clock.column]
        [(last,)] = self.clean.summary(
            f"SELECT max({ticks(clock, str(column))}) FROM {self.clean.training().rows(column)}"
        )
        return int(last or 0)

    def holds_years(self, table: str, name: str) -> bool:
        frame = self.frames[table]
        column = frame.columns[name]
        return column.type in NUMERIC and not frame.count(f"{column} NOT BETWEEN {YEARS[0]} AND {YEARS[1]}", column)

    def _has_bare_dates(self, table: str, name: str) -> bool:
        """Whether nearly all times are midnight, as when a database stamps a day."""
        frame = self.frames[table]
        column = frame.columns[name]
        if column.type == "date":
            return True
        [(share,)] = frame.summary(f"SELECT avg(({column} = {column}::DATE)::INTEGER) FROM {frame.rows(column)}")
        return bool(share and share > 0.5)

    def _type(self, table: str, column: str) -> ColumnType:
        return self.frames[table].columns[column].type

    def sql_of(self, table: str) -> str:
        return table_sql(self.frames[table], list(self.frames[table].columns))
