"""Propose hypotheses, by the hypothesis agent or by rules."""

from collections.abc import Sequence

from datavet.agents.agent import Agent
from datavet.agents.figures import facts_in, facts_shown, marked
from datavet.agents.quoting import quote
from datavet.agents.runner import Supervision
from datavet.agents.tools.base import tool
from datavet.errors import Refusal
from datavet.research.agents import search_tools
from datavet.research.agents.briefing import chief_notes, study_sections
from datavet.research.agents.tool_context import ResearchToolContext, Sections, run_research_agent
from datavet.research.hypotheses.candidates import rank_candidates
from datavet.research.hypotheses.planned import PlannedTest, Proposal
from datavet.research.hypotheses.power import with_expected_error
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.results import HypothesisResult
from datavet.research.statistics.estimation import estimate
from datavet.research.study import Study

PROPOSED_BY_RULES = 3
MOST_PROPOSED = 6


def _exploratory_results(context: ResearchToolContext, planned: Sequence[PlannedTest]) -> str:
    """Return a numbered line for each test, with its result on the exploration rows."""
    table, lines = context.study.sealed.sample(), []
    for number, test in enumerate(planned, 1):
        result = HypothesisResult(id="", planned=test, found=estimate(test.selected(table), test.test), p_adjusted=None)
        in_words = quote(test.in_words(context.send_values))
        lines.append(" ".join([f"{number}. {in_words} {result.summary()}.", *chief_notes(result)]))
    return "\n".join(lines)


def _plan_all(context: ResearchToolContext, hypotheses: Sequence[Hypothesis]) -> list[PlannedTest]:
    """Return a test for each hypothesis. Raises `Refusal`, with its number, for the first that cannot be tested."""
    if any(hypothese.randomised for hypothese in hypotheses):
        raise Refusal("Only the user can say that an exposure was randomised, in a file of hypotheses.")
    planned = context.study.planner(context.send_values).plan_all(hypotheses)
    for number, test in enumerate(planned, 1):
        if test.objection:
            raise Refusal(f"Hypothesis {number}: {test.objection}")
    return list(planned)


@tool()
def try_hypotheses(context: ResearchToolContext, hypotheses: Sequence[Hypothesis]) -> str:
    """Run the planned tests on the exploration rows. That confirms nothing."""
    return _exploratory_results(context, _plan_all(context, hypotheses[:20]))


@tool("finishes")
def propose(
    context: ResearchToolContext, hypotheses: Sequence[Hypothesis] = (), candidates: Sequence[int] = ()
) -> Proposal:
    """Finish with your own hypotheses, or the numbers of candidates, or both. `event` is the value of a two-valued
    outcome whose odds are modelled. `contrast` is two values of the exposure, the first against the second; omit it
    for a slope. `categorical` names numeric columns that hold labels. `by` tests whether the association differs by
    that column. `where` is such as "age >= 18 and sex = 'f'". `direction` is the expected sign. `smallest_effect` is
    the least difference or ratio that matters. `statement` is your reason, in one sentence without figures.
    Designs: `duration` is the time until the outcome's `event` or censoring. `offset` is the time or population over
    which the outcome was counted. `weights` are sampling weights, and `frequency` counts each row's cases. `order`
    lists an ordered outcome's values, lowest first. `family` lognormal suits a skewed positive outcome. `before` is
    the outcome's earlier measurement, and needs no exposure. Labels with no `contrast` are tested all together.
    `shape` curve allows a bend. `random` asks for a mixed model and lists its random slopes. `missing` impute keeps
    rows with gaps. One hypothesis may be `primary`; a `sensitivity` variant claims nothing."""
    if not set(candidates) <= set(range(1, len(context.candidates) + 1)):
        raise Refusal(f"There are {len(context.candidates)} candidates.")
    shown = list(facts_shown(context.transcript, {})) if context.transcript else []
    hypotheses = [
        hypothese.model_copy(
            update={
                "statement": hypothese.statement
                and marked(
                    hypothese.statement, [*shown, *facts_in(f"{hypothese.where} {hypothese.smallest_effect}", {})], {}
                )
            }
        )
        for hypothese in hypotheses
    ]
    chosen = [*_plan_all(context, hypotheses), *(context.candidates[number - 1] for number in candidates)]
    distinct = tuple({test.key: test for test in chosen}.values())
    if not 1 <= len(distinct) <= MOST_PROPOSED:
        raise Refusal(f"Propose 1 to {MOST_PROPOSED} different hypotheses.")
    if again := [test for test in distinct if test.key in {one.key for one in context.earlier}]:
        raise Refusal(
            f"The user has turned this down, so propose something else: {again[0].in_words(context.send_values)}"
        )
    return Proposal(tests=distinct)


TOOLS = (try_hypotheses, *search_tools.TOOLS, propose)


def propose_by_rules(
    study: Study, earlier: Sequence[PlannedTest], count: int = PROPOSED_BY_RULES
) -> tuple[PlannedTest, ...]:
    """Return the best `count` candidates, without the pairs of columns that were proposed `earlier`."""
    seen = {test.hypothesis.pair for test in earlier}
    return tuple(rank_candidates(study.planner(), study.outcome, count, seen, study.faulty))


def with_errors(proposal: Proposal, study: Study) -> Proposal:
    """Return the proposal with the error that each test can expect on the sealed rows."""
    explored, sealed_rows = study.sealed.sample(), study.sealed.confirmation_rows
    tests = tuple(with_expected_error(test, explored, sealed_rows) for test in proposal.tests)
    return proposal.model_copy(update={"tests": tests})


def propose_by_model(
    study: Study, earlier: Sequence[PlannedTest], notes: Sequence[str], agent: Agent, supervision: Supervision
) -> Proposal:
    """Return the agent's proposal. It is shown the rules' candidates, and what the user turned down and why."""
    context = ResearchToolContext(study, candidates=propose_by_rules(study, earlier, MOST_PROPOSED), earlier=earlier)

    def sections(most_chars: int) -> Sections:
        return {
            **study_sections(context, most_chars, study.kinds),
            "Candidates that rules found in the exploration rows": _exploratory_results(context, context.candidates),
            "Turned down by the user": "\n".join(quote(test.in_words(context.send_values)) for test in earlier),
            "The user's notes on those": "\n".join(map(quote, filter(None, notes))),
            "Your task": "Call `propose` with the hypotheses to test on the sealed rows. The user decides on them.",
        }

    proposed: Proposal = run_research_agent(agent, TOOLS, context, sections, supervision)
    return proposed
