"""Migrations of what the page keeps of a run."""

from typing import Any

from datavet.stored.recipes import step_to_format_2

Content = dict[str, Any]


def ending_to_format_2(ending: Content) -> Content:
    """The findings of a readiness run hold steps, which changed with format 2 of the recipe."""
    if not (verdict := ending.get("result", {}).get("verdict")):
        return ending
    findings = [judged | {"finding": _finding_to_format_2(judged["finding"])} for judged in verdict["findings"]]
    verdict = verdict | {"findings": findings, "dismissed": list(map(_finding_to_format_2, verdict["dismissed"]))}
    if score := verdict.get("score"):
        verdict["score"] = score | {"findings": list(map(_finding_to_format_2, score.get("findings", ())))}
    return ending | {"result": ending["result"] | {"verdict": verdict}}


def _finding_to_format_2(finding: Content) -> Content:
    return finding | {name: list(map(step_to_format_2, finding.get(name, ()))) for name in ("steps", "meanwhile")}
