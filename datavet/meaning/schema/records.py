"""Keys, links and times."""

from typing import Any

from datavet.records import Record
from datavet.values.claims import Certainty


class Key(Record):
    table: str
    columns: tuple[str, ...]


class Link(Record):
    """Each row of `child` refers to a row of `parent`.

    The parent's key may repeat in a few rows. Where one side is text and the other is not, they match as text.
    """

    child: str
    child_columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    orphans: float = 0.0
    """The share of the child's filled rows that have no parent."""
    certainty: Certainty = "guess"
    """`proven` if the database declares it, and `confirmed` if the user does."""

    def __str__(self) -> str:
        return f"{written(self.child, self.child_columns)} -> {written(self.parent, self.parent_columns)}"


class SharedKey(Record):
    """A key that repeats in each of several tables, and that no table lists."""

    columns: dict[str, tuple[str, ...]]
    """By table."""


class Schema(Record):
    keys: tuple[Key, ...] = ()
    links: tuple[Link, ...] = ()
    shared: tuple[SharedKey, ...] = ()
    times: dict[str, str] = {}
    """By table: one of its columns, or `parent.column`. Read it with `time_of`."""
    at_once: tuple[str, ...] = ()
    """The tables whose rows, as the user says, are known at the base row's own moment."""

    def key_of(self, table: str) -> tuple[str, ...]:
        return next((key.columns for key in self.keys if key.table == table), ())

    def time_of(self, table: str) -> tuple[Link | None, str] | None:
        """The column that dates a table's rows, after the link that leads to it if it is a parent's."""
        if (time := self.times.get(table)) is None:
            return None
        through = [link for link in self.links if link.child == table and time.startswith(f"{link.parent}.")]
        if link := max(through, key=lambda link: len(link.parent), default=None):
            return link, time.removeprefix(f"{link.parent}.")
        return None, time

    def is_linked(self, table: str) -> bool:
        linked = any(link.child != link.parent and table in (link.child, link.parent) for link in self.links)
        return linked or any(table in shared.columns for shared in self.shared)

    def content(self) -> dict[str, Any]:
        """That of `schema.json`."""
        return self.model_dump(mode="json")


def written(table: str, columns: tuple[str, ...]) -> str:
    """Columns as `choices.yaml` has them: `orders.id`, or `weather.(origin, hour)`."""
    return f"{table}.{columns[0]}" if len(columns) == 1 else f"{table}.({', '.join(columns)})"
