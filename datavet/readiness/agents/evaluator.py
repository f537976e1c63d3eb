"""The evaluator agent: it corrects what columns were taken to be, settles the guesses, and adds what rules miss."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

from datavet.agents.agent import Agent
from datavet.agents.quoting import page
from datavet.agents.runner import Job, Supervision, run_agent
from datavet.agents.tools.base import tool
from datavet.db.database import database
from datavet.errors import Refusal, suggestion
from datavet.meaning.corrections import Correction, Stated
from datavet.meaning.records import ValueKind
from datavet.readiness.agents import inspection
from datavet.readiness.agents.additions import Addition, added_finding, overreach
from datavet.readiness.agents.inspection import EvaluatorToolContext
from datavet.readiness.agents.masking import masked_workspace
from datavet.readiness.agents.prose import marker
from datavet.readiness.agents.views import View, column_remarks, columns_page, findings_page, task_lines
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import USER, Finding
from datavet.readiness.policy import Opinion, decided, objection
from datavet.readiness.split import Split
from datavet.records import Record
from datavet.tables.stored import Table
from datavet.text.translation import for_a_model, language, use_language

NAME = "evaluator_agent"


class Remark(Record):
    id: int
    reason: str


class ColumnMeaning(Record):
    column: str
    reason: str
    kind: ValueKind | None = None
    missing: list[int | float | str] | None = None
    merge: dict[str, list[str]] = {}


def finding_numbered(findings: Sequence[Finding], number: int) -> Finding:
    for finding in findings:
        if finding.id == number:
            return finding
    raise Refusal(f"There is no finding #{number}. {suggestion('', (str(other.id) for other in findings))}")


@tool("changes")
def correct_meanings(context: EvaluatorToolContext, columns: Sequence[ColumnMeaning]) -> str:
    """Say what columns are where the rules took them for something else, and get the findings that change.
    `missing` lists exactly the values that mean "no value" ([] for none). `merge` maps a label to its variants."""
    corrections = dict(context.evaluation.opinion.corrections)
    for column in columns:
        name = context.table.name(column.column)
        if name == context.goal.target or not column.reason.strip():
            raise Refusal(
                f"{name!r} cannot be corrected: it needs a reason, and the split already rests on the target."
            )
        missing = None if column.missing is None else [str(value) for value in column.missing]
        earlier = corrections[name].correction.model_dump() if name in corrections else {}
        said = {"kind": column.kind, "missing": missing, "merge": column.merge or None}
        correction = Correction.model_validate(
            earlier | {key: value for key, value in said.items() if value is not None}
        )
        corrections[name] = Stated(correction=correction, source="model", reason=column.reason)
    before = {finding.id: finding for finding in context.findings}
    corrected = context.rules_with(context.evaluation.opinion.model_copy(update={"corrections": corrections}))
    if too_much := overreach(context, corrected.findings):
        raise Refusal(
            f"That would rewrite {too_much[1]:,} cells, too much of {too_much[0]!r} for your word alone. "
            "Put it in `add` when you finish, and the user decides."
        )
    context.adopt(corrected)
    new = [context.view.finding_line(finding) for finding in context.findings if before.get(finding.id) != finding]
    gone = ", ".join(f"#{number}" for number in sorted(before.keys() - {finding.id for finding in context.findings}))
    listed = (
        page(new, len(new), context.page_chars, "Call list_findings for the rest.") if new else "No finding is new."
    )
    return (
        f"The rules ran again; whatever the user has said about a column still holds. Gone: {gone or 'none'}.\n{listed}"
    )


@tool("finishes")
def submit_evaluation(
    context: EvaluatorToolContext,
    summary: str,
    dismiss: Sequence[Remark] = (),
    confirm: Sequence[Remark] = (),
    add: Sequence[Addition] = (),
) -> Evaluation:
    """Finish. A guess is applied only if you `confirm` it; one that you neither confirm nor dismiss goes to the user.
    In `add`, `values`, `null_below` and `null_above` name the cells meant; for inconsistent_categories, put the
    label to keep first."""
    evaluation = context.evaluation
    if both := {remark.id for remark in confirm} & {remark.id for remark in dismiss}:
        raise Refusal(f"#{min(both)} is both confirmed and dismissed. Choose one.")
    confirmed = {_to_settle(context, remark).identity: remark.reason for remark in confirm}
    dismissed = {_to_dismiss(context, remark).identity: remark.reason for remark in dismiss}
    added: list[Finding] = []
    for addition in add:
        with use_language(context.language):
            new = added_finding(context, addition, added)
        if reasons := [
            why
            for step in new.steps
            if (why := objection(step, [new.column or ""], evaluation.findings, evaluation.choices))
        ]:
            raise Refusal(f"{reasons[0]} Leave it out of `add`, and voice any doubt in your summary.")
        twins = [
            finding for finding in evaluation.findings if (finding.wide_key, finding.steps) == (new.wide_key, new.steps)
        ]
        if twins and twins[0].identity not in dismissed:
            confirmed[twins[0].identity] = addition.reason
        else:
            settled_by = evaluation.opinion.model if new.certainty == "confirmed" else ""
            marks = {"found_by": NAME, "rule": f"addition {len(added) + 1}", "settled_by": settled_by}
            added.append(new.model_copy(update=marks))
    said = {"confirmed": confirmed, "dismissed": dismissed, "added": tuple(added)}
    settled = context.rules_with(evaluation.opinion.model_copy(update=said)) if any(said.values()) else evaluation
    return settled.model_copy(
        update={"remarks": summary, "dismissed": (*settled.dismissed, *_explained_away(context, settled))}
    )


def _explained_away(context: EvaluatorToolContext, settled: Evaluation) -> Iterator[Finding]:
    """Yield, as dismissed, each finding of the rules that a correction of its column's meaning removed."""
    left, opinion = {finding.wide_key for finding in (*settled.findings, *settled.dismissed)}, settled.opinion
    numbers = count(max((finding.id for finding in (*settled.findings, *settled.dismissed)), default=0) + 1)
    for finding in context.detected:
        if (
            finding.wide_key not in left
            and finding.severity != "low"
            and (said := opinion.corrections.get(finding.column or ""))
        ):
            yield decided(finding, opinion.model, accepted=False).model_copy(
                update={"review": said.reason, "id": next(numbers)}
            )


def _to_settle(context: EvaluatorToolContext, remark: Remark) -> Finding:
    if not remark.reason.strip():
        raise Refusal(f"Give a reason for #{remark.id}.")
    return finding_numbered(context.findings, remark.id)


def _to_dismiss(context: EvaluatorToolContext, remark: Remark) -> Finding:
    finding = _to_settle(context, remark)
    if finding.settled_by == USER:
        raise Refusal(f"The user has settled #{finding.id}. Voice any doubt in your summary.")
    if finding.fixed_on_reading or (finding.column == context.goal.target and finding.rule != "outliers"):
        raise Refusal(f"#{finding.id} was settled before the split, and cannot be dismissed. Voice doubts in confirm.")
    if finding.is_in_effect:
        raise Refusal(f"Only the user can refuse #{finding.id}. Voice any doubt in your summary.")
    if finding.rule == "user_rules":
        raise Refusal(f"#{finding.id} is about a rule of the user's, and cannot be dismissed.")
    if finding.kind in ("prompt_injection", "unread_rows"):
        raise Refusal(f"#{finding.id} cannot be dismissed: {finding.kind} always stands.")
    return finding


TOOLS = (
    inspection.state,
    inspection.preview,
    inspection.distribution,
    inspection.duplicates,
    inspection.missingness,
    inspection.outliers,
    inspection.relation_to_target,
    inspection.list_findings,
    correct_meanings,
    submit_evaluation,
)


def evaluate(
    table: Table, split: Split, detected: Evaluation, goal: str | None, agent: Agent, supervision: Supervision
) -> Evaluation:
    """The findings, as the evaluator leaves them."""
    prose = language()
    with for_a_model(), database() as db:
        context = EvaluatorToolContext(
            table=split.target.repaired(split.open(db)),
            view=View(detected.masked, agent.send_values),
            findings=[],
            source=table,
            split=split,
            evaluation=detected,
            detected=detected.findings,
            language=prose,
        )
        context.adopt(detected.model_copy(update={"opinion": Opinion(model=agent.model.name)}))

        def briefing(most_chars: int) -> str:
            context.page_chars = most_chars // 2
            remarks = column_remarks(table.profile, detected.meanings)
            columns = columns_page(context.view, context.train, most_chars // 2, "state", remarks)
            opening = "\n".join(
                [*task_lines(split, goal, agent, prose), "", "# Columns (training rows, as read)", columns]
            )
            listed = findings_page(context.view, context.findings, most_chars - len(opening))
            return f"{opening}\n\n# The rules' findings (all rows)\n{listed}"

        with masked_workspace(agent, context.train, context.view.personal) as workspace:
            answer = run_agent(Job(TOOLS, context, workspace, briefing, split.data_key), supervision)
    evaluation: Evaluation = answer.result
    opinion = evaluation.opinion
    reasons = [correction.reason for correction in opinion.corrections.values()]
    checked = marker(
        answer.history,
        (*evaluation.findings, *evaluation.dismissed),
        split,
        table.cells.names,
        table.profile.rows,
        reasons,
    )
    remarks = checked(evaluation.remarks)
    if (rewritten := _with_reasons_checked(opinion, checked)) != opinion:
        evaluation = context.rules_with(rewritten)
    return evaluation.model_copy(
        update={
            "remarks": remarks,
            "decided_by": agent.model.name,
            "forced": answer.forced,
            "transcript": answer.transcript,
        }
    )


def _with_reasons_checked(opinion: Opinion, checked: Callable[[str], str]) -> Opinion:
    reasons = {
        "confirmed": {key: checked(reason) for key, reason in opinion.confirmed.items()},
        "dismissed": {key: checked(reason) for key, reason in opinion.dismissed.items()},
        "added": tuple(finding.model_copy(update={"review": checked(finding.review)}) for finding in opinion.added),
        "corrections": {
            name: stated.model_copy(update={"reason": checked(stated.reason)})
            for name, stated in opinion.corrections.items()
        },
    }
    return opinion.model_copy(update=reasons)
