"""A confirmatory result: its verdict, and its figures in words."""

import math
from typing import Any, Literal

from datavet.records import Record
from datavet.research.hypotheses.planning import PlannedTest
from datavet.research.statistics.estimation import Effect, Estimate

ALPHA = 0.05
Verdict = Literal["supported", "contradicted", "negligible", "inconclusive"]


def number(value: float) -> str:
    """Return the value with three significant digits, or more for a ratio that is close to one."""
    if value and not 1e-4 <= abs(value) < 1e9:
        return f"{value:.2e}"
    nearest = min(abs(value), 10 * abs(value - 1)) or 1
    return f"{value:,.{min(6, max(0, 2 - math.floor(math.log10(nearest))))}f}"


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"= {p:.3f}"


def interval(effect: Effect) -> str:
    return f"{number(effect.ci[0])} to {number(effect.ci[1])}"


class Result(Record):
    id: str
    planned: PlannedTest
    found: Estimate
    p_adjusted: float | None

    @property
    def no_effect(self) -> int:
        """The estimate that means no association: 0 for a difference, and 1 for a ratio."""
        return 0 if self.planned.scale == "difference" else 1

    @property
    def rows(self) -> str:
        """Which rows were tested: "confirmation" or "all"."""
        return "confirmation" if self.planned.sealed_by else "all"

    @property
    def verdict(self) -> Verdict:
        effect, stated = self.found.adjusted, self.planned.hypothesis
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
    def reversal(self) -> bool:
        """Whether adjusting turned the sign, with at least one of the two estimates significant."""
        crude, adjusted = self.found.crude, self.found.adjusted
        if not crude or not adjusted:
            return False
        turned = (crude.estimate - self.no_effect) * (adjusted.estimate - self.no_effect) < 0
        return turned and min(crude.p, adjusted.p) < ALPHA

    @property
    def measure(self) -> str:
        """What the estimate is, in words, such as "odds ratio"."""
        test, scale = self.planned.test, self.planned.scale.replace("_", " ")
        if test.by:
            return f"ratio of {scale}s" if self.no_effect else "difference between the associations"
        return scale if test.contrast else f"{scale if self.no_effect else 'slope'} for {test.exposure}"

    def summary(self, p_label: str = "corrected p") -> str:
        """Return the estimate, its interval and its p-value as a phrase."""
        if not (effect := self.found.adjusted) or self.p_adjusted is None:
            return "no estimate"
        return (
            f"{self.measure} {number(effect.estimate)}, 95% interval {interval(effect)}, {p_label} "
            f"{p_text(self.p_adjusted)}"
        )

    def notes(self, with_values: bool = True) -> list[str]:
        """Return what a reader must know to interpret the result. Without `with_values`, no note quotes a cell."""
        found, test, notes = self.found, self.planned.test, list(self.found.notes)
        if self.reversal and found.crude and found.adjusted:
            notes.insert(
                0,
                f"Reversal: the estimate is {number(found.crude.estimate)} before adjusting and "
                f"{number(found.adjusted.estimate)} after, so the overall comparison points the other way.",
            )
        if found.adjusted and found.adjusted.p < ALPHA and self.verdict == "inconclusive":
            notes.append(
                "The interval is for this test alone. The result does not survive the correction for the other tests."
            )
        if found.strata and with_values:
            notes.append(
                f"The estimate compares {test.by} {test.by_levels[-1]} with {test.by_levels[0]}."
                + " The p-value is for all the groups together." * (len(found.strata) > 2)
            )
        return notes

    def content(self) -> dict[str, Any]:
        """Return the result's entry in `results.json`."""
        effect, crude = self.found.adjusted, self.found.crude
        return {
            "id": self.id,
            "hypothesis": self.planned.hypothesis.model_dump(mode="json"),
            "in_words": self.planned.in_words(),
            "rows": self.rows,
            "n": self.found.n,
            "left_out": self.found.left_out,
            "method": self.planned.method,
            "scale": self.planned.scale,
            "estimate": effect and effect.estimate,
            "ci": effect and effect.ci,
            "p": effect and effect.p,
            "p_adjusted": self.p_adjusted,
            "crude_estimate": crude and crude.estimate,
            "crude_ci": crude and crude.ci,
            "reversal": self.reversal,
            "strata": {level: vars(each) for level, each in self.found.strata.items()},
            "verdict": self.verdict,
            "notes": self.notes(),
        }
