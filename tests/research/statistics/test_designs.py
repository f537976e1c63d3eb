"""Each design against an independent computation."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

from datavet.errors import InputError
from tests.support.research import result_of, results_of
from tests.support.studies import ARM, DESIGNS, counts, trial

TABLE = trial()
X = np.c_[TABLE.arm == "drug", TABLE.age].astype(float)


def found(design, table=TABLE, **more):
    return results_of(table, {**DESIGNS[design], **more})[0]


def figures(result):
    return [result.found.adjusted.estimate, *result.found.adjusted.ci]


def test_survival_is_coxs_model_with_efrons_ties():
    fit = sm.PHReg(TABLE.time, X, status=TABLE.died, ties="efron").fit()
    result = found("survival", adjust_for="age")
    assert figures(result) == pytest.approx(np.exp([fit.params[0], *fit.conf_int()[0]]))
    assert (result.planned.scale, result.warnings) == ("hazard_ratio", [])


def test_hazards_that_cross_are_warned_of():
    chance = np.random.default_rng(1)
    times = chance.weibull(np.where(TABLE.arm == "drug", 3, 0.7))
    assert "not proportional" in found("survival", TABLE.assign(time=times, died=1)).warnings[0]


def test_clusters_of_copies_add_no_evidence_to_cox_or_to_an_ordered_outcome():
    copies = pd.concat([TABLE.assign(person=range(len(TABLE)))] * 3, ignore_index=True)
    for design in ("survival", "ordered"):
        width = [
            np.log(each[2] / each[1]) for each in map(figures, (found(design), found(design, copies, cluster="person")))
        ]
        assert width[1] == pytest.approx(width[0], rel=0.1)


def test_an_offset_gives_the_ratio_of_rates_and_leaves_out_rows_with_nothing_at_risk():
    table = TABLE.assign(person_years=TABLE.person_years.where(TABLE.index >= 6, 0))
    sums = table[6:].groupby("arm")[["accidents", "person_years"]].sum()
    rates, result = sums.accidents / sums.person_years, found("rates", table)
    assert (figures(result)[0], result.found.left_out["zero_offset"]) == (pytest.approx(rates.drug / rates.placebo), 6)
    assert (result.measure, found("rates", offset=None).measure) == ("rate ratio", "ratio of mean counts")


def test_two_rows_of_large_counts_give_the_textbooks_interval():
    table = pd.DataFrame({"smokes": ["yes", "no"], "deaths": [630, 101], "years": [142_247, 39_220]})
    reach = 1.959964 * np.sqrt(1 / 630 + 1 / 101)
    expected = 630 / 142_247 / (101 / 39_220) * np.exp([0, -reach, reach])
    assert figures(result_of(table, "deaths", "smokes", offset="years")) == pytest.approx(expected)


def test_sampling_weights_move_the_estimate_and_their_scale_does_not_matter():
    fit = sm.WLS(TABLE.pay, sm.add_constant(X), TABLE.w8).fit(cov_type="HC3")
    result, scaled = (
        found("weights", TABLE.assign(w8=TABLE.w8 * factor), outcome="pay", adjust_for="age") for factor in (1, 1e-3)
    )
    assert figures(result) == pytest.approx(figures(scaled))
    assert figures(result)[0] == pytest.approx(fit.params.iloc[1])
    assert np.ptp(result.found.adjusted.ci) == pytest.approx(np.ptp(fit.conf_int().iloc[1]), rel=0.06)


@pytest.mark.parametrize(
    "keys", [{"outcome": "well"}, DESIGNS["ordered"], {"outcome": "accidents"}, {"outcome": "time"}]
)
def test_a_table_of_counts_gives_what_its_cases_give(keys):
    cases, hypothesis = TABLE[[keys["outcome"], "arm", "town"]], {**ARM, **keys, "adjust_for": ["town"]}
    hypothesis["family"] = {"accidents": "poisson", "time": "gaussian"}.get(keys["outcome"], keys.get("family"))
    [whole], [counted] = results_of(cases, hypothesis), results_of(counts(cases), {**hypothesis, "frequency": "Freq"})
    assert (figures(counted), counted.found.n) == (pytest.approx(figures(whole), rel=1e-3), len(TABLE))


def test_four_rows_can_stand_for_millions():
    table = pd.DataFrame({"a": list("xxyy"), "b": ["yes", "no"] * 2, "Freq": [3e6, 1e6, 2e6, 2e6]})
    assert figures(result_of(table, "b", "a", contrast=["x", "y"], frequency="Freq"))[0] == pytest.approx(3)


def test_an_ordered_outcome_follows_its_order():
    levels = TABLE.relief.map({"none": 0, "mild": 1, "marked": 2}).to_numpy()
    fit = OrderedModel(levels, X, distr="logit").fit(method="newton", disp=False)
    result = found("ordered", adjust_for="age")
    assert figures(result) == pytest.approx(np.exp([fit.params[0], *fit.conf_int()[0]]), rel=1e-3)
    assert figures(found("ordered", order=["marked", "mild", "none"]))[0] == pytest.approx(
        1 / figures(found("ordered"))[0], rel=1e-4
    )
    assert result.found.checks["lowest_odds_ratio"] < figures(result)[0] < result.found.checks["highest_odds_ratio"]


def test_the_log_scale_gives_the_ratio_of_geometric_means():
    means = TABLE.groupby("arm").cost.agg(stats.gmean)
    assert figures(found("skewed"))[0] == pytest.approx(means.drug / means.placebo)
    assert "no logarithm" in found("skewed", TABLE.assign(cost=TABLE.cost - 5)).notes()[0]


def test_paired_columns_give_the_paired_t_test():
    expected = stats.ttest_rel(TABLE.mass_after, TABLE.mass_before).confidence_interval()
    assert figures(found("paired"))[1:] == pytest.approx(expected)
    change = (TABLE.mass_after - TABLE.mass_before).groupby(TABLE.arm).mean()
    assert figures(found("paired", **ARM))[0] == pytest.approx(change.drug - change.placebo)


def test_three_groups_are_tested_together_and_each_is_set_against_the_first():
    content, means = found("groups").content(), TABLE.groupby("town").cost.mean()
    assert {name: each["estimate"] for name, each in content["groups"].items()} == pytest.approx(
        dict(means[1:] - means.Ely)
    )
    fit = smf.ols("cost ~ town", TABLE).fit(cov_type="HC3")
    assert (content["estimate"], content["p"]) == (None, pytest.approx(float(fit.f_pvalue), abs=0.01))


def test_a_curve_finds_what_a_line_misses():
    line, curve = found("curve", shape=None), found("curve").content()
    assert ("bends" in line.warnings[0], curve["verdict"], curve["warnings"]) == (True, "supported", [])
    assert curve["p_curved"] < 1e-6 < found("curve", outcome="mass_before").content()["p_curved"]
    assert 45 < max(curve["curve"], key=lambda each: each["estimate"])["at"] < 55


@pytest.mark.parametrize("design", DESIGNS)
def test_each_design_works_with_adjusting_a_condition_and_clusters(design):
    result = found(design, adjust_for="mass_before", where="age > 35", cluster="clinic")
    assert (result.found.n, "clustered by clinic" in result.planned.method) == ((TABLE.age > 35).sum(), True)
    assert 0 < result.p_adjusted < 1


@pytest.mark.parametrize("swap", [False, True])
def test_one_treated_cluster_gives_an_estimate_and_no_p_value(swap):
    table = TABLE.assign(treated=(TABLE.clinic == 3).astype(int), after=TABLE.index % 2)
    exposure, by = ("after", "treated") if swap else ("treated", "after")
    content = result_of(table, "pay", exposure, by=by, cluster="clinic").content()
    means = table.groupby(["treated", "after"]).pay.mean()
    assert content["estimate"] == pytest.approx(means[1, 1] - means[1, 0] - means[0, 1] + means[0, 0])
    assert (content["p"], content["verdict"], "Too few treated" in content["notes"][0]) == (None, "inconclusive", True)


def test_risks_stand_beside_an_odds_ratio():
    risks, shares = (
        found("weights", weights=None).found.risks,
        (TABLE.well == "Yes").groupby(TABLE.arm).agg(["mean", "size"]),
    )
    error = np.sqrt((shares["mean"] * (1 - shares["mean"]) / shares["size"]).sum())
    drug, placebo = shares["mean"]
    assert risks["risk_difference"].ci == pytest.approx(drug - placebo + 1.959964 * error * np.array([-1, 1]))
    assert risks["risk_ratio"].estimate == pytest.approx(drug / placebo)


def test_the_coefficients_are_those_of_the_whole_model():
    terms = result_of(TABLE, "pay", "arm", contrast=ARM["contrast"], adjust_for=["age", "town"]).found.terms
    fit = smf.ols("pay ~ I(arm == 'drug') + age + town", TABLE).fit()
    assert sorted(term.estimate for term in terms.values()) == pytest.approx(sorted(fit.params))
    assert "town: York against Ely" in terms


def test_generalised_least_squares_narrows_the_interval_of_clustered_rows():
    shared = np.random.default_rng(0).normal(0, 30, (2, 25))[:, TABLE.clinic]
    table = TABLE.assign(age=TABLE.age + shared[0], pay=TABLE.pay + shared[1])
    plain, sharp = (result_of(table, "pay", "age", cluster="clinic", gls=each).found.adjusted for each in (None, True))
    assert np.ptp(sharp.ci) < np.ptp(plain.ci) / 2


@pytest.mark.parametrize(
    ("design", "keys", "message"),
    [
        ("survival", {"weights": "w8"}, "`duration` and `weights` cannot"),
        ("survival", {"outcome": "relief", "event": None}, "Give `event`"),
        ("survival", {"outcome": "censored", "event": None}, "Give `event`"),
        ("rates", {"offset": "town"}, "needs numbers"),
        ("rates", {"family": "gaussian"}, "does not go with"),
        ("ordered", {"order": ["none", "mild"]}, "each value"),
        ("ordered", {"order": ["none", "milde", "marked"]}, "Did you mean 'mild'"),
        ("ordered", {"outcome": "town", "order": None}, "Give `order`"),
        ("groups", {"direction": "positive"}, "give `contrast`"),
        ("curve", {"by": "arm"}, "cannot be used together"),
        ("curve", {"exposure": "town"}, "no curve"),
        ("paired", {"by": "arm"}, "need an `exposure`"),
        ("skewed", {"gls": True}, "needs a cluster"),
    ],
)
def test_what_does_not_go_together_is_refused_in_words(design, keys, message):
    with pytest.raises(InputError, match=message):
        found(design, TABLE.assign(censored=1 - TABLE.died), **keys)


def test_a_step_in_the_exposure_is_one_piece_of_evidence_about_a_drifting_outcome():
    table = pd.DataFrame({"day": range(150), "y": np.random.default_rng(0).normal(size=150).cumsum()})
    result = result_of(table.assign(x=(table.day > 70).astype(int)), "y", "x", time="day", gls=True)
    assert "too seldom" in result.notes()[0]
