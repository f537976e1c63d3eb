"""Features from related tables: their values, and that nothing from the future reaches them."""

import pickle
import warnings
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest

import datavet
from datavet.db.names import LINE
from datavet.recipes.context.queries import lookup_query, ticks
from datavet.recipes.context.records import Attribute, Clock, Join, KeyPart, Lookup
from datavet.recipes.export import export_sql
from tests.support.commands import datavet as run_command
from tests.support.tables import saved
from tests.support.visits import START, shop


def vet(orders, related, **options):
    return datavet.vet(orders, "late", table="orders", time="placed", related=related, **options)


@cache
def usual():
    orders, related = shop()
    return orders, related, vet(orders, related, horizon="10d")


def quietly(recipe, rows, related):
    with warnings.catch_warnings(action="ignore"):
        return recipe.transform(rows, related=related)


def keys(result, kind):
    return {finding.column: finding.state for finding in result.findings if finding.kind == kind}


@pytest.mark.parametrize("seed", range(4))
def test_rows_after_a_moment_change_no_feature_of_a_row_before_it(seed):
    chance = np.random.default_rng(seed)
    orders, related = shop(seed, 300, bare_orders=seed % 2, bare_visits=seed // 2, text_keys=seed == 1)
    customers = related["customers"].assign(joined=START + pd.to_timedelta(chance.integers(-300, 30, 30), "D"))
    # A parent's key may repeat, and some rows have no parent or no key.
    related["customers"] = pd.concat([customers[1:], customers[3:4].assign(age=44)], ignore_index=True)
    orders["customer_id"] = orders.customer_id.mask(chance.random(len(orders)) < 0.02).convert_dtypes()
    recipe = vet(orders, related, horizon=["3d", None, "12h", "1w"][seed]).recipe
    whole = quietly(recipe, orders, related)
    assert len(whole) == len(orders)
    assert any(name.startswith("visits.minutes") for name in whole)
    for moment in orders.placed.sample(2, random_state=seed):
        is_before, visits = orders.placed <= moment, related["visits"]
        # A bare date counts as the end of its day.
        is_later = visits.visited >= (moment.normalize() if seed // 2 else moment)
        changed = visits.assign(
            minutes=visits.minutes.mask(is_later, 1e6), device=visits.device.mask(is_later, "phone")
        )
        flipped = orders.assign(late=orders.late.mask(orders.placed >= moment, 1 - orders.late))
        after_changes = quietly(recipe, flipped, related | {"visits": changed.sample(frac=1, random_state=0)})
        pd.testing.assert_frame_equal(after_changes[is_before], whole[is_before], check_exact=True)
        items = related["items"][related["items"].order_id.isin(orders.order_id[is_before])]
        after_deleting = quietly(recipe, orders[is_before], related | {"visits": visits[~is_later], "items": items})
        pd.testing.assert_frame_equal(after_deleting, whole[is_before], check_exact=True)


def test_each_feature_is_what_its_name_says():
    orders, related, result = usual()
    features, visits, items = pd.concat([result.train, result.test]), related["visits"], related["items"]
    for row, order in orders.sample(25, random_state=0).iterrows():
        seen = visits[(visits.customer_id == order.customer_id) & (visits.visited < order.placed)]
        known = orders[
            (orders.customer_id == order.customer_id) & (orders.placed <= order.placed - pd.Timedelta("10D"))
        ]
        expected = {
            "customers.age": related["customers"].set_index("customer_id").age[order.customer_id],
            "items.count": (items.order_id == order.order_id).sum(),
            "items.price_sum": items.price[items.order_id == order.order_id].sum(),
            "visits.count": len(seen),
            "visits.count_30d": (seen.visited >= order.placed - pd.Timedelta("30D")).sum(),
            "visits.minutes_mean": seen.minutes.mean(),
            "visits.minutes_last": seen.minutes[seen.visited == seen.visited.max()].max(),
            "visits.time_since_last": (order.placed - seen.visited.max()) / pd.Timedelta("1D"),
        }
        [record] = [name for name in features if name.endswith("_share_by_customer_id")]
        expected[record] = (known.late == int(record.split("_")[1])).mean()
        for name, value in expected.items():
            assert (
                features.at[row, f"{name}_missing"]
                if pd.isna(value)
                else features.at[row, name] == pytest.approx(value)
            )


def test_the_score_says_what_each_table_adds():
    scores = {entry["table"]: entry["mean"] for entry in usual()[2].score["tables"]}
    assert scores["visits"] > scores[None] + 0.05
    assert "visits" in usual()[2]._repr_html_()


def test_without_a_horizon_no_feature_reads_the_target():
    orders, related = shop(orders=200)
    recipe = vet(orders, related).recipe
    pd.testing.assert_frame_equal(quietly(recipe, orders, related), quietly(recipe, orders.assign(late=0), related))


def test_later_rows_take_their_history_from_the_stored_tail():
    orders, related, result = usual()
    recipe = pickle.loads(pickle.dumps(result.recipe))
    alone = quietly(recipe, orders.loc[result.test.index].drop(columns="late"), related)
    pd.testing.assert_frame_equal(alone, result.test.drop(columns="late"), check_dtype=False)


def test_too_little_history_is_said():
    orders, related, result = usual()
    with pytest.warns(UserWarning, match=r"too little history.*'visits'"):
        result.recipe.transform(
            orders.loc[result.test.index], related=related | {"visits": related["visits"].nsmallest(300, "visited")}
        )


def test_a_missing_table_or_link_is_named(tmp_path):
    orders, related, result = usual()
    with pytest.raises(datavet.InputError, match=r"'customers'.*'visits'|'visits'.*'customers'"):
        result.recipe.transform(orders)
    with pytest.raises(datavet.InputError, match=r"'visits'.*'customer_id'"):
        result.recipe.check(orders, related=related | {"visits": related["visits"].drop(columns="customer_id")})
    result.save(tmp_path / "run")
    paths = [saved(table, f"{name}.csv") for name, table in related.items()]
    command = ["check", tmp_path / "run", saved(orders), *(part for path in paths[1:] for part in ("--related", path))]
    failed = run_command(*command)
    assert (failed.returncode, "'customers'" in failed.stderr) == (2, True)
    assert run_command(*command, "--related", paths[0]).returncode == 0


def test_the_exported_sql_gives_the_same_columns():
    orders, related, result = usual()
    with duckdb.connect() as connection:
        for name, table in {"raw": orders, **related}.items():
            connection.register(name, table.astype(str))
        exported = connection.sql(export_sql(result.recipe.recipe)).df().loc[result.test.index]
    names = [name for name in exported if name in result.test and "." in name]
    assert len(names) > 10
    filled = exported[names].astype(float).fillna(result.test[names])
    pd.testing.assert_frame_equal(filled, result.test[names], check_dtype=False)


def test_children_with_no_time_are_asked_about_and_kept_out_where_they_leak():
    orders, related = shop(orders=300)
    late = orders[orders.late == 1]
    related["apologies"] = pd.DataFrame({"order_id": np.repeat(late.order_id.to_numpy(), 2)}).assign(
        voucher=lambda t: t.index % 7
    )
    result = vet(orders, related)
    assert keys(result, "untimed_table") == {"items.order_id": "open", "apologies.order_id": "noted"}
    assert keys(result, "target_leakage") == {"apologies.order_id": "open"}
    assert not [name for name in result.train if name.startswith("apologies")]
    assert "apologies.count" in result.choose(refuse="target_leakage:apologies.order_id").train


def test_other_rows_with_no_time_stay_out_until_the_user_says_when_they_are_known():
    orders, related = shop(orders=300)
    related = {"customers": related["customers"], "visits": related["visits"].drop(columns="visited")}
    result = vet(orders, related)
    assert keys(result, "untimed_table") == {"visits.customer_id": "open"}
    assert not [name for name in result.train if name.startswith("visits")]
    told = vet(orders, related, choices=saved("tables: {visits: {known: at_once}}", "choices.yaml"))
    assert "visits.minutes_mean" in told.train
    assert not keys(told, "untimed_table")


def test_a_parents_counter_and_date_from_after_the_moment_are_kept_out():
    orders, related = shop()
    chance, visits = np.random.default_rng(0), related["visits"]
    # Some customers come far more often than others.
    visits = related["visits"] = visits[chance.random(len(visits)) < (visits.customer_id % 11 + 1) / 11]
    by_customer = visits.groupby("customer_id").visited
    customers = related["customers"].set_index("customer_id")
    related["customers"] = customers.assign(
        seen=by_customer.size(), joined=START - pd.to_timedelta(customers.age, "D"), last_login=by_customer.max()
    ).reset_index()
    result = vet(orders, related)
    assert keys(result, "target_leakage") == {"customers.seen": "open", "customers.last_login": "open"}
    assert "customers.age" in result.train
    assert not [name for name in result.train if name.startswith(("customers.seen", "customers.last"))]


def test_repeats_that_the_run_dropped_count_in_no_later_sum():
    orders, related = shop(orders=200)
    visits = related["visits"].assign(vote=lambda t: t.index % 2 * 2 - 1.0)
    related = {"visits": pd.concat([visits, visits[:80]], ignore_index=True)}
    result = vet(orders, related)
    assert keys(result, "duplicate_rows") == {"visits": "fixed"}
    later = quietly(result.recipe, orders.loc[result.test.index], related)
    pd.testing.assert_frame_equal(later, result.test.drop(columns="late"), check_dtype=False)


def test_children_whose_time_cannot_be_compared_with_the_moment_stay_out():
    orders, related = shop(orders=200)
    items = related["items"]
    items["returned"] = START + pd.to_timedelta(items.index % 300, "D")
    result = vet(orders.assign(placed=(orders.placed - START).dt.days), {"items": items})
    [asked] = [finding for finding in result.findings if finding.kind == "untimed_table"]
    assert "cannot be compared with 'placed'" in asked.evidence
    assert not [name for name in result.train if name.startswith("items")]


def test_a_parent_that_is_dated_through_its_own_is_not_known_before_that_date():
    key = (KeyPart(own="id", other="id", compared_as="integer"),)
    lookup = Lookup(
        table="slots",
        key=key,
        join=Join(table="days", key=key),
        moment=Clock(column="t", unit="number"),
        clocks=(Clock(column="t", unit="number", is_joined=True),),
        attributes=(Attribute(name="size", origin="slots.size", column="size", type="integer"),),
    )
    base = f"(FROM (VALUES (1, 1, 4), (2, 1, 5)) AS rows({LINE}, id, t))"
    parent = f"(SELECT 1 AS {LINE}, 1 AS id, 5 AS t, 9 AS size)"
    query = lookup_query(lookup, base, {"slots": parent, "days": parent})
    assert sorted(duckdb.sql(query).fetchall()) == [(1, None), (2, 9)]


def test_a_moment_within_a_year_is_not_moved_to_the_next():
    moment = ticks(Clock(column="t", unit="year"), "2010.9")
    assert duckdb.sql(f"SELECT year(make_timestamp({moment}))").fetchall() == [(2010,)]


def test_personal_columns_give_no_track_record():
    orders = shop(orders=200)[0]
    emails = pd.Series([f"ann.lee{at}@example.com" for at in range(8)])
    orders = orders.assign(email=emails[orders.index % 8].to_numpy())
    recipe = datavet.vet(orders, "late", time="placed", horizon="2d").recipe.recipe
    assert "email" not in recipe.context.base_columns()


def test_a_parents_mean_of_the_target_is_kept_out_and_its_true_rate_is_not():
    chance, orders = np.random.default_rng(0), shop(orders=400)[0]
    risk = pd.Series(chance.uniform(0.1, 0.9, 40).round(3), 1000 + 7 * np.arange(40)).rename_axis("customer_id")
    orders["late"] = chance.random(400) < orders.customer_id.map(risk)
    customers = risk.to_frame("risk").assign(percent_late=(100 * orders.groupby("customer_id").late.mean()).round())
    result = vet(orders, {"customers": customers.reset_index()})
    assert keys(result, "target_leakage") == {"customers.percent_late": "open"}
    assert {"customers.risk", "customers.percent_late"} & set(result.train) == {"customers.risk"}


@pytest.mark.parametrize(("form", "cause"), [("%Y-%m-%d", "only dates now"), ("soon", "no date that can be read")])
def test_a_later_table_whose_times_cannot_be_cut_is_refused(form, cause):
    orders, related, result = usual()
    visits = related["visits"].assign(visited=lambda t: t.visited.dt.strftime(form))
    with pytest.raises(datavet.InputError, match=f"'visits'.*'visited'.*{cause}"):
        result.recipe.transform(orders, related=related | {"visits": visits})


def test_tables_that_share_a_key_with_no_parent_give_their_earlier_rows():
    orders, related = shop(orders=300, text_keys=True)
    features = vet(orders, {"visits": related["visits"]}).train
    assert "visits.minutes_mean" in features
    assert "order_id" not in features
