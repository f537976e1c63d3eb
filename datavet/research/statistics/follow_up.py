"""What repeated measures show beside the estimate: the slopes within and between subjects, and who dropped out."""

from dataclasses import dataclass

from datavet.research.statistics.effects import Effect


@dataclass(frozen=True)
class Slopes:
    within: Effect
    between: Effect
    p: float
    """Of the test that the two are equal."""
    disagree: bool


@dataclass(frozen=True)
class Dropout:
    subjects: int
    left: int
    """How many of them have no outcome at the end of the follow-up."""
    difference: Effect | None = None
    """The last outcome of those who then left, less that of those who stayed, at the same time."""
    depends_on_outcome: bool | None = None
