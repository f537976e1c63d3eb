"""Migrations of what the page keeps: its forms, and its runs."""

from typing import Any

from datavet.stored.recipes import step_to_format_2

Content = dict[str, Any]
STORED_LABELS = {
    "date_order": {
        "Day first": "dmy",
        "Dia primeiro": "dmy",
        "Month first": "mdy",
        "Mês primeiro": "mdy",
        "Year first": "ymd",
        "Ano primeiro": "ymd",
    },
    "task": {"Classes": "classification", "A number": "regression", "Um número": "regression"},
}
"""Labels that format 1 could store in place of their values."""


def fields_to_format_2(fields: Content) -> Content:
    """Format 2 holds a control's value, and never its label."""
    labelled = (name for name, labels in STORED_LABELS.items() if fields.get(name) in labels)
    return fields | {name: STORED_LABELS[name][fields[name]] for name in labelled}


def ending_to_format_2(ending: Content) -> Content:
    """The findings of a readiness run hold steps, which changed with the recipe's format 2. Two fields are renamed.

    An error is a record, and an outcome's `action` no longer ends with its `command`.
    """
    if "error" in ending:
        return {"error": {"message": ending["error"], "offer": None}}
    if "validation" in ending.get("result", {}):
        return ending | {"result": _applied_to_format_2(ending["result"])}
    if not (verdict := ending.get("result", {}).get("verdict")):
        return ending
    findings = [
        judged
        | {"finding": _finding_to_format_2(judged["finding"]), "outcome": _outcome_to_format_2(judged["outcome"])}
        for judged in verdict["findings"]
    ]
    verdict = verdict | {"findings": findings, "dismissed": list(map(_finding_to_format_2, verdict["dismissed"]))}
    if score := verdict.get("score"):
        kept = {name: value for name, value in score.items() if name != "setbacks"}
        findings = list(map(_finding_to_format_2, score.get("findings", ())))
        verdict["score"] = kept | {"findings": findings, "skipped_parts": score.get("setbacks", [])}
    return ending | {"result": ending["result"] | {"verdict": verdict}}


def _applied_to_format_2(result: Content) -> Content:
    """A later file has a report of alarms, and a history. In format 1, any failed check was drift."""
    checks = result["validation"]["checks"]
    alarms = [
        {
            "kind": "expectation",
            "column": check["column"],
            "level": "note" if check["success"] else "drifted",
            "evidence": " ".join([check["message"], *map(repr, check["examples"])]),
            "rows": check["unexpected"],
        }
        for check in sorted(checks, key=lambda check: check["success"])
        if check["examples"] or not check["success"]
    ]
    kept = {name: value for name, value in result.items() if name not in ("validation", "file")}
    report = {"file": "", "rows": result["rows"], "alarms": alarms}
    return kept | {"report": report, "checks": checks, "counts": [], "history": {"entries": []}}


def _outcome_to_format_2(outcome: Content) -> Content:
    kept = {name: value for name, value in outcome.items() if name != "action"}
    return kept | {"explanation": outcome["action"].removesuffix(outcome.get("command", "")).rstrip()}


def _finding_to_format_2(finding: Content) -> Content:
    kept = {name: value for name, value in finding.items() if name != "meanwhile"}
    steps = {"steps": finding.get("steps", ()), "interim_steps": finding.get("meanwhile", ())}
    return kept | {name: list(map(step_to_format_2, listed)) for name, listed in steps.items()}
