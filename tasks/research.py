"""The tasks of the research flow."""

from collections.abc import Callable

from prefect import task
from prefect.cache_policies import NO_CACHE

from datavet.agents.agent import Agent
from datavet.agents.runner import Supervision
from datavet.meaning.infer import columns_with_false_numbers
from datavet.readiness.proven import with_proven_repairs
from datavet.research import arrangement, confirmation, study
from datavet.research.agents import hypothesis, supervisor
from datavet.research.agents import workers as working
from datavet.research.agents.supervisor import Assignment, Notes, Review, Task
from datavet.research.agents.team import tools_of
from datavet.research.agents.tool_context import ResearchToolContext
from datavet.research.hypotheses.planned import PlannedTest, Proposal
from datavet.research.literature.queries import related_works
from datavet.research.literature.works import Work
from datavet.research.report.render import StudyReport, write_report
from datavet.research.report.report_input import ReportInput
from datavet.research.request import StudyRequest
from datavet.research.results import HypothesisResult
from datavet.research.sealing import SealedSplit, SplitRule
from datavet.research.study import Study
from datavet.research.team_state import Submission, TeamInput
from datavet.tables.stored import Repaired, Table
from datavet.text.translation import N_
from tasks.caching import cached_task
from tasks.reporting import progress, values_withheld

Attempts = list[tuple[Submission, str]]


@task(name="arrange", cache_policy=NO_CACHE, persist_result=False)
def arrange(
    table: Table, file_hash: str, request: StudyRequest, sealed_by_line: SplitRule | None
) -> arrangement.Arrangement:
    """The result depends on the ledger, so it is never cached."""
    progress(N_("Looking for subjects and time"))
    with values_withheld():
        return arrangement.arrange(table, file_hash, request, sealed_by_line)


@cached_task(N_("Sealing the confirmation rows"))
def seal(table: Table, rule: SplitRule, request: StudyRequest) -> SealedSplit:
    return study.split_table(table, rule, request)


@cached_task(N_("Making the proven repairs"))
def repair(table: Table, sealed: SealedSplit, is_stated: bool) -> Repaired:
    """Stated hypotheses use all rows, so all are evidence. The split's columns stay, since the split must."""
    evidence = table.file if is_stated else sealed.exploration
    return with_proven_repairs(table, evidence.path, dict(sealed.rule).values())


@cached_task(N_("Profiling the exploration rows"))
def explore(sealed: SealedSplit, errors: SplitRule, request: StudyRequest) -> Study:
    return study.explore(sealed, errors, request, columns_with_false_numbers(sealed.exploration.path))


@cached_task(N_("Planning the stated tests"))
def plan_stated(table: Table, errors: SplitRule, request: StudyRequest) -> Proposal:
    return Proposal(tests=study.stated_tests(table, errors, request))


@cached_task(N_("Proposing hypotheses"))
def hypothesis_agent(
    study: Study, earlier: list[PlannedTest], notes: list[str], agent: Agent | None, supervision: Supervision
) -> Proposal:
    if agent:
        return hypothesis.with_errors(hypothesis.propose_by_model(study, earlier, notes, agent, supervision), study)
    return hypothesis.with_errors(Proposal(tests=hypothesis.propose_by_rules(study, earlier)), study)


@cached_task(N_("Testing the frozen plan"))
def confirm(table: Table, plan: confirmation.AnalysisPlan) -> confirmation.Estimates:
    return confirmation.run_tests(table, plan)


@cached_task(N_("Choosing the next step"))
def process_agent(
    given: TeamInput, workers: list[str], steps_left: int, agent: Agent, supervision: Supervision
) -> Assignment:
    return supervisor.next_assignment(
        ResearchToolContext(**dict(given), workers=workers), steps_left, agent, supervision
    )


def _worker(role: str, doing: str) -> Callable[[TeamInput, str, Attempts, Agent, Supervision], Submission]:
    """Return the cached task of one worker, which the Prefect UI shows under its role."""

    def work(given: TeamInput, assigned: str, attempts: Attempts, agent: Agent, supervision: Supervision) -> Submission:
        return working.work(
            ResearchToolContext(**dict(given)), assigned, attempts, agent, tools_of(role, given.state), supervision
        )

    work.__name__ = role
    return cached_task(doing)(work)


WORKERS = {
    "code_agent": _worker("code_agent", N_("Analysing")),
    "search_agent": _worker("search_agent", N_("Searching the literature")),
    "visualization_agent": _worker("visualization_agent", N_("Drawing charts")),
    "report_agent": _worker("report_agent", N_("Drafting the report")),
    "refiner_agent": _worker("refiner_agent", N_("Editing the report")),
}


@cached_task(N_("Reviewing"))
def quality_review_agent(
    given: TeamInput, assigned: Task, submission: Submission, attempts: Attempts, agent: Agent, supervision: Supervision
) -> Review:
    return supervisor.review(ResearchToolContext(**dict(given)), assigned, submission, attempts, agent, supervision)


@cached_task(N_("Taking notes"))
def note_agent(given: TeamInput, most_chars: int, agent: Agent, supervision: Supervision) -> Notes:
    return supervisor.take_notes(ResearchToolContext(**dict(given), most_note_chars=most_chars), agent, supervision)


@task(name="search", cache_policy=NO_CACHE, persist_result=False)
def search_by_rule(results: tuple[HypothesisResult, ...]) -> tuple[Work, ...] | None:
    progress(N_("Searching the literature"))
    with values_withheld():
        return related_works(results)


@cached_task(N_("Writing the report"))
def report(outcome: ReportInput) -> StudyReport:
    return write_report(outcome)
