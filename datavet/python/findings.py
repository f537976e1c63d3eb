"""The findings of `vet`, as objects that can be filtered and shown."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

import pandas as pd

from datavet.errors import InputError, suggestion

SHOWN = ["kind", "column", "severity", "certainty", "state", "evidence", "action"]


@dataclass(frozen=True)
class Finding:
    """One finding, with the fields that it has in `findings.json`."""

    id: int = field(repr=False)
    key: str
    kind: str = field(repr=False)
    column: str | None = field(repr=False)
    severity: Literal["low", "medium", "high"]
    certainty: Literal["proven", "confirmed", "guess"]
    state: Literal["fixed", "open", "noted"]
    evidence: str
    action: str = field(repr=False)
    count: int = field(repr=False)
    cells_changed: int = field(repr=False)
    examples: list[Any] = field(repr=False)
    preview: list[dict[str, Any]] = field(repr=False)
    settled_by: str = field(repr=False)
    found_by: str = field(repr=False)
    review: str = field(repr=False)
    rule: str = field(repr=False)
    rows: list[int] = field(default_factory=list, repr=False)
    """Of `suspect_labels`: the rows' positions, the surest first."""


FIELDS = [each.name for each in fields(Finding)]


class Findings(tuple[Finding, ...]):
    """Findings in the report's order: the open ones first, and the most harmful first among those."""

    def filter(self, **wanted: Any) -> "Findings":
        """Return those whose fields have these values, as in `filter(state="open", severity=["high", "medium"])`."""
        if wrong := [name for name in wanted if name not in FIELDS]:
            raise InputError(f"A finding has no field {wrong[0]!r}. {suggestion(wrong[0], FIELDS)}")
        allowed = {name: each if isinstance(each, list | tuple | set) else [each] for name, each in wanted.items()}
        return Findings(finding for finding in self if all(getattr(finding, name) in allowed[name] for name in allowed))

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas frame with a row for each finding."""
        return pd.DataFrame(map(asdict, self), columns=FIELDS)

    def __repr__(self) -> str:
        return (
            "\n".join(f"[{finding.state}, {finding.severity}] {finding.key}: {finding.evidence}" for finding in self)
            or "[]"
        )

    def _repr_html_(self) -> str:
        return self.to_frame()[SHOWN].to_html(index=False, justify="left", classes=["tex2jax_ignore", "mathjax_ignore"])


def findings_from(described: Iterable[Mapping[str, Any]]) -> Findings:
    return Findings(Finding(**{name: each[name] for name in FIELDS if name in each}) for each in described)
