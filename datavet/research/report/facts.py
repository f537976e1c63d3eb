"""The figures that a research report's prose may quote."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from datavet.agents.facts import Fact, Group, Subjects, facts_in, facts_of_table
from datavet.db.names import words_in
from datavet.db.read_only import Rows
from datavet.research.results import ALPHA, HypothesisResult
from datavet.research.statistics.effects import Effect
from datavet.research.study import Study
from datavet.research.team_state import TeamState

CRUDE_WORDS = (
    r"\b(?:crude|unadjusted|raw|pool\w+|ignor\w+|before (?:any )?(?:adjust|allow|control|account)\w*"
    r"|without (?:any )?(?:adjust|allow|control|account)\w*|without \w+ in the model)\b"
)
ADJUSTED_WORDS = (
    r"(?<!before )(?<!without )(?<!any )\b(?:adjust(?:ed|ing|ment)|allow\w* for|controll\w+ for|account\w* for"
    r"|into account|held fixed|within|after it)\b"
)
CRUDE = r"(?=.*\b(?:crude|unadjusted|raw|pool\w+|overall|ignor\w+|revers\w+|flips|alone|before|without|from)\b)"
ONLY_CRUDE = rf"(?=.*{CRUDE_WORDS})(?!.*{ADJUSTED_WORDS})"
ONLY_ADJUSTED = rf"(?=.*{ADJUSTED_WORDS})(?!.*{CRUDE_WORDS})(?!.*\b(?:from|before)\b)"
BOUND = (
    r"(?=.*(?:\b(?:intervals?|ci|between|compatible|consistent|bounds?|limits?|rang\w+|least|most|as \w+ as"
    r"|allow|within about|up to|below|above|beyond|exceed\w*|rule out|excludes?)\b|\bthan \W?[0-9]"
    r"|[0-9]%? ?\w{0,6} ?(?:to|[-–,]) ?[-−+]?[0-9]))"
)
MARGIN = r"(?=.*(?:±|\bto within|\bmargin|plus or minus|give or take))"
ON_ADJUSTING = r"(?=.*\b(?:adjust|allow|control|account|crude))(?=.*\bby\b)"
ON_TESTS = r"(?=.*\b(?:hypothes|test|analys|result|association|comparison|finding|of the))"
AS_A_STEP = (
    r"(?=.*\b(?:(?:per|each|every|an?) (?:\w+ )?(?:{words})"
    r"|(?:{words}) (?:\w+ )?(?:more|extra|additional|units|of|\w+er))\b)"
)
OTHER_WORDS = {"whole_sample": ["all", "whole", "full"], "risk_ratio": ["risk", "rr", "likely", "rate", "often"]}
STEPS = {
    5: "5|five",
    10: "10|ten|decades?|cm|centimet\\w+",
    20: "20|twenty",
    100: "100|hundred",
    1000: "1,?000|thousand",
}
"""The steps of an exposure by which prose often multiplies a slope, with their words."""


def given_by(study: Study) -> list[str]:
    """Return the texts whose figures prose may repeat freely: the question, the columns and the numbers of rows."""
    explored, sealed = study.sealed.exploration_rows, study.sealed.confirmation_rows
    return [study.question or "", *study.kinds, f"{explored} {sealed} {explored + sealed}"]


def subjects_of(results: Sequence[HypothesisResult]) -> Subjects:
    """Return what prose calls each result: its id, its exposure, its groups, or an outcome that it alone has.

    A name's longest word that no other column has will do for the name.
    """
    tests = {result.id: result.planned.test for result in results}
    outcomes = Counter(test.outcome for test in tests.values())
    words = Counter(
        word for name in {name for test in tests.values() for name in test.columns} for word in words_in(name)
    )

    def names(column: str) -> list[str]:
        own = [word for word in words_in(column) if words[word] == 1 and len(word) > 3]
        return [column, *sorted(own, key=len)[-1:]]

    return {
        key: [key, *names(str(test.exposure or test.before)), *test.arms]
        + (names(test.outcome) if outcomes[test.outcome] == 1 else [])
        for key, test in tests.items()
    }


def further_effects(result: HypothesisResult) -> dict[str, Effect]:
    """Return each estimate of the result but the main one, by its group or its name in `results.json`."""
    found = result.found
    effects = {
        **found.risks,
        **({"within": found.slopes.within, "between": found.slopes.between} if found.slopes else {}),
        **{name: variant.effect for name, variant in found.sensitivity.items()},
        "whole_sample": result.single and result.context.whole,
        **found.strata,
        **found.groups,
    }
    return {name: effect for name, effect in effects.items() if effect}


def group_rows(result: HypothesisResult) -> Rows | None:
    """Return the result's table of groups, whose rows start with their labels, such as `male`."""
    if not (groups := result.context.groups):
        return None
    test = result.planned.test
    names = re.compile("|".join(re.escape(f"{name}: ") for name in (test.exposure, test.by) if name) or "^$")
    return Rows(list(groups.columns), [[names.sub("", str(label)), *cells] for label, *cells in groups.rows])


def known_facts(results: Sequence[HypothesisResult], state: TeamState, given: Iterable[str] = ()) -> list[Fact]:
    texts = [*given, *(result.planned.in_words() for result in results)]
    facts = [*facts_in("\n".join(texts), {}), *(fact for result in results for fact in _of_result(result))]
    for made in state.explorations:
        facts += facts_of_table(Rows(made.columns, made.rows), {})
    significant = sum(result.p_adjusted is not None and result.p_adjusted < ALPHA for result in results)
    tallies = {**Counter(result.verdict[:7] for result in results), "signifi": significant}
    claims = [result for result in results if not result.planned.hypothesis.sensitivity]
    named = "|".join({*tallies, "support", "contrad", "inconcl"})
    return [
        *facts,
        *(Fact(0), Fact(1), Fact(ALPHA, "p", cue=r"(?=.*(?:threshold|level))")),
        *(Fact(count, cue=ON_TESTS, unless=rf"(?!.*\bof\b)(?=.*(?:{named}))") for count in (len(results), len(claims))),
        *(Fact(count, cue=rf"(?=.*{word})") for word, count in tallies.items()),
    ]


def _of_result(result: HypothesisResult) -> Iterator[Fact]:
    found, base = result.found, Fact(0, about=frozenset({result.id}))
    yield from _of_rows(result, base)
    yield from (replace(base, value=p, role="p") for p in (result.p_adjusted, found.p_curved) if p is not None)
    is_moved = found.crude and found.adjusted and found.crude != found.adjusted
    if found.adjusted:
        yield from _of_effect(found.adjusted, result, replace(base, unless=ONLY_CRUDE if is_moved else ""))
    if found.crude and found.adjusted and is_moved:
        yield from _of_effect(found.crude, result, replace(base, cue=CRUDE, unless=ONLY_ADJUSTED))
        shift, moved = found.adjusted.estimate - found.crude.estimate, replace(base, cue=ON_ADJUSTING)
        yield replace(moved, value=shift)
        if found.crude.estimate and not result.no_effect:
            yield replace(moved, value=100 * shift / found.crude.estimate, role="share")
    for name, effect in further_effects(result).items():
        if name == "risk_difference":
            yield from _of_risk_difference(effect, base)
        elif among := next((frozenset(labels) for labels in (found.strata, found.groups) if name in labels), None):
            yield from _of_effect(effect, result, replace(base, groups=(Group(name, among),)))
        else:
            yield from _of_effect(effect, result, replace(base, cue=_any_word_of(name)))
    for name, effect in found.terms.items():
        if not set(words_in(str(result.planned.test.exposure))) <= set(words_in(name)):
            yield from _of_effect(effect, result, replace(base, cue=_any_word_of(name) + r"(?=.*coefficient)"))
    if table := group_rows(result):
        yield from facts_of_table(table, {}, base.about)
    yield from (replace(fact, about=base.about, label="") for fact in facts_in(" ".join(result.warnings), {}))


def _any_word_of(name: str) -> str:
    words = OTHER_WORDS.get(name) or [word[:5] for word in words_in(name)]
    return rf"(?=.*\b(?:sensitivity|{'|'.join(map(re.escape, words))}))"


def _of_rows(result: HypothesisResult, base: Fact) -> Iterator[Fact]:
    found = result.found
    total = found.n + (left_out := sum(found.left_out.values()))
    yield replace(base, value=total, label="total")
    for count, label in ((found.n, "used"), *((count, "missing") for count in (left_out, *found.left_out.values()))):
        yield replace(base, value=count, label=label)
        yield replace(base, value=100 * count / (total or 1), role="share", label=label, share_of=count)
    yield from (replace(base, value=variant.n, cue=_any_word_of(name)) for name, variant in found.sensitivity.items())
    yield replace(base, value=found.imputed, cue=_any_word_of("imputation"))
    if dropout := found.dropout:
        yield from (replace(base, value=dropout.subjects), replace(base, value=dropout.left))
        yield replace(base, value=100 * dropout.left / dropout.subjects, role="share", share_of=dropout.left)


def _of_risk_difference(effect: Effect, base: Fact) -> Iterator[Fact]:
    for fact in _with_bounds(effect, replace(base, cue=r"(?=.*\b(?:risks?|points?)\b)")):
        yield from (fact, replace(fact, value=100 * fact.value), replace(fact, value=100 * fact.value, role="share"))


def _with_bounds(effect: Effect, base: Fact) -> Iterator[Fact]:
    yield replace(base, value=effect.estimate, label="estimate")
    yield from (replace(base, value=bound, cue=base.cue + BOUND, label="bound") for bound in effect.ci)
    yield replace(base, value=(effect.ci[1] - effect.ci[0]) / 2, cue=base.cue + MARGIN, label="bound")


def _of_effect(effect: Effect, result: HypothesisResult, base: Fact) -> Iterator[Fact]:
    yield replace(base, value=effect.p, role="p")
    steps = {} if result.planned.test.arms else STEPS
    for step, words in {1: "", **steps}.items():
        stepped = replace(base, cue=base.cue + (rf"(?=.*(?<![\w.])(?:{words})\b(?!\.[0-9]))" if words else ""))
        if words:
            yield replace(base, value=step, cue=AS_A_STEP.format(words=words))
        for fact in _with_bounds(effect, stepped):
            if not result.no_effect:
                yield replace(fact, value=fact.value * step)
            elif 0 < fact.value < 10 ** (100 / step):
                ratio = fact.value**step
                yield from (replace(fact, value=ratio), replace(fact, value=100 * (ratio - 1), role="share"))
                if fact.label == "estimate":
                    yield replace(fact, value=ratio, label="ratio")
