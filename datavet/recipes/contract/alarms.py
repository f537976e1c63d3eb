"""What a check finds."""

from typing import Any, Literal

from datavet.records import Record, Scalar
from datavet.text.formatting import counted, listed, score_text
from datavet.text.translation import Language, _, use_language

AlarmKind = Literal[
    "gaps",
    "unreadable",
    "negative",
    "out_of_range",
    "scale",
    "stuck",
    "format",
    "new_labels",
    "absent_labels",
    "absent_period",
    "swapped",
    "repeated_rows",
    "repeated_keys",
    "relation",
    "overruled",
    "drift",
    "score",
    "respelled",
    "absent_column",
    "rule",
    "unchecked_rule",
    "expectation",
    "disagreement",
    "repeated_file",
    "file_size",
]
Level = Literal["note", "drifted", "broken"]
Status = Literal["ok", "drifted", "broken"]
LEVELS: tuple[Level, ...] = ("note", "drifted", "broken")
MOST_EXAMPLES = 10


class Example(Record):
    """A row of the later file."""

    file: str
    line: int
    """In a frame, or a file that has no lines, the row's number from 1."""
    cells: dict[str, Scalar] = {}


class Share(Record):
    """A bar of an alarm's chart: the share of the rows, in the first table and in the later file."""

    label: str
    before: float
    after: float


class Alarm(Record):
    kind: AlarmKind
    column: str | None
    level: Level
    evidence: str
    rows: int
    """How many rows it concerns."""
    examples: tuple[Example, ...] = ()
    """The first of them."""
    before: str = ""
    after: str = ""
    shares: tuple[Share, ...] = ()
    harm: float | None = None
    """How far its column moves the baseline's predictions on average, as a share of their usual spread."""

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.column}" if self.column else self.kind

    def content(self) -> dict[str, Any]:
        return {"key": self.key, **self.model_dump(mode="json")}

    def __str__(self) -> str:
        return f"[{self.level}] {self.key}: {self.evidence}"

    def __repr__(self) -> str:
        return f"<Alarm {self}>"


class LaterScore(Record):
    """The baseline's score on the later file."""

    metric: str
    value: float
    expected: float
    rows: int

    def __str__(self) -> str:
        return _(
            "The baseline's {metric} is {value} on {rows}, and {expected} was expected.",
            metric=self.metric,
            value=score_text(self.value),
            rows=counted(self.rows, "row"),
            expected=score_text(self.expected),
        )


class ColumnSummary(Record):
    """A column of the later file in a few figures, none of which is a cell."""

    column: str
    missing: float
    """As a share of the rows."""
    mean: float | None = None
    distance: float | None = None
    """From the first table's values: 0 for the same mix, and 1 for nothing in common."""


class Report(Record):
    """The verdict on a later file. In a notebook, it shows as a page."""

    file: str
    rows: int
    alarms: tuple[Alarm, ...]
    """The broken ones first, then the drifted ones, then the notes. Within a level, the most harmful come first."""
    ignored: tuple[Alarm, ...] = ()
    score: LaterScore | None = None
    columns: tuple[ColumnSummary, ...] = ()
    notes: tuple[str, ...] = ()
    """What was skipped or assumed when the file was read."""
    language: Language = "en"

    @property
    def status(self) -> Status:
        levels = {alarm.level for alarm in self.alarms}
        return "broken" if "broken" in levels else "drifted" if "drifted" in levels else "ok"

    def fails(self, fail_on: str = "drifted") -> bool:
        """Whether the status is `fail_on` or worse."""
        return self.status in ("broken", fail_on)

    @property
    def summary(self) -> str:
        with use_language(self.language):
            return self._summary()

    def _summary(self) -> str:
        raised = [alarm for alarm in self.alarms if alarm.level == self.status]
        names = listed(dict.fromkeys(repr(alarm.column) if alarm.column else _("whole rows") for alarm in raised))
        rows = counted(self.rows, "row")
        if self.status == "broken":
            return _("Checked {rows}. The contract is broken for {names}.", rows=rows, names=names)
        if self.status == "drifted":
            return _("Checked {rows}. There is drift in {names}.", rows=rows, names=names)
        return _("Checked {rows}. The contract holds.", rows=rows)

    def content(self) -> dict[str, Any]:
        """What `check --json` prints."""
        alarms = {name: [alarm.content() for alarm in getattr(self, name)] for name in ("alarms", "ignored")}
        return {"status": self.status, "summary": self.summary, **self.model_dump(mode="json"), **alarms}

    def html(self) -> str:
        """The report, as a page that needs no other file."""
        from datavet.recipes.contract.page import check_page

        with use_language(self.language):
            return check_page(self)

    def _repr_html_(self) -> str:
        from datavet.reports.html import in_a_frame

        return in_a_frame(self.html())

    def __str__(self) -> str:
        with use_language(self.language):
            score = [str(self.score)] if self.score else []
        return "\n".join([f"{self.status}: {self.summary}", *(f"  {alarm}" for alarm in self.alarms), *score])

    def __repr__(self) -> str:
        return str(self)
