"""What a test ignores of its study's design."""

from collections.abc import Iterator

from datavet.research.hypotheses.study_design import StudyDesign
from datavet.research.statistics.design import Specification
from datavet.text.translation import _


def cautions_for(test: Specification, design: StudyDesign) -> tuple[str, ...]:
    """Return a warning for each column of the design that the test leaves out. None quotes a cell."""
    return (*_about_the_outcome(test, design), *_about_the_rows(test, design))


def _about_the_outcome(test: Specification, design: StudyDesign) -> Iterator[str]:
    outcome = test.outcome
    survival = next((pair for pair in design.survival if outcome in (pair.duration, pair.flag)), None)
    if survival and not (test.duration or test.offset):
        yield _(
            "{duration} looks like a time of follow-up, and {flag} like whether it ended in the event. This test "
            "ignores censoring, and may be far off. Make {flag} the outcome, with `event` and `duration`.",
            duration=repr(survival.duration),
            flag=repr(survival.flag),
        )
    if test.duration and (entry := design.entry_for(test.duration)):
        yield _(
            "{name} looks like the time at which each row's follow-up began. This test counts every row as at risk "
            "from time 0, and may be far off. datavet has no model for delayed entry.",
            name=repr(entry),
        )
    if test.before and test.exposure == test.before:
        yield _(
            "A change always tends to fall with its own starting value {name}, by regression to the mean.",
            name=repr(test.before),
        )
    if not test.offset and (offset := design.offset_for(outcome)) and offset not in (test.exposure, test.frequency):
        yield _(
            "{offset} looks like the time or population over which {outcome} was counted. This test compares "
            "counts, and rates may differ the other way. Name it as the `offset`.",
            offset=repr(offset),
            outcome=repr(outcome),
        )
    for after, before in design.pairs.items():
        is_ignored = outcome == after and before not in test.adjust_for
        if not test.before and (is_ignored or (outcome, test.exposure) == (before, after)):
            yield _(
                "{before} and {after} look like one measurement at two times. This test says nothing of the change. "
                "Make {after} the outcome, and name {before} as `before` (both in numbers) or adjust for it.",
                before=repr(before),
                after=repr(after),
            )
    if not test.order and not test.duration and design.order_of(outcome):
        yield _(
            "{outcome} looks like an ordered scale, which this test does not use as one. Give `family: ordinal` "
            "and its `order`.",
            outcome=repr(outcome),
        )


def _about_the_rows(test: Specification, design: StudyDesign) -> Iterator[str]:
    if (name := design.frequency) and name not in (test.outcome, test.frequency, test.offset):
        yield _(
            "Each row seems to stand for as many cases as {name} says, and this test counts it as one. Name that "
            "column as the `frequency`.",
            name=repr(name),
        )
    if (name := design.weights) and not test.weights and name not in test.columns:
        yield _(
            "{name} looks like sampling weights. Without them, this test describes the sample and not its "
            "population. Name that column as the `weights`.",
            name=repr(name),
        )
