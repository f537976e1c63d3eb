"""What is known about a column: claims, each with its evidence and its certainty."""

from typing import Literal

from datavet.records import Record, Scalar
from datavet.values.claims import Claim
from datavet.values.compounds.format import PartsFormat
from datavet.values.dates.format import DateReading
from datavet.values.numbers.format import NumberReading

Role = Literal["feature", "target", "identifier", "group", "time"]
ValueKind = Literal["quantity", "count", "category", "code", "date", "text"]
Timing = Literal["before_outcome", "related_to_outcome", "after_outcome", "calendar"]
Measure = Literal["age", "length", "mass", "pay", "duration", "temperature", "rate"]
PersonalKind = Literal["email", "national_id", "birth_date", "phone", "account", "ip_address", "address", "name"]
NUMBER_KINDS: tuple[ValueKind, ...] = ("quantity", "count")
LABEL_KINDS: tuple[ValueKind, ...] = ("category", "code", "text")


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
    numbers: NumberReading | None = None
    dates: DateReading | None = None
    parts: Claim[PartsFormat] | None = None
    list_separator: Claim[str] | None = None
    is_prose: bool = False
    part_of: str = ""
    """The file's column from which a step made this one."""
    use: Claim[bool] | None = None
    """Whether it feeds the features, whatever is found."""
