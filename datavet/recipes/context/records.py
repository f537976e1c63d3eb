"""What a recipe takes from related tables and from earlier rows. Times are in ticks, a million to a clock's unit."""

from collections.abc import Collection, Iterator
from typing import Annotated, Literal, Self

from pydantic import Field

from datavet.db.types import ColumnType
from datavet.recipes.steps import DatesFromText, NumbersFromText, ParseDates, ParseNumbers
from datavet.records import Record

TICKS = 1_000_000
DAY = 86_400 * TICKS
Unit = Literal["seconds", "months", "number", "year"]
"""`year` is a number that stands for 1 January of that year, in seconds."""
Statistic = Literal["count", "sum", "mean", "min", "max", "last", "since"]
Parsing = Annotated[ParseDates | ParseNumbers | DatesFromText | NumbersFromText, Field(discriminator="op")]


class Clock(Record):
    """A column of times."""

    column: str
    unit: Unit
    delay: int = 0
    """How much later a row is known: one tick for a time, and a whole day for a bare date."""
    is_joined: bool = False
    days_off: tuple[int, ...] = ()
    """The weekdays on which the clock stands still, so that Monday is one day after Friday. Monday is 0."""


class KeyPart(Record):
    """Two columns that must be equal."""

    own: str
    other: str
    compared_as: Literal["integer", "time", "text"]
    is_joined: bool = False
    """Whether `other` is in the source's joined table."""


class Join(Record):
    """The one row of another table to which each row points."""

    table: str
    key: tuple[KeyPart, ...]


class Source(Record):
    """The rows of a table that share a key with the base row."""

    table: str | None
    """None for the base table's own rows."""
    key: tuple[KeyPart, ...]
    join: Join | None = None
    moment: Clock | None = None
    """The base row's. None if the rows count as known whenever they are there."""
    clocks: tuple[Clock, ...] = ()
    """A row is known once all of these have passed. The first is its own time."""


class Value(Record):
    column: str
    is_joined: bool = False
    label: str | None = None
    """If set, the value is 1 where the cell is this label, and 0 elsewhere."""
    unit: float = 1
    """Values are summed as whole multiples of this, so that no sum depends on the order of the rows."""


class Summary(Record):
    """A statistic of the rows that became known from `far` to `near` ticks before the moment, `far` excluded."""

    name: str
    origin: str
    statistic: Statistic
    value: Value | None = None
    near: int = 0
    far: int | None = None
    minus: tuple["Summary", ...] = ()
    plus: tuple["Summary", ...] = ()

    @property
    def parts(self) -> tuple["Summary", ...]:
        return self, *self.plus, *self.minus


class History(Source):
    summaries: tuple[Summary, ...]
    usually_empty: float = 0
    """The share of the latest training rows for which the first summary found no row."""

    @property
    def values(self) -> list[Value]:
        return list(dict.fromkeys(part.value for summary in self.summaries for part in summary.parts if part.value))

    def keeping(self, names: Collection[str]) -> Self | None:
        """With these summaries alone, and the first, which tells whether there is history."""
        kept = tuple(summary for summary in self.summaries if summary.name in names)
        return self.model_copy(update={"summaries": tuple(dict.fromkeys([self.summaries[0], *kept]))}) if kept else None


class Attribute(Record):
    name: str
    origin: str
    column: str
    type: ColumnType
    is_joined: bool = False
    is_an_age: bool = False
    """The column is a date, and this is the days from it to the moment."""


class Lookup(Source):
    """The columns of the parent that the base row points to, and of that parent's own."""

    attributes: tuple[Attribute, ...]

    def keeping(self, names: Collection[str]) -> Self | None:
        kept = tuple(attribute for attribute in self.attributes if attribute.name in names)
        return self.model_copy(update={"attributes": kept}) if kept else None


class Tail(Record):
    """The run's latest rows, as far as its own histories read them. Keys are hashed."""

    columns: dict[str, tuple[int | None, ...]]
    is_whole: bool


class Context(Record):
    lookups: tuple[Lookup, ...] = ()
    histories: tuple[History, ...] = ()
    parsing: tuple[Parsing, ...] = ()
    """The steps that make times and numbers of base columns which the clean table has in another form."""
    late: tuple[str, ...] = ()
    """The base columns that a row has only after the horizon. A later file may lack them."""
    tail: Tail | None = None

    @property
    def sources(self) -> tuple[Lookup | History, ...]:
        return *self.lookups, *self.histories

    @property
    def own(self) -> list[History]:
        return [history for history in self.histories if history.table is None]

    @property
    def outputs(self) -> Iterator[tuple[Lookup | History, Attribute | Summary]]:
        yield from ((lookup, attribute) for lookup in self.lookups for attribute in lookup.attributes)
        yield from ((history, summary) for history in self.histories for summary in history.summaries)

    @property
    def origins(self) -> dict[str, str]:
        """For each column that it adds, the `table.column` from which that comes."""
        return {output.name: output.origin for __, output in self.outputs}

    def keeping(self, names: Collection[str]) -> Self:
        lookups, histories = (
            tuple(filter(None, (source.keeping(names) for source in sources)))
            for sources in (self.lookups, self.histories)
        )
        return self.model_copy(update={"lookups": lookups, "histories": histories})

    def base_columns(self) -> list[str]:
        """Those that it reads."""
        keys = (part.own for source in self.sources for part in source.key)
        moments = (source.moment.column for source in self.sources if source.moment)
        return list(dict.fromkeys([*keys, *moments, *(value.column for own in self.own for value in own.values)]))

    def related_columns(self) -> dict[str, list[str]]:
        """Those that it reads, by table."""
        read: dict[str, dict[str, None]] = {}
        for source in self.sources:
            if source.table is None:
                continue
            tables = (source.table, source.join.table if source.join else source.table)
            values = source.attributes if isinstance(source, Lookup) else source.values
            columns = [
                *((part.is_joined, part.other) for part in source.key),
                *((cell.is_joined, cell.column) for cell in (*source.clocks, *values)),
            ]
            for part in source.join.key if source.join else ():
                columns += [(False, part.own), (True, part.other)]
            for is_joined, column in columns:
                read.setdefault(tables[is_joined], {})[column] = None
        return {table: list(columns) for table, columns in read.items()}
