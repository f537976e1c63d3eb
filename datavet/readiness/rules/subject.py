"""One column under examination, with its summaries computed once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from datavet.meaning.personal import masked, personal_kind
from datavet.readiness.findings import Finding, Kind, Severity
from datavet.records import Scalar
from datavet.tables.db.column_stats import Counts, Distribution, count_values, distribution
from datavet.tables.db.frame import Column, Frame
from datavet.tables.formats import NUMERIC
from datavet.tables.names import hints_at
from datavet.text.formatting import counted, percent, shortened


@dataclass(frozen=True)
class Subject:
    frame: Frame
    name: str

    @property
    def column(self) -> Column:
        return self.frame.columns[self.name]

    @property
    def is_text(self) -> bool:
        return self.column.type == "text"

    @property
    def is_numeric(self) -> bool:
        return self.column.type in NUMERIC

    @cached_property
    def counts(self) -> Counts:
        return count_values(self.frame, self.column)

    @cached_property
    def numbers(self) -> Distribution:
        return distribution(self.frame, self.column, self.counts)

    @cached_property
    def personal(self) -> str | None:
        return None if self.column.type == "float" else personal_kind(self.name, self.counts.first(100))

    def hints_at(self, words: Iterable[str]) -> bool:
        return hints_at(self.name, words)

    def cells(self, count: int) -> str:
        return f"{counted(count, 'cell')} ({percent(count, self.counts.rows)})"

    def finding(
        self, kind: Kind, severity: Severity, evidence: str, examples: Iterable[Scalar] = (), **more: Any
    ) -> Finding:
        """Example cells go in `examples` and not in `evidence`, so that they can be masked or withheld."""
        cells = [masked(cell) if self.personal and cell is not None else cell for cell in examples]
        short = tuple(shortened(cell, 120) if isinstance(cell, str) else cell for cell in cells)
        return Finding(
            kind=kind, column=self.column.origin, severity=severity, evidence=evidence, examples=short, **more
        )
