"""The findings of `vet`, as objects that can be filtered and shown."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from html import escape
from typing import Any, Literal

import pandas as pd

from datavet.errors import InputError, suggestion
from datavet.readiness.report.groups import grouped
from datavet.text.formatting import counted, listed

SHOWN = ["kind", "column", "severity", "certainty", "state", "evidence", "action"]
LEFT = "text-align: left; vertical-align: top"


@dataclass(frozen=True)
class Finding:
    """One fault of a table, with the fields that it has in `findings.json`.

    Attributes
    ----------
    key : str
        What `accept` and `refuse` call it, such as "outliers:age".
    kind, column : str
        The kind of fault, and its column. A finding about whole rows has the column None.
    severity : "low", "medium" or "high"
    certainty : "proven", "confirmed" or "guess"
        The values prove the fault, someone accepted the offer, or neither.
    state : "fixed", "open" or "noted"
        The fault is gone, waits for your decision, or needs none.
    evidence, action : str
        What was seen, and what was done about it or is on offer.
    count, cells_changed : int
        The cells or rows that have the fault, and the cells that its repair changed.
    examples, preview : list
        Some faulty cells, and for an offer, some cells before and after.
    settled_by, found_by, review, rule : str
        Who accepted or refused it, who found it, the evaluator's remark, and the rule's name.
    rows : list of int
        The rows' positions: for doubtful labels the surest first, and for a broken rule the first 1,000.
    where : list of dict
        For a fault of a series, its stretches, the largest first. Each has `group`, `from`, `to` and `count`.

    Examples
    --------
    >>> import pandas as pd
    >>> import datavet
    >>> shops = pd.DataFrame({"city": ["Lima", "lima", "Lima", "Quito"], "shops": [4, 2, 7, 1]})
    >>> [finding] = datavet.vet(shops).findings
    >>> finding.key, finding.state
    ('inconsistent_categories:city', 'fixed')
    """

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
    where: list[dict[str, Any]] = field(default_factory=list, repr=False)


FIELDS = [attribute.name for attribute in fields(Finding)]


class Findings(tuple[Finding, ...]):
    """Findings in the report's order: the open ones first, and the most harmful first among those.

    It is a tuple of `Finding`, which `filter` narrows by any of their fields, and `to_frame` makes a table.

    Examples
    --------
    >>> import pandas as pd
    >>> import datavet
    >>> shops = pd.DataFrame({"city": ["Lima", "lima", "Lima", "Quito"], "shops": [4, 2, 7, 1]})
    >>> datavet.vet(shops).findings.filter(state="fixed").to_frame()["key"].tolist()
    ['inconsistent_categories:city']
    """

    def filter(self, **wanted: Any) -> "Findings":
        """Return those whose fields have these values, as in `filter(state="open", severity=["high", "medium"])`."""
        if wrong := [name for name in wanted if name not in FIELDS]:
            raise InputError(f"A finding has no field {wrong[0]!r}. {suggestion(wrong[0], FIELDS)}")
        allowed = {name: value if isinstance(value, list | tuple | set) else [value] for name, value in wanted.items()}
        return Findings(finding for finding in self if all(getattr(finding, name) in allowed[name] for name in allowed))

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas frame with a row for each finding."""
        return pd.DataFrame(map(asdict, self), columns=FIELDS)

    def __repr__(self) -> str:
        lines = []
        for group in self._groups():
            first = group[0]
            if len(group) == 1:
                lines.append(f"[{first.state}, {first.severity}] {first.key}: {first.evidence}")
            else:
                lines.append(f"[{first.state}, {first.severity}] {first.kind} in {_columns(group)}")
                lines += [f"  {finding.key}: {finding.evidence}" for finding in group]
        return "\n".join(lines) or "[]"

    def _repr_html_(self) -> str:
        head = "".join(f'<th style="{LEFT}">{name}</th>' for name in SHOWN)
        rows = "".join(map(_row, self._groups()))
        classes = "dataframe tex2jax_ignore mathjax_ignore"
        return f'<table class="{classes}"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>'

    def _groups(self) -> list[list[Finding]]:
        return grouped(self, lambda finding: (finding.kind, finding.state), lambda finding: finding.column)


def _columns(group: list[Finding]) -> str:
    return counted(len({finding.column for finding in group}), "column")


def _row(group: list[Finding]) -> str:
    """A row of the notebook's table. That of a group unfolds to its findings, each with its key."""
    cells = [escape(", ".join(dict.fromkeys(getattr(finding, name) or "" for finding in group))) for name in SHOWN]
    if len(group) == 1:
        return "<tr>" + "".join(f'<td style="{LEFT}">{cell}</td>' for cell in cells) + "</tr>"
    kind, __, severity, certainty, state = cells[:5]
    shared = "".join(f'<td style="{LEFT}">{cell}</td>' for cell in (kind, _columns(group), severity, certainty, state))
    names = escape(listed(dict.fromkeys(finding.column for finding in group)))
    items = "".join(
        f"<li><code>{escape(finding.key)}</code> {escape(finding.evidence)} {escape(finding.action)}</li>"
        for finding in group
    )
    folded = f"<details><summary>{names}</summary><ul>{items}</ul></details>"
    return f'<tr>{shared}<td colspan="2" style="{LEFT}">{folded}</td></tr>'


def findings_from(described: Iterable[Mapping[str, Any]]) -> Findings:
    return Findings(Finding(**{name: entry[name] for name in FIELDS if name in entry}) for entry in described)
