"""The report's methods paragraph, its limits, and what the checks of assumptions found."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from platform import python_version

from datavet.research.report.report_input import ReportInput
from datavet.research.results import ALPHA, HypothesisResult
from datavet.research.rounding import number, p_text
from datavet.research.statistics.assumptions import is_bent
from datavet.text.formatting import counted, listed, numeral
from datavet.text.front_ends import front_end
from datavet.text.translation import _
from datavet.version import __version__

LIBRARIES = ("statsmodels", "scipy", "numpy", "pandas")


def software() -> dict[str, str]:
    return {"datavet": __version__, "Python": python_version(), **{name: version(name) for name in LIBRARIES}}


def methods_paragraph(given: ReportInput) -> str:
    """Return how the results were had, as a paper's methods section would say it."""
    return " ".join([*_origins(given), *_models(given.confirmed.results), *_corrections(given), _programs()])


def _origins(given: ReportInput) -> Iterator[str]:
    results, sealed = given.confirmed.results, given.study.sealed
    if rules := dict.fromkeys(str(result.planned.sealed_by) for result in results if result.planned.sealed_by):
        yield _(
            "Of {total} rows, {part} was sealed before any association was looked at. Hypotheses that came from the "
            "other rows were tested on the sealed ones only.",
            total=numeral(sealed.exploration_rows + sealed.confirmation_rows),
            part=listed(rules),
        )
    if stated := [result.id for result in results if not result.planned.sealed_by]:
        yield _("Hypotheses that were stated beforehand ({ids}) were tested on all rows.", ids=listed(stated, 20))
    yield _("The plan was frozen before testing, under the hash {hash}.", hash=given.confirmed.plan_hash[:16])


def _models(results: Sequence[HypothesisResult]) -> Iterator[str]:
    for result in (other for other in results if not other.planned.objection):
        test = result.planned.test
        adjusted = _(", adjusted for {names}", names=listed(test.adjust_for, 50)) if test.adjust_for else ""
        yield f"{result.id}: {result.method}{adjusted}."
    if any(result.found.risks for result in results):
        yield _("Risk differences and risk ratios were standardised over the rows, with errors by the delta method.")
    imputed = [result for result in results if result.found.imputations]
    for result in imputed:
        test = result.planned.test
        yield _(
            "For {id}, missing values were imputed {count} times by chained equations, from {names}.",
            id=result.id,
            count=result.found.imputations,
            names=listed([*test.columns, *test.auxiliary], 50),
        )
    if imputed:
        yield _("Other rows with a missing value in a test's columns were left out of it.")
    else:
        yield _("Rows with a missing value in a test's columns were left out of it.")


def _corrections(given: ReportInput) -> Iterator[str]:
    confirmed = given.confirmed
    claims = {result.planned.key for result in confirmed.results if result.p_adjusted is not None}
    primary = next((result for result in confirmed.results if result.planned.hypothesis.primary), None)
    yield _("p-values are two-sided.")
    if primary and confirmed.before_primary:
        yield _(
            "{id} was named primary after earlier runs on this file, so it was corrected for their {tests}.",
            id=primary.id,
            tests=counted(len(confirmed.before_primary), "test"),
        )
    elif primary:
        yield _("{id} was primary, and was tested at the full 5%.", id=primary.id)
    if others := len(claims - {primary and primary.planned.key}):
        tests = _("this run's {tests}", tests=counted(others, "other test") if primary else counted(others, "test"))
        if earlier := len(confirmed.earlier_p_values):
            tests += _(" and {tests} that earlier runs made on this file", tests=counted(earlier, "different test"))
        yield _("Holm's method corrected for {tests}.", tests=tests)
    if others and primary:
        yield _("Those could be supported only if the primary one was.")
    if any(result.planned.hypothesis.sensitivity for result in confirmed.results):
        yield _("Sensitivity analyses claim nothing, and were not counted.")
    yield _("A claim needs a corrected p-value under 0.05. Each 95% interval is for its own test alone.")


def _programs() -> str:
    return _(
        "The analysis used {programs}.",
        programs=listed((f"{name} {release}" for name, release in software().items()), 9),
    )


def checks_in_words(result: HypothesisResult) -> Iterator[str]:
    """Yield a sentence for each check of the result's assumptions."""
    checks = result.found.checks
    if (p := checks.get("p_proportional_hazards")) is not None:
        finding = _("the ratio seems to change over time") if p < ALPHA else _("no sign against it")
        yield _("Proportional hazards, by Schoenfeld's residuals: {finding} (p {p}).", finding=finding, p=p_text(p))
    if (p := checks.get("p_curved")) is not None:
        finding = _("it bends") if is_bent(checks) else _("it may bend") if p < ALPHA else _("no sign against it")
        yield _("A straight line, against a spline: {finding} (p {p}).", finding=finding, p=p_text(p))
    for level, name in zip(("subject", "outer"), result.fitted.levels, strict=False):
        if (spread := checks.get(f"{level}_sd")) is not None:
            yield _(
                "The intercepts of the {count} values of {name} have a standard deviation of {spread}.",
                count=numeral(round(checks[f"{level}_count"])),
                name=name,
                spread=number(round(spread, 6)),
            )
    if "dispersion" in checks:
        yield _("The counts vary {ratio} times as much as a Poisson law says.", ratio=number(checks["dispersion"]))
    if (skewness := checks.get("skewness")) is not None:
        yield _("The residuals have a skewness of {value}.", value=numeral(skewness, "z.1f"))
        if abs(skewness) > 2:
            yield _("A few extreme values weigh heavily. For a positive outcome, consider `family: lognormal`.")
    if "effective_rows" in checks:
        yield _("With their weights, the rows are worth about {count}.", count=numeral(round(checks["effective_rows"])))
    if "lowest_odds_ratio" in checks:
        yield _(
            "Proportional odds: fitted at each cut of the scale, the estimate runs from {low} to {high}.",
            low=number(checks["lowest_odds_ratio"]),
            high=number(checks["highest_odds_ratio"]),
        )


def literature(given: ReportInput) -> str:
    if (works := given.state.works) is not None:
        return _("A literature search returned {works}.", works=counted(len(works), "work"))
    if given.search:
        return _("No literature search was made: no service answered, or none was asked.")
    if front_end().has_buttons:
        return _("No literature search was made.")
    return _("No literature search was made: --search was off.")


def limits(given: ReportInput) -> Iterator[str]:
    state, results = given.state, given.confirmed.results
    yield from given.warnings
    if randomised := [result.id for result in results if result.planned.hypothesis.randomised]:
        yield _(
            "The exposure of {ids} was stated to be randomised, so its estimate may be read as an effect. Rows that "
            "were left out can still bias it.",
            ids=listed(randomised, 20),
        )
    if len(randomised) < len(results):
        yield _(
            "These are associations. Unless the exposure was assigned at random, something that was not allowed "
            "for may explain them."
        )
    if any(result.verdict == "inconclusive" and result.p_adjusted is not None for result in results):
        yield _(
            "An inconclusive result is no evidence that there is no association: its interval shows what "
            "remains possible."
        )
    if state.explorations or state.figures or state.requests:
        yield _(
            "Exploratory work used the exploration rows after the results were known. It is not corrected for the "
            "number of looks, and confirms nothing."
        )
