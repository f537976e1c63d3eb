"""The evaluator agent: it reviews the detectors' findings, and adds what takes meaning to see."""

from collections.abc import Sequence

from datavet.agents.agent import Agent
from datavet.agents.runner import Job, Supervision, run_agent
from datavet.agents.tools.base import tool
from datavet.errors import Refusal, suggestion
from datavet.readiness.agents import inspection
from datavet.readiness.agents.additions import Addition, added_finding
from datavet.readiness.agents.inspection import EvaluatorDesk
from datavet.readiness.agents.masking import masked_workspace
from datavet.readiness.agents.views import View, columns_page, findings_page, task_lines
from datavet.readiness.findings import Finding
from datavet.readiness.planning.plan import Evaluation
from datavet.readiness.planning.suggestions import suggested_steps
from datavet.readiness.recipe import run_steps
from datavet.readiness.rules.engine import by_importance
from datavet.readiness.split import Split
from datavet.records import Record
from datavet.tables.db.database import database
from datavet.text.translation import language, use_language

NAME = "evaluator_agent"


class Remark(Record):
    id: int
    reason: str


def finding_numbered(findings: Sequence[Finding], number: int) -> Finding:
    for finding in findings:
        if finding.id == number:
            return finding
    raise Refusal(f"There is no finding #{number}. {suggestion('', (str(each.id) for each in findings))}")


@tool("finishes")
def submit_evaluation(
    context: EvaluatorDesk,
    summary: str,
    dismiss: Sequence[Remark] = (),
    confirm: Sequence[Remark] = (),
    add: Sequence[Addition] = (),
) -> Evaluation:
    """Finish. Findings that you don't dismiss stand; use `confirm` only to add a remark. In `add`, `values`,
    `null_below` and `null_above` name the cells meant; for inconsistent_categories, put the label to keep first."""
    findings = {each.id: each for each in sorted(context.findings, key=lambda each: each.id)}
    dismissed = {}
    for verdict in confirm:
        findings[verdict.id] = finding_numbered(context.findings, verdict.id).model_copy(
            update={"review": verdict.reason}
        )
    for verdict in dismiss:
        finding = finding_numbered(context.findings, verdict.id)
        if finding.fixed_on_reading or (finding.column == context.goal.target and finding.steps):
            raise Refusal(
                f"#{finding.id} was fixed before the split, and cannot be dismissed. Voice doubts in confirm."
            )
        if finding.kind == "prompt_injection" or not verdict.reason.strip():
            raise Refusal(f"#{finding.id} cannot be dismissed: it needs a reason, and prompt_injection always stands.")
        dismissed[finding.id] = finding.model_copy(update={"review": verdict.reason})
    kept = [each for each in findings.values() if each.id not in dismissed]
    for number, addition in enumerate(add, max(findings, default=0) + 1):
        with use_language(context.language):
            new = added_finding(context, addition).model_copy(update={"id": number, "found_by": NAME})
        twin = next((each for each in kept if (each.kind, each.column) == (new.kind, new.column)), None)
        if twin and not any(step.repairs for step in new.steps) and twin.steps == new.steps:
            kept[kept.index(twin)] = twin.model_copy(update={"review": addition.reason})
        else:
            kept.append(new)
    return Evaluation(findings=tuple(kept), dismissed=tuple(dismissed.values()), remarks=summary)


TOOLS = (
    inspection.state,
    inspection.preview,
    inspection.distribution,
    inspection.duplicates,
    inspection.missingness,
    inspection.outliers,
    inspection.relation_to_target,
    inspection.list_findings,
    submit_evaluation,
)


def evaluate(
    split: Split, findings: Sequence[Finding], goal: str | None, agent: Agent, supervision: Supervision
) -> Evaluation:
    prose = language()
    with use_language("en"), database() as db:
        stored = split.open(db)
        repairs = [step for step in suggested_steps(findings) if step.repairs]
        desk = EvaluatorDesk(
            table=split.target.repaired(stored),
            view=View(findings, agent.send_values),
            findings=by_importance(findings),
            repaired=run_steps(stored, repairs),
            goal=split.target.goal,
            language=prose,
        )

        def briefing(most_chars: int) -> str:
            desk.page_chars = most_chars // 2
            columns = columns_page(desk.view, desk.train, most_chars // 2, "state")
            opening = "\n".join(
                [*task_lines(split, goal, agent, prose), "", "# Columns (training rows, as read)", columns]
            )
            listed = findings_page(desk.view, desk.findings, most_chars - len(opening))
            return f"{opening}\n\n# The detectors' findings (all rows)\n{listed}"

        with masked_workspace(agent, desk.train, desk.view.personal) as workspace:
            answer = run_agent(Job(TOOLS, desk, workspace, briefing, split.file.sha256), supervision)
    evaluation: Evaluation = answer.result
    return evaluation.model_copy(
        update={"decided_by": agent.model.name, "forced": answer.forced, "transcript": answer.transcript}
    )
