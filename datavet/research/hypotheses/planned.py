"""A hypothesis with the exact test that it gets."""

import hashlib
from collections.abc import Sequence
from typing import Literal

import pandas as pd
import pydantic_core

from datavet.records import Record
from datavet.research.agent_output import AgentOutput
from datavet.research.hypotheses import wording
from datavet.research.hypotheses.conditions import Condition, rows_meeting
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.sealing import SplitRule
from datavet.research.statistics.design import Family, Specification

Scale = Literal["difference", "odds_ratio", "rate_ratio", "hazard_ratio", "ratio"]
SCALES: dict[Family, Scale] = {
    "gaussian": "difference",
    "binomial": "odds_ratio",
    "poisson": "rate_ratio",
    "ordinal": "odds_ratio",
    "lognormal": "ratio",
    "cox": "hazard_ratio",
}
IN_EVERY_KEY = (
    *("outcome", "exposure", "family", "event", "contrast", "adjust_for", "by", "by_levels", "labels", "cluster"),
    *("time", "group"),
)
"""Any other field enters a key only when set, so that the keys in ledgers stay valid."""
IN_NO_KEY = ("visit", "calendar", "auxiliary")


class PlannedTest(Record):
    """A hypothesis with its model, its conditions and the rows that it may be tested on."""

    hypothesis: Hypothesis
    test: Specification
    conditions: tuple[Condition, ...] = ()
    sealed_by: SplitRule | None
    """The split whose confirmation rows it must use. None if it was stated beforehand, and so may use all rows."""
    objection: str | None = None
    """Why it must not be tested."""
    cautions: tuple[str, ...] = ()
    """What it ignores of the study's design. They quote no cell."""
    contrast_is_a_slope: bool = False
    """Whether the contrast is only how a slope over two numbers, such as 0 and 1, is shown."""
    error: float | None = None
    """The standard error to expect on the sealed rows. For a ratio, that of its logarithm."""
    picked_among: int = 1
    """If the halves depend on each other, the number of explored pairs of columns, which multiplies its p-value."""

    @property
    def key(self) -> str:
        """A hash that identifies the test, however its hypothesis is worded. Ledgers store it."""
        test = (
            vars(self.test)
            | dict.fromkeys(IN_NO_KEY if self.test.levels else (*IN_NO_KEY, "random"))
            | ({"contrast": None} if self.contrast_is_a_slope else {})
        )
        test, rule = (
            {name: value for name, value in fields.items() if value or name in IN_EVERY_KEY}
            for fields in (test, dict(self.sealed_by or {}))
        )
        return digest([test, self.conditions, rule or None])

    @property
    def scale(self) -> Scale:
        return SCALES[self.test.family]

    @property
    def columns(self) -> list[str]:
        test, selecting = self.test, (condition.column for condition in self.conditions)
        return list(
            dict.fromkeys(filter(None, [*test.columns, test.visit, test.calendar, *test.auxiliary, *selecting]))
        )

    def selected(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the rows that meet the hypothesis's `where`."""
        return rows_meeting(self.conditions, table)

    @property
    def method(self) -> str:
        return wording.method_of(self.test)

    def in_words(self, with_values: bool = True) -> str:
        """Return the hypothesis as a sentence. Without `with_values`, it quotes no cell."""
        return wording.claim_of(self.test, self.hypothesis.direction, self.conditions, with_values)

    def restated(self, **changes: object) -> "PlannedTest":
        """Return this with other values in the fields of its hypothesis that do not affect the test."""
        return self.model_copy(update={"hypothesis": self.hypothesis.model_copy(update=changes)})


class Proposal(AgentOutput):
    tests: tuple[PlannedTest, ...]


def with_primary(tests: Sequence[PlannedTest], number: int) -> list[PlannedTest]:
    """Return the tests with the one of this number, from 1, as the only primary one."""
    return [
        test.restated(primary=at == number, sensitivity=test.hypothesis.sensitivity and at != number)
        for at, test in enumerate(tests, 1)
    ]


def digest(content: object) -> str:
    """Return the SHA-256 of the content's JSON."""
    return hashlib.sha256(pydantic_core.to_json(content)).hexdigest()
