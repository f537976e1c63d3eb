"""Orders of a chain of shops, over any months. They have a season, a trend, keys, relations and personal data."""

import numpy as np
import pandas as pd

REGIONS = ["West", "East", "North", "South"]
PRODUCTS = {"Chairs": "Furniture", "Tables": "Furniture", "Phones": "Devices", "Copiers": "Devices", "Pens": "Office"}


def orders(start, months, seed=0, a_day=7):
    chance = np.random.default_rng(seed)
    days = pd.date_range(start, pd.Timestamp(start) + pd.DateOffset(months=months), inclusive="left")
    ordered = pd.Series(days.repeat(a_day))
    rows, years = len(ordered), (ordered - pd.Timestamp("2020-01-01")).dt.days / 365
    product, length = chance.choice(list(PRODUCTS), rows), chance.normal(60, 8, rows)
    table = pd.DataFrame(
        {
            "order_id": [f"{day:%y%m%d}-{at % a_day:02}K" for at, day in enumerate(ordered)],
            "email": [f"buyer{number}@example.org" for number in chance.integers(300, size=rows)],
            "ordered": ordered,
            "shipped": ordered + pd.to_timedelta(chance.integers(0, 7, rows), "D"),
            "month": ordered.dt.month_name(),
            "region": chance.choice(REGIONS, rows),
            "product": product,
            "category": pd.Series(product).map(PRODUCTS),
            "sales": chance.lognormal(4, 1, rows).round(2),
            "stars": chance.integers(1, 6, rows),
            "promo": (chance.random(rows) < 0.2).astype(int),
            "temperature": (18 - 9 * np.cos(2 * np.pi * years) + chance.normal(0, 2, rows)).round(1),
            "fuel": (3 + 0.5 * years + chance.normal(0, 0.05, rows)).round(3),
            "length": length.round(1),
            "weight": (length / 3 + chance.normal(0, 1.5, rows)).round(2),
            "noise": chance.normal(50, 10, rows).round(2),
        }
    )
    signal = 10 * np.log(table["sales"]) + 2 * table["stars"] + 5 * table["promo"]
    return table.assign(margin=(signal + chance.normal(0, 6, rows)).round(2))
