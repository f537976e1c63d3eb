"""The evaluator agent: it corrects what columns were taken to be, settles the guesses, and adds what rules miss."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import SkipValidation

from datavet.agents.agent import Agent
from datavet.agents.evidence import Evidence
from datavet.agents.quoting import page
from datavet.agents.runner import Job, Supervision, run_agent
from datavet.agents.tools.base import Provisional, Tool, tool
from datavet.db.database import database
from datavet.readiness.agents import inspection
from datavet.readiness.agents.briefing import evaluator_briefing
from datavet.readiness.agents.inspection import EvaluatorToolContext
from datavet.readiness.agents.masking import masked_workspace, with_related_masks
from datavet.readiness.agents.prose import readiness_evidence
from datavet.readiness.agents.statements import (
    Addition,
    ColumnKind,
    ColumnMeaning,
    Confirmation,
    LinkStatement,
    Remark,
    RuleProposal,
    TimeStatement,
)
from datavet.readiness.agents.submission import Submission
from datavet.readiness.agents.views import View
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import EVALUATOR
from datavet.readiness.opinion import Opinion
from datavet.readiness.related.records import OtherRows
from datavet.readiness.split import Split
from datavet.records import Record
from datavet.tables.stored import Table
from datavet.text.translation import for_a_model, language, use_language

NAME = EVALUATOR
NO_OTHER_ROWS = OtherRows()
ON_RELATED = (
    " `links`: add or confirm such as orders.customer -> customers.id. `times`: the column, or parent.column, from "
    "which a related table's rows are known. Dismiss untimed_table only if its rows are known with the base row."
)


@tool("changes")
def correct_meanings(context: EvaluatorToolContext, columns: Sequence[SkipValidation[ColumnMeaning]]) -> str:
    """Say what columns are, and see the findings that change. `missing` lists exactly the values that mean "no value"
    ([] for none). `merge` maps a label to its variants."""
    before = {finding.id: finding for finding in context.findings}
    submission = Submission(context)
    submission.take(columns=columns)
    new = [context.view.finding_line(finding) for finding in context.findings if before.get(finding.id) != finding]
    gone = ", ".join(f"#{number}" for number in sorted(before.keys() - {finding.id for finding in context.findings}))
    lines = [
        *(f"Not taken: {item.message}" for item in submission.rejected),
        f"The rules ran again. Gone: {gone or 'none'}.",
        page(new, len(new), context.page_chars, "Call list_findings for the rest.") if new else "No finding is new.",
    ]
    return "\n".join(lines)


@tool("finishes")
def submit_evaluation(
    context: EvaluatorToolContext,
    summary: str,
    confirm: Sequence[SkipValidation[Confirmation]] = (),
    dismiss: Sequence[SkipValidation[Remark]] = (),
    columns: Sequence[SkipValidation[ColumnKind]] = (),
    add: Sequence[SkipValidation[Addition]] = (),
    rules: Sequence[SkipValidation[RuleProposal]] = (),
    links: Sequence[SkipValidation[LinkStatement]] = (),
    times: Sequence[SkipValidation[TimeStatement]] = (),
    for_transformer: str | None = None,
) -> tuple[Submission, str]:
    """Finish. Valid items are kept, and any others come back together. `only` confirms just those codes, or those
    labels' groups. `columns` corrects a [kind]. `add` takes any kind of finding, also on the target, such as
    target_leakage, strong_predictor, mixed_units, disguised_missing, outliers, inconsistent_categories,
    compound_values, derived_column, identifier_column, personal_data or open_question. Each may carry one repair:
    `values`, `null_below` or `null_above` to null; `mapping` from cells as shown to new values or null; `extract`, an
    RE2 pattern whose group fills a new column `name`; an SQL `expression` on the repaired row, for `column` or a new
    `name`; `convert_by`, the column that names each row's unit, to `unit`, with `factors` for currencies. A leak's
    `formula` is SQL that gives the target. `rules` for later files are SQL conditions, or unique: [a, b].
    `for_transformer`: the steps that are still needed, or "" for none."""
    submission = Submission(context)
    submission.take(confirm=confirm, dismiss=dismiss, columns=columns, add=add, rules=rules, links=links, times=times)
    context.for_transformer = context.for_transformer if for_transformer is None else for_transformer.strip()
    with use_language(context.language):
        faults = _evidence(context).faults(summary, *_reasons(context.opinion))
    if news := context.news([item.message for item in submission.rejected], faults):
        message = f"Every item that is not named below is kept. Submit again, with only what you mend.\n{news}"
        raise Provisional(message, (submission, summary))
    return submission, summary


def _evidence(context: EvaluatorToolContext) -> Evidence:
    findings, table = (*context.evaluation.findings, *context.evaluation.dismissed), context.source
    own_words, own_steps = _reasons(context.opinion), [step for own in context.opinion.added for step in own.steps]
    return readiness_evidence(
        context.transcript, findings, context.split, table.cells.names, table.profile.rows, own_words, own_steps
    )


def _reasons(opinion: Opinion) -> list[str]:
    reasons: list[str] = []

    def collect(reason: str) -> str:
        reasons.append(reason)
        return reason

    _with_reasons(opinion, collect)
    return list(dict.fromkeys(filter(None, reasons)))


def _with_reasons(opinion: Opinion, reworded: Callable[[str], str]) -> Opinion:
    """Return the opinion with each of its reasons reworded, wherever it keeps one."""

    def walk(node: Any, key: str = "") -> Any:
        if key in ("confirmed", "dismissed"):
            return {identity: reworded(reason) for identity, reason in node.items()}
        if isinstance(node, Record):
            own = {name: reworded(value) for name, value in node if name in ("reason", "review")}
            return node.model_copy(update={name: walk(value, name) for name, value in node} | own)
        if isinstance(node, dict):
            return {name: walk(value) for name, value in node.items()}
        return tuple(map(walk, node)) if type(node) is tuple else node

    result: Opinion = walk(opinion)
    return result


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


def _tools(has_related: bool) -> list[Tool]:
    """Return the tools. Only a run with related tables spends tokens on what can be said of those."""
    if has_related:
        submit = replace(submit_evaluation, description=submit_evaluation.description + ON_RELATED)
    else:
        submit = replace(submit_evaluation, hidden=("links", "times"))
    return [submit if other is submit_evaluation else other for other in TOOLS]


def evaluate(
    table: Table,
    split: Split,
    detected: Evaluation,
    goal: str | None,
    agent: Agent,
    supervision: Supervision,
    others: OtherRows = NO_OTHER_ROWS,
) -> Evaluation:
    """The findings, as the evaluator leaves them. What it says of `others` takes effect when those are found again."""
    prose, opinion = language(), Opinion(model=agent.model.name)
    personal = with_related_masks(detected.masked, others.related) if others.related else detected.masked
    with for_a_model(), database() as db:
        context = EvaluatorToolContext(
            table=split.target.repaired(split.open(db)),
            view=View(personal, agent.send_values),
            findings=[],
            source=table,
            split=split,
            evaluation=detected,
            detected=detected.findings,
            opinion=opinion,
            others=others,
            language=prose,
        )
        context.adopt(detected.model_copy(update={"opinion": opinion}))
        briefing = partial(evaluator_briefing, context, goal, agent)
        with masked_workspace(agent, context.train, personal, context.related_frames) as workspace:
            job = Job(_tools(others.related is not None), context, workspace, briefing, split.data_key, context.follow)
            answer = run_agent(job, supervision)
        last, summary = answer.result
        last.note_rejected()
    for_user, evaluation = _evidence(context).for_user, context.evaluation
    said = {"remarks": for_user(summary), "for_transformer": context.for_transformer}
    if (reworded := _with_reasons(evaluation.opinion, for_user)) != evaluation.opinion:
        evaluation = context.rules_with(reworded)
    return evaluation.model_copy(
        update={**said, "decided_by": agent.model.name, "forced": answer.forced, "transcript": answer.transcript}
    )
