"""Generated studies, one for each design."""

import numpy as np
import pandas as pd


def trial(rows=300, seed=0):
    """Return a table with an outcome of each design, all of which `arm` affects."""
    chance = np.random.default_rng(seed)
    arm, age, site = (
        chance.choice(["drug", "placebo"], rows),
        chance.normal(50, 10, rows),
        chance.integers(25, size=rows),
    )
    lift = 0.8 * (arm == "drug") + 0.02 * (age - 50)
    lives, ends, years = (
        20 * chance.exponential(np.exp(lift)),
        chance.uniform(5, 60, rows),
        chance.lognormal(2, 1, rows),
    )
    before = chance.normal(70, 8, rows)
    columns = {
        "arm": arm,
        "age": age,
        "clinic": site,
        "town": np.array(["Ely", "Hull", "York"])[site % 3],
        "time": np.ceil(np.minimum(lives, ends)),
        "died": (lives < ends).astype(int),
        "person_years": years,
        "accidents": chance.poisson(0.2 * years * np.exp(lift)),
        "relief": np.array(["none", "mild", "marked"])[np.digitize(lift + chance.logistic(size=rows), [0, 1.2])],
        "cost": np.exp(3 + lift + chance.normal(size=rows)),
        "mass_before": before,
        "mass_after": before + 2 * lift + chance.normal(size=rows),
        "well": np.where(lift + chance.logistic(size=rows) > 0.3, "Yes", "No"),
        "pay": 50 - 0.03 * (age - 50) ** 2 + chance.normal(0, 4, rows),
        "w8": chance.lognormal(5, 0.6, rows),
    }
    return pd.DataFrame(columns).round(4)


def visits(subjects=40, weeks=6, seed=0):
    """Return a table in which y rises by 0.5 a week on average, and faster in those who start higher."""
    chance, (patient, week) = np.random.default_rng(seed), np.divmod(np.arange(subjects * weeks), weeks)
    level = chance.normal(size=subjects)
    slope = 0.4 * level + 0.2 * chance.normal(size=subjects)
    y = level[patient] + (0.5 + (slope - slope.mean())[patient]) * week + 0.5 * chance.normal(size=len(week))
    return pd.DataFrame({"patient": patient, "week": week, "arm": patient % 2, "y": y})


def with_dropout(table):
    """Return the table without the visits after a high outcome."""
    is_high = table.y > 2
    return table[is_high.groupby(table.patient).cumsum() - is_high == 0]


def counts(cases):
    """Return the table of counts of these rows."""
    return cases.value_counts().rename("Freq").reset_index()


ARM = {"exposure": "arm", "contrast": ["drug", "placebo"]}
DESIGNS = {
    "survival": {"outcome": "died", "event": 1, "duration": "time", **ARM},
    "rates": {"outcome": "accidents", "offset": "person_years", **ARM},
    "weights": {"outcome": "well", "weights": "w8", **ARM},
    "ordered": {"outcome": "relief", "family": "ordinal", "order": ["none", "mild", "marked"], **ARM},
    "skewed": {"outcome": "cost", "family": "lognormal", **ARM},
    "paired": {"outcome": "mass_after", "before": "mass_before"},
    "groups": {"outcome": "cost", "exposure": "town"},
    "curve": {"outcome": "pay", "exposure": "age", "shape": "curve"},
    "differences": {"outcome": "mass_after", "before": "mass_before", "by": "well", **ARM},
}
