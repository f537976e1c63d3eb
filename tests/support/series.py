"""Generated series, and the search for their faults without a run."""

import numpy as np
import pandas as pd

from datavet.meaning.series.cadence import cadence_in
from datavet.meaning.series.timeline import Timeline


def every(step, periods, start="2021-01-01"):
    return pd.date_range(start, periods=periods, freq=step)


def lined_up(times, groups=None):
    """The timeline of these times, and its cadence."""
    times = pd.Index(times)
    is_calendar = times.dtype.kind == "M"
    axis = np.asarray((times - pd.Timestamp(0)).total_seconds() if is_calendar else times, dtype=float)
    codes = np.zeros(len(axis), dtype=int) if groups is None else pd.factorize(np.asarray(groups))[0]
    order = np.lexsort((axis, codes))
    timeline = Timeline(order, order, codes[order], axis[order], axis[order], is_calendar, has_offsets=False)
    return timeline, cadence_in(timeline)


def drifting(chance, rows, memory):
    return pd.Series(chance.normal(size=rows)).ewm(alpha=1 - memory, adjust=False).mean().to_numpy() * np.sqrt(
        (1 + memory) / (1 - memory)
    )


def wave(rows, period):
    return np.sin(2 * np.pi * np.arange(rows) / period)


def measures(seed):
    """Sound series that move at nearly every step, each with its step."""
    chance = np.random.default_rng(seed)
    noise = lambda rows: chance.normal(size=rows)  # noqa: E731
    daylight = np.maximum(0, wave(2400, 24)) * chance.uniform(0.5, 1, 100).repeat(24)
    return {
        "noise": ("min", 50 + 2 * noise(1000)),
        "load": ("h", (100 + 25 * wave(2400, 24) + 8 * wave(2400, 168) + 4 * drifting(chance, 2400, 0.9)).round()),
        "sun": ("h", (900 * daylight * chance.uniform(0.8, 1, 2400)).round(1)),
        "temperature": ("D", (15 + 9 * wave(1100, 365.25) + 2.5 * drifting(chance, 1100, 0.6)).round(1)),
        "sales": ("D", chance.poisson(np.linspace(200, 400, 700) * np.resize([1, 1, 1, 1, 1.3, 1.8, 0.5], 700))),
        "share": ("B", (40 * np.exp(np.cumsum(0.012 * chance.standard_t(5, 900)))).round(2)),
        "passengers": ("MS", (100 * 1.01 ** np.arange(144) * (1 + 0.2 * wave(144, 12) + 0.03 * noise(144))).round()),
        "weekly": ("W", 1000 + 100 * wave(156, 52) + 40 * noise(156)),
    }


def habits(seed):
    """Sound series that stay or jump by their nature."""
    chance = np.random.default_rng(seed)
    days, hours = every("D", 1100), every("h", 2400)
    is_wet = chance.random(1100) < 0.6 * np.maximum(0, wave(1100, 365.25) + 0.3)
    changes = chance.choice([-0.25, 0, 0.25], 300, p=[0.2, 0.6, 0.2]) * (np.abs(np.arange(300) - 150) > 45)
    quotes = pd.Series(100 + np.cumsum(chance.normal(size=2400))).mask(hours.day_of_week >= 5).ffill()
    return {
        "rain": ("D", (is_wet * chance.exponential(6, 1100)).round(1)),
        "price": ("D", chance.uniform(5, 15, 40).round(2)[np.cumsum(chance.random(1100) < 0.02) % 40]),
        "promotions": ("W", np.where(chance.random(200) < 0.15, chance.uniform(5, 8, 200).round(2), 9.99)),
        "policy rate": ("MS", 6 + np.cumsum(changes)),
        "school": ("D", np.where(days.month.isin([7, 8]), 100, 900) + chance.normal(0, 20, 1100)),
        "closed at weekends": ("h", quotes.to_numpy()),
        "humidity": ("h", np.minimum(100, 80 + 15 * drifting(chance, 2400, 0.95)).round()),
        "thermostat": ("min", (21 + drifting(chance, 3000, 0.999)).round(1)),
        "machine": ("h", np.where(np.cumsum(chance.random(2400) < 0.02) % 2, 80, 5) + chance.normal(0, 1, 2400)),
        "day of the year": ("D", days.day_of_year.to_numpy()[:500]),
        "rare sales": ("D", chance.poisson(0.3, 1100)),
        "late launch": ("D", chance.poisson(50, 400) * (np.arange(400) > 120)),
        "returns": ("B", chance.normal(size=1500) * np.exp(0.5 * drifting(chance, 1500, 0.97))),
    }
