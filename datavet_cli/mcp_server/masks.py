"""What a client may see of findings, alarms and errors. The masks are those of readiness's own agents."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from datavet.agents.llm.secrets import known_secrets, scrubbed
from datavet.answering.masks.lifting import EVERYTHING, is_lifted
from datavet.answering.masks.view import QUOTED
from datavet.errors import Refusal
from datavet.meaning.personal import masked, masked_within, suspected_kind
from datavet.readiness.report.verdict import JudgedFinding
from datavet.readiness.vetting import Vetting
from datavet.recipes.contract.alarms import Alarm
from datavet.settings import settings

WITHOUT_CELLS = ("key", "kind", "column", "severity", "certainty", "state", "count", "cells_changed")
WITH_CELLS = ("evidence", "action", "examples", "preview")
WITHHELD = {"withheld": "Its evidence would quote personal cells."}


def personal_columns(vetting: Vetting, unmask: Collection[str]) -> set[str]:
    """Return the columns to mask. Refuses a run whose target or choices lift a mask that the user has not lifted."""
    evaluation, tables = vetting.evaluation, vetting.related.tables if vetting.related else {}
    found = {finding.column for finding in evaluation.findings if finding.kind == "personal_data"}
    found |= {meaning.column for meaning in evaluation.meanings if meaning.personal}
    kept = evaluation.masked | {f"{name}.{column}" for name, table in tables.items() for column in table.masked}
    personal = {name for name in found | kept if name and not is_lifted([EVERYTHING, name], unmask)}
    if lifted := sorted(personal - kept):
        raise Refusal(
            f"That would show the personal data in {lifted[0]}. Only the user can allow it, by starting the server "
            f"with --unmask {lifted[0]}."
        )
    return personal


def shown_finding(entry: Mapping[str, Any], judged: JudgedFinding, personal: Collection[str]) -> dict[str, Any]:
    """Return an entry of `findings.json`, with no wording if that may quote a personal cell."""
    finding = judged.finding
    if finding.kind == "personal_data" and finding.column in personal:
        entry = {**entry, "action": f"{judged.outcome.explanation} Only the user can unmask the column."}
    touched = {finding.column, *(name for step in finding.steps for name in step.inputs())}
    touched |= {name for name in personal if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", finding.evidence)}
    is_open = finding.kind == "personal_data" or touched.isdisjoint(personal)
    fields = (*WITHOUT_CELLS, *(WITH_CELLS if is_open and settings().send_values else ()))
    shown = {name: entry[name] for name in fields if entry.get(name) not in (None, "", [])}
    return shown if is_open else shown | WITHHELD


def shown_alarm(alarm: Alarm, personal_cells: Collection[str]) -> dict[str, Any]:
    """Return an alarm as `check --json` has it, without its chart.

    The contract keeps its personal columns out of alarms, but a later file may have their cells in another column.
    """
    cells = [cell for example in alarm.examples for cell in example.cells.values() if isinstance(cell, str)]
    is_personal = suspected_kind("", cells) or any(cell.strip().casefold() in personal_cells for cell in cells)
    is_open = settings().send_values and not is_personal
    content = alarm.content()
    fields = ("key", "kind", "column", "level", "rows", *(("evidence", "examples") if is_open else ()))
    return {name: content[name] for name in fields} | (WITHHELD if is_personal else {})


def without_cells(text: str, names: Collection[str]) -> str:
    """Return a note or an error with only the shape of what it quotes, other than these names and their keys."""

    def shape(quoted: re.Match[str]) -> str:
        inner = quoted[0][1:-1]
        key = re.fullmatch(r"[a-z_]+:(.+?)(?::[a-z_0-9]+)?", inner)
        is_a_name = inner in names or (key and key[1] in names) or quoted[0].startswith("`")
        return quoted[0] if is_a_name else masked(quoted[0]) if settings().send_values else "…"

    return re.sub(QUOTED, shape, text)


def without_quotes_of(cells: Collection[str], content: Any) -> Any:
    """Return the content with the shapes of these cells, which a finding on another column may quote as its group."""

    def shape(quoted: re.Match[str]) -> str:
        return masked(quoted[0]) if quoted[0][1:-1].strip().casefold() in cells else quoted[0]

    return _with_texts(content, lambda text: re.sub(QUOTED, shape, text))


def screened(content: Any, is_of_masked_tables: bool) -> Any:
    """Return a result without the environment's secrets, and without any address or number that a pattern finds."""
    secrets = known_secrets()
    return _with_texts(content, lambda text: scrubbed(text if is_of_masked_tables else masked_within(text), secrets))


def _with_texts(content: Any, change: Callable[[str], str]) -> Any:
    if isinstance(content, dict):
        return {name: _with_texts(value, change) for name, value in content.items()}
    if isinstance(content, list | tuple):
        return [_with_texts(value, change) for value in content]
    return change(content) if isinstance(content, str) else content
