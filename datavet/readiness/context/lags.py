"""A series' own past: lags by time, seasons, means of the latest steps, and the naive forecasts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from datavet.readiness.context.histories import Candidates, is_late, own_source, summarised
from datavet.readiness.context.setting import Setting
from datavet.readiness.context.visible import holds_labels, values_in, visible
from datavet.recipes.context.records import TICKS, Context, History, Statistic, Summary, Value
from datavet.recipes.steps.base import slug

RECENT_LAGS = 3
SHORT_MEAN = 4
CLEARLY_BETTER = 0.85
LONGEST_SEASON = 0.8
"""Of the time that the training rows cover."""


@dataclass(frozen=True)
class _Past:
    """One value of a series, from the latest step that is known at the moment."""

    setting: Setting
    value: Value
    step: int
    near: int

    @property
    def first(self) -> int:
        """The least lag, in steps."""
        return max(1, math.ceil(self.near / self.step - 0.05))

    def summary(self, statistic: Statistic, word: str, start: int, steps: int | None) -> Summary:
        """Over so many steps, from the lag `start` back. A row belongs to the step that is nearest to its time."""
        value, near = self.value, max(self.near, start * self.step - self.step // 2)
        stem = value.column if value.label is None else f"{value.column}_{slug(value.label)}"
        return Summary(
            name=f"{stem}_{word}",
            origin=f"earlier.{self.setting.clean.columns[value.column].origin}",
            statistic=statistic,
            value=value,
            near=near,
            far=steps and max(near + 1, (start + steps) * self.step - self.step // 2),
        )

    def lag(self, steps: int) -> Summary:
        return self.summary("mean", f"lag_{steps}", steps, 1)

    def last(self) -> Summary:
        return self.summary("last", "last", self.first, None)

    def change(self) -> Summary:
        change = self.summary("mean", "last_change", self.first, 1)
        return change.model_copy(update={"minus": (self.lag(self.first + 1),)})

    def latest(self, statistic: Statistic, steps: int) -> Summary:
        return self.summary(statistic, f"{statistic}_of_last_{steps}", self.first, steps)

    def season_back(self, season: int) -> int:
        """The least whole number of seasons that is known, in steps."""
        return math.ceil(self.first / season) * season

    def moved_season(self, back: int, steps: int) -> Summary:
        """The value a season ago, moved by as much as the latest steps differ from those a season before them."""
        moved = self.summary("mean", f"lag_{back}_at_level_of_last_{steps}", back, 1)
        then = self.summary("mean", "then", self.first + back, steps)
        return moved.model_copy(update={"plus": (self.latest("mean", steps),), "minus": (then,)})


def lags(setting: Setting) -> Iterator[Candidates]:
    """Without a horizon, the target and the other columns that are known later have none."""
    base, target = setting.base, setting.target.name or ""
    names = [
        name
        for name in setting.values_of(base)
        if name != target and name not in (setting.target.series, setting.target.moment)
    ]
    late = [name for name in [target, *names] if is_late(setting, name)] if setting.horizon else []
    ordinary = [
        name for name in names if name not in setting.left_out | setting.late and not holds_labels(setting, base, name)
    ]
    found = _pasts(setting, summarised(setting, base, [*late, *ordinary]), late)
    if not found:
        return
    pasts, seasons = found
    summaries, usual = [], set[str]()
    for past in pasts:
        if past.value.column == target:
            own = list(_of_the_target(past, seasons))
            usual.update(summary.name for summary in own)
        else:
            own = [past.lag(past.first), past.change(), past.latest("mean", seasons[0] if seasons else SHORT_MEAN)]
            usual.update([own[0].name] if past.value.label is None else [])
        summaries += own
    if summaries:
        history = History(**dict(own_source(setting, _key(setting))), summaries=tuple(dict.fromkeys(summaries)))
        yield Candidates(history, "timed", frozenset(usual))


def naive_forecasts(setting: Setting) -> History | None:
    """The target's last known value, and its value each season ago. With no horizon, they are one step ahead."""
    target = setting.target.name or ""
    found = _pasts(setting, [target], [target]) if setting.target.task == "regression" else None
    if not found or not found[0]:
        return None
    [past], seasons = found
    summaries = (past.last(), *(past.lag(past.season_back(season)) for season in seasons))
    return History(**dict(own_source(setting, _key(setting))), summaries=tuple(dict.fromkeys(summaries)))


def weak_forecasts(context: Context, rows: pd.DataFrame, target: str) -> Iterator[str]:
    """The moved seasons that do not clearly beat the last value in these training rows. They only mislead a model."""
    for history in context.own:
        own = [summary for summary in history.summaries if summary.value and summary.value.column == target]
        last = next((summary.name for summary in own if summary.statistic == "last"), "")
        for name in (summary.name for summary in own if summary.plus):
            errors = rows[[name, last]].sub(rows[target], axis=0).abs().dropna().mean()
            if not errors[name] <= CLEARLY_BETTER * errors[last]:
                yield name


def _of_the_target(past: _Past, seasons: Sequence[int]) -> Iterator[Summary]:
    yield from (past.lag(past.first + further) for further in range(RECENT_LAGS))
    yield from (past.last(), past.change(), past.latest("mean", SHORT_MEAN))
    for season in seasons:
        back = past.season_back(season)
        yield from (past.lag(back), past.latest("mean", season))
        if past.value.label is None and past.first == 1:
            yield past.summary("mean", f"change_{back}_ago", back, 1).model_copy(
                update={"minus": (past.lag(back + 1),)}
            )
        elif past.value.label is None:
            yield from (past.moved_season(back, steps) for steps in (1, SHORT_MEAN))
    if past.value.label is None:
        steps = seasons[0] if seasons else 3 * SHORT_MEAN
        yield from (past.latest("min", steps), past.latest("max", steps))


def _pasts(setting: Setting, columns: Sequence[str], late: Sequence[str]) -> tuple[list[_Past], list[int]] | None:
    """Those of the columns, and the seasons that the training rows cover."""
    if not (setting.cadence and setting.own_moment and columns):
        return None
    source, step = own_source(setting, _key(setting)), max(2, round(setting.cadence.step * TICKS))
    seen = visible(setting, source, setting.base, columns)
    pasts = [
        _Past(setting, value, step, (setting.horizon or 1) if value.column in late else 1)
        for value in values_in(setting, seen, setting.base, columns)
    ]
    covered = (seen.rows.known_at.max() - seen.rows.known_at.min()) / step
    return pasts, [season for season in setting.seasons if season <= LONGEST_SEASON * covered]


def _key(setting: Setting) -> tuple[str, ...]:
    return (setting.target.series,) if setting.target.series else ()
