"""The baseline as it was cross-validated, for the checks that build on it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

from datavet.db.frame import FOLD, UNIT, Frame
from datavet.db.names import LINE
from datavet.meaning.records import Meaning
from datavet.readiness.scoring.folds import Fold, folds_of
from datavet.readiness.split import Split
from datavet.recipes.steps import AnyStep, DropColumns

_serial = count()


@dataclass(frozen=True)
class CrossValidation:
    labelled: Frame
    """The rows of the clean table that have a target."""
    sample: Frame
    """The training rows on which the baseline was scored."""
    steps: Sequence[AnyStep]
    """The recipe's steps that make features."""
    split: Split
    meanings: Sequence[Meaning]
    leaks: Collection[str]
    """The file's columns that are left out as leaks."""
    folds: Sequence[Fold]
    with_leaks: Sequence[float]
    """The folds' scores with those columns."""

    @property
    def rows(self) -> Frame:
        """Every training row."""
        return self.labelled.training()

    @property
    def metric(self) -> str:
        return metric_of(self.split)

    def again(
        self, sample: Frame, numbers: Iterable[int], in_time: bool = False, without: Collection[str] = ()
    ) -> list[Fold]:
        """Those folds of another sample that can be scored, `without` some of the file's columns."""
        unwanted = tuple(name for name, column in sample.columns.items() if column.origin in without)
        steps = [DropColumns(columns=unwanted), *self.steps] if unwanted else self.steps
        folds = folds_of(sample, steps, self.split.target.goal, numbers, in_time)
        return [fold for fold in folds if fold.can_be_scored]


def metric_of(split: Split) -> str:
    return "AUC" if split.target.task == "classification" else "R²"


def refolded(sample: Frame, fold: str, unit: str = UNIT.alias) -> Frame:
    """A stored sample with other folds, and other units. Both are SQL over its stored columns."""
    table = f"refolded_{next(_serial)}"
    sample.db.run(
        f"""CREATE TABLE {table} AS SELECT * REPLACE (({fold})::INTEGER AS {FOLD}, {unit} AS {UNIT})
        FROM {sample.source} ORDER BY {LINE}"""
    )
    return replace(sample, source=table)
