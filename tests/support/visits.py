"""A generated shop: orders, their items, the customers, and the customers' visits."""

import numpy as np
import pandas as pd

START = pd.Timestamp("2023-01-01")


def times(chance, rows, bare=False):
    """Within 400 days. Stamps are whole hours, so that some coincide."""
    hours = chance.integers(0, 400 * 24, rows)
    return START + pd.to_timedelta(hours // 24 * 24 if bare else hours, "h")


def shop(seed=0, orders=500, bare_orders=False, bare_visits=False, text_keys=False):
    """The orders, and the other tables by name. An order is the likelier to be late, the longer its customer stays."""
    chance = np.random.default_rng(seed)
    count = orders // 10
    ids = np.array([f"C{at:04}" for at in range(count)]) if text_keys else 1000 + 7 * np.arange(count)
    patience = chance.uniform(0, 1, count)
    customers = pd.DataFrame(
        {"customer_id": ids, "age": chance.integers(18, 80, count), "plan": chance.choice(["free", "paid"], count)}
    )
    buyer, visitor = chance.integers(0, count, orders), chance.integers(0, count, 6 * orders)
    base = pd.DataFrame(
        {
            "order_id": 50_000 + np.arange(orders),
            "customer_id": ids[buyer],
            "placed": times(chance, orders, bare_orders),
            "weight": chance.uniform(1, 30, orders).round(1),
            "late": (chance.random(orders) < patience[buyer]).astype(int),
        }
    )
    visits = pd.DataFrame(
        {
            "visit_id": 900_000 + np.arange(len(visitor)),
            "customer_id": ids[visitor],
            "visited": times(chance, len(visitor), bare_visits),
            "minutes": (30 * patience[visitor] + chance.uniform(1, 9, len(visitor))).round(2),
            "device": chance.choice(["phone", "laptop", "tablet"], len(visitor)),
        }
    )
    owners = np.repeat(base.order_id.to_numpy(), chance.integers(1, 5, orders))
    items = pd.DataFrame(
        {
            "item_id": 200_000 + np.arange(len(owners)),
            "order_id": owners,
            "price": chance.uniform(2, 90, len(owners)).round(2),
        }
    )
    return base, {"customers": customers, "visits": visits, "items": items}
