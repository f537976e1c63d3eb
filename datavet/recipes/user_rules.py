"""The user's own rules about the clean table, and the SQL that finds the rows that break them."""

import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

import duckdb
from pydantic import Field

from datavet.db.conditions import names_in
from datavet.db.contents import digest
from datavet.db.frame import Frame
from datavet.db.names import LINE, find_column, match_name
from datavet.db.sql import quoted
from datavet.db.types import CALENDAR
from datavet.errors import InputError, Refusal
from datavet.records import Record
from datavet.text.formatting import counted, examples, listed, numeral
from datavet.text.translation import _

MOST_LISTED = 1_000
FURTHEST_AHEAD = timedelta(days=366).total_seconds()
UNITS = {"min": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}
SPAN = re.compile(rf"([0-9]{{1,6}}) ?({'|'.join(UNITS)})")
CLOCK = re.compile(r"current_(date|time|local)|localtime|transaction_timestamp|\b(now|today|age)\s*\(", re.IGNORECASE)


class Breach(Record):
    """How a table breaks a rule. It quotes no cell but the latest time."""

    evidence: str
    count: int = 0
    """The rows that break it. None do if it is about the whole table."""
    lines: tuple[int, ...] = ()
    """The first `MOST_LISTED` of them."""


class BaseRule(Record):
    place: str = Field("", exclude=True, repr=False)
    """The file and the line on which it was written, for errors. Rules that differ only in this are equal."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaseRule) and self.model_dump() == other.model_dump()

    def __hash__(self) -> int:
        return hash(str(self))

    @property
    def suffix(self) -> str:
        """A word for its key, which stays the same when other rules are added or removed."""
        return f"rule_{digest(str(self))[:6]}"

    def columns_in(self, frame: Frame, time: str | None) -> list[str]:
        """Return the columns that it reads. Raises `InputError` if it does not fit a table with these columns."""
        return []

    def breach(self, frame: Frame, columns: Sequence[str]) -> Breach | None:
        """Return how the table breaks the rule, or None. `columns` are those of `columns_in`."""
        raise NotImplementedError

    def error(self, reason: object) -> InputError:
        wrong = _("The rule `{rule}` is wrong. {reason}", rule=self, reason=reason)
        return InputError(f"{self.place}: {wrong}" if self.place else wrong)

    def _column(self, name: str, frame: Frame) -> str:
        try:
            return find_column(name, frame.columns)
        except Refusal as refusal:
            raise self.error(refusal) from None


class Condition(BaseRule):
    """An SQL condition on one row. A null passes."""

    kind: Literal["condition"] = "condition"
    sql: str

    def __str__(self) -> str:
        return " ".join(self.sql.split())

    def names(self) -> tuple[str, ...]:
        try:
            return names_in(self.sql)
        except InputError as error:
            raise self.error(error) from None

    def columns_in(self, frame: Frame, time: str | None) -> list[str]:
        columns = list(dict.fromkeys(filter(None, (match_name(name, frame.columns) for name in self.names()))))
        try:
            [(__, kind, *__)] = frame.db.rows(f"DESCRIBE SELECT {self._enclosed} FROM {_named(frame, columns)}")
        except duckdb.Error as error:
            for name in self.names():
                if f'column "{name}"' in str(error):
                    self._column(name, frame)
            reason = str(error).splitlines()[0].partition("Error: ")[2].rstrip(".") + "."
            raise self._misfit(reason, frame, columns) from None
        if not columns:
            raise self.error(_("It names no column. Put a column's name in double quotes, and text in single ones."))
        if kind != "BOOLEAN":
            raise self.error(_("It must be true or false for each row, as `shipped >= ordered` is."))
        return columns

    def breach(self, frame: Frame, columns: Sequence[str]) -> Breach | None:
        rows, failing = _named(frame, columns), f"NOT {self._enclosed}"
        try:
            return _breach(self, frame, f"SELECT {LINE} FROM {rows} WHERE {failing}")
        except (duckdb.DataError, duckdb.InvalidInputException):
            # A row on which the condition fails, as a cast may, does not keep it. If all do, the rule is at fault.
            if not frame.db.value(f"SELECT count(try({self._enclosed})) FROM {rows}"):
                # DuckDB's message quotes a cell, which may be personal.
                reason = _("It cannot be evaluated in any row, since a value does not convert or is out of range.")
                raise self._misfit(reason, frame, columns) from None
        return _breach(self, frame, f"SELECT {LINE} FROM {rows} WHERE try(coalesce({failing}, false)) IS NOT FALSE")

    @property
    def _enclosed(self) -> str:
        """The line break ends any comment."""
        return f"({self.sql}\n)"

    def _misfit(self, reason: str, frame: Frame, columns: Sequence[str]) -> InputError:
        types = listed(f"{name!r} ({frame.columns[name].type})" for name in columns)
        return self.error(_("{reason} It reads {columns}.", reason=reason, columns=types) if columns else reason)


class Unique(BaseRule):
    """No two rows have the same values in these columns. A row with a gap in one of them passes."""

    kind: Literal["unique"] = "unique"
    columns: tuple[str, ...] = Field(min_length=1)

    def __str__(self) -> str:
        return f"unique: [{', '.join(self.columns)}]"

    def columns_in(self, frame: Frame, time: str | None) -> list[str]:
        return list(dict.fromkeys(self._column(name, frame) for name in self.columns))

    def breach(self, frame: Frame, columns: Sequence[str]) -> Breach | None:
        rows, key = _named(frame, columns), ", ".join(map(quoted, columns))
        repeated = f"SELECT {key} FROM {rows} GROUP BY ALL HAVING count(*) > 1"
        return _breach(self, frame, f"SELECT {LINE} FROM {rows} SEMI JOIN ({repeated}) USING ({key})")


class RowCount(BaseRule):
    kind: Literal["rows"] = "rows"
    min: int | None = Field(None, ge=0)
    max: int | None = Field(None, ge=0)

    @property
    def bounds(self) -> dict[str, int]:
        return self.model_dump(include={"min", "max"}, exclude_none=True)

    def __str__(self) -> str:
        return "rows: {" + ", ".join(f"{end}: {bound}" for end, bound in self.bounds.items()) + "}"

    def breach(self, frame: Frame, columns: Sequence[str]) -> Breach | None:
        rows = frame.count()
        if self.bounds.get("min", rows) <= rows <= self.bounds.get("max", rows):
            return None
        return Breach(
            evidence=_("The table has {rows}, which breaks your rule `{rule}`.", rows=counted(rows, "row"), rule=self)
        )


class Fresh(BaseRule):
    """The latest time is at most this old. A date counts as the end of its day, and times are in UTC."""

    kind: Literal["fresh"] = "fresh"
    span: str = Field(pattern=f"^{SPAN.pattern}$")
    column: str | None = None
    """By default the run's time column, or else the table's only column of dates."""

    def __str__(self) -> str:
        return f"fresh: {self.span}" + (f", column: {self.column}" if self.column else "")

    def columns_in(self, frame: Frame, time: str | None) -> list[str]:
        dates = [name for name, column in frame.columns.items() if column.type in CALENDAR]
        if not (name := self.column or (time if time in dates else dates[0] if len(dates) == 1 else None)):
            example = f"{{fresh: {self.span}, column: {dates[0] if dates else 'day'}}}"
            raise self.error(_("Name its column of dates, as in `{example}`.", example=example))
        if (name := self._column(name, frame)) not in dates:
            raise self.error(_("The clean table has no dates in {names}.", names=examples([name])))
        return [name]

    def breach(self, frame: Frame, columns: Sequence[str]) -> Breach | None:
        column, span = frame.columns[columns[0]], SPAN.fullmatch(self.span)
        assert span
        now = datetime.now(UTC).timestamp()
        # One placeholder such as 9999-12-31 would keep a stale file fresh for ever.
        last = f"coalesce(max({column}) FILTER (epoch({column}) <= {now + FURTHEST_AHEAD}), max({column}))"
        end = f"{last}::TIMESTAMP" + (" + INTERVAL 1 DAY" if column.type == "date" else "")
        latest, seconds = frame.db.row(f"SELECT {last}::VARCHAR, epoch({end}) FROM {frame.rows(column)}")
        if latest is None:
            return Breach(evidence=_("It holds no time at all, which breaks your rule `{rule}`.", rule=self))
        if now - seconds <= int(span[1]) * UNITS[span[2]].total_seconds():
            return None
        return Breach(
            evidence=_("The latest time is {latest}, which breaks your rule `{rule}`.", latest=latest, rule=self)
        )


Rule = Annotated[Condition | Unique | RowCount | Fresh, Field(discriminator="kind")]


class UserRules(Record):
    """What the user says about later files, in `choices.yaml`. A recipe keeps it."""

    rules: tuple[Rule, ...] = ()
    ignore: tuple[str, ...] = ()
    """The keys of alarms."""
    rename: dict[str, str] = {}
    """For a later file's header, the column that it is."""

    @property
    def entries(self) -> list[str]:
        """A few words for each rule, ignored alarm and renamed header."""
        return [*map(str, self.rules), *self.ignore, *self.rename]

    @property
    def reads_the_clock(self) -> bool:
        """Whether the same table may keep the rules today and break them tomorrow."""
        return any(rule.kind == "fresh" or CLOCK.search(str(rule)) for rule in self.rules)

    def joined(self, later: "UserRules") -> "UserRules":
        return UserRules(
            rules=tuple(dict.fromkeys([*self.rules, *later.rules])),
            ignore=tuple(dict.fromkeys([*self.ignore, *later.ignore])),
            rename=self.rename | later.rename,
        )


def _named(frame: Frame, columns: Collection[str]) -> str:
    """A subquery with `LINE`, and with these columns under their own names."""
    named = [f"{frame.columns[name]} AS {quoted(name)}" for name in columns]
    return f"(SELECT {', '.join([LINE, *named])} FROM {frame.rows(*(frame.columns[name] for name in columns))})"


def _breach(rule: BaseRule, frame: Frame, lines: str) -> Breach | None:
    count, first = frame.db.row(f"SELECT count(*), min({LINE}, {MOST_LISTED}) FROM ({lines})")
    if not count:
        return None
    evidence = _(
        "Your rule `{rule}` does not hold in {count} of {rows}.",
        rule=rule,
        count=numeral(count),
        rows=counted(frame.count(), "row"),
    )
    return Breach(evidence=evidence, count=count, lines=tuple(first))
