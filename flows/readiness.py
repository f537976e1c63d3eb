"""The readiness flow."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from prefect import flow
from pydantic import BeforeValidator, Field

from datavet.agents.definitions.loading import model_settings, warnings_of
from datavet.agents.injection import addresses_a_model
from datavet.readiness.agents.team import load_team
from datavet.readiness.choices.resolve import ResolvedChoices, with_chosen_reading
from datavet.readiness.planning.review import Draft, carried_over, items_of, question_about, with_decision
from datavet.readiness.report.columns import ColumnSummary, column_summaries
from datavet.readiness.report.verdict import Verdict
from datavet.readiness.stages import Completion, Job, transcripts_of
from datavet.readiness.target import TargetSpec
from datavet.tables.options import ReadOptions, read_options
from datavet.text.translation import N_, Language, _, use_language
from flows.parameters import (
    AnyPath,
    DatabaseTable,
    DateOrder,
    Decimal,
    Encoding,
    File,
    Fresh,
    HeaderLine,
    MaxCost,
    Model,
    Out,
    Query,
    Separator,
    Sheet,
)
from tasks import artifacts, tables
from tasks import readiness as tasks
from tasks.pauses import decision_on
from tasks.results import RunResult, conclude
from tasks.run_context import Run, running
from tasks.run_names import run_name

SUSPECT_GOAL = N_("The goal holds text that tries to override an agent's instructions. Agents get it as quoted data.")
Keys = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class ReadinessRun(RunResult):
    verdict: Verdict | None
    """None if the user rejected the steps."""
    columns: tuple[ColumnSummary, ...] = ()

    @property
    def summary(self) -> str:
        if not self.verdict:
            return _("The steps were rejected, and nothing was applied.")
        return f"{self.verdict.headline}. {self.verdict.summary_without_cells}"


@flow(name="readiness", flow_run_name=run_name("file", "target"), persist_result=False)
def readiness(
    file: File,
    target: Annotated[
        str | None, Field(description="The column to predict. With none, the table is only cleaned.")
    ] = None,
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
    test: Annotated[AnyPath | None, Field(description="Your own test table. The target may be absent from it.")] = None,
    table: DatabaseTable = None,
    query: Query = None,
) -> ReadinessRun:
    """Find a table's faults, fix what the values prove, validate the result, and leave a recipe for later files."""
    location = tables.location_of(file)
    with use_language(language), running("readiness", location.stem, out, model, max_cost, fresh) as run:
        run.record.sources += [location, *map(tables.location_of, filter(None, [test]))]
        asked = read_options(sheet, separator, encoding, decimal, date_order, header_line, table, query)
        options = run.journal.once("reading", ReadOptions, lambda: with_chosen_reading(asked, choices))
        request = TargetSpec(
            target=target or None, task=task, group=group or None, time=time or None, has_test_table=bool(test)
        )
        team = load_team(model, run.meter)
        source = tables.load(location, options, journal=run.journal)
        tested = None
        if test:
            tested = tables.load(
                tables.location_of(test), options.for_test_table(), source.text.cells.dialect, run.journal
            )
        job = Job(source, request, options, tested, goal, tasks.STAGES)
        chosen = {"review": review, "language": language, "models": model_settings(team.agents)}
        run.describe(job.hashes, **job.settings(accept or [], refuse or [], choices), **chosen)
        run.warn(warnings_of(team.agents) + [_(SUSPECT_GOAL)] * addresses_a_model(goal or ""))
        given = run.journal.until_upgrade(
            "choices",
            ResolvedChoices,
            lambda: job.given(accept or [], refuse or [], Path(choices) if choices else None),
        )
        run.warn(given.warnings)
        first = run.journal.until_upgrade("draft", Draft, lambda: job.draft(given, team, run.supervision))
        run.transcripts |= transcripts_of(first)
        draft = _reviewed(run, job, first) if review else first
        if not draft:
            run.publish("rejected", {})
            return conclude(ReadinessRun(**run.basics, verdict=None, notes=job.cells.notes))
        return _finish(run, Completion(job, given, draft))


def _reviewed(run: Run, job: Job, draft: Draft) -> Draft | None:
    """The draft with the user's decision in it, or None if they reject it."""
    if not (items := items_of(draft)):
        return draft
    decision = decision_on(run, question_about(items, with_values=True), question_about(items, with_values=False))
    if decision.choice == "reject":
        return None
    choices, plan = with_decision(draft, decision)
    if choices == draft.evaluation.choices:
        return draft.model_copy(update={"plan": plan})
    table, split, evaluation = job.examined(choices, draft.evaluation)
    return Draft(table=table, split=split, evaluation=evaluation, plan=carried_over(plan, draft.evaluation, evaluation))


def _finish(run: Run, completion: Completion) -> ReadinessRun:
    reported, unused = completion.reported, completion.draft.evaluation.unused_choices
    run.warn([*completion.unmatched, *unused])
    run.warn(reported.skipped_parts)
    run.publish("completed", completion.files, **completion.record)
    draft, prepared = completion.draft, completion.prepared
    columns = column_summaries(draft.evaluation, prepared)
    result = ReadinessRun(**run.basics, verdict=reported.verdict, notes=completion.notes, columns=columns)
    return conclude(result, partial(artifacts.show_readiness, reported, prepared))
