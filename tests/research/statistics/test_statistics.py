from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests

from datavet.errors import InputError
from datavet.research.statistics.dependence import clustered_covariance
from datavet.research.statistics.holm import holm_correction
from tests.support.research import garden, result_of, results_of


def test_a_slope_matches_least_squares_with_hc3_and_its_reversal_is_flagged():
    table = garden()
    table.loc[:2, "water"] = None
    result, rows = result_of(table, "height", "water", adjust_for=["bed"]), table.dropna()
    fit = sm.OLS(rows.height, sm.add_constant(np.c_[rows.water, rows.bed == "dry"])).fit(cov_type="HC3", use_t=True)
    assert result.found.adjusted.ci == pytest.approx(tuple(fit.conf_int().iloc[1]))
    assert (result.reversal, result.verdict, result.found.n, result.found.left_out["missing"]) == (
        True,
        "supported",
        197,
        3,
    )
    assert result.found.crude.estimate < 0


def test_an_odds_ratio_follows_the_event_and_the_contrast():
    table = pd.DataFrame(
        [("a", "Yes")] * 30 + [("a", "No")] * 10 + [("b", "Yes")] * 20 + [("b", "No")] * 20 + [("c", "No")] * 5,
        columns=["arm", "well"],
    )
    result = result_of(table, "Well", "arm", event=True, contrast=["A", "b"])
    reach = 1.959964 * np.sqrt(1 / 30 + 1 / 10 + 2 / 20)
    assert (result.found.adjusted.estimate, *result.found.adjusted.ci) == pytest.approx(3 * np.exp([0, -reach, reach]))
    assert result.found.left_out["other_groups"] == 5
    assert result_of(table, "well", "arm", event="No", contrast=["a", "b"]).found.adjusted.estimate == pytest.approx(
        1 / 3
    )


def test_a_count_gives_a_rate_ratio():
    table = garden()
    table["visits"] = np.random.default_rng(0).poisson(np.where(table.fed == "Yes", 4, 2))
    result, means = result_of(table, "visits", "fed"), table.groupby("fed").visits.mean()
    assert (result.planned.scale, result.found.adjusted.estimate) == ("rate_ratio", pytest.approx(means.Yes / means.No))


def test_balanced_clusters_give_the_t_test_of_their_slopes():
    chance = np.random.default_rng(0)
    table = pd.DataFrame({"subject": np.repeat(range(12), 5), "dose": np.tile(range(5), 12)})
    table["y"] = table.dose * chance.normal(1, 1, 12)[table.subject] + chance.normal(size=60)
    slopes = [np.polyfit(rows.dose, rows.y, 1)[0] for _, rows in table.groupby("subject")]
    assert result_of(table, "y", "dose", group="subject").found.adjusted.p == pytest.approx(
        stats.ttest_1samp(slopes, 0).pvalue
    )


def test_unrelated_random_walks_are_rarely_related_once_time_is_named():
    def claims(**rule):
        walks = (np.random.default_rng(seed).normal(size=(120, 2)).cumsum(axis=0) for seed in range(20))
        tables = (pd.DataFrame(walk, columns=["x", "y"]).assign(day=range(120)) for walk in walks)
        return sum(result_of(table, "y", "x", **rule).verdict == "supported" for table in tables)

    assert claims(time="day") <= 2 < 10 < claims()


def panel(seed):
    chance, firm = np.random.default_rng(seed), np.repeat(range(12), 20)
    traits = {name: chance.normal(size=12)[firm] for name in ("y", "trait")}
    table = pd.DataFrame({"firm": [f"f{each}" for each in firm], "year": np.tile(range(2000, 2020), 12), **traits})
    return table.assign(y=3 * table.y + chance.normal(size=240), x=chance.normal(size=240))


def test_a_panel_in_time_has_no_more_evidence_about_a_trait_than_it_has_subjects():
    results = [result_of(panel(seed), "y", "trait", time="year") for seed in range(30)]
    assert "random intercept for each firm" in results[0].planned.method
    assert sum(result.verdict == "supported" for result in results) <= 3


def test_a_panel_of_few_periods_has_clustered_errors():
    table = panel(0).query("year < 2004")
    clustered = result_of(table, "y", "x", group="firm").found.adjusted
    assert result_of(table, "y", "x", time="year").found.adjusted.ci == pytest.approx(clustered.ci)


def test_one_subject_of_a_panel_is_a_time_series():
    table = panel(0)
    alone = result_of(table[table.firm == "f3"], "y", "x", time="year").found.adjusted
    assert result_of(table, "y", "x", time="year", where="firm = f3").found.adjusted == alone


def test_where_narrows_the_groups_that_are_compared():
    table = garden().assign(soil=np.resize(["clay", "loam", "sand"], 200))
    modified = result_of(table, "height", "noise", by="soil", where="soil != loam", direction="positive")
    assert list(modified.found.strata) == ["clay", "sand"]
    assert result_of(table, "height", "soil", where="soil != loam").planned.test.contrast == ("sand", "clay")


@pytest.mark.parametrize(
    ("where", "rows"),
    [("day <= 2020", 62), ("day > 2020", 138), ("day < 2021", 62), ("day >= 2021-01", 138), ("day <= 2020-12-10", 20)],
)
def test_a_year_month_or_day_in_a_condition_is_all_of_it(where, rows):
    table = garden().assign(day=pd.date_range("2020-12-01", periods=200, freq="12h"))
    assert result_of(table, "height", "water", where=where).found.n == rows


def test_a_modifier_gives_the_difference_between_its_groups_slopes():
    table = garden()
    table["height"] += 2 * table.noise * (table.fed == "Yes")
    result = result_of(table, "height", "noise", by="fed")
    slopes = {name: np.polyfit(rows.noise, rows.height, 1)[0] for name, rows in table.groupby("fed")}
    assert {name: each.estimate for name, each in result.found.strata.items()} == pytest.approx(slopes)
    assert result.found.adjusted.estimate == pytest.approx(slopes["Yes"] - slopes["No"])


@pytest.mark.parametrize("where", ["bed = 'dry' and water >= 4", {"bed": ["dry"], "water": {"min": 4}}])
def test_where_selects_rows(where):
    table = garden()
    assert result_of(table, "height", "water", where=where).found.n == ((table.bed == "dry") & (table.water >= 4)).sum()


@pytest.mark.parametrize(
    ("more", "verdict"),
    [
        ({"direction": "positive"}, "supported"),
        ({"direction": "lower"}, "contradicted"),
        ({"smallest_effect": 5}, "negligible"),
    ],
)
def test_verdicts(more, verdict):
    assert result_of(garden(), "height", "water", adjust_for="bed", **more).verdict == verdict


def test_holm_counts_each_different_test_once():
    noise, fed = {"outcome": "height", "exposure": "noise"}, {"outcome": "height", "exposure": "fed"}
    found = results_of(garden(), {**noise, "adjust_for": ["bed"]}, fed, {**fed, "statement": "Again."})
    smallest = min(found, key=lambda each: each.found.adjusted.p)
    assert smallest.p_adjusted == pytest.approx(min(1, 2 * smallest.found.adjusted.p))


@pytest.mark.parametrize(
    ("column", "hypothesis", "explanation"),
    [
        (lambda t: (t.bed == "dry") & (t.noise > 0), {"outcome": "extra", "exposure": "bed"}, "Separation"),
        (lambda t: t.water - t.noise, {"exposure": "extra", "adjust_for": ["water", "noise"]}, "Collinearity"),
        (lambda t: t.index % 3, {"exposure": "water", "cluster": "extra"}, "Too few clusters"),
        (lambda t: t.height / 2.54, {"exposure": "extra"}, "recodings"),
        (lambda t: t.height > 50, {"exposure": "water", "adjust_for": ["extra"]}, "recodings"),
        (lambda t: t.height - t.noise, {"exposure": "noise", "adjust_for": ["extra"]}, "fit is exact"),
    ],
)
def test_what_cannot_be_estimated_is_explained(column, hypothesis, explanation):
    [result] = results_of(garden().assign(extra=column), {"outcome": "height", **hypothesis})
    assert (result.verdict, result.content()["estimate"]) == ("inconclusive", None)
    assert explanation in " ".join(result.notes())


def test_groups_far_apart_are_no_recoding():
    table = garden()
    assert (
        result_of(table.assign(height=table.noise + 30 * (table.bed == "dry")), "height", "bed").verdict == "supported"
    )


@pytest.mark.parametrize(
    ("hypothesis", "message"),
    [
        ({"exposure": "plant_id"}, "identifier"),
        ({"outcome": "fed", "exposure": "water", "smallest_effect": 0.1}, "above 1"),
        ({"exposure": "bed", "direction": "positive"}, "needs `contrast`"),
        ({"exposure": "water", "by": "bed", "where": "bed = dry"}, "fewer than two"),
        ({"exposure": "watr"}, "'water'"),
        ({"exposure": "bed", "contrast": ["dry", "dump"]}, "'damp'"),
        ({"exposure": "water", "adjust_for": ["height"]}, "another part"),
        ({"exposure": "water", "where": "__import__('os')"}, "comparisons"),
    ],
)
def test_a_wrong_hypothesis_is_named(hypothesis, message):
    with pytest.raises(InputError, match=f"Hypothesis 1: .*{message}"):
        results_of(garden().assign(plant_id=range(200)), {"outcome": "height", **hypothesis})


def test_a_header_that_is_code_is_only_a_name():
    name = "Q('x') + open('made', 'w').write('')"
    assert result_of(garden().rename(columns={"water": name}), "height", name, adjust_for="bed").verdict == "supported"


def test_two_treated_clusters_are_little_evidence():
    def claim(seed):
        chance, site = np.random.default_rng(seed), np.repeat(range(20), 10)
        table = pd.DataFrame(
            {"g": site, "treated": site < 2, "y": chance.normal(size=20)[site] + chance.normal(size=200)}
        )
        return result_of(table, "y", "treated", group="g", contrast=[True, False]).verdict == "supported"

    assert sum(map(claim, range(60))) <= 5


def test_clusters_that_lie_in_one_group_each_count_for_less_in_a_test_of_all_groups():
    site = np.repeat(range(20), 10)
    x = np.column_stack([site % 4 == 1, site % 4 == 2, site % 4 == 3, np.ones(200)])
    fit = SimpleNamespace(x=x, residuals=np.random.default_rng(0).normal(size=200), influence=None)
    assert clustered_covariance(fit, site, slice(0, 3)).freedom == pytest.approx(20 * 2 / 3 - 1)


def test_holms_correction_is_that_of_statsmodels():
    own, earlier = {"a": 0.03, "b": 0.01, "c": 0.03, "d": 0.7}, [0.02, 0.6]
    expected = multipletests([*own.values(), *earlier], method="holm")[1]
    assert list(holm_correction(own, earlier).values()) == pytest.approx(expected[:4])
