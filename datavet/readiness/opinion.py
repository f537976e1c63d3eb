"""What the evaluator agent said. The rules can run again with it."""

from datavet.meaning.corrections import Stated
from datavet.meaning.schema.records import Link
from datavet.readiness.findings import Finding
from datavet.records import Record


class Rulings(Record):
    """Reasons, by the finding's identity."""

    confirmed: dict[str, str] = {}
    dismissed: dict[str, str] = {}


class StatedLink(Record):
    link: Link
    reason: str


class StatedTime(Record):
    column: str
    """One of the table's columns, or `parent.column`."""
    reason: str


class OnRelated(Record):
    """The part of an opinion that bears on how related tables are repaired and joined."""

    model: str = ""
    rulings: dict[str, Rulings] = {}
    """For each table, those on its offers, under the table's own names."""
    links: tuple[StatedLink, ...] = ()
    times: dict[str, StatedTime] = {}


class Opinion(Rulings):
    model: str = ""
    corrections: dict[str, Stated] = {}
    added: tuple[Finding, ...] = ()
    explained_away: tuple[Finding, ...] = ()
    """The findings of the rules that its corrections removed. They are listed as dismissed."""
    related: OnRelated = OnRelated()
    held_back: tuple[Finding, ...] = ()
    """The leaks that it named among the related tables' columns."""

    @property
    def is_blank(self) -> bool:
        return self == Opinion(model=self.model)
