"""Repeated measures get a mixed model, and missing values can be imputed."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from statsmodels.regression.mixed_linear_model import MixedLM

from datavet.errors import InputError
from datavet.research.hypotheses.planning import Planner
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.hypotheses.variables import Columns
from datavet.research.sealing import SplitRule
from datavet.research.statistics.estimation import estimate
from tests.support.research import Studied, result_of
from tests.support.studies import visits, with_dropout


def of_patients(table, outcome="y", exposure="week", **more):
    return result_of(table, outcome, exposure, group="patient", **more)


def test_dropout_misleads_least_squares_and_not_the_default():
    table = with_dropout(visits(80))
    default, chosen = of_patients(table), of_patients(table, cluster="patient")
    reference = MixedLM.from_formula("y ~ week", table, groups="patient", re_formula="~week").fit()
    assert default.single.estimate == pytest.approx(reference.params["week"], rel=1e-3)
    assert chosen.single.ci[1] < default.single.ci[0] < 0.5 < default.single.ci[1]
    content = default.content()
    assert (content["estimate_for"], chosen.estimate_for) == ("subject", "population")
    assert content["within"]["estimate"] > 0 > content["between"]["estimate"]
    assert ["These disagree" in warning for warning in default.warnings] == [True]
    left = (table.groupby("patient").week.max() < 5).sum()
    assert (content["dropout"]["left"], content["dropout"]["depends_on_outcome"]) == (left, True)
    assert "may be biased" in " ".join(chosen.notes())


@pytest.mark.parametrize("known", [["date"], ["week", "date"], ["week", "enrolled"]])
def test_late_entry_is_no_dropout(known):
    table = visits(60)
    table["enrolled"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(table.patient, unit="D")
    table["date"] = table.enrolled + pd.to_timedelta(7 * table.week, unit="D")
    table = table[(table.date <= "2020-03-10") & ((table.patient >= 5) | (table.week < 3))]
    result = of_patients(table[["patient", "arm", "y", *known]], exposure="arm")
    assert result.found.dropout.left == 5
    assert "too late" not in " ".join(result.notes())


def test_visits_that_are_labels_are_ordered_by_their_numbers():
    table = with_dropout(visits())
    labelled = table.assign(visit=(4 * table.week).map("week {}".format).replace("week 0", "baseline")).drop(
        columns="week"
    )
    by_numbers, by_labels = (of_patients(rows, exposure="arm").found.dropout for rows in (table, labelled))
    assert (by_labels.left, by_labels.difference.p) == (by_numbers.left, pytest.approx(by_numbers.difference.p))


@pytest.mark.parametrize(
    ("subject", "name", "values", "is_followed"),
    [
        ("patient", "age", lambda table, noise: 40 + table.patient + table.week + noise / 10, True),
        ("patient", "day", lambda table, noise: table.week * (30 + noise), True),
        ("clinic", "year", lambda table, noise: 2000 + table.patient % 3 + table.week, True),
        ("clinic", "age", lambda table, noise: 50 + 10 * noise, False),
        ("k", "age", lambda table, noise: (50 + 3 * noise).round(), False),
        ("schoolid", "age", lambda table, noise: 8 + table.patient % 6 + noise / 3, False),
        ("patient", "dose", lambda table, noise: table.week, False),
    ],
)
def test_only_units_that_are_followed_have_visits(subject, name, values, is_followed):
    table = visits()
    table[name] = values(table, np.random.default_rng(1).normal(size=len(table)))
    columns = Columns(table.drop(columns="week").rename(columns={"patient": subject}), subject)
    planned = Planner(columns, SplitRule(group=subject), None).plan(Hypothesis(outcome="y", exposure="arm"))
    assert planned.test.visit == (name if is_followed else None)


def test_balanced_subjects_give_the_t_tests_of_their_own_slopes_and_means():
    table = visits(12)
    slopes = np.polyfit(range(6), table.y.to_numpy().reshape(12, 6).T, 1)[0]
    result = of_patients(table)
    assert result.single.ci == pytest.approx(tuple(stats.ttest_1samp(slopes, 0).confidence_interval()), rel=0.01)
    assert (result.warnings, result.found.dropout.left, result.found.slopes) == ([], 0, None)
    means = table.groupby("patient").y.mean()
    between = stats.ttest_ind(means[1::2], means[::2]).pvalue
    assert of_patients(table, exposure="arm").single.p == pytest.approx(between, rel=1e-3)


def test_a_second_level_is_found_or_named():
    table = visits(24).assign(site=lambda rows: rows.patient % 8)
    table["y"] += 3 * np.random.default_rng(1).normal(size=8)[table.site]
    means = table.groupby("site").y.mean()
    for result in (
        of_patients(table, exposure="arm"),
        result_of(table, "y", "arm", group="site"),
        of_patients(table.rename(columns={"site": "k"}), exposure="arm", cluster="k", random=[]),
    ):
        assert result.single.p == pytest.approx(stats.ttest_ind(means[1::2], means[::2]).pvalue, rel=1e-3)


@pytest.mark.parametrize(
    ("keys", "levels", "slopes"),
    [
        ({"exposure": "arm", "by": "week"}, ("patient",), ("week",)),
        ({"cluster": "patient", "random": ["WEEK"]}, ("patient",), ("week",)),
        ({"adjust_for": ["patient"], "random": []}, ("patient",), ()),
        ({"adjust_for": ["patient"]}, (), ()),
        ({"cluster": "patient"}, (), ()),
        ({"gls": True}, (), ()),
    ],
)
def test_which_hypotheses_get_which_random_effects(keys, levels, slopes):
    planner = Planner(Columns(visits(8), "patient"), SplitRule(group="patient"), None, stated=True)
    planned = planner.plan(Hypothesis(**{"outcome": "y", "exposure": "week", **keys}))
    assert (planned.test.levels, planned.test.random) == (levels, slopes)
    assert planner.plan(planned.hypothesis).test == planned.test


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"random": []}, "needs the subject"),
        ({"cluster": "patient", "random": ["patient"]}, r"random: \[\]"),
        ({"cluster": "patient", "random": ["arm"], "adjust_for": ["arm"]}, "does not vary within"),
        ({"cluster": "patient", "random": [], "weights": "arm"}, "cannot be used together"),
    ],
)
def test_random_effects_that_cannot_be_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        result_of(visits(8), "y", "week", **keys)


def test_a_fit_that_fails_steps_down_and_says_so():
    table = visits(15, weeks=2)
    result = of_patients(table)
    assert result.single.p == pytest.approx(stats.ttest_rel(table.y[1::2], table.y[::2]).pvalue, rel=1e-3)
    assert (result.fitted.random, "random slope" in result.method) == ((), False)
    assert "The random slope for week was left out" in " ".join(result.notes())
    exact = of_patients(visits(10).assign(y=lambda rows: rows.patient**2 + rows.week))
    assert "without random effects" in exact.found.steps_down[-1]


def test_random_slopes_of_odds_are_left_out_where_they_would_reverse_the_sign():
    chance, (patient, week) = np.random.default_rng(4), np.divmod(np.arange(800), 4)
    level, slope = chance.normal(size=(2, 200))[:, patient]
    y = -5 + 2.5 * level + (0.5 + 0.5 * slope) * week + chance.logistic(size=800) > 0
    result = of_patients(pd.DataFrame({"patient": patient, "week": week, "y": 1 * y}), random=["week"])
    assert result.single.estimate > 1
    assert ["Laplace" in step for step in result.found.steps_down] == [True]


def test_the_slope_between_subjects_is_that_of_their_means_whatever_their_own_slopes():
    chance, (patient, week) = np.random.default_rng(0), np.divmod(np.arange(120), 6)
    own = (1 + chance.normal(size=20))[patient] * (week - 2.5)
    table = pd.DataFrame(
        {"patient": patient, "dose": 5 * patient + week, "y": own - 5 * patient + chance.normal(size=120)}
    )
    means, slopes = table.groupby("patient").mean(), of_patients(table, exposure="dose").found.slopes
    assert slopes.between.estimate == pytest.approx(np.polyfit(means.dose, means.y, 1)[0], abs=0.01)
    assert (slopes.within.ci[0] > 0, slopes.disagree) == (True, True)


def test_errors_that_the_model_understates_are_widened_or_warned_of():
    table = visits()
    chosen = of_patients(table, random=[])
    assert "Add a random slope" in chosen.warnings[0]
    chance = np.random.default_rng(0)
    shocks = chance.normal(size=(2, 12))
    panel = visits(weeks=12).assign(x=lambda rows: shocks[0, rows.week] + chance.normal(size=len(rows)) / 2)
    panel["y"] = shocks[1, panel.week] + shocks[0, panel.week] / 3 + chance.normal(size=40)[panel.patient]
    panel["y"] += chance.normal(size=len(panel)) / 2
    alone, in_time = (of_patients(panel, exposure="x", time=time) for time in (None, "week"))
    assert (in_time.found.widened_by, np.ptp(in_time.single.ci) > 3 * np.ptp(alone.single.ci)) == ("week", True)


@pytest.mark.parametrize("family", ["binomial", "poisson", "ordinal"])
def test_other_outcomes_are_near_the_exact_likelihoods_maximum(family):
    chance, table = np.random.default_rng(2), visits(25, weeks=8)
    predictor = 0.8 * chance.normal(size=25)[table.patient] + 0.25 * table.week.to_numpy() - 0.5
    cuts = [0] if family == "binomial" else [0, 1]
    y = (
        chance.poisson(np.exp(predictor))
        if family == "poisson"
        else np.digitize(predictor + chance.logistic(size=200), cuts)
    )
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)

    def by_quadrature(parameters):
        intercept, slope, spread, gap = parameters
        linear = intercept + slope * table.week.to_numpy() + spread * nodes[:, None]
        ends = np.r_[-np.inf, np.multiply(cuts, np.exp(gap)), np.inf]
        if family == "poisson":
            rows = y * linear - np.exp(linear)
        else:
            rows = np.log(special.expit(ends[y + 1] - linear) - special.expit(ends[y] - linear))
        return -special.logsumexp(rows.reshape(40, 25, 8).sum(axis=2), axis=0, b=weights[:, None]).sum()

    best = optimize.minimize(by_quadrature, [-0.5, 0.25, 0.8, 0]).x
    result = of_patients(table.assign(y=y), family=family, random=[])
    assert np.log(result.single.estimate) == pytest.approx(best[1], rel=0.01)
    assert result.found.checks["subject_sd"] == pytest.approx(abs(best[2]), rel=0.1)


def test_events_stay_for_the_population_and_dropout_brings_a_mixed_model_beside_them():
    chance, table = np.random.default_rng(0), visits(150)
    table["y"] = 3.0 * (2 * chance.normal(size=150)[table.patient] + chance.logistic(size=900) > 1)
    stays = (table.y > 0) & (chance.random(900) < 0.6)
    result = of_patients(table[stays.groupby(table.patient).cumsum() - stays == 0])
    analysis = result.found.sensitivity["mixed_model"]
    assert (result.estimate_for, result.verdict, analysis.disagrees) == ("population", "supported", True)
    assert analysis.effect.ci[0] < 1 < analysis.effect.ci[1]
    assert "mixed model" in result.warnings[0]


def with_gaps(rows=600):
    """Return a table in which the slope is 1, and the complete rows say less."""
    chance = np.random.default_rng(0)
    x, kind = chance.normal(size=rows), chance.choice(["a", "b", "c"], rows)
    y = x + (kind == "b") + chance.normal(size=rows)
    return pd.DataFrame({"x": x, "kind": kind, "y": y, "proxy": y + 0.3 * chance.normal(size=rows)})


@pytest.mark.parametrize(("lacking", "after"), [("x", "y"), ("kind", "y"), ("y", "proxy")])
def test_imputation_recovers_what_complete_rows_miss(lacking, after):
    table = with_gaps()
    whole = result_of(table, "y", "x", adjust_for=["kind"]).single
    table[lacking] = table[lacking].mask((table[after] > 0.7) & (table.index % 5 > 0))
    dropped = result_of(table, "y", "x", adjust_for=["kind"])
    analysis = dropped.found.sensitivity["imputation"]
    assert dropped.single.ci[1] < whole.estimate == pytest.approx(analysis.effect.estimate, abs=0.07)
    assert (analysis.n, np.ptp(analysis.effect.ci) > 0.95 * np.ptp(whole.ci)) == (600, True)
    assert "imputation disagrees" in dropped.warnings[-1]


def test_few_gaps_bring_no_imputation_and_the_design_is_never_imputed():
    table = visits().astype(float)
    table.loc[:5, "patient"], table.loc[10:14, "y"] = np.nan, np.nan
    assert of_patients(table).found.sensitivity == {}
    test = of_patients(table, exposure="arm", cluster="patient", missing="impute").planned.test
    found = estimate(table, test, in_full=False)
    assert (found.n, found.imputed, found.left_out["missing"]) == (234, 5, 6)


def test_the_notebook_reproduces_each_model(monkeypatch):
    monkeypatch.setenv("DATAVET_LEDGERS", "ledgers")
    table = visits(20).assign(ill=lambda rows: 1 * (rows.y > 1)).round(6)
    table["dose"] = np.where(table.index % 15, table.week + table.index % 3, np.nan)
    studied = Studied(
        with_dropout(table),
        {"outcome": "y", "exposure": "week"},
        {"outcome": "ill", "exposure": "week", "random": []},
        {"outcome": "y", "exposure": "dose", "missing": "impute", "cluster": "patient"},
        group="patient",
        time="week",
    )
    notebook = json.loads(json.dumps(studied.notebook_results()))
    assert [result.found.imputations for result in studied.results] == [0, 0, 20]
    for result in studied.results:
        assert notebook[result.id]["ci"] == pytest.approx(result.single.ci)
        assert notebook[result.id]["dropout"]["left"] == result.found.dropout.left > 0
