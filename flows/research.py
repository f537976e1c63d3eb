"""The research flow."""

from functools import partial
from itertools import count
from typing import Annotated

from prefect import flow
from pydantic import Field

from datavet.agents.definitions.loading import model_settings, warnings_of
from datavet.agents.injection import addresses_a_model
from datavet.errors import InputError
from datavet.research import questions
from datavet.research.agents.team import PROPOSER, SUPERVISOR, Team, load_team
from datavet.research.arrangement import Arrangement
from datavet.research.confirmation import Confirmed, freeze, record_and_correct
from datavet.research.hypotheses.planned import PlannedTest, Proposal, with_primary
from datavet.research.ledger import count_tests, respecting_origins
from datavet.research.report.notebook import notebook_files
from datavet.research.report.render import StudyReport
from datavet.research.report.report_input import ReportInput
from datavet.research.request import check_inputs, make_request
from datavet.research.results import HypothesisResult
from datavet.research.sealing import SplitRule
from datavet.research.studied_table import StudiedTable, studied_table
from datavet.research.study import Study, warnings_before_sealing
from datavet.research.team_state import TeamInput, TeamState
from datavet.storage.blobs import Blob
from datavet.tables.options import read_options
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
from flows.research_team import Teamwork, keep_transcript
from tasks import artifacts, tables
from tasks import research as tasks
from tasks.pauses import decision_on
from tasks.results import RunResult, conclude
from tasks.run_context import Run, running, shown_in_prefect
from tasks.run_names import run_name

SUSPECT_QUESTION = N_(
    "The question holds text that tries to override an agent's instructions. Agents get it as quoted data."
)


class ResearchRun(RunResult):
    headline: str
    results: tuple[HypothesisResult, ...] = ()
    unfinished: tuple[str, ...] = ()
    decided_by: dict[str, str] = {}

    @property
    def summary(self) -> str:
        return f"{self.headline}."


@flow(name="research", flow_run_name=run_name("file", "outcome", "question"), persist_result=False)
@shown_in_prefect
def research(
    file: File,
    question: Annotated[str | None, Field(description="What you want to know, in your words. Needs a model.")] = None,
    outcome: Annotated[str | None, Field(description="The column that the hypotheses should explain.")] = None,
    hypotheses: Annotated[AnyPath | None, Field(description="A YAML file of hypotheses stated beforehand.")] = None,
    group: Annotated[str | None, Field(description="The column of the subject, in place of a detected one.")] = None,
    time: Annotated[str | None, Field(description="The column of the time, in place of a detected one.")] = None,
    approve_all: Annotated[bool, Field(description="Test the proposed hypotheses without asking.")] = False,
    review_report: Annotated[bool, Field(description="Ask again at the end: finish, or do more.")] = False,
    search: Annotated[bool, Field(description="Search the literature. Queries hold no cell values.")] = False,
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
    table: DatabaseTable = None,
    query: Query = None,
    language: Annotated[Language, Field(description="Of the questions, the report and the agents' prose.")] = "en",
    independent: Annotated[bool, Field(description="Take the rows as independent: detect no subject or time.")] = False,
) -> ResearchRun:
    """Propose hypotheses, wait for your decision, test them on sealed rows, and write a report."""
    location = tables.location_of(file)
    with use_language(language), running("research", location.stem, out, model, max_cost, fresh) as run:
        run.record.sources.append(location)
        options = read_options(sheet, separator, encoding, decimal, date_order, header_line, table, query)
        team = load_team(model, run.meter, search)
        request = make_request(question, outcome, group, time, hypotheses, team.members, independent)
        flags = {"approve_all": approve_all, "review_report": review_report, "search": search, "language": language}
        models = model_settings(team.members.values())
        source = tables.load(location, options, journal=run.journal)
        run.describe({source.name: source.sha256}, **request.model_dump(), **options.as_typed(), **flags, models=models)
        run.warn([*team.warnings, *warnings_of(team.members.values())])
        if addresses_a_model(question or ""):
            run.warn([_(SUSPECT_QUESTION)])
        check_inputs(source.text.cells, request)
        as_read = tables.profile(source.text.naming(request.columns), options)
        sealed_by_line = run.journal.get("sealed by line", SplitRule)
        arranged = run.journal.once(
            "arrangement", Arrangement, lambda: tasks.arrange(as_read, source.sha256, request, sealed_by_line)
        )
        ordered, split, errors = arranged.applied_to(as_read), arranged.split, arranged.errors
        run.warn(early := [*arranged.warnings, *warnings_before_sealing(ordered, split, request)])
        sealed = tasks.seal(ordered, split, request)
        studied = run.journal.once(
            "table", StudiedTable, lambda: studied_table(tasks.repair(ordered, sealed, bool(request.stated)))
        )
        typed = studied.in_place_of(ordered)
        study = tasks.explore(
            sealed if typed.file == ordered.file else tasks.seal(typed, split, request), errors, request
        )
        run.warn(study.warnings)
        study = study.model_copy(update={"warnings": (*early, *study.warnings)})
        if request.stated:
            chosen = list(run.journal.once("stated", Proposal, lambda: tasks.plan_stated(typed, errors, request)).tests)
        elif not (chosen := _approved_tests(run, study, team, arranged.ledger, approve_all)):
            run.publish("rejected", {})
            return conclude(
                ResearchRun(**run.basics, headline=_("The hypotheses were rejected, and nothing was tested"))
            )
        approved, cautions = respecting_origins(arranged.ledger, chosen)
        run.warn(cautions)
        plan = freeze(approved)
        confirmed = run.journal.once(
            "confirmed", Confirmed, lambda: record_and_correct(arranged.ledger, plan, tasks.confirm(typed, plan))
        )
        decided_by = team.decided_by(bool(request.stated), approve_all)
        report_input = ReportInput(
            file_name=source.name,
            notes_on_reading=typed.profile.notes,
            study=study,
            confirmed=confirmed,
            state=TeamState(),
            search=search,
            warnings=(*study.warnings, *cautions),
            decided_by=decided_by,
            repairs=studied.repairs,
            units=studied.units,
            labels={column.name: column.label for column in typed.profile.columns if column.label},
        )
        reported = _report(run, team, report_input, review_report)
        if reported.unfinished:
            run.warn([_("Some of the team's work is unfinished. The report says which.")])
        run.publish(
            "completed",
            reported.files | notebook_files(confirmed, run.folder),
            decided_by=decided_by,
            plan_hash=confirmed.plan_hash,
            split=split.model_dump(),
            ledger=arranged.ledger,
            notes=typed.profile.notes,
            repairs=studied.repairs,
        )
        result = ResearchRun(
            **run.basics,
            notes=(*typed.profile.notes, *studied.repairs),
            headline=reported.headline,
            results=confirmed.results,
            unfinished=reported.unfinished,
            decided_by=decided_by,
        )
        return conclude(result, partial(artifacts.show_research, reported, confirmed.results))


def _approved_tests(run: Run, study: Study, team: Team, ledger: str, approve_all: bool) -> list[PlannedTest]:
    """Return the tests that the user approves, proposing again as often as asked. Empty if they reject them."""
    earlier: list[PlannedTest] = []
    notes: list[str] = []
    agent, tests = team.members.get(PROPOSER), list[PlannedTest]()

    def propose() -> Proposal:
        return keep_transcript(run, PROPOSER, tasks.hypothesis_agent(study, earlier, notes, agent, run.supervision))

    for number in count(1):
        new = list(run.journal.once(f"proposal-{number}", Proposal, propose).tests)
        if not (tests := new or earlier):
            raise InputError(
                _(
                    "No hypothesis can be tested: the table needs two columns of numbers or labels that vary, and "
                    "are no recodings of each other."
                )
            )
        respecting_origins(ledger, tests)
        if approve_all:
            break
        asked = partial(
            questions.hypotheses_question,
            tests,
            number,
            study,
            by_rules=not agent,
            exhausted=not new,
            tested=count_tests(ledger),
        )
        question = asked(True)
        decision = decision_on(run, question, asked(False))
        if decision.choice != "regenerate":
            tests = with_primary(tests, decision.primary) if decision.primary else tests
            return [tests[place - 1] for place in question.approved(decision) if decision.choice == "approve"]
        earlier, notes = [*earlier, *new], [*notes, decision.note]
    return tests


def _report(run: Run, team: Team, report_input: ReportInput, review_report: bool) -> StudyReport:
    """Return the report. With `review_report`, the team goes on until the user approves."""
    results, has_team, state = report_input.confirmed.results, SUPERVISOR in team.members, report_input.state

    def work() -> TeamState:
        if has_team:
            given = TeamInput(study=report_input.study, results=results, state=state, titles=report_input.titles)
            return Teamwork(run, team, given).work()
        return TeamState(works=tasks.search_by_rule(results) if report_input.search else None)

    for number in count(1):
        state = run.journal.once(f"dossier-{number}", TeamState, work)
        reported = tasks.report(report_input.model_copy(update={"state": state}))
        if not review_report:
            break
        run.journal.put("draft", Blob, reported.files["report.html"])
        run.journal.once(f"draft-{number}", bool, partial(_shown_for_review, reported, number))
        asked = partial(questions.report_question, reported, results, number, has_team)
        if (decision := decision_on(run, asked(True), asked(False))).choice == "approve":
            break
        state = state.with_entry("requests", decision.note)
    return reported


def _shown_for_review(reported: StudyReport, number: int) -> bool:
    artifacts.show_draft(reported, number)
    return True
