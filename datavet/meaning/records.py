"""What is known about a column: claims, each with its evidence and its certainty."""

from collections.abc import Iterable
from typing import Generic, Literal, TypeVar

from datavet.records import Record, Scalar
from datavet.tables.options import DateOrder, DecimalMark
from datavet.tables.parsing.dates import DEFAULT_FIRST_YEAR, DayNumbers

T = TypeVar("T")
Certainty = Literal["proven", "confirmed", "guess"]
"""`proven`: the values leave no other ordinary reading. `confirmed`: a user or a model says so."""
Source = Literal["values", "name", "model", "user"]
Role = Literal["feature", "target", "identifier", "group", "time"]
ValueKind = Literal["quantity", "count", "category", "code", "date", "text"]
Timing = Literal["before_outcome", "related_to_outcome", "after_outcome", "calendar"]
Measure = Literal["age", "length", "mass", "pay", "duration", "temperature", "rate"]
PersonalKind = Literal["email", "national_id", "birth_date", "phone", "account", "ip_address", "address", "name"]
NUMBER_KINDS: tuple[ValueKind, ...] = ("quantity", "count")
LABEL_KINDS: tuple[ValueKind, ...] = ("category", "code", "text")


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


class UnitUse(Record):
    unit: str
    cells: int
    example: str


class NumberFormat(Record):
    """How a column's text reads as numbers."""

    unit: str = ""
    converted: tuple[str, ...] = ()
    """Other units, which convert to `unit`."""
    split: tuple[str, ...] = ()
    """Other units, which do not."""
    misspelt: tuple[str, ...] = ()
    """Rare words that are slips for `unit`."""
    uses: tuple[UnitUse, ...] = ()
    decimal: DecimalMark = "."
    m_is_million: bool = False
    whole: bool = True
    """Cells say nothing beyond their number and unit."""
    wrapper: str | None = None
    """A pattern for the whole cell, whose first group is the number."""
    readable: bool = True
    """False where cells hold more than one thing."""
    hours_first: bool = False
    sums: bool = False
    """A cell's terms add up, as in `1 hr 39 min`."""


class Part(Record):
    """One of the things in a cell. The `extract` step says what the fields mean."""

    name: str
    pattern: str
    number: bool = True
    unit: str = ""
    converted: tuple[str, ...] = ()
    m_is_million: bool = False
    add_up: bool = False
    zero_in: str | None = None
    upper_end: str | None = None


class PartsFormat(Record):
    """How a column's cells come apart."""

    parts: tuple[Part, ...]
    decimal: DecimalMark = "."
    whole: bool = False
    """Cells say nothing beyond their parts."""
    one_number: bool = False
    """No cell has two."""
    among_numbers: bool = False
    """Some cells are ranges, and the others single numbers."""
    bands: bool = False
    """A few ranges serve as labels."""


class DateFormat(Record):
    """How a column's text or numbers read as dates."""

    order: DateOrder | None = None
    pattern: str | None = None
    with_time: bool = False
    first_year: int = DEFAULT_FIRST_YEAR
    day_numbers: DayNumbers | None = None
    readable: bool = True
    """False where the order of day and month is unknown."""


class Meaning(Record):
    column: str
    role: Claim[Role]
    kind: Claim[ValueKind]
    timing: Claim[Timing] | None = None
    """When its value is known, compared with the target's."""
    measure: Claim[Measure] | None = None
    unit: Claim[str] | None = None
    unit_column: Claim[str] | None = None
    """A neighbour that names each row's unit."""
    bounds: Claim[tuple[float | None, float | None]] | None = None
    personal: Claim[PersonalKind] | None = None
    missing: tuple[Claim[Scalar], ...] = ()
    """Values that stand for a missing one."""
    same_labels: tuple[Claim[tuple[str, ...]], ...] = ()
    """Spellings of one label, with the one to keep first."""
    numbers: Claim[NumberFormat] | None = None
    dates: Claim[DateFormat] | None = None
    parts: Claim[PartsFormat] | None = None
    list_separator: Claim[str] | None = None
    part_of: str = ""
    """The file's column from which a step made this one."""
    use: Claim[bool] | None = None
    """Whether it feeds the features, whatever is found."""
