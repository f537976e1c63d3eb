"""Hypotheses by rule: the clearest associations in the exploration rows, with their likely confounders."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, islice
from typing import Any

import numpy as np
import pandas as pd

from datavet.errors import Refusal
from datavet.research.hypotheses.planned import PlannedTest
from datavet.research.hypotheses.planning import Planner
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.hypotheses.study_design import NUMBERS, StudyDesign
from datavet.research.hypotheses.variables import MOST_LABELS, Columns
from datavet.research.statistics.assumptions import is_bent, straightness
from datavet.research.statistics.design import Array, NotEstimable, as_labels, as_numbers, usable_rows
from datavet.research.statistics.effects import Regression, stepping_down
from datavet.research.statistics.whitening import whitened
from datavet.values.vocabulary import suggests

MOST_COLUMNS = 60
MOST_CONFOUNDERS = 3
FEWEST_IN_A_GROUP = 5


class _AssociationScreen:
    """A quick measure of association between any two columns, of numbers or of labels.

    What a row shares with its group or with the row before it is taken out first, as it would mimic an association.
    """

    def __init__(self, planner: Planner, values: dict[str, "pd.Series[Any]"]) -> None:
        rule, table = planner.rule, planner.columns.table
        order = table.sort_values(rule.time, kind="stable").index if rule.time else table.index
        keys = [(name, name == rule.time) for name in (rule.group or planner.subject, rule.time) if name]
        self._keys = [(table.loc[order, name], in_time) for name, in_time in keys]
        self._rows = len(table)
        ranks = {name: _ranks_or_dummies(cells[order]) for name, cells in values.items()}
        self._bases = {name: self._basis(ranked) for name, ranked in ranks.items()}
        self._bends = {
            name: self._basis(ranked**2) for name, ranked in ranks.items() if values[name].dtype.kind in "iuf"
        }

    def _basis(self, values: Array) -> Array:
        for keys, in_time in self._keys if values.size else ():
            values = whitened(values - values.mean(axis=0), values[:, 0] - values[:, 0].mean(), keys, in_time)
        return np.linalg.qr(values - values.mean(axis=0))[0]

    def _correlation(self, first: Array, second: Array) -> float:
        """Return the first canonical correlation, less what chance would give."""
        overlap = first.T @ second
        return float(np.sqrt(max(0, np.linalg.norm(overlap, 2) ** 2 - (overlap.size - 1) / self._rows)))

    def strength(self, first: str, second: str) -> float:
        return self._correlation(self._bases[first], self._bases[second])

    def promise(self, outcome: str, exposure: str) -> float:
        """Return the strength, or that of a rise and fall, which must be the clearer by a margin."""
        bend = self._correlation(self._bases[outcome], self._bends[exposure]) if exposure in self._bends else 0
        return max(self.strength(outcome, exposure), bend - 1 / np.sqrt(self._rows))

    def is_clear(self, first: str, second: str) -> bool:
        return self.strength(first, second) > max(0.1, 2.5 / np.sqrt(self._rows))


def _ranks_or_dummies(cells: "pd.Series[Any]") -> Array:
    if cells.dtype.kind in "iuf":
        return (as_numbers(cells.rank().fillna(cells.count() / 2)) - cells.count() / 2)[:, None]
    return pd.get_dummies(cells, drop_first=True).to_numpy(dtype=float)


def rank_candidates(
    planner: Planner,
    outcome: str | None,
    count: int,
    seen: Collection[tuple[str, ...]] = (),
    faulty: Collection[str] = (),
) -> list[PlannedTest]:
    """Return up to `count` planned tests, with the smallest p-value on the exploration rows first.

    The pairs of columns in `seen` and the `faulty` columns are left out, as is a pair that recodes an earlier one.
    """
    columns, rule, design = planner.columns, planner.rule, planner.design
    survival = next((pair for pair in design.survival if outcome in (None, pair.duration, pair.flag)), None)
    outcome = survival.flag if survival else outcome
    not_exposures = {
        rule.time,
        rule.time and planner.subject,
        outcome,
        *faulty,
        *design.columns,
        *design.pairs.values(),
    }
    names = [
        name
        for name, kind in columns.kinds.items()
        if name not in not_exposures
        and (kind in (*NUMBERS, "two values") or (kind == "labels" and columns.table[name].nunique() <= MOST_LABELS))
    ]
    names = names if outcome else names[:MOST_COLUMNS]
    screened = [*names, *filter(None, [outcome])]
    keys = {name: _keys_for(name, design, columns) for name in screened}
    screen = _AssociationScreen(planner, {name: _screened_values(columns, name, keys[name]) for name in screened})
    by_fitness = sorted(
        names, key=lambda name: 3 if keys[name].keys() & {"offset", "before"} else _fitness_as_outcome(columns, name)
    )
    pairs = [(outcome, name) for name in names] if outcome else [(y, x) for x, y in combinations(by_fitness, 2)]
    pairs = sorted((pair for pair in pairs if tuple(sorted(pair)) not in seen), key=lambda pair: -screen.promise(*pair))

    known = list(seen)

    def tried() -> Iterator[tuple[float, PlannedTest]]:
        for y in (name for name in design.pairs if "before" in keys.get(name, ()) and outcome in (None, name)):
            if tuple(sorted((y, design.pairs[y]))) not in seen:
                yield from _tested(planner, {"outcome": y, **keys[y]}, [[]])
        for y, x in (pair for pair in pairs if not columns.is_recoding(*pair)):
            if x in keys[y].values() or any(_is_the_same_pair(columns, (y, x), pair) for pair in known):
                continue
            contrast = columns.levels(x)[::-1] if columns.kinds[x] == "two values" else None
            if columns.kinds[x] == "labels" and not (contrast := _widest_contrast(columns, y, x, keys[y])):
                continue
            trend, confounders = list(filter(None, [rule.time])), _confounders(columns, screen, names, y, x)
            stated = {"outcome": y, "exposure": x, "contrast": contrast, **keys[y]}
            # Only least squares can be whitened, without which a series of counts gives little evidence.
            if rule.time and not planner.subject and columns.kinds[y] == "count" and not keys[y]:
                stated["family"] = "gaussian"
            for candidate in _tested(planner, stated, [[*confounders, *trend], trend] if confounders else [trend]):
                known.append((y, x))
                yield candidate

    return [planned for __, planned in sorted(islice(tried(), 2 * count), key=lambda candidate: candidate[0])[:count]]


def _is_the_same_pair(columns: Columns, ours: tuple[str, str], theirs: tuple[str, ...]) -> bool:
    """Whether two pairs differ only by recodings, as where one has a time in days and the other in years."""
    return set(theirs) <= columns.kinds.keys() and any(
        all(columns.is_the_same_variable(first, second) for first, second in zip(ours, order, strict=True))
        for order in (theirs, theirs[::-1])
    )


def _keys_for(outcome: str, design: StudyDesign, columns: Columns) -> dict[str, Any]:
    """Return the keys of a hypothesis that the study's design asks of this outcome."""
    if survival := next((pair for pair in design.survival if pair.flag == outcome), None):
        return {"duration": survival.duration, "event": survival.event}
    counted = "frequency" if design.frequency else "weights"
    keys: dict[str, Any] = (
        {counted: name} if (name := design.frequency or design.weights) not in (None, outcome) else {}
    )
    if offset := design.offset_for(outcome):
        return {**keys, "offset": offset}
    if outcome in design.pairs and columns.is_numeric(outcome):
        return {**keys, "before": design.pairs[outcome]}
    if order := design.order_of(outcome):
        return {**keys, "family": "ordinal", "order": order}
    return (
        {**keys, "event": str(columns.label_counts(outcome).index[0])} if columns.kinds[outcome] == "labels" else keys
    )


def _as_a_number(columns: Columns, outcome: str, keys: dict[str, Any]) -> "pd.Series[float]":
    """Return a number for each row that is higher where the outcome is, given its design."""
    table, cells = columns.table, columns.table[outcome]
    if "order" in keys:
        return as_labels(cells).map({label: at for at, label in enumerate(keys["order"])}).astype(float)
    if columns.kinds[outcome] not in NUMBERS or "event" in keys:
        cells = (as_labels(cells) == keys.get("event", columns.levels(outcome)[-1])).where(cells.notna())
    values = pd.Series(as_numbers(cells), cells.index)
    if size := keys.get("offset") or keys.get("duration"):
        return pd.Series(values / table[size].astype(float).where(table[size] > 0))
    return values - table[keys["before"]].astype(float) if "before" in keys else values


def _screened_values(columns: Columns, name: str, keys: dict[str, Any]) -> "pd.Series[Any]":
    is_a_number = columns.kinds[name] in NUMBERS or keys.keys() & {"order", "duration"}
    return _as_a_number(columns, name, keys) if is_a_number else as_labels(columns.table[name])


def _tested(
    planner: Planner, stated: dict[str, Any], adjustments: list[list[str]]
) -> Iterator[tuple[float, PlannedTest]]:
    """Yield the hypothesis with the first adjustment that works, and its p-value. A bent slope becomes a curve."""
    for adjust_for in adjustments:
        with suppress(Refusal, NotEstimable):
            given = Hypothesis.model_validate({**stated, "adjust_for": adjust_for})
            if (planned := planner.plan(given)).objection:
                continue
            fit = partial(Regression, usable_rows(planner.columns.table, planned.test)[0])
            model = stepping_down(fit, planned.test)[0]
            if is_bent(straightness(model)):
                planned = planner.plan(given.model_copy(update={"shape": "curve"}))
                model = stepping_down(fit, planned.test)[0]
            found = model.tested()
            sign = "positive" if found.estimate > (planned.scale != "difference") else "negative"
            yield found.p, planned.restated(direction=sign if found.p < 0.05 and not planned.test.is_joint else None)
            return


def _fitness_as_outcome(columns: Columns, name: str) -> int:
    """Return 2 for a measurement, 1 for two values, and 0 for labels or an experiment's setting.

    Of two columns, the fitter becomes the outcome. In a tie the later one does, as tables tend to put outcomes last.
    """
    if columns.kinds[name] not in NUMBERS:
        return int(columns.kinds[name] == "two values")
    counts = columns.label_counts(name)
    return 0 if suggests(name, "setting") or counts.min() == counts.max() > 1 else 2


def _confounders(columns: Columns, screen: _AssociationScreen, names: list[str], y: str, x: str) -> list[str]:
    """Return the few columns that are most clearly associated with both `y` and `x`, each once, and recode neither."""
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
    chosen: list[str] = []
    for name in related:
        if len(chosen) == MOST_CONFOUNDERS or columns.is_recoding(name, y) or columns.is_recoding(name, x):
            continue
        if not any(columns.is_the_same_variable(name, other) for other in chosen):
            chosen.append(name)
    return chosen


def _widest_contrast(columns: Columns, y: str, x: str, keys: dict[str, Any]) -> list[str] | None:
    """Return the two common labels of `x` with the highest and the lowest mean outcome, or None."""
    cells = _as_a_number(columns, y, keys)
    groups = cells.groupby(as_labels(columns.table[x])).agg(["mean", "count"])
    means = groups.loc[
        groups["count"] >= max(1 if "offset" in keys else FEWEST_IN_A_GROUP, 0.03 * len(cells)), "mean"
    ].sort_values()
    return [means.index[-1], means.index[0]] if len(means) > 1 else None
