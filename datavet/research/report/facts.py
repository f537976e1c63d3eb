"""The figures that a research report's prose may quote."""

from collections.abc import Iterable, Iterator, Sequence

from datavet.agents.figures import Fact, Subjects, facts_in
from datavet.research.results import HypothesisResult
from datavet.research.statistics.effects import Effect
from datavet.research.study import Study
from datavet.research.team_state import TeamState

CRUDE = r"(?=.*\b(?:crude|unadjusted|raw|pool\w+|overall|ignor\w+|revers\w+|flips|alone|before|without|from)\b)"
RISK = r"(?=.*\brisks?\b)"
IN_A_GROUP = r"(?=.*\b(?:n|mean|median|averag\w+|sd|events?|groups?|arms?)\b)"
BOUND = (
    r"(?=.*(?:\b(?:intervals?|ci|between|compatible|consistent|bounds?|limits?|rang\w+|least|most|as \w+ as)\b"
    r"|[0-9]%? ?\w{0,2} ?(?:to|[-–,]) ?[-−+]?[0-9]))"
)


def given_by(study: Study) -> list[str]:
    """Return the texts whose figures prose may repeat freely: the question, the columns and the numbers of rows."""
    explored, sealed = study.sealed.exploration_rows, study.sealed.confirmation_rows
    return [study.question or "", *study.kinds, f"{explored} {sealed} {explored + sealed}"]


def subjects_of(results: Sequence[HypothesisResult]) -> Subjects:
    """Return what prose calls each result: its id, its exposure, its groups, or an outcome that it alone has."""
    tests = {result.id: result.planned.test for result in results}
    outcomes = [test.outcome for test in tests.values()]
    own_outcomes = {outcome for outcome in outcomes if outcomes.count(outcome) == 1}
    return {
        key: [key, str(test.exposure or test.before), *test.arms, *own_outcomes & {test.outcome}]
        for key, test in tests.items()
    }


def known_facts(results: Sequence[HypothesisResult], state: TeamState, given: Iterable[str] = ()) -> list[Fact]:
    texts = [*given, *(result.planned.in_words() for result in results)]
    facts = [*facts_in("\n".join(texts), {}), *(fact for result in results for fact in _of_result(result))]
    for made in state.explorations:
        cells = [cell for row in made.rows for cell in row]
        facts += facts_in("\n".join(cell for cell in cells if isinstance(cell, str)), {})
        for number in (cell for cell in cells if isinstance(cell, int | float)):
            facts += [Fact(number), Fact(number, "share"), Fact(100 * number, "share")]
    verdicts = [result.verdict for result in results]
    return [*facts, *(Fact(count) for count in {len(results), *map(verdicts.count, verdicts)})]


def _of_result(result: HypothesisResult) -> Iterator[Fact]:
    found, about = result.found, frozenset({result.id})
    left_out = sum(found.left_out.values())
    yield from (
        Fact(count, "value", about) for count in (found.n, left_out, found.n + left_out, *found.left_out.values())
    )
    if total := found.n + left_out:
        yield from (Fact(100 * count / total, "share", about) for count in (found.n, left_out))
    if result.p_adjusted is not None:
        yield Fact(result.p_adjusted, "p", about)
    for effect in filter(None, (found.adjusted, *found.strata.values(), *found.groups.values())):
        yield from (Fact(effect.p, "p", about), *_of_effect(effect, result, is_crude=False))
    if found.p_curved is not None:
        yield Fact(found.p_curved, "p", about)
    for effect in found.risks.values():
        yield from (Fact(bound, "value", about, RISK) for bound in (effect.estimate, *effect.ci))
    if result.context.groups:
        cells = (cell for row in result.context.groups.rows for cell in row)
        yield from (Fact(cell, "value", about, IN_A_GROUP) for cell in cells if isinstance(cell, int | float))
    if found.crude:
        yield from _of_effect(found.crude, result, is_crude=True)


def _of_effect(effect: Effect, result: HypothesisResult, is_crude: bool) -> Iterator[Fact]:
    about, cue = frozenset({result.id}), CRUDE * is_crude
    yield Fact(effect.estimate, "value", about, cue)
    yield from (Fact(bound, "value", about, cue + BOUND) for bound in effect.ci)
    if result.no_effect:
        yield Fact(1.0)
        yield Fact(100 * (effect.estimate - 1), "share", about, cue)
        yield from (Fact(100 * (bound - 1), "share", about, cue + BOUND) for bound in effect.ci)
