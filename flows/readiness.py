"""The readiness flow."""

from pathlib import Path
from typing import Annotated, Literal

from prefect import flow
from pydantic import Field

from datavet.agents.definitions.loading import model_settings, warnings_of
from datavet.agents.injection import addresses_a_model
from datavet.agents.llm.costs import Usage
from datavet.readiness.agents.team import load_team
from datavet.readiness.planning.plan import Evaluation, Plan
from datavet.readiness.planning.review import about_the_steps, keeping, open_steps
from datavet.readiness.report.render import Results
from datavet.readiness.report.verdict import Verdict
from datavet.readiness.target import Request
from datavet.records import Record
from datavet.tables.options import read_options
from datavet.tables.stored import source_file
from datavet.text.translation import Language, use_language
from flows.parameters import (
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
from tasks.run_context import run_name, running

SUSPECT_GOAL = "The goal holds text that tries to override an agent's instructions. Agents get it as quoted data."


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
    review: Annotated[bool, Field(description="Wait for you to strike out steps before they are applied.")] = False,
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
) -> ReadinessRun:
    """Find a table's faults, fix them, validate the result, and leave a recipe for later files."""
    with use_language(language), running("readiness", Path(file).stem, out, model, max_cost, fresh) as run:
        source = source_file(Path(file))
        options = read_options(sheet, separator, encoding, decimal, date_order, header_line)
        request = Request(target=target, task=task, group=group or None, time=time or None)
        team = load_team(model, run.meter)
        chosen = {**request.model_dump(), **options.model_dump(), "goal": goal, "review": review, "language": language}
        run.describe({Path(file).name: source.sha256}, **chosen, models=model_settings(team.agents))
        run.warn(warnings_of(team.agents) + [SUSPECT_GOAL] * addresses_a_model(goal or ""))
        table = tables.profile(tables.read(source, options), options)
        split = tasks.split(table, tasks.repair_target(table, request))
        detected = tasks.detect(table, split)
        evaluation = run.journal.once(
            "evaluation",
            Evaluation,
            lambda: tasks.evaluator_agent(split, detected, goal, team.evaluator, run.supervision),
        )
        plan = run.journal.once(
            "plan", Plan, lambda: tasks.transformer_agent(split, evaluation, goal, team.transformer, run.supervision)
        )
        decisions = {"evaluator_agent": evaluation, "transformer_agent": plan}
        run.transcripts |= {f"{name}.json": each.transcript for name, each in decisions.items() if each.transcript}
        if review and open_steps(plan, split.target):
            question = about_the_steps(plan, split.target, with_values=True)
            decision = decision_on(run, question, about_the_steps(plan, split.target, with_values=False))
            if decision.choice == "reject":
                run.publish("rejected", {})
                return ReadinessRun(out=run.folder, verdict=None, notes=table.profile.notes, usage=run.meter.usage)
            plan = keeping(plan, split.target, question.approved(decision))
        prepared = tasks.prepare(table, split, evaluation, plan)
        verified = tasks.validate(prepared, split.target)
        results = Results(
            file_name=Path(file).name,
            goal=goal,
            table=table,
            split=split,
            evaluation=evaluation,
            plan=plan,
            prepared=prepared,
            verified=verified,
            score=tasks.score(prepared, split, evaluation),
        )
        reported = tasks.report(results)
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
