"""What every step is."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, get_args

from pydantic import ConfigDict

from datavet.db.frame import Frame
from datavet.records import Record

Task = Literal["classification", "regression"]
Effect = Literal["parses", "rewrites", "adds", "renames", "drops rows", "drops columns", "encodes"]


@dataclass(frozen=True)
class Goal:
    """The column to predict."""

    target: str
    task: Task
    is_late: bool = False
    """Nothing may come from the future, so no feature is fitted to the target. A context may hold its past."""


NO_GOAL = Goal("", "regression")


class Step(Record):
    """A subclass's docstring is what the transformer agent and the manual say about it.

    The guards on a model's steps, the list of changes and the order of the plan all follow from the traits below.
    """

    model_config = ConfigDict(allow_inf_nan=False)

    op: str
    finding: int | None = None
    effect: ClassVar[Effect]
    """What it does to the table. There is no default, since a wrong one would slip past the guards."""
    repairs: ClassVar[bool] = True
    """A repair shapes the clean table. Other steps come after all repairs, and shape only the features."""

    column_fields: ClassVar[tuple[str, ...]] = ()
    """The fields that name the columns which it reads."""
    names_features_after_values: ClassVar[bool] = False
    """The names of its features quote cells, so a model that gets no values must not see them."""
    runs_in_python: ClassVar[bool] = False
    """Its SQL calls a function of ours, so no other database can run it."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if not cls.model_fields["op"].is_required() and not hasattr(cls, "effect"):
            raise TypeError(f"{cls.__name__} must declare its effect: one of {get_args(Effect)}.")

    @property
    def changes_values(self) -> bool:
        """Whether a cell may lose the value that the file gave it, in the clean table or in the features."""
        return self.repairs or self.effect in ("parses", "rewrites")

    @property
    def parses_for_features(self) -> bool:
        """Whether it reads text as numbers or dates while the offer to do so in the clean table is open."""
        return self.effect == "parses" and not self.repairs

    @property
    def reads_target(self) -> bool:
        """Whether fitting it anew needs the target."""
        return False

    def inputs(self) -> tuple[str, ...]:
        names: list[str] = []
        for field in self.column_fields:
            value = getattr(self, field)
            if isinstance(value, str):
                names.append(value)
            elif isinstance(value, tuple):
                names += value
        return tuple(names)

    def with_names_of(self, frame: Frame) -> Self:
        """This step, with its columns spelled as the frame spells them."""
        exact: dict[str, object] = {}
        for field in self.column_fields:
            value = getattr(self, field)
            if isinstance(value, str):
                exact[field] = frame.name(value)
            elif isinstance(value, tuple):
                exact[field] = tuple(dict.fromkeys(map(frame.name, value)))
        return self.model_copy(update=exact)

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
    column_fields: ClassVar[tuple[str, ...]] = ("column",)


def signed_slugs(labels: Sequence[str]) -> list[str]:
    """Each label as part of a column's name, with its minus spelled out, and other signs where only they differ."""
    plain = [
        slug(re.sub(r"(?<!\w)[-−](?=[0-9.])|(?<=\w)[-−](?!\w)(?! \w)|^[-−]$", " minus ", label)) for label in labels
    ]
    uses = Counter(map(str.lower, plain))
    spelled = (
        re.sub(r"[^\w\s]", lambda sign: f" {unicodedata.name(sign[0], 'sign').lower()} ", label) for label in labels
    )
    return [short if uses[short.lower()] == 1 else slug(full) for short, full in zip(plain, spelled, strict=True)]


def slug(label: str) -> str:
    """A label as part of a column's name, without the characters that some learners refuse."""
    for sign, word in {"<": "lt ", ">": "gt ", "+": " plus ", "%": " pct ", "$": " dollar ", "€": " euro "}.items():
        label = label.replace(sign, word)
    return re.sub(r"[^\w.]+", "_", label).strip("_")[:40] or "symbol"
