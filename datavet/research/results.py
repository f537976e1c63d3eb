"""A confirmatory result: its verdict, and its figures in words."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, Literal

from datavet.records import Record
from datavet.research.descriptives import Listing
from datavet.research.hypotheses.planned import PlannedTest
from datavet.research.hypotheses.wording import measure_of, method_of
from datavet.research.model_notes import model_remarks, model_warnings
from datavet.research.rounding import interval, number, p_text, rounded, with_interval
from datavet.research.statistics.assumptions import is_bent
from datavet.research.statistics.design import Specification
from datavet.research.statistics.effects import Effect
from datavet.research.statistics.estimation import Estimate
from datavet.text.translation import N_, _

ALPHA = 0.05
Verdict = Literal["supported", "contradicted", "negligible", "inconclusive", "sensitivity"]
VERDICTS = (N_("supported"), N_("contradicted"), N_("negligible"), N_("inconclusive"))


class Context(Record):
    """What a report gives beside a result. None of it affects the verdict."""

    whole: Effect | None = None
    """The estimate on all rows, those that suggested the hypothesis included."""
    whole_n: int = 0
    groups: Listing | None = None
    baseline: Listing | None = None


class HypothesisResult(Record):
    id: str
    planned: PlannedTest
    found: Estimate
    p_adjusted: float | None
    held_back: bool = False
    """Whether only the failure of the primary hypothesis keeps this one from being significant."""
    context: Context = Context()

    @property
    def no_effect(self) -> int:
        """The estimate that means no association: 0 for a difference, and 1 for a ratio."""
        return 0 if self.planned.scale == "difference" else 1

    @property
    def rows(self) -> str:
        """Which rows were tested: "confirmation" or "all"."""
        return "confirmation" if self.planned.sealed_by else "all"

    @property
    def fitted(self) -> Specification:
        """The model that gave the estimate: the planned one, unless that failed."""
        return self.found.fitted or self.planned.test

    @property
    def estimate_for(self) -> Literal["subject", "population"] | None:
        """Whom the estimate describes. None for independent rows, where the question does not arise."""
        if not (test := self.fitted).cluster:
            return None
        return "subject" if test.levels or test.cluster in test.adjust_for else "population"

    @property
    def single(self) -> Effect | None:
        """The one estimate that describes the association. Groups and curves have none."""
        return None if self.planned.test.is_joint else self.found.adjusted

    @property
    def verdict(self) -> Verdict:
        effect, stated = self.found.adjusted, self.planned.hypothesis
        if stated.sensitivity:
            return "sensitivity"
        if not effect or self.p_adjusted is None:
            return "inconclusive"
        if smallest := stated.smallest_effect:
            low, high = sorted((1 / smallest, smallest)) if self.no_effect else (-smallest, smallest)
            if low < effect.ci[0] and effect.ci[1] < high:
                return "negligible"
        if self.p_adjusted >= ALPHA:
            return "inconclusive"
        sign = "positive" if effect.estimate > self.no_effect else "negative"
        return "supported" if stated.direction in (None, sign) else "contradicted"

    @property
    def verdict_shown(self) -> str:
        return _("sensitivity analysis") if self.verdict == "sensitivity" else _(self.verdict)

    @property
    def reversal(self) -> bool:
        """Whether adjusting turned the sign, with at least one of the two estimates significant."""
        crude, adjusted = self.found.crude, self.single
        if not crude or not adjusted:
            return False
        turned = (crude.estimate - self.no_effect) * (adjusted.estimate - self.no_effect) < 0
        return turned and min(crude.p, adjusted.p) < ALPHA

    @property
    def measure(self) -> str:
        return measure_of(self.planned.test)

    @property
    def method(self) -> str:
        return method_of(self.fitted, self.found.is_a_small_table, self.found.widened_by)

    def summary(self) -> str:
        """Return the estimate, its interval and its p-value as a phrase."""
        found, effect = self.found, self.found.adjusted
        if not effect:
            point = _("{measure} {estimate}, with no p-value", measure=self.measure, estimate=number(found.point or 0))
            return _("no estimate") if found.point is None else point
        p = (
            f"p {p_text(effect.p)}"
            if self.p_adjusted is None or self.held_back
            else _("corrected p {p}", p=p_text(self.p_adjusted))
        )
        if found.groups or len(found.strata) > 2:
            return _("{p} for all groups together", p=p)
        if self.planned.test.curve:
            bent = (
                _(", and p {p} against a straight line", p=p_text(found.p_curved)) if found.p_curved is not None else ""
            )
            return _("{p} for any association", p=p) + bent
        return _(
            "{measure} {estimate}, 95% interval {interval}, {p}",
            measure=self.measure,
            estimate=rounded(effect)[0],
            interval=interval(effect),
            p=p,
        )

    @property
    def warnings(self) -> list[str]:
        """What makes the verdict itself doubtful: something that the test ignores, or an analysis that disagrees."""
        test, found = self.planned.test, list(self.planned.cautions)
        if is_bent(self.found.checks):
            found.append(
                _(
                    "The association with {name} bends, and a straight line misdescribes it. "
                    "Test it with `shape: curve`.",
                    name=repr(test.exposure),
                )
            )
        if self.found.checks.get("p_proportional_hazards", 1) < 0.01:
            found.append(
                _(
                    "The hazards are not proportional: the ratio changes over {name}, and this is only its average.",
                    name=repr(test.duration),
                )
            )
        return [*found, *model_warnings(self.found, self.fitted)]

    def notes(self, with_values: bool = True) -> list[str]:
        """Return what a reader must know to interpret the result, the warnings first.

        Without `with_values`, no note quotes a cell.
        """
        return [*self.warnings, *self.remarks(with_values)]

    def remarks(self, with_values: bool = True) -> Iterator[str]:
        found, test = self.found, self.planned.test
        if self.reversal and found.crude and found.adjusted:
            yield _(
                "Reversal: the estimate is {crude} before adjusting and {adjusted} after, so the overall comparison "
                "points the other way.",
                crude=rounded(found.crude)[0],
                adjusted=rounded(found.adjusted)[0],
            )
        yield from found.notes
        if self.verdict == "inconclusive" and self.p_adjusted is not None and found.adjusted:
            yield from self._why_inconclusive(found.adjusted)
        if "poisson_low" in found.checks:
            yield _(
                "Here they were widened. Plain Poisson errors would give {low} to {high}.",
                low=number(found.checks["poisson_low"]),
                high=number(found.checks["poisson_high"]),
            )
        if found.strata and with_values:
            yield _(
                "The estimate compares {name} {last} with {first}.",
                name=test.by,
                last=test.by_levels[-1],
                first=test.by_levels[0],
            )
        if len(found.strata) > 2:
            yield _("The p-value is for all the groups together.")
        yield from model_remarks(found, self.fitted)

    def _why_inconclusive(self, effect: Effect) -> Iterator[str]:
        if self.held_back:
            yield _("This could be supported only if the primary hypothesis were, and it is not.")
        elif effect.p < ALPHA:
            yield _(
                "The interval is for this test alone. The result does not survive the correction for the other tests."
            )
        effects = list(self.found.groups.values()) or [at_point for __, at_point in self.found.curve] or [effect]
        measure = self.measure
        if len(self.found.strata) > 2:
            measure = _("{measure} of the last group and the first", measure=measure)
        low, high = (
            min(effects, key=lambda part_effect: part_effect.ci[0]),
            max(effects, key=lambda part_effect: part_effect.ci[1]),
        )
        yield _(
            "The data still allow any {measure} from {low} to {high}.",
            measure=measure,
            low=rounded(low)[1],
            high=rounded(high)[2],
        )

    @property
    def on_all_rows(self) -> str | None:
        """The estimate on the whole table in words, if only its sealed rows were tested."""
        if not (whole := self.context.whole):
            return None
        figures = f"p {p_text(whole.p)}" if self.planned.test.is_joint else with_interval(whole)
        return _(
            "{figures}. This may flatter, since half of these rows suggested the hypothesis. It confirms nothing",
            figures=figures,
        )

    def content(self) -> dict[str, Any]:
        """Return the result's entry in `results.json`."""
        found, effect, whole = self.found, self.single, self.context.whole
        crude = None if self.planned.test.is_joint else found.crude

        def each_of(effects: dict[str, Effect]) -> dict[str, Any]:
            return {name: vars(part_effect) for name, part_effect in effects.items()}

        no_estimate = {"estimate": None, "ci": None} if self.planned.test.is_joint else {}
        return {
            "id": self.id,
            "hypothesis": self.planned.hypothesis.model_dump(mode="json"),
            "in_words": self.planned.in_words(),
            "rows": self.rows,
            "n": found.n,
            "left_out": found.left_out,
            "method": self.method,
            "scale": self.planned.scale,
            "estimate": effect.estimate if effect else found.point,
            "ci": effect and effect.ci,
            "p": found.adjusted and found.adjusted.p,
            "p_adjusted": self.p_adjusted,
            "p_curved": found.p_curved,
            "crude_estimate": crude and crude.estimate,
            "crude_ci": crude and crude.ci,
            "reversal": self.reversal,
            "strata": each_of(found.strata),
            "groups": each_of(found.groups),
            "curve": [{"at": at, "estimate": at_point.estimate, "ci": at_point.ci} for at, at_point in found.curve],
            **each_of(found.risks),
            "coefficients": each_of(found.terms),
            "checks": found.checks,
            "model": "mixed" if self.fitted.levels else "regression",
            "estimate_for": self.estimate_for,
            "random": {"intercepts": self.fitted.levels, "slopes": self.fitted.random} if self.fitted.levels else None,
            "steps_down": found.steps_down,
            "within": found.slopes and vars(found.slopes.within),
            "between": found.slopes and vars(found.slopes.between),
            "slopes_disagree": found.slopes and found.slopes.disagree,
            "dropout": found.dropout and asdict(found.dropout),
            "imputed": found.imputed,
            "sensitivity": {
                name: {"n": analysis.n, **vars(analysis.effect), **no_estimate, "disagrees": analysis.disagrees}
                for name, analysis in found.sensitivity.items()
            },
            "whole_sample": whole and {"n": self.context.whole_n, **vars(whole), **no_estimate},
            "verdict": self.verdict,
            "warnings": self.warnings,
            "notes": self.notes(),
        }
