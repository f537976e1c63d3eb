"""An answer, with all that is needed to explain it and to compute it again."""

from typing import Any, Literal

from datavet.answering.context.positions import Position
from datavet.answering.repair_effect import RepairEffect
from datavet.meaning.records import PersonalKind
from datavet.records import Record, Scalar


class Table(Record):
    columns: tuple[str, ...] = ()
    rows: list[list[Scalar]] = []
    types: tuple[str, ...] = ()
    """DuckDB's name for each column's type, if a query gave the rows."""


class Step(Record):
    """A call of a tool that changed what the answer is computed from."""

    tool: str
    arguments: dict[str, Any]
    ok: bool = True
    """A step that failed is repeated too, since it may have set variables first."""


class Citation(Record):
    """A value of the answer, and where a document gives it."""

    value: str
    position: Position
    table: str = ""
    """The extracted table that holds the value, if any."""


class Extraction(Record):
    """A table that a model read from a document. It holds while the document stays the same."""

    name: str
    file: str
    sha256: str
    table: Table
    citations: tuple[Citation, ...] = ()


class ChartSpec(Record):
    kind: Literal["bar", "line", "scatter", "histogram", "pie"]
    x: str
    y: tuple[str, ...] = ()
    by: str | None = None


class Method(Record):
    """How an answer was reached, besides its query."""

    steps: tuple[Step, ...] = ()
    variable: str = ""
    extractions: tuple[Extraction, ...] = ()
    typed: Table | None = None
    """The rows as the model typed them, if the answer has real rows in their place."""
    personal: dict[str, PersonalKind] = {}
    """The real values that took the place of stand-ins."""
    explanation: str = ""
    assumptions: tuple[str, ...] = ()
    """This and the explanation are as the model wrote them, with their references not yet filled in."""
    doubts: tuple[str, ...] = ()
    """Those of the answer's doubts that hold whatever the data is."""
    copied: tuple[str, ...] = ()
    """The values in the code that the model took from the data, and not from the question."""
    is_edited: bool = False
    """The user has changed the query or the code."""
    obstacle: Literal["stand-ins", "extraction"] | None = None
    """Why the answer cannot be computed again."""


class Answer(Table):
    source: str
    """`sql`, `variable`, `typed`, or `none` if the data cannot answer the question."""
    code: str = ""
    """The query, or the Python that ran."""
    reason: str = ""
    ungrounded: bool = False
    """Some typed text occurs in nothing that the agent saw. Such a number is refused."""
    doubts: tuple[str, ...] = ()
    """The verifier's doubts about this answer."""
    explanation: str = ""
    assumptions: tuple[str, ...] = ()
    chart: ChartSpec | None = None
    citations: tuple[Citation, ...] = ()
    repairs: tuple[RepairEffect, ...] = ()
    """The repairs and open offers that bear on the answer."""
    notes: tuple[str, ...] = ()
    """What was left out of the answer, and why."""
    method: Method = Method()

    @property
    def is_computed(self) -> bool:
        """Whether it has a query or code that can run on other data."""
        return self.source in ("sql", "variable") and not self.method.obstacle

    @property
    def table(self) -> Table:
        return Table.model_construct(columns=self.columns, rows=self.rows, types=self.types)

    def with_table(self, table: Table, **changes: Any) -> "Answer":
        return self.model_copy(update={"columns": table.columns, "rows": table.rows, "types": table.types, **changes})

    def with_doubts(self, *doubts: str) -> "Answer":
        return self.model_copy(update={"doubts": tuple(dict.fromkeys([*self.doubts, *doubts]))})

    def with_method(self, **changes: Any) -> "Answer":
        return self.model_copy(update={"method": self.method.model_copy(update=changes)})


class EarlierAnswer(Record):
    """An answer that a follow-up builds on."""

    name: str
    """Of the table that holds its rows."""
    question: str
    answer: Answer
    sources_key: str = ""
    """Identifies the files as they were then."""
    may_be_personal: bool = True
    """False if its files were searched for personal data, and had none."""
    unmask: tuple[str, ...] = ("all",)
    """The masks that were lifted for it, or all if that is not known."""
