"""A table with 999 for an unknown age and weights in both kg and g, and the means that are true of it."""

import random
from statistics import fmean

BY_CLINIC = "SELECT clinic, avg(age) AS age, avg(weight) AS weight FROM patients GROUP BY clinic ORDER BY clinic"


def patients(rows=300):
    """Return the rows as they were written down, and the true values."""
    draw, written, true = random.Random(7), [], []
    for number in range(1, rows + 1):
        clinic = ("East", "North", "South")[number % 3]
        age, kilos = draw.randint(20, 72), draw.randint(120, 220) / 10
        is_unknown = draw.random() < {"East": 0.03, "North": 0.15, "South": 0.33}[clinic]
        weight = f"{round(kilos * 1000)} g" if draw.random() < 0.04 else f"{kilos} kg"
        written.append((number, clinic, 999 if is_unknown else age, weight))
        true.append((clinic, None if is_unknown else age, kilos))
    return written, true


def as_csv(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [header.split(), *rows])


def true_means(true):
    return [
        [
            clinic,
            fmean(age for where, age, __ in true if where == clinic and age),
            fmean(kilos for where, __, kilos in true if where == clinic),
        ]
        for clinic in ("East", "North", "South")
    ]


WRITTEN, TRUE = patients()
HEADER = "patient_id clinic age weight"
PATIENTS = {"patients.csv": as_csv(HEADER, WRITTEN)}
