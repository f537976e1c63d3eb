"""The readiness flow."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from prefect import flow
from pydantic import BeforeValidator, Field

from datavet.agents.definitions.loading import model_settings, warnings_of
from datavet.agents.injection import addresses_a_model
from datavet.agents.llm.costs import Usage
from datavet.readiness.agents.team import Team, load_team
from datavet.readiness.choices.reading import chosen_formats
from datavet.readiness.choices.records import Choices
from datavet.readiness.choices.resolve import Given, check_keys, unmatched_keys
from datavet.readiness.inputs import check_inputs
from datavet.readiness.planning import format_1
from datavet.readiness.planning.plan import Evaluation, Plan
from datavet.readiness.planning.review import Draft, carried_over, items_of, question_about, with_decision
from datavet.readiness.report.render import Results
from datavet.readiness.report.verdict import Verdict
from datavet.readiness.split import Split
from datavet.readiness.target import Request
from datavet.records import Record
from datavet.tables.cells import Cells
from datavet.tables.options import ReadOptions, read_options
from datavet.tables.stored import Table, TextTable, source_file
from datavet.text.translation import Language, use_language
from flows.parameters import (
    AnyPath,
    DateOrder,
    Decimal,
    Encoding,
    File,
    Fresh,
    HeaderLine,
    MaxCost,
    Model,
    Out,
    Separator,
    Sheet,
)
from tasks import artifacts, tables
from tasks import readiness as tasks
from tasks.pauses import decision_on
from tasks.reporting import may_share_values
from tasks.run_context import Run, run_name, running

SUSPECT_GOAL = "The goal holds text that tries to override an agent's instructions. Agents get it as quoted data."
UNUSED_VALUES = "Some choices do not fit this table's values. The report lists them."
Keys = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class ReadinessRun(Record):
    out: Path
    verdict: Verdict | None
    """None if the user rejected the steps."""
    notes: tuple[str, ...]
    usage: Usage


@flow(name="readiness", flow_run_name=run_name("file", "target"), persist_result=False)
def readiness(
    file: File,
    target: Annotated[str, Field(description="The column to predict.")],
    task: Annotated[
        Literal["classification", "regression"] | None, Field(description="By default, told from the target.")
    ] = None,
    goal: Annotated[
        str | None, Field(description="What the prediction is for, in your words. Read by the agents.")
    ] = None,
    group: Annotated[
        str | None, Field(description="Keep rows that share this column on one side of the split.")
    ] = None,
    time: Annotated[str | None, Field(description="Test on the latest rows by this column.")] = None,
    review: Annotated[bool, Field(description="Wait for you to strike out steps and tick offers.")] = False,
    language: Annotated[Language, Field(description="Of the report, the findings and the agents' prose.")] = "en",
    out: Out = None,
    model: Model = None,
    max_cost: MaxCost = None,
    fresh: Fresh = False,
    sheet: Sheet = None,
    separator: Separator = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    header_line: HeaderLine = None,
    accept: Annotated[
        Keys | None, Field(description="Keys of offers to take, such as duplicate_rows, or `all`.")
    ] = None,
    refuse: Annotated[Keys | None, Field(description="Keys of findings to leave as they are.")] = None,
    choices: Annotated[AnyPath | None, Field(description="A choices.yaml, such as an earlier run wrote.")] = None,
) -> ReadinessRun:
    """Find a table's faults, fix what the values prove, validate the result, and leave a recipe for later files."""
    with use_language(language), running("readiness", Path(file).stem, out, model, max_cost, fresh) as run:
        source = source_file(Path(file))
        options = read_options(sheet, separator, encoding, decimal, date_order, header_line)
        request = Request(target=target, task=task, group=group or None, time=time or None)
        team = load_team(model, run.meter)
        chosen = {**request.model_dump(), **options.model_dump(), "goal": goal, "review": review, "language": language}
        chosen |= {"accept": accept or [], "refuse": refuse or [], "choices": Path(choices).name if choices else None}
        run.describe({Path(file).name: source.sha256}, **chosen, models=model_settings(team.agents))
        run.warn(warnings_of(team.agents) + [SUSPECT_GOAL] * addresses_a_model(goal or ""))
        stages = Stages(run, tables.read(source, options), options, request)
        given = run.journal.once(
            "choices",
            Given,
            lambda: check_inputs(stages.cells, request, accept or [], refuse or [], Path(choices) if choices else None),
        )
        run.warn(given.warnings)
        if stored := stages.stored_draft():
            draft = _reviewed_as_first_asked(run, stored)
        else:
            first = run.journal.once("draft", Draft, lambda: stages.draft(given, goal, team))
            draft = _reviewed(run, stages, first) if review else first
        if not draft:
            run.publish("rejected", {})
            return ReadinessRun(out=run.folder, verdict=None, notes=stages.cells.notes, usage=run.meter.usage)
        return _finish(run, draft, given, Path(file).name, goal)


@dataclass(frozen=True)
class Stages:
    """The stages up to the plan, which a review may send the run through again."""

    run: Run
    text: TextTable
    options: ReadOptions
    request: Request

    @property
    def cells(self) -> Cells:
        return self.text.cells.naming(self.request.columns)

    def examined(self, choices: Choices, earlier: Evaluation | None = None) -> tuple[Table, Split, Evaluation]:
        table = tables.profile(self.text.naming(self.request.columns), self.options)
        if chosen_formats(table, choices):
            table = tasks.read_as_chosen(table, choices, self.options)
        split = tasks.split(table, tasks.repair_target(table, self.request, choices))
        return table, split, tasks.detect(table, split, choices, earlier)

    def draft(self, given: Given, goal: str | None, team: Team) -> Draft:
        table, split, detected = self.examined(given.choices)
        if not team.evaluator:
            check_keys(given, detected.findings)
        evaluation = tasks.evaluator_agent(table, split, detected, goal, team.evaluator, self.run.supervision)
        plan = tasks.transformer_agent(split, evaluation, goal, team.transformer, self.run.supervision)
        self.run.transcripts |= {
            f"{name}_agent.json": each.transcript
            for name, each in (("evaluator", evaluation), ("transformer", plan))
            if each.transcript
        }
        return Draft(table=table, split=split, evaluation=evaluation, plan=plan)

    def stored_draft(self) -> Draft | None:
        """The draft of a run that began to wait under the first release."""
        evaluation, plan = self.run.journal.get("evaluation", Evaluation), self.run.journal.get("plan", Plan)
        if not (evaluation and plan):
            return None
        return format_1.stored_draft(tables.profile(self.text, self.options), self.request, evaluation, plan)


def _reviewed(run: Run, stages: Stages, draft: Draft) -> Draft | None:
    """The draft with the user's decision in it, or None if they reject it."""
    if not (items := items_of(draft)):
        return draft
    decision = decision_on(run, question_about(items, with_values=True), question_about(items, with_values=False))
    if decision.choice == "reject":
        return None
    choices, plan = with_decision(draft, decision)
    if choices == draft.evaluation.choices:
        return draft.model_copy(update={"plan": plan})
    table, split, evaluation = stages.examined(choices, draft.evaluation)
    return Draft(table=table, split=split, evaluation=evaluation, plan=carried_over(plan, draft.evaluation, evaluation))


def _reviewed_as_first_asked(run: Run, draft: Draft) -> Draft | None:
    decision = decision_on(
        run, format_1.stored_question(draft, with_values=True), format_1.stored_question(draft, with_values=False)
    )
    return None if decision.choice == "reject" else format_1.as_approved(draft, decision)


def _finish(run: Run, draft: Draft, given: Given, file_name: str, goal: str | None) -> ReadinessRun:
    table, split, evaluation = draft.table, draft.split, draft.evaluation
    prepared = tasks.prepare(table, split, evaluation, draft.plan)
    verified = tasks.validate(prepared, split.target)
    score = tasks.score(prepared, split, evaluation)
    unmatched = list(unmatched_keys(given, [*evaluation.findings, *evaluation.dismissed, *score.findings], table.cells))
    run.warn(
        [
            *unmatched,
            *(evaluation.unused_choices if may_share_values() else [UNUSED_VALUES] * bool(evaluation.unused_choices)),
        ]
    )
    results = Results(
        **dict(draft),
        file_name=file_name,
        goal=goal,
        prepared=prepared,
        verified=verified,
        score=score,
        warnings=(*given.warnings, *unmatched, *evaluation.unused_choices),
    )
    reported = tasks.report(results)
    run.warn(reported.setbacks)
    run.publish(
        "completed",
        {**reported.files, **prepared.files, **verified.files},
        readiness=reported.verdict.status,
        decided_by=reported.verdict.decided_by,
        forced=reported.verdict.forced,
        rows={"read": table.profile.rows, **prepared.rows},
        notes=table.profile.notes,
    )
    artifacts.show_readiness(reported, prepared)
    return ReadinessRun(out=run.folder, verdict=reported.verdict, notes=table.profile.notes, usage=run.meter.usage)
