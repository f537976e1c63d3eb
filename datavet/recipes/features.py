"""The steps that make any column a numeric feature without nulls."""

from collections.abc import Iterable

from datavet.db.frame import Column, Frame
from datavet.db.types import NUMERIC, TEMPORAL
from datavet.meaning.records import LABEL_KINDS, Meaning
from datavet.recipes.steps import AnyStep, DropColumns, Encode, EncodeText, ExpandDates, Impute
from datavet.recipes.steps.base import Goal
from datavet.recipes.steps.numeric import offset_columns


def default_step(name: str, column: Column, meaning: Meaning | None = None) -> AnyStep:
    """The next step towards numbers without nulls."""
    if column.type == "text" and meaning and meaning.is_prose:
        return EncodeText(column=name)
    if column.type == "text" or (column.type in NUMERIC and holds_labels(meaning)):
        return Encode(column=name)
    return ExpandDates(column=name) if column.type in TEMPORAL else Impute(column=name)


def holds_labels(meaning: Meaning | None) -> bool:
    """Whether a column's numbers are labels. A row counter that is used all the same is a number."""
    return meaning is not None and meaning.kind.value in LABEL_KINDS and meaning.role.value != "identifier"


def remaining_steps(frame: Frame, target: str | None, meanings: Iterable[Meaning] = ()) -> list[AnyStep]:
    """The next default step for each column that is not yet a feature."""
    known = {meaning.column: meaning for meaning in meanings}
    offsets = offset_columns(frame).values()
    return [
        default_step(name, column, known.get(name) if column.origin == name else None)
        for name, column in frame.columns.items()
        if name != target and name not in offsets and not (column.never_null and column.type in NUMERIC)
    ]


def fit_steps(frame: Frame, steps: Iterable[AnyStep], goal: Goal) -> tuple[Frame, list[AnyStep]]:
    """The frame after the steps, and the steps as they were fitted on its training rows."""
    fitted = []
    for step in steps:
        if isinstance(step, DropColumns):
            step = step.model_copy(update={"columns": tuple(name for name in step.columns if name in frame.columns)})
        # These rows may lack a label, or a gap, whose column a later step names.
        if all(name in frame.columns for name in step.inputs()):
            fitted.append(step.fit(frame.training(), goal))
            frame = fitted[-1].apply(frame)
    return frame, fitted


def refit(frame: Frame, steps: Iterable[AnyStep], goal: Goal) -> tuple[Frame, list[AnyStep]]:
    """The features of other rows, and the steps fitted afresh on them. Whatever the steps leave gets a default one."""
    frame, fitted = fit_steps(frame, steps, goal)
    while remaining := remaining_steps(frame, goal.target):
        frame, more = fit_steps(frame, remaining, goal)
        fitted += more
    return frame, fitted
