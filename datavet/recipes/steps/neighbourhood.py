"""The step that tells what the target is like around a point."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from datavet.db.frame import UNIT, Column, Frame, computed
from datavet.db.functions import python_columns
from datavet.db.names import LINE
from datavet.db.types import NUMERIC
from datavet.recipes.steps.base import Goal, Step
from datavet.recipes.steps.target_means import Numbers, TargetMeans, by_fold, fit_target_means, fold_column, outcomes
from datavet.records import Record
from datavet.system.threads import IMPORTING
from datavet.text.translation import _

SAMPLE_ROWS = 50_000
FEWEST_ROWS_IN_AN_AREA = 5
MOST_AREAS = 1_024
NEAREST = 10
REACHES = {"near": 1, "around": 5}
"""For each feature, the area whose distance is the width of the kernel, counted from the nearest."""
FARTHEST = 1e12


class Areas(Record):
    """Small areas with about as many training rows each. No row's own point is kept."""

    centres: tuple[tuple[float, float], ...]
    east_scale: float
    """The length of a degree of longitude, in degrees of latitude."""
    means: tuple[TargetMeans, ...] = ()

    @model_validator(mode="after")
    def _has_a_mean_for_every_area(self) -> Self:
        if any(not self.centres or len(means.values) != len(self.centres) for means in self.means):
            raise ValueError("give one mean for each centre")
        return self


class Neighbourhood(Step):
    """Add the cross-fitted mean target of the training rows near a point. The coordinates stay."""

    op: Literal["neighbourhood"] = "neighbourhood"
    latitude: str
    longitude: str
    fitted: Areas | None = None

    effect = "encodes"
    repairs = False
    column_fields: ClassVar[tuple[str, ...]] = ("latitude", "longitude")
    names_features_after_values = True
    runs_in_python = True

    @property
    def reads_target(self) -> bool:
        return bool(self.fitted and self.fitted.means)

    def _point(self, frame: Frame) -> list[Column]:
        columns = (frame.column(name, *NUMERIC) for name in self.inputs())
        return [
            computed(f"if(abs({axis}::DOUBLE) < {FARTHEST}, {axis}::DOUBLE, NULL)", "float", axis) for axis in columns
        ]

    def fit(self, train: Frame, goal: Goal) -> Self:
        point = self._point(train)
        read = [*point, UNIT, train.column(goal.target)] if goal.target else point
        fitted = train.remembered(("areas", goal), read, lambda: _fit_areas(train, point, goal))
        return self.model_copy(update={"fitted": fitted})

    def apply(self, frame: Frame) -> Frame:
        fitted = self.fitted
        assert fitted
        if not fitted.means:
            return frame
        search, values = _Search(fitted), [by_fold(means) for means in fitted.means]

        def smoothed(north: Any, east: Any, folds: Any) -> Numbers:
            is_known, distances, areas = search.nearest(north, east, NEAREST)
            columns = []
            for reach in REACHES.values():
                width = distances[:, min(reach, distances.shape[1] - 1), None]
                weights = np.exp(-2 * np.square(distances / np.maximum(width, 1e-12)))
                for means, table in zip(fitted.means, values, strict=True):
                    near = (weights * table[areas, folds.to_numpy()[:, None]]).sum(axis=1) / weights.sum(axis=1)
                    columns.append(np.where(is_known, near, means.prior))
            return np.column_stack(columns)

        names = [f"{self.latitude}_{reach}_{means.name}" for reach in REACHES for means in fitted.means]
        inputs, priors = (
            [*self._point(frame), fold_column(frame, fitted.means)],
            [means.prior for means in fitted.means],
        )
        made = python_columns(frame, smoothed, len(names), inputs, [*search.arrays, np.array(priors), *values])
        kept = (self.longitude, frame.column(self.longitude))
        return frame.swap(self.longitude, [kept, *zip(names, made, strict=True)])

    def describe(self) -> str:
        if self.fitted and not self.fitted.means:
            return _("The target does not vary with the place, so the features get only the coordinates.")
        return _("Give the features the mean target of the training rows near each point, cross-fitted.")


class _Search:
    def __init__(self, areas: Areas) -> None:
        with IMPORTING:
            from scipy.spatial import KDTree

        self._scale = np.array([1, areas.east_scale])
        self._tree = KDTree(np.array(areas.centres) * self._scale)
        self.arrays = [self._tree.data, self._scale]

    def nearest(self, north: Any, east: Any, most: int) -> tuple[Any, Numbers, Any]:
        """Return whether each point is known, and the distances and the numbers of its nearest areas."""
        points = np.column_stack([north.to_numpy(), east.to_numpy()]) * self._scale
        distances, areas = self._tree.query(np.nan_to_num(points), list(range(1, min(most, self._tree.n) + 1)))
        return ~np.isnan(points).any(axis=1), distances, areas


def _fit_areas(train: Frame, point: list[Column], goal: Goal) -> Areas:
    north, east = point
    placed = train.where(f"{north} IS NOT NULL AND {east} IS NOT NULL", north, east)
    points = np.array(
        train.db.rows(f"SELECT {north}, {east} FROM {placed.rows(*point)} ORDER BY hash({LINE}) LIMIT {SAMPLE_ROWS}")
    )
    if len(points) < 2 * FEWEST_ROWS_IN_AN_AREA:
        return Areas(centres=(), east_scale=1)
    latitude = np.median(points[:, 0])
    scale = round(float(np.cos(np.radians(latitude))), 3) if abs(latitude) < 89 else 1.0
    centres = {(float(f"{y:.8g}"), float(f"{x:.8g}")) for y, x in _centres(points, scale, MOST_AREAS)}
    areas = Areas(centres=tuple(sorted(centres)), east_scale=scale)
    search = _Search(areas)

    def own_area(north: Any, east: Any) -> Numbers:
        return np.asarray(search.nearest(north, east, 1)[2], dtype=float)

    [number] = python_columns(placed, own_area, 1, point, search.arrays)
    label = computed(f"{number}::INTEGER::VARCHAR", "text", number)
    means = fit_target_means(placed, label, list(map(str, range(len(centres)))), outcomes(train, goal))
    return areas.model_copy(update={"means": tuple(mean for mean in means if mean.informative)})


def _centres(points: Numbers, east_scale: float, most: int) -> Iterator[Numbers]:
    """Halve the points along their longer side again and again, and yield the middle of each part."""
    if most == 1 or len(points) < 2 * FEWEST_ROWS_IN_AN_AREA:
        yield points.mean(axis=0)
        return
    side = np.argmax(points.std(axis=0) * [1, east_scale])
    for half in np.array_split(points[np.argsort(points[:, side], kind="stable")], 2):
        yield from _centres(half, east_scale, most // 2)
