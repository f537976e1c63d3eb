"""The chart of a test's rows, in the form that suits its design."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from scipy import stats
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.stats.proportion import proportion_confint

from datavet.research.report.drawing import COLOURS, legend, wrapped
from datavet.research.report.titles import Titles
from datavet.research.rounding import number
from datavet.research.statistics.design import Specification, as_labels, as_numbers, case_weights, outcome_values
from datavet.text.formatting import shortened
from datavet.text.translation import _

MOST_POINTS = 1_500
MOST_PAIRS = 300


def plot_rows(axes: Axes, rows: pd.DataFrame, test: Specification, title_of: Titles) -> None:
    if test.duration:
        _survival(axes, rows, test, title_of)
    elif test.order:
        _levels(axes, rows, test, title_of)
    elif not test.exposure:
        _pairs(axes, rows, test, title_of)
    else:
        _means(axes, rows, test, title_of)


def _bands(rows: pd.DataFrame, name: str, labels: tuple[str, ...]) -> "pd.Categorical[str]":
    """Return each row's label or, of a quantity, the third in which it lies."""
    if labels or rows[name].nunique() <= 3:
        return pd.Categorical(as_labels(rows[name]), labels or as_labels(rows[name].sort_values()).unique())
    values = pd.Series(as_numbers(rows[name]))
    thirds = pd.qcut(values, 3, labels=False, duplicates="drop")
    ends = values.groupby(thirds).agg(["min", "max"])
    names = {
        at: _("{low} to {high}", low=number(low), high=number(high)) if low < high else number(low)
        for at, low, high in ends.itertuples()
    }
    return pd.Categorical(thirds.map(names), list(dict.fromkeys(names.values())))


def _compared(rows: pd.DataFrame, test: Specification) -> dict[str, pd.DataFrame]:
    """Return the rows of each band of the exposure, within each of the modifier."""
    keys = [_bands(rows, str(test.exposure), test.arms), *([_bands(rows, test.by, test.by_levels)] if test.by else [])]
    return {
        ", ".join(shortened(str(level), 22) for level in key): part for key, part in rows.groupby(keys, observed=True)
    }


def _survival(axes: Axes, rows: pd.DataFrame, test: Specification, title_of: Titles) -> None:
    """Plot Kaplan-Meier curves, with a tick where a row was censored."""
    parts = _compared(rows, test)
    for at, (label, part) in enumerate(parts.items()):
        times, events = as_numbers(part[str(test.duration)]), outcome_values(part, test)
        curve = SurvfuncRight(times, events) if events.any() else None
        steps = np.r_[0, curve.surv_times if curve else [], times.max()]
        shares = np.r_[1, curve.surv_prob if curve else []]
        shares, colour = np.r_[shares, shares[-1]], COLOURS[at % len(COLOURS)]
        axes.step(
            steps, shares, where="post", color=colour, linestyle="--" if at >= len(COLOURS) else "-", label=f" {label}"
        )
        if curve and len(parts) <= 3:
            reach = 1.96 * np.nan_to_num(np.r_[0, curve.surv_prob_se, curve.surv_prob_se[-1]])
            axes.fill_between(steps, shares - reach, shares + reach, step="post", color=colour, alpha=0.12, linewidth=0)
        censored = np.unique(times[events == 0])
        censored = censored[:: len(censored) // 100 + 1]
        axes.plot(censored, shares[np.searchsorted(steps, censored, "right") - 1], "|", color=colour, markersize=5)
    axes.set(
        xlim=(0, None),
        ylim=(0, 1.03),
        xlabel=shortened(title_of(str(test.duration))),
        ylabel=_("Share without the event"),
    )
    legend(axes, ", ".join(map(title_of, filter(None, (test.exposure, test.by)))))


def _levels(axes: Axes, rows: pd.DataFrame, test: Specification, title_of: Titles) -> None:
    """Plot each group's share at each level of an ordered outcome."""
    parts, levels = _compared(rows, test), len(test.order)
    totals = np.array(
        [
            np.bincount(outcome_values(part, test).astype(int), case_weights(part, test), levels)
            for part in parts.values()
        ]
    )
    shares = totals / totals.sum(axis=1, keepdims=True)
    for at, label in enumerate(test.order):
        colour = colormaps["Blues"](0.2 + 0.75 * at / (levels - 1))
        axes.barh(
            range(len(parts)),
            shares[:, at],
            left=shares[:, :at].sum(axis=1),
            color=colour,
            label=f" {shortened(label, 20)}",
        )
    axes.set_yticks(range(len(parts)), list(parts))
    axes.invert_yaxis()
    axes.set(xlim=(0, 1), xlabel=_("Share"), ylabel=shortened(title_of(str(test.exposure)), 40))
    legend(axes, title_of(test.outcome))


def _pairs(axes: Axes, rows: pd.DataFrame, test: Specification, title_of: Titles) -> None:
    names = [str(test.before), test.outcome]
    values = np.array([as_numbers(rows[name]) for name in names])
    axes.plot(
        [0, 1],
        values[:, :: len(rows) // MOST_PAIRS + 1],
        "o-",
        color=COLOURS[0],
        alpha=0.3,
        markersize=3,
        linewidth=0.8,
    )
    axes.set_xticks([0, 1], [shortened(title_of(name), 30) for name in names])
    axes.set_xlim(-0.3, 1.3)


def _means(axes: Axes, rows: pd.DataFrame, test: Specification, title_of: Titles) -> None:
    """Plot the outcome, with the mean and its interval in each group or sixth of the exposure.

    Colours mark the modifier, or else the first label adjusted for, which shows why an association reverses.
    """
    exposure, y = str(test.exposure), outcome_values(rows, test)
    if test.before:
        y = y / as_numbers(rows[test.before]) if test.family == "lognormal" else y - as_numbers(rows[test.before])
    stratifier = test.by or next((name for name in test.labels if rows[name].nunique() <= 6), None)
    labels = test.by_levels if test.by else tuple(sorted(set(as_labels(rows[stratifier])))) if stratifier else ()
    points = pd.DataFrame(
        {
            "x": _bands(rows, exposure, test.arms).codes if test.arms else as_numbers(rows[exposure]),
            "y": np.log(y) if test.family == "lognormal" else y,
            "size": as_numbers(rows[test.offset]) if test.offset else 1.0,
            "weight": case_weights(rows, test),
            "unit": pd.factorize(rows[test.cluster])[0] if test.cluster else np.arange(len(rows)),
            "stratum": _bands(rows, stratifier, labels) if stratifier else "",
        }
    )
    shown = np.exp if test.family == "lognormal" else np.asarray
    strata = list(points.groupby("stratum", observed=True))
    for at, (label, part) in enumerate(strata):
        colour, width = COLOURS[at], 0.7 / len(strata) if test.arms else 0
        shift = (at - (len(strata) - 1) / 2) * width
        if test.event is None and not test.frequency:
            some = part[:: len(points) // MOST_POINTS + 1]
            spread = shift + np.random.default_rng(0).uniform(-0.2, 0.2, len(some)) * width
            axes.scatter(
                some["x"] + spread, shown(some["y"] / some["size"]), s=9, color=colour, alpha=0.25, linewidths=0
            )
        bins = part["x"] if test.arms or part["x"].nunique() <= 10 else pd.qcut(part["x"], 6, duplicates="drop")
        summaries = [(in_bin["x"].mean(), *_mean(in_bin, test)) for __, in_bin in part.groupby(bins, observed=True)]
        places, *figures = np.array(summaries).T
        middle, low, high = map(shown, figures)
        axes.vlines(places + shift, low, high, color=colour, linewidth=1.6)
        axes.plot(
            places + shift,
            middle,
            "o",
            color=colour,
            markersize=5.5,
            markeredgecolor="black",
            label=f" {shortened(str(label), 18)}",
        )
    if test.arms:
        tilt = 90 if len(test.arms) > 5 else 0
        axes.set_xticks(
            range(len(test.arms)),
            [shortened(arm, 24 if len(test.arms) < 4 else 12) for arm in test.arms],
            rotation=tilt,
        )
        axes.set_xlim(-0.6, len(test.arms) - 0.4)
    if test.event is not None or test.offset:
        axes.set_ylim(0, None)
    if test.family == "lognormal":
        axes.set_yscale("log")
    if stratifier:
        legend(axes, title_of(stratifier))
    axes.set(xlabel=wrapped(title_of(exposure), 44), ylabel=wrapped(outcome_title(test, title_of), 30, 3))


def outcome_title(test: Specification, title_of: Titles) -> str:
    name = title_of(test.outcome)
    if test.offset:
        return _("{name} per unit of {offset}", name=name, offset=title_of(test.offset))
    if test.event is not None:
        return _("Share with {name} = {event}", name=name, event=test.event)
    return _("Change from {before} to {name}", before=title_of(test.before), name=name) if test.before else name


def _mean(points: pd.DataFrame, test: Specification) -> tuple[float, float, float]:
    """Return the mean or the rate, and the bounds of its 95% interval, which allows for weights and clusters."""
    weight, total = points["weight"], points["weight"] @ points["size"]
    mean = weight @ points["y"] / total
    is_counted = test.frequency and not test.cluster
    errors = (points["y"] - mean * points["size"]) * (np.sqrt(weight) if is_counted else weight)
    units = weight.sum() if is_counted else points["unit"].nunique()
    variance = (errors.groupby(points["unit"]).sum() ** 2).sum() * units / max(1, units - 1) / total**2
    if test.offset:
        poisson = 0 if test.frequency else (weight**2 @ points["y"]) / total**2
        reach = 1.96 * np.sqrt(max(variance, poisson))
    elif test.event is not None:
        effective = mean * (1 - mean) / variance if variance > 1e-18 else units
        return mean, *proportion_confint(mean * effective, effective, method="wilson")
    else:
        reach = stats.t.ppf(0.975, units - 1) * np.sqrt(variance) if units > 2 else 0
    return mean, mean - reach, mean + reach
