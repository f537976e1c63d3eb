"""The research flow."""

from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated

from prefect import flow
from pydantic import Field

from datavet.agents.definitions.loading import model_settings, warnings_of
from datavet.agents.injection import addresses_a_model
from datavet.agents.llm.costs import Usage
from datavet.errors import InputError
from datavet.records import Record
from datavet.research import questions
from datavet.research.agents.team import PROPOSER, SUPERVISOR, Team, load_team
from datavet.research.confirmation import Confirmed, enter_in_ledger, freeze
from datavet.research.hypotheses.planning import Planned, Proposal
from datavet.research.ledger import respecting_origins, sheet_key
from datavet.research.report.notebook import notebook_files
from datavet.research.report.render import Outcome, Reported
from datavet.research.results import Result
from datavet.research.study import Study, make_request
from datavet.research.team_state import Case, Dossier
from datavet.tables.options import read_options
from datavet.tables.stored import source_file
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
from flows.research_team import Teamwork, keeping_transcript
from tasks import artifacts, tables
from tasks import research as tasks
from tasks.pauses import decision_on
from tasks.run_context import Run, run_name, running

SUSPECT_QUESTION = (
    "The question holds text that tries to override an agent's instructions. Agents get it as quoted data."
)


class ResearchRun(Record):
    out: Path
    usage: Usage
    headline: str = "The hypotheses were rejected, and nothing was tested"
    results: tuple[Result, ...] = ()
    unfinished: tuple[str, ...] = ()
    decided_by: dict[str, str] = {}


@flow(name="research", flow_run_name=run_name("file", "outcome", "question"), persist_result=False)
def research(
    file: File,
    question: Annotated[str | None, Field(description="What you want to know, in your words. Needs a model.")] = None,
    outcome: Annotated[str | None, Field(description="The column that the hypotheses should explain.")] = None,
    hypotheses: Annotated[AnyPath | None, Field(description="A YAML file of hypotheses stated beforehand.")] = None,
    group: Annotated[str | None, Field(description="The column of the subject, if each has several rows.")] = None,
    time: Annotated[str | None, Field(description="The column of the time, if rows are ordered in time.")] = None,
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
) -> ResearchRun:
    """Propose hypotheses, wait for your decision, test them on sealed rows, and write a report."""
    with running("research", Path(file).stem, out, model, max_cost, fresh) as run:
        source = source_file(Path(file))
        options = read_options(sheet, separator, encoding, decimal, date_order, header_line)
        team = load_team(model, run.meter, search)
        request = make_request(question, outcome, group, time, hypotheses, team.members)
        flags = {"approve_all": approve_all, "review_report": review_report, "search": search}
        models = model_settings(team.members.values())
        run.describe(
            {Path(file).name: source.sha256}, **request.model_dump(), **options.model_dump(), **flags, models=models
        )
        run.warn(
            [
                *team.warnings,
                *warnings_of(team.members.values()),
                *[SUSPECT_QUESTION] * addresses_a_model(question or ""),
            ]
        )
        table = tables.profile(tables.read(source, options), options)
        study = tasks.explore(tasks.seal(table, request), request)
        run.warn(study.warnings)
        sheet_in_ledger = sheet_key(table.cells)
        if request.stated:
            chosen = list(run.journal.once("stated", Proposal, lambda: tasks.plan_stated(table, request)).tests)
        elif not (chosen := _approved(run, study, team, source.sha256, sheet_in_ledger, approve_all)):
            run.publish("rejected", {})
            return ResearchRun(out=run.folder, usage=run.meter.usage)
        approved, cautions = respecting_origins(source.sha256, chosen, sheet_in_ledger)
        run.warn(cautions)
        plan = freeze(approved)
        confirmed = run.journal.once(
            "confirmed",
            Confirmed,
            lambda: enter_in_ledger(source.sha256, sheet_in_ledger, plan, tasks.confirm(table, plan)),
        )
        decided_by = team.decided_by(bool(request.stated), approve_all)
        known = Outcome(
            file_name=Path(file).name,
            notes_on_reading=table.profile.notes,
            study=study,
            confirmed=confirmed,
            dossier=Dossier(),
            search=search,
            warnings=(*study.warnings, *cautions),
            decided_by=decided_by,
        )
        reported, dossier = _reported(run, team, known, review_report)
        run.publish(
            "completed",
            reported.files | notebook_files(confirmed, run.folder),
            decided_by=decided_by,
            plan_hash=plan.hash,
        )
        artifacts.show_research(reported, confirmed.results)
        return ResearchRun(
            out=run.folder,
            usage=run.meter.usage,
            headline=reported.headline,
            results=confirmed.results,
            unfinished=dossier.unfinished,
            decided_by=decided_by,
        )


def _approved(
    run: Run, study: Study, team: Team, file_hash: str, sheet: str | None, approve_all: bool
) -> list[Planned]:
    """Empty if the user rejects them."""
    earlier: list[Planned] = []
    notes: list[str] = []
    agent, tests = team.members.get(PROPOSER), list[Planned]()

    def propose() -> Proposal:
        return keeping_transcript(run, PROPOSER, tasks.hypothesis_agent(study, earlier, notes, agent, run.supervision))

    for number in count(1):
        new = list(run.journal.once(f"proposal-{number}", Proposal, propose).tests)
        if not (tests := new or earlier):
            raise InputError(
                "No hypothesis can be tested: the table needs two columns of numbers or labels that vary, and "
                "are no recodings of each other."
            )
        respecting_origins(file_hash, tests, sheet)
        if approve_all:
            break
        asked = partial(questions.about_hypotheses, tests, number, study, by_rules=not agent, exhausted=not new)
        question = asked(True)
        decision = decision_on(run, question, asked(False))
        if decision.choice != "regenerate":
            return [tests[each - 1] for each in question.approved(decision) if decision.choice == "approve"]
        earlier, notes = [*earlier, *new], [*notes, decision.note]
    return tests


def _reported(run: Run, team: Team, known: Outcome, review_report: bool) -> tuple[Reported, Dossier]:
    results, has_team, dossier = known.confirmed.results, SUPERVISOR in team.members, known.dossier

    def work() -> Dossier:
        if has_team:
            return Teamwork(run, team, Case(study=known.study, results=results, dossier=dossier)).work()
        return Dossier(works=tasks.search_by_rule(results) if known.search else None)

    for number in count(1):
        dossier = run.journal.once(f"dossier-{number}", Dossier, work)
        reported = tasks.report(known.model_copy(update={"dossier": dossier}))
        if not review_report:
            break
        asked = partial(questions.about_the_report, reported, results, number, has_team)
        if (decision := decision_on(run, asked(True), asked(False))).choice == "approve":
            break
        dossier = dossier.noting("requests", decision.note)
    return reported, dossier
