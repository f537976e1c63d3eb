"""Hypotheses by rule: the clearest associations in the exploration rows, with their likely confounders."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import combinations, islice

import numpy as np
import pandas as pd

from datavet.errors import Refusal
from datavet.research.hypotheses.planning import PlannedTest, plan_test
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.hypotheses.variables import MOST_LABELS, Columns
from datavet.research.sealing import SplitRule
from datavet.research.statistics.design import Array, as_labels, as_numbers
from datavet.research.statistics.estimation import estimate
from datavet.tables.vocabulary import suggests

MOST_COLUMNS = 60
MOST_CONFOUNDERS = 3
FEWEST_IN_A_GROUP = 5
NUMBERS = ("quantity", "count")


class _AssociationScreen:
    """A quick measure of association between any two columns, of numbers or of labels."""

    def __init__(self, columns: Columns, names: list[str]) -> None:
        self._rows = len(columns.table)
        self._bases = {name: self._basis(columns, name) for name in names}

    @staticmethod
    def _basis(columns: Columns, name: str) -> Array:
        """Return an orthonormal basis of the column's centred ranks, or of its dummy variables."""
        cells = columns.table[name]
        if columns.kinds[name] in NUMBERS:
            values = as_numbers(cells.rank().fillna(cells.count() / 2))[:, None]
        else:
            values = pd.get_dummies(as_labels(cells), drop_first=True).to_numpy(dtype=float)
        return np.linalg.qr(values - values.mean(axis=0))[0]

    def strength(self, first: str, second: str) -> float:
        """Return the first canonical correlation of the two columns, less what chance would give."""
        overlap = self._bases[first].T @ self._bases[second]
        return float(np.sqrt(max(0, np.linalg.norm(overlap, 2) ** 2 - (overlap.size - 1) / self._rows)))

    def is_clear(self, first: str, second: str) -> bool:
        return self.strength(first, second) > max(0.1, 2.5 / np.sqrt(self._rows))


def rank_candidates(
    columns: Columns,
    rule: SplitRule,
    subject: str | None,
    outcome: str | None,
    count: int,
    seen: Collection[tuple[str, ...]] = (),
    faulty: Collection[str] = (),
) -> list[PlannedTest]:
    """Return up to `count` planned tests, with the smallest p-value on the exploration rows first.

    The pairs of columns in `seen` and the `faulty` columns are left out. `subject` comes from `subject_under`.
    """
    kinds = columns.kinds
    names = [
        name
        for name, kind in kinds.items()
        if name not in (rule.time, rule.time and subject, outcome, *faulty)
        and (kind in (*NUMBERS, "two values") or (kind == "labels" and columns.table[name].nunique() <= MOST_LABELS))
    ]
    names = names if outcome else names[:MOST_COLUMNS]
    screen = _AssociationScreen(columns, [*names, *filter(None, [outcome])])
    pairs = (
        [(outcome, name) for name in names]
        if outcome
        else [(y, x) for x, y in combinations(sorted(names, key=lambda name: _fitness_as_outcome(columns, name)), 2)]
    )
    pairs = sorted(
        (pair for pair in pairs if tuple(sorted(pair)) not in seen), key=lambda pair: -screen.strength(*pair)
    )

    def tried() -> Iterator[tuple[float, PlannedTest]]:
        for y, x in (pair for pair in pairs if not columns.is_recoding(*pair)):
            adjust_for = [*_confounders(columns, screen, names, y, x), *filter(None, [rule.time])]
            event = str(columns.label_counts(y).index[0]) if kinds[y] == "labels" else None
            contrast = _widest_contrast(columns, y, x, event) if kinds[x] == "labels" else None
            if not contrast and kinds[x] == "two values":
                contrast = columns.levels(x)[::-1]
            for adjustment in [adjust_for, *([[*filter(None, [rule.time])]] if adjust_for else [])]:
                with suppress(Refusal):
                    stated = {"outcome": y, "exposure": x, "event": event, "contrast": contrast, "cluster": subject}
                    hypothesis = Hypothesis.model_validate({**stated, "adjust_for": adjustment})
                    planned = plan_test(hypothesis, columns, rule, subject)
                    if not planned.objection and (found := estimate(columns.table, planned.test).adjusted):
                        sign = "positive" if found.estimate > (planned.scale != "difference") else "negative"
                        directed = planned.hypothesis.model_copy(update={"direction": sign if found.p < 0.05 else None})
                        yield found.p, planned.model_copy(update={"hypothesis": directed})
                        break

    return [planned for _, planned in sorted(islice(tried(), 2 * count), key=lambda each: each[0])[:count]]


def _fitness_as_outcome(columns: Columns, name: str) -> int:
    """Return 2 for a measurement, 1 for two values, and 0 for labels or an experiment's setting.

    Of two columns, the fitter becomes the outcome. In a tie the later one does, as tables tend to put outcomes last.
    """
    if columns.kinds[name] not in NUMBERS:
        return int(columns.kinds[name] == "two values")
    counts = columns.label_counts(name)
    return 0 if suggests(name, "setting") or counts.min() == counts.max() > 1 else 2


def _confounders(columns: Columns, screen: _AssociationScreen, names: list[str], y: str, x: str) -> list[str]:
    """Return the few columns that are most clearly associated with both `y` and `x`, and are recodings of neither."""
    related = [
        name
        for name in names
        if name not in (y, x)
        and screen.is_clear(name, y)
        and screen.is_clear(name, x)
        and screen.strength(name, x) < 0.95
        and columns.table[name].isna().mean() < 0.2
    ]
    related.sort(key=lambda name: -screen.strength(name, y) * screen.strength(name, x))
    return list(
        islice(
            (name for name in related if not columns.is_recoding(name, y) and not columns.is_recoding(name, x)),
            MOST_CONFOUNDERS,
        )
    )


def _widest_contrast(columns: Columns, y: str, x: str, event: str | None) -> list[str] | None:
    """Return the two common labels of `x` with the highest and the lowest mean outcome, or None."""
    cells = columns.table[y]
    if columns.kinds[y] not in NUMBERS:
        cells = (as_labels(cells) == (event or columns.levels(y)[-1])).where(cells.notna())
    groups = pd.Series(as_numbers(cells), cells.index).groupby(as_labels(columns.table[x])).agg(["mean", "count"])
    means = groups.loc[groups["count"] >= max(FEWEST_IN_A_GROUP, 0.03 * len(cells)), "mean"].sort_values()
    return [means.index[-1], means.index[0]] if len(means) > 1 else None
