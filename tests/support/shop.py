"""A small shop's tables, whose links are known."""

import numpy as np
import pandas as pd

LINKS = {"orders.customer_id -> customers.id", "items.order_id -> orders.id"}


def shop(seed=0):
    chance = np.random.default_rng(seed)

    def days(start, rows):
        return pd.Timestamp(start) + pd.to_timedelta(chance.integers(0, 300, rows), unit="D")

    customers = {"id": range(1, 61), "age": chance.integers(18, 80, 60), "joined": days("2021-01-01", 60)}
    orders = {"id": range(1, 201), "customer_id": chance.integers(1, 61, 200), "placed": days("2022-01-01", 200)}
    orders["late"] = chance.integers(0, 2, 200)
    items = {"order_id": chance.integers(1, 201, 400), "price": chance.lognormal(3, 0.3, 400).round(2)}
    return {"orders": pd.DataFrame(orders), "customers": pd.DataFrame(customers), "items": pd.DataFrame(items)}
