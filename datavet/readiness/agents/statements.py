"""What the evaluator can say, in the form in which it sends it."""

from typing import Any, TypeVar

from pydantic import ConfigDict, ValidationError, field_validator

from datavet.errors import Refusal
from datavet.meaning.records import ValueKind
from datavet.readiness.findings import Severity
from datavet.records import Record, problems


class Statement(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    reason: str

    @field_validator("reason")
    @classmethod
    def _says_something(cls, reason: str) -> str:
        if not reason.strip():
            raise ValueError("give one that the user can check")
        return reason


class Remark(Statement):
    id: int


class Confirmation(Remark):
    only: list[str] = []


class ColumnKind(Statement):
    column: str
    kind: ValueKind


class ColumnMeaning(Statement):
    column: str
    kind: ValueKind | None = None
    missing: list[str] | None = None
    merge: dict[str, list[str]] = {}


class Addition(Statement):
    kind: str
    column: str | None = None
    severity: Severity | None = None
    values: list[str] = []
    null_below: float | None = None
    null_above: float | None = None
    mapping: dict[str, Any] = {}
    extract: str | None = None
    expression: str | None = None
    name: str | None = None
    convert_by: str | None = None
    unit: str | None = None
    factors: dict[str, float] = {}
    formula: str | None = None

    @property
    def is_for_cells_as_read(self) -> bool:
        merges = self.kind == "inconsistent_categories" and bool(self.values)
        return bool(self.mapping or self.extract) or merges

    @property
    def computes(self) -> bool:
        return bool(self.expression or self.convert_by)

    @property
    def content(self) -> str:
        """What makes it the same addition when it is sent again."""
        return self.model_dump_json(exclude={"reason", "severity"})


class RuleProposal(Statement):
    rule: str


class LinkStatement(Statement):
    link: str


class TimeStatement(Statement):
    table: str
    time: str


S = TypeVar("S", bound=Statement)


def parsed(form: type[S], given: object) -> S:
    """Return one item of a list. Each is checked alone, so that a wrong one does not take the others with it."""
    if isinstance(given, dict):
        given = {name: value for name, value in given.items() if value is not None}
    try:
        return form.model_validate(given)
    except ValidationError as error:
        raise Refusal(f"{problems(error)}.") from None
