"""A claim: what some values are taken to be, with the evidence and how certain that is."""

from collections.abc import Iterable
from typing import Any, Generic, Literal, TypeVar

from datavet.records import Record

T = TypeVar("T")

Certainty = Literal["proven", "confirmed", "guess"]
"""`proven`: the values leave no other ordinary reading. `confirmed`: a user or a model says so."""

Source = Literal["values", "name", "model", "user"]


class Claim(Record, Generic[T]):
    value: T
    certainty: Certainty
    source: Source
    evidence: str = ""
    unlikely: bool = False
    """It is probably not so. It is only noted, and `--accept all` passes it over."""


class Reading(Claim[T]):
    """A claim that a column's text is written in this format.

    Its certainty is that of the format. Whether every cell fits the format is counted apart.
    """

    readable: bool = True
    """False where no format is likelier than another, so that there is nothing to offer."""
    usual: bool = False
    """It is a guess that loses no cell and is seldom wrong. A job that cannot ask takes it, with a note."""
    option: str | None = None
    """The option that settles the doubt."""
    shows_convention: bool = False
    """The column's own cells prove its decimal mark or its date order."""
    follows_others: bool = False
    """The column's own cells leave that open, so the file's other columns may settle it."""

    @property
    def is_ruled_out(self) -> bool:
        """Whether the cells only look like values, as codes with leading zeros do."""
        return self.unlikely and not self.readable


def from_values(value: T, evidence: str = "", *, proven: bool) -> Claim[T]:
    return Claim(value=value, certainty="proven" if proven else "guess", source="values", evidence=evidence)


def from_name(value: T, evidence: str = "") -> Claim[T]:
    """A guess, since a name never proves."""
    return Claim(value=value, certainty="guess", source="name", evidence=evidence)


def weakest(certainties: Iterable[Certainty]) -> Certainty:
    order: tuple[Certainty, ...] = ("guess", "confirmed", "proven")
    return min(certainties, key=order.index, default="proven")


def reading(value: T, doubts: Iterable[str] = (), remark: str = "", **more: Any) -> Reading[T]:
    """A reading that the values prove, unless there are `doubts`. The `remark` is evidence either way."""
    doubts = [doubt for doubt in doubts if doubt]
    evidence = " ".join(filter(None, [remark, *doubts]))
    return Reading(value=value, certainty="guess" if doubts else "proven", source="values", evidence=evidence, **more)
