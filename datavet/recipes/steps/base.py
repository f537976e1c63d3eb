"""What every step is."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from pydantic import ConfigDict

from datavet.db.frame import Frame
from datavet.records import Record

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Goal:
    """The column to predict."""

    target: str
    task: Task


NO_GOAL = Goal("", "regression")


class Step(Record):
    """A subclass's docstring is what the transformer agent reads about it."""

    model_config = ConfigDict(allow_inf_nan=False)

    op: str
    finding: int | None = None
    repairs: ClassVar[bool] = True
    """A repair shapes the clean table. Other steps come after all repairs, and shape only the features."""

    def inputs(self) -> tuple[str, ...]:
        return ()

    def linked(self, finding: int | None) -> Self:
        """This step, marked as the fix of a finding."""
        return self.model_copy(update={"finding": finding})

    def fit(self, train: Frame, goal: Goal) -> Self:
        return self

    def apply(self, frame: Frame) -> Frame:
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError


class ColumnStep(Step):
    column: str

    def inputs(self) -> tuple[str, ...]:
        return (self.column,)


def signed_slugs(labels: Sequence[str]) -> list[str]:
    """Each label as part of a column's name, with its minus spelled out, and other signs where only they differ."""
    plain = [slug(re.sub(r"(?<!\w)[-−](?=[0-9.])|(?<=\w)[-−](?!\w)(?! \w)|^[-−]$", " minus ", each)) for each in labels]
    uses = Counter(map(str.lower, plain))
    spelled = (
        re.sub(r"[^\w\s]", lambda sign: f" {unicodedata.name(sign[0], 'sign').lower()} ", each) for each in labels
    )
    return [short if uses[short.lower()] == 1 else slug(full) for short, full in zip(plain, spelled, strict=True)]


def slug(label: str) -> str:
    """A label as part of a column's name, without the characters that some learners refuse."""
    for sign, word in {"<": "lt ", ">": "gt ", "+": " plus ", "%": " pct ", "$": " dollar ", "€": " euro "}.items():
        label = label.replace(sign, word)
    return re.sub(r"[^\w.]+", "_", label).strip("_")[:40] or "symbol"
