"""A test in words: what it claims, what it measures and how."""

from collections.abc import Callable, Sequence

from datavet.research.hypotheses.conditions import Condition
from datavet.research.statistics.design import Specification
from datavet.text.formatting import capitalised, listed
from datavet.text.translation import N_, _

MODELS = {
    "gaussian": N_("Least squares"),
    "binomial": N_("Logistic regression"),
    "poisson": N_("Poisson regression"),
    "ordinal": N_("Proportional odds regression"),
    "lognormal": N_("Least squares on logarithms"),
    "cox": N_("Cox regression"),
}
MIXED_MODELS = {
    "gaussian": N_("Linear mixed model (REML)"),
    "lognormal": N_("Linear mixed model on logarithms (REML)"),
    "binomial": N_("Mixed logistic regression (Laplace)"),
    "poisson": N_("Mixed Poisson regression (Laplace)"),
    "ordinal": N_("Mixed proportional odds regression (Laplace)"),
}
RATIOS = {
    "binomial": N_("odds ratio"),
    "ordinal": N_("odds ratio"),
    "poisson": N_("ratio of mean counts"),
    "lognormal": N_("ratio of geometric means"),
    "cox": N_("hazard ratio"),
}
CONTRASTS = {
    "positive": N_("{outcome} is higher where {exposure} is {first} than where it is {second}"),
    "negative": N_("{outcome} is lower where {exposure} is {first} than where it is {second}"),
    None: N_("{outcome} differs where {exposure} is {first} from where it is {second}"),
}
SLOPES = {
    "positive": N_("{outcome} rises with {exposure}"),
    "negative": N_("{outcome} falls with {exposure}"),
    None: N_("{outcome} is associated with {exposure}"),
}
CHANGES = {
    "positive": N_("{outcome} is higher than {before}"),
    "negative": N_("{outcome} is lower than {before}"),
    None: N_("{outcome} differs from {before}"),
}
MODIFIED_BETWEEN = {
    "positive": N_("{association} is more positive where {by} is {last} than {first}"),
    "negative": N_("{association} is more negative where {by} is {last} than {first}"),
}
MODIFIED = {
    "positive": N_("{association} is more positive by {by}"),
    "negative": N_("{association} is more negative by {by}"),
    None: N_("{association} differs by {by}"),
}


def claim_of(test: Specification, direction: str | None, conditions: Sequence[Condition], with_values: bool) -> str:
    """Return the hypothesis as a sentence."""

    def shown(label: object) -> str:
        return str(label) if with_values else _("(withheld)")

    claim = _claim(test, direction, shown)
    if test.adjust_for:
        claim = _("{claim}, allowing for {names}", claim=claim, names=listed(test.adjust_for, 12))
    if conditions:
        subset = (
            str(condition) if with_values else _("{name} meets a condition", name=condition.column)
            for condition in conditions
        )
        claim = _("{claim}, among rows where {conditions}", claim=claim, conditions=listed(subset))
    starts_with_a_column = not test.exposure or (not test.by and _outcome(test, shown) == test.outcome)
    return f"{claim if starts_with_a_column else capitalised(claim)}."


def _outcome(test: Specification, shown: Callable[[object], str]) -> str:
    name = test.outcome
    if test.duration:
        return _(
            "the hazard over {time} that {name} is {event}", time=test.duration, name=name, event=shown(test.event)
        )
    if test.event is not None:
        name = _("the chance that {name} is {event}", name=name, event=shown(test.event))
    if test.offset:
        return _("the rate of {name} per unit of {offset}", name=name, offset=test.offset)
    return _("the change from {before} to {name}", before=test.before, name=name) if test.before else name


def _claim(test: Specification, direction: str | None, shown: Callable[[object], str]) -> str:
    names = {"outcome": _outcome(test, shown), "exposure": test.exposure}
    sides = dict(zip(("first", "second"), map(shown, test.contrast or ()), strict=False))
    if not test.exposure:
        return _(CHANGES[direction], outcome=test.outcome, before=test.before)
    if test.by:
        association = _("the association of {outcome} with {exposure}", **names)
        association += _(" ({first} against {second})", **sides) if sides else ""
        if test.by_levels and direction:
            first, last = shown(test.by_levels[0]), shown(test.by_levels[-1])
            return _(MODIFIED_BETWEEN[direction], association=association, by=test.by, first=first, last=last)
        return _(MODIFIED[direction], association=association, by=test.by)
    if test.groups:
        return _("{outcome} differs among the {count} groups of {exposure}", count=len(test.groups), **names)
    if test.curve:
        return _("{outcome} is associated with {exposure}, along a curve", **names)
    return _((CONTRASTS if sides else SLOPES)[direction], **names, **sides)


def scale_of(test: Specification) -> str:
    """Return what the model's effects are, such as "odds ratio". Only counts over an offset have rates."""
    if test.family == "gaussian":
        if not test.exposure:
            return _("mean change")
        return _("difference") if test.arms or test.curve else _("slope")
    if test.family == "poisson" and (test.offset or test.event is not None):
        return _("rate ratio") if test.offset else _("risk ratio")
    return _(RATIOS[test.family])


def measure_of(test: Specification) -> str:
    """Return what the tested estimate is, such as "slope for age"."""
    if test.by and test.family == "gaussian":
        if test.by_levels and not test.contrast:
            return _("difference between the slopes")
        return (
            _("difference in differences")
            if test.contrast and test.by_levels
            else _("difference between the associations")
        )
    if test.by:
        return _("ratio between the associations (each as {scale})", scale=scale_of(test))
    if test.arms or test.curve or not test.exposure:
        return scale_of(test)
    return _("{scale} for {name}", scale=scale_of(test), name=test.exposure)


def method_of(test: Specification, is_a_small_table: bool = False, widened_by: str | None = None) -> str:
    """Return the model and its standard errors."""
    is_plain_pairs = test.family == "gaussian" and not test.exposure and test.columns == [test.outcome, test.before]
    if is_plain_pairs and not test.impute:
        return _("Paired t-test")
    parts = [
        test.levels and _("a random intercept for each {names}", names=listed(test.levels)),
        test.levels and test.random and _("a random slope for {names}", names=listed(test.random, 10)),
        test.impute and _("multiple imputation by Rubin's rules"),
        test.duration and _("Efron's method for ties"),
        test.before and _("the change from {name} as the outcome", name=test.before),
        test.offset and _("the logarithm of {name} as an offset", name=test.offset),
        test.weights and _("{name} as sampling weights", name=test.weights),
        test.frequency and _("{name} as the number of cases in each row", name=test.frequency),
        test.curve and _("a natural cubic spline of {name}", name=test.exposure),
        test.gls and _("generalised least squares for the dependence between rows"),
        _("Poisson or quasi-Poisson errors") if is_a_small_table else _errors(test, widened_by),
        test.is_joint and _("a joint test of the terms of {name}", name=test.exposure),
        len(test.by_levels) > 2 and _("a joint test of the interaction with {name}", name=test.by),
    ]
    model = (MIXED_MODELS if test.levels else MODELS)[test.family]
    return _("{model} with {parts}", model=_(model), parts=listed(filter(None, parts), 10))


def _errors(test: Specification, widened_by: str | None) -> str:
    if widened_by:
        return _("robust errors over {name}", name=widened_by)
    if test.levels:
        return _("Satterthwaite's degrees of freedom") if test.is_linear else _("between-within degrees of freedom")
    by_cluster = _("errors clustered by {name}", name=test.cluster)
    in_time = _("errors for autocorrelation over {name}", name=test.time)
    if test.cluster and test.time in test.labels:
        return _("{first} (with under five clusters, {second})", first=by_cluster, second=in_time)
    if test.cluster and test.time:
        return _("{first} or {second}, the wider of those that the rows allow", first=by_cluster, second=in_time)
    if test.cluster or test.time:
        return by_cluster if test.cluster else in_time
    if test.family in ("binomial", "ordinal", "cox") and not test.weights:
        return _("Wald errors")
    return _("HC3 robust errors") if test.exposure else _("HC2 robust errors")
