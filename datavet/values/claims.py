"""A claim: what some values are taken to be, with the evidence and how certain that is."""

from collections.abc import Iterable
from typing import Generic, Literal, TypeVar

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


def from_values(value: T, evidence: str = "", *, proven: bool) -> Claim[T]:
    return Claim(value=value, certainty="proven" if proven else "guess", source="values", evidence=evidence)


def from_name(value: T, evidence: str = "") -> Claim[T]:
    """A guess, since a name never proves."""
    return Claim(value=value, certainty="guess", source="name", evidence=evidence)


def weakest(certainties: Iterable[Certainty]) -> Certainty:
    order: tuple[Certainty, ...] = ("guess", "confirmed", "proven")
    return min(certainties, key=order.index, default="proven")
