"""What a user or a model says a column is. It replaces what was inferred."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from pydantic import Field, model_validator

from datavet.db.column_view import ColumnView
from datavet.db.sql import literal, literals
from datavet.db.types import SQL_TYPES
from datavet.meaning.records import LABEL_KINDS, ValueKind
from datavet.records import Record, Scalar
from datavet.tables.policy import ColumnChoice
from datavet.values.claims import Claim
from datavet.values.conventions import DateOrder, DecimalMark
from datavet.values.labels.groups import same_labels

T = TypeVar("T")


class Correction(Record):
    kind: ValueKind | None = None
    missing: tuple[str, ...] | None = None
    """Exactly these mean "missing"."""
    use: bool | None = None
    known: Literal["later", "in_advance"] | None = None
    """When a row's cell is known. Of a column that is known later, only the past may feed features."""
    merge: dict[str, tuple[str, ...]] = {}
    """For a label, its other spellings."""
    order: tuple[str, ...] | None = None
    """Its labels, lowest first. An empty one says that they have no order."""
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    first_year: int | None = Field(default=None, ge=1, le=9900)
    """Two-digit years stand for the hundred years from this one."""

    @model_validator(mode="before")
    @classmethod
    def _later_is_unused(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or fields.get("known") != "later":
            return fields
        if fields.get("use") in (True, "true"):
            raise ValueError("a column that is known later cannot be a feature, so remove `use` or `known`")
        return fields | {"use": False}


def reading_choice(correction: Correction) -> ColumnChoice:
    """What a correction says about how its column is read."""
    return ColumnChoice(
        decimal=correction.decimal,
        date_order=correction.date_order,
        first_year=correction.first_year,
        holds_labels=correction.kind in LABEL_KINDS,
        names_its_gaps=correction.missing is not None,
    )


class Stated(Record):
    """A correction, and who made it."""

    correction: Correction
    source: Literal["user", "model"]
    reason: str = ""

    def claim(self, value: T) -> Claim[T]:
        return Claim(value=value, certainty="confirmed", source=self.source, evidence=self.reason)

    def missing(self, view: ColumnView) -> list[Claim[Scalar]]:
        """The stated codes that a column of this type can hold."""
        values = (in_type_of(view, code) for code in self.correction.missing or ())
        return [self.claim(value) for value in dict.fromkeys(values) if value is not None]

    def same_labels(self, view: ColumnView, as_read: ColumnView) -> list[Claim[tuple[str, ...]]]:
        """The stated merges. Each also takes the spellings that are proven to be the same as one of its own."""
        forms = (
            [claim.value for claim in same_labels(as_read) if claim.certainty == "proven"] if as_read.is_text else []
        )
        claims = []
        for label, variants in self.correction.merge.items():
            named = [label, *(variant for variant in variants if in_type_of(view, variant) is not None)]
            alike = (label for group in forms if not set(group).isdisjoint(named) for label in group)
            claims.append(self.claim(tuple(dict.fromkeys([*named, *alike]))))
        return [claim for claim in claims if len(claim.value) > 1]


def stated_ranks(view: ColumnView, order: Sequence[str]) -> dict[str, float]:
    """The rank of each stated label, from 1. Cells that differ from one only in case share its rank."""
    spelled = (label if view.is_text else str(in_type_of(view, label)).lower() for label in order)
    ranks = {label: float(rank) for rank, label in enumerate(spelled, 1)}
    in_any_case = {label.casefold(): rank for label, rank in ranks.items()}
    cells = view.counts.values if view.is_text else ()
    return {cell: in_any_case[cell.casefold()] for cell in cells if cell.casefold() in in_any_case} | ranks


def in_type_of(view: ColumnView, written: str) -> Scalar:
    """A value that was written as text, as the column would hold it. None if it cannot."""
    if view.is_text:
        return written
    kind = "DOUBLE" if view.is_numeric else SQL_TYPES[view.column.type]
    cast = f"try_cast({literal(written)} AS {kind})"
    if not view.is_numeric:
        return written if view.frame.db.value(f"SELECT {cast} IS NOT NULL") else None
    number: float | None = view.frame.db.value(f"SELECT CASE WHEN isfinite({cast}) THEN {cast} END")
    return int(number) if number is not None and number.is_integer() else number


def is_among(view: ColumnView, values: list[Scalar]) -> str:
    """SQL for whether a cell is one of these values. Text is compared in any case."""
    if view.is_text:
        return f"lower({view.column}) IN ({literals(str(value).strip().lower() for value in values)})"
    kind = "DOUBLE" if view.is_numeric else SQL_TYPES[view.column.type]
    return f"{view.column} IN ({', '.join(f'try_cast({literal(str(value))} AS {kind})' for value in values)})"
