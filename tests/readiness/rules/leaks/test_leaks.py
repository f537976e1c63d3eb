import numpy as np
import pytest

from tests.support.tables import Run, plain_table

pytestmark = pytest.mark.usefixtures("shared_work")


def is_yes(table):
    return table["y"] == "yes"


def leaks(run):
    return {column for kind, column in run.found if kind == "target_leakage"}


@pytest.mark.parametrize(
    "leak",
    [
        pytest.param(lambda t, _: is_yes(t).astype(int), id="recoded"),
        pytest.param(lambda t, c: np.where(is_yes(t), c.choice(["gone", "lost"], len(t)), "active"), id="finer labels"),
        pytest.param(lambda t, c: is_yes(t) * 10 + c.random(len(t)), id="threshold"),
        pytest.param(
            lambda t, c: np.where(is_yes(t) & (c.random(len(t)) < 0.4), c.integers(1, 99, len(t)), None), id="presence"
        ),
    ],
)
def test_a_leak_is_found_and_kept_from_the_features(leak):
    run = Run(plain_table(extra=leak))
    assert leaks(run) == {"extra"}
    assert not [name for name in run.output("train") if name.startswith("extra")]


def test_an_identifier_in_the_targets_order_leaks():
    assert leaks(Run(plain_table().sort_values("y").assign(id=range(400)))) == {"id"}


def test_sorted_rows_are_pointed_out():
    assert Run(plain_table().sort_values("y")).finding("target_leakage", None).severity == "low"


def test_a_strong_predictor_is_kept_as_a_question():
    run = Run(plain_table(marker=lambda t, c: is_yes(t) * 2.6 + c.normal(size=len(t))))
    assert not leaks(run)
    assert "?" in run.finding("strong_predictor", "marker").advice
    assert "marker" in run.output("train")


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (lambda t: {"price": t.a * 100, "logged": np.log(t.a)}, {"a", "logged"}),
        (lambda t: {"price": t.a + t.b}, {"a", "b"}),
        (
            lambda t: {"price": t.a * t.b, "b": t.b.sample(frac=1, random_state=0).to_numpy(), "price_per_a": t.b},
            {"price_per_a"},
        ),
        (lambda t: {"price": t.a + t.x, "x": t.b, "band": np.where(t.a + t.x > 110, "dear", "cheap")}, {"band"}),
    ],
)
def test_a_numeric_target_that_other_columns_spell_out(columns, expected):
    table = plain_table(a=lambda t, c: c.uniform(20, 99, len(t)), b=lambda t, c: c.uniform(5, 50, len(t))).drop(
        columns="y"
    )
    assert leaks(Run(table.assign(**columns(table)), "price")) == expected


def test_a_trend_does_not_make_its_time_a_leak():
    table = plain_table(150, year=range(1870, 2020), people=lambda t, c: c.integers(50, 900, len(t)).cumsum())
    assert not {kind for kind, column in Run(table, "people", time="year").found if column == "year"}


def test_a_year_leaks_only_if_the_target_is_counted_from_it():
    table = plain_table(
        year=range(1950, 2020), age=lambda t, _: 2024 - t.year, price=lambda t, _: 1.04 ** (t.year - 1950)
    )
    assert leaks(Run(table.drop(columns="price"), "age")) == {"year"}
    assert not leaks(Run(table.drop(columns="age"), "price"))


def test_evidence_comes_from_training_rows_only():
    run = Run(plain_table(extra=lambda t, _: is_yes(t).astype(int)))
    assert f"on {run.split.train_rows} training rows" in run.finding("target_leakage", "extra").evidence


def test_the_score_shows_what_a_leak_inflated():
    score = Run(plain_table(extra=lambda t, _: is_yes(t).astype(int))).score
    assert (score.with_leaks.mean, score.trivial.mean) == (1, 0.5)
    assert 0.6 < score.baseline.mean < 0.85


def test_the_score_of_noise_is_chance_even_with_many_labels():
    table = plain_table(1500, shop=lambda t, c: [f"s{n}" for n in c.integers(0, 400, len(t))])
    table["y"] = np.random.default_rng(5).permutation(table["y"])
    assert abs(Run(table).score.baseline.mean - 0.5) < 0.06


def test_an_amount_that_is_zero_until_the_outcome_leaks_and_a_symptom_does_not():
    def some_of_the_class(table, chance):
        return np.where(is_yes(table) & (chance.random(len(table)) < 0.5), chance.integers(1, 99, len(table)), 0)

    assert leaks(Run(plain_table(refund_amount=some_of_the_class, albumin=some_of_the_class))) == {"refund_amount"}


@pytest.mark.parametrize(
    ("target", "other", "kind"),
    [
        ("sales2011", "sales", "target_leakage"),
        ("sales", "sales2011", "target_leakage"),
        ("sales2011", "sales2010", "strong_predictor"),
    ],
)
def test_a_year_in_a_name_never_hides_a_near_copy(target, other, kind):
    table = plain_table(**{target: lambda t, _: t.x * 9, other: lambda t, c: t.x * 9 + c.normal(0, 2, len(t))})
    run = Run(table.drop(columns=["x", "y"]), target)
    assert run.states[f"{kind}:{other}"] == {"open"}
    assert repr(other) in run.content["summary"].partition(".")[0]


def test_labels_that_each_decide_the_class_leak_though_some_rows_are_still_open():
    def status(table, chance):
        return np.where(chance.random(len(table)) < 0.3, "pending", np.where(is_yes(table), "signed", "declined"))

    def symptom(table, chance):
        return np.where(is_yes(table) & (chance.random(len(table)) < 0.7), "present", "absent")

    assert leaks(Run(plain_table(stage=status, rash=symptom))) == {"stage"}


def test_two_series_that_only_share_a_trend_are_asked_about_and_kept():
    def growing(table, chance):
        return (np.arange(len(table)) + chance.normal(0, 2, len(table))).round(2)

    run = Run(plain_table(prices=growing, wages=growing).drop(columns="y"), "prices")
    assert "wages" not in leaks(run)
    assert run.finding("strong_predictor", "wages").severity == "medium"


@pytest.mark.parametrize("columns", [("a",), ("a", "b")])
def test_a_strong_baseline_that_leans_on_few_columns_asks_first(columns):
    table = plain_table(1000, **dict.fromkeys("ab", lambda t, c: c.normal(size=len(t)).round(3)))
    table["y"] = (table[list(columns)].sum(axis=1) ** 2 + np.random.default_rng(1).normal(0, 0.2, 1000)).round(2)
    run = Run(table)
    asked = run.content["findings"][: len(columns)]
    assert {(finding["key"], finding["severity"], finding["state"]) for finding in asked} == {
        (f"strong_predictor:{name}", "medium", "open") for name in columns
    }
    assert "without" in asked[0]["evidence"]
    refused = Run(table, refuse=[finding["key"] for finding in asked]).content["findings"]
    assert {finding["state"] for finding in refused if finding["kind"] == "strong_predictor"} == {"noted"}


def test_a_trend_that_separates_two_eras_is_kept_and_a_score_that_sorts_the_table_is_not():
    table = plain_table(debt=lambda t, c: (np.arange(len(t)) + c.normal(0, 1, len(t))).round(1))
    table["y"] = np.where(table.index < 250, "before", "after")
    assert "debt" not in leaks(Run(table))
    assert "debt" in leaks(Run(table.assign(debt=np.sort(table.debt))))
