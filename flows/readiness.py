"""The readiness flow."""

from contextlib import closing
from functools import partial
from typing import Annotated, Literal

from prefect import flow
from pydantic import BeforeValidator, Field

from datavet.agents.definitions.loading import model_settings, warnings_of
from datavet.agents.injection import addresses_a_model
from datavet.options import Options
from datavet.readiness.agents.team import load_team
from datavet.readiness.choices.resolve import ResolvedChoices
from datavet.readiness.inputs import Inputs, reading_of, unused_tables
from datavet.readiness.planning.review import Draft, items_of, question_about, with_decision
from datavet.readiness.related.inputs import Base, related_inputs
from datavet.readiness.report.columns import ColumnSummary, column_summaries
from datavet.readiness.report.gate import failure_of
from datavet.readiness.report.verdict import Verdict
from datavet.readiness.vetting import Vetting
from datavet.tables.databases.address import Location
from datavet.tables.options import ReadOptions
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
    described,
)
from tasks import artifacts, tables
from tasks.pauses import decision_on
from tasks.readiness import TaskRunner
from tasks.results import RunResult, conclude
from tasks.run_context import Run, running, shown_in_prefect
from tasks.run_names import run_name

SUSPECT_GOAL = N_("The goal holds text that tries to override an agent's instructions. Agents get it as quoted data.")
Keys = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
Paths = Annotated[list[AnyPath], BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])]
Span = Annotated[str, BeforeValidator(str)]


class ReadinessRun(RunResult):
    verdict: Verdict | None
    """None if the user rejected the steps."""
    columns: tuple[ColumnSummary, ...] = ()
    draft: Draft | None = Field(default=None, exclude=True, repr=False)
    """What the agents decided, if a model was one of them."""

    @property
    def summary(self) -> str:
        if not self.verdict:
            return _("The steps were rejected, and nothing was applied.")
        return f"{self.verdict.headline}. {self.verdict.summary_without_cells}"


@flow(name="readiness", flow_run_name=run_name("file", "target"), persist_result=False)
@shown_in_prefect
def readiness(
    file: File,
    target: Annotated[str | None, described("target")] = None,
    task: Annotated[Literal["classification", "regression"] | None, described("task")] = None,
    goal: Annotated[str | None, described("goal")] = None,
    group: Annotated[str | None, described("group")] = None,
    time: Annotated[str | None, described("time")] = None,
    review: Annotated[bool, described("review")] = False,
    language: Annotated[Language, described("language")] = "en",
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
    accept: Annotated[Keys | None, described("accept")] = None,
    refuse: Annotated[Keys | None, described("refuse")] = None,
    choices: Annotated[AnyPath | None, described("choices")] = None,
    test: Annotated[AnyPath | None, described("test")] = None,
    table: DatabaseTable = None,
    query: Query = None,
    fail_on: Annotated[Literal["high", "medium", "low"] | None, described("fail_on")] = None,
    related: Annotated[Paths | None, described("related")] = None,
    as_of: Annotated[str | None, described("as_of")] = None,
    horizon: Annotated[Span | None, described("horizon")] = None,
) -> ReadinessRun:
    """Find a table's faults, fix what the values prove, validate the result, and leave a recipe for later files."""
    options, location = Options.among(locals()), tables.location_of(file)
    with (
        use_language(language),
        running("readiness", location.stem, out, model, max_cost, fresh) as run,
        closing(TaskRunner()) as run_stage,
    ):
        team = load_team(model, run.meter)
        vetting = Vetting(_inputs(run, location, options), options, run_stage, team, run.supervision)
        settings = vetting.inputs.settings(options)
        run.describe(vetting.inputs.hashes, **settings, review=review, models=model_settings(team.agents))
        run.warn(warnings_of(team.agents))
        if addresses_a_model(goal or ""):
            run.warn([_(SUSPECT_GOAL)])
        vetting.choices = run.journal.until_upgrade("choices", ResolvedChoices, lambda: vetting.choices)
        run.warn(vetting.choices.warnings)
        drafted = vetting.resumed(run.journal.until_upgrade("draft", Draft, lambda: vetting.draft))
        run.transcripts |= drafted.transcripts
        if decided := _reviewed(run, drafted) if review else drafted:
            return _finish(run, decided)
        run.publish("rejected", {})
        return conclude(ReadinessRun(**run.basics, verdict=None, notes=vetting.cells.notes))


def _inputs(run: Run, location: Location, options: Options) -> Inputs:
    test = tables.location_of(options.test) if options.test else None
    run.record.sources += filter(None, [location, test])
    reading = run.journal.once("reading", ReadOptions, lambda: reading_of(options))
    source = tables.load(location, reading, journal=run.journal)
    dialect, related = source.text.cells.dialect, None
    if given := list(filter(None, options.related)):
        for path in given:
            tables.location_of(path)
        load = partial(tables.load, journal=run.journal)
        related = related_inputs(given, Base(location, reading, dialect), unused_tables(options), load)
        run.record.sources += related.locations
    tested = tables.load(test, reading.for_test_table(), dialect, run.journal) if test else None
    return Inputs(source, reading, tested, related=related)


def _reviewed(run: Run, vetting: Vetting) -> Vetting | None:
    """The vetting with the user's decision in it, or None if they reject it."""
    if not (items := items_of(vetting.draft)):
        return vetting
    decision = decision_on(run, question_about(items, with_values=True), question_about(items, with_values=False))
    return None if decision.choice == "reject" else vetting.reviewed(*with_decision(vetting.draft, decision))


def _finish(run: Run, vetting: Vetting) -> ReadinessRun:
    files, report = vetting.files, vetting.report
    run.warn([*vetting.warnings, *report.skipped_parts])
    run.publish("completed", files, **vetting.record)
    columns = column_summaries(vetting.evaluation, vetting.prepared)
    draft = vetting.draft if any(vetting.team.agents) else None
    result = ReadinessRun(**run.basics, verdict=report.verdict, notes=vetting.notes, columns=columns, draft=draft)
    failure = failure_of(report.verdict.findings, vetting.options.fail_on)
    return conclude(result, partial(artifacts.show_readiness, report, vetting.prepared), failure)
