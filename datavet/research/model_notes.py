"""What a result says of its subjects and its missing values. No sentence here quotes a cell."""

from collections.abc import Iterator

from datavet.research.rounding import number, p_text, with_interval
from datavet.research.statistics.design import Specification
from datavet.research.statistics.estimation import Estimate, Sensitivity
from datavet.research.statistics.mixed import LARGE_DEVIATION
from datavet.text.formatting import numeral
from datavet.text.translation import N_, _

ANALYSES = {"imputation": N_("multiple imputation"), "mixed_model": N_("a mixed model")}


def model_warnings(found: Estimate, test: Specification) -> Iterator[str]:
    """Yield what must stand beside the verdict. `test` is the model that was fitted."""
    if (slopes := found.slopes) and slopes.disagree:
        yield _(
            "The association within each {subject} is {within}, and that between them is {between}. These disagree "
            "(p {p}). The estimate and the verdict come from a model that takes them as one.",
            subject=repr(test.subject),
            within=with_interval(slopes.within),
            between=with_interval(slopes.between),
            p=p_text(slopes.p),
        )
    for name, analysis in found.sensitivity.items():
        if analysis.disagrees:
            yield _(
                "A sensitivity analysis with {method} disagrees: it gives {figures}. The result depends on what "
                "is missing.",
                method=_(ANALYSES[name]),
                figures=_figures(analysis, test),
            )
    if "error_ratio" in found.checks and not found.widened_by and test.is_as_stated and test.is_linear:
        yield _(
            "The values of {name} differ more than these random effects allow: a robust error is {ratio} times as "
            "large. Add a random slope, or leave `random` out.",
            name=repr(test.levels[-1]),
            ratio=number(found.checks["error_ratio"]),
        )
    if test.family in ("binomial", "ordinal") and found.checks.get("largest_sd", 0) > LARGE_DEVIATION:
        yield _(
            "Subjects differ so much that most have one outcome throughout. Laplace's approximation is then poor, and "
            "the estimate may be far off. Leave `random` out to get the population's odds ratio."
        )
    if "shared_periods" in found.checks:
        yield _(
            "The exposure and the outcome both move with {name}, which has too few values to tell that from chance. "
            "Put it in `adjust_for` and `categorical`.",
            name=repr(test.time),
        )


def model_remarks(found: Estimate, test: Specification) -> Iterator[str]:
    yield from found.steps_down
    if not found.adjusted:
        return
    if test.cluster:
        yield _whom_it_describes(test)
    if found.widened_by:
        yield _(
            "The values of {name} differ more than the mixed model allows, so its errors were replaced by robust ones.",
            name=repr(found.widened_by),
        )
    yield from _about_dropout(found, test)
    if found.imputations:
        yield _(
            "Missing values in {rows} rows were imputed {count} times. That assumes that the other columns explain "
            "which values are missing.",
            rows=numeral(found.imputed),
            count=found.imputations,
        )
    for name, analysis in found.sensitivity.items():
        if not analysis.disagrees:
            yield _(
                "A sensitivity analysis with {method} agrees: it gives {figures}.",
                method=_(ANALYSES[name]),
                figures=_figures(analysis, test),
            )


def _figures(analysis: Sensitivity, test: Specification) -> str:
    p = f"p {p_text(analysis.effect.p)}"
    return p if test.is_joint else f"{with_interval(analysis.effect)}, {p}"


def _whom_it_describes(test: Specification) -> str:
    if test.cluster in test.adjust_for:
        return _("The estimate is for a subject: it compares rows of the same {name}.", name=repr(test.cluster))
    if not test.levels:
        return _("The estimate is for the population: it compares averages over all subjects' observed rows.")
    if test.is_linear:
        return _("The estimate is for a typical subject. In a linear model, that is also the subjects' average.")
    if test.family == "poisson":
        return _("The estimate is for a typical subject, and may differ from the ratio of the population's means.")
    return _("The estimate is for a typical subject. The odds ratio for the population is nearer to 1.")


def _about_dropout(found: Estimate, test: Specification) -> Iterator[str]:
    if not (dropout := found.dropout) or not dropout.left:
        return
    said = [
        _(
            "Dropout: {left} of {subjects} subjects have no outcome at the end of the follow-up in {visit}.",
            left=numeral(dropout.left),
            subjects=numeral(dropout.subjects),
            visit=repr(test.visit),
        )
    ]
    if not test.calendar:
        said.append(_("If that counts the time since entry, they include any who entered too late to finish."))
    if not (difference := dropout.difference):
        said.append(_("Too few left after a visit to tell whether that depends on earlier outcomes."))
    elif not dropout.depends_on_outcome:
        said.append(_("There is no sign that it depends on earlier outcomes (p {p}).", p=p_text(difference.p)))
    else:
        said.append(
            _(
                "It depends on earlier outcomes: subjects left more often after a high one (p {p}).",
                p=p_text(difference.p),
            )
            if difference.estimate > 0
            else _(
                "It depends on earlier outcomes: subjects left more often after a low one (p {p}).",
                p=p_text(difference.p),
            )
        )
        said.append(
            _("The estimate allows for that, but not for dropout that depends on outcomes which were never seen.")
            if test.levels or found.imputations
            else _("This model does not allow for that, so its estimate may be biased.")
        )
    yield " ".join(said)
