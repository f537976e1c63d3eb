"""What a journal asks for is in the report, and the notebook reproduces each design."""

import io
import json
import re
from contextlib import chdir
from dataclasses import replace

import pandas as pd
import pytest
from matplotlib.figure import Figure

from datavet.research.confirmation import given_rows
from datavet.research.report import trajectories
from datavet.research.report.forest import panels_of
from datavet.research.report.prose_checks import prose_faults
from datavet.research.report.row_flow import Branch, branch_of
from datavet.research.report.text import ReportText
from datavet.research.rounding import interval, with_interval
from datavet.research.sealing import load
from datavet.research.statistics.effects import Effect
from datavet.research.team_state import Draft, TeamState
from datavet.text.formatting import percent
from datavet.text.translation import use_language
from tests.support.research import Studied, results_of
from tests.support.studies import ARM, DESIGNS, counts, trial, visits, with_dropout

WELL = {**ARM, "outcome": "well", "adjust_for": ["age"], "statement": "The drug *helps*."}


def test_every_design_is_drawn_tabled_and_reproduced():
    studied = Studied(trial(), *DESIGNS.values())
    reproduced = studied.notebook_results()
    for result in studied.results:
        assert {f"figures/{result.id}.png", f"tables/{result.id}_groups.csv"} <= studied.files.keys()
        assert (reproduced[result.id]["ci"], reproduced[result.id]["p_adjusted"]) == (
            result.found.adjusted.ci,
            result.p_adjusted,
        )
    assert "Proportional hazards, by Schoenfeld" in studied.files["report.html"].text()


def test_the_report_has_the_groups_the_baseline_and_the_methods():
    table = trial().replace({"town": {"Ely": "=cmd()"}}).rename(columns={"town": "@town"})
    files = Studied(table, WELL, {**ARM, "outcome": "time"}).files
    groups, baseline = (
        pd.read_csv(io.StringIO(files[f"tables/H1_{name}.csv"].text())) for name in ("groups", "baseline")
    )
    assert list(groups.Events) == list((table.well == "Yes").groupby(table.arm).sum())
    age = table[table.arm == "drug"].age
    places = 2 - (table.age.std(ddof=0) >= 10)
    assert list(baseline.iloc[0])[:2] == ["age, mean (SD)", f"{age.mean():.{places}f} ({age.std():.{places}f})"]
    assert not [line for line in baseline.Characteristic if line.startswith(("time", "died"))]
    assert "'@town: =cmd()" in set(baseline.Characteristic)
    for name in ("report.md", "report.html"):
        text = files[name].text()
        assert all(
            each in text for each in ("The drug", "risk ratio", "Uncorrected", "statsmodels 0.", "The full model")
        )
        assert text.index("ignores censoring") < text.index("Results")
    assert "'died'" in json.loads(files["results.json"].text())["results"][1]["warnings"][0]


@pytest.fixture(scope="module")
def by_town(tmp_path_factory):
    """A study with a slope in each town, a plain slope and its variant, in a table with gaps and years."""
    table = trial(seed=3)[["arm", "age", "town", "mass_before", "mass_after", "cost"]]
    table = table.assign(year=2001 + table.index % 19, stage=table.index % 4 + 1, age=table.age.mask(table.index < 7))
    slope = {"outcome": "mass_after", "exposure": "mass_before"}
    hypotheses = [
        {**slope, "by": "town"},
        {**slope, "adjust_for": ["age"], "where": "stage > 1"},
        {**slope, "sensitivity": True},
    ]
    with chdir(tmp_path_factory.mktemp("by_town")):
        studied = Studied(table, *hypotheses, independent=True)
    draft = Draft(answer="Heavy patients stay heavy {{H2}}.", discussion="")
    titles = {"labels": {"mass_after": "Final mass", "age": "Age at entry"}, "units": {"mass_before": "kg"}}
    return table, studied, studied.report(state=TeamState(draft=draft), **titles)


def test_slopes_are_called_slopes_and_their_centring_is_stated(by_town):
    table, studied, files = by_town
    text = files["report.md"].text()
    assert "| town | Slope | 95% interval | p |" in text
    assert f"mass_before (kg) is centred at its mean, {table.mass_before.mean():.5g}" in text
    assert f"between the slopes of the last group and the first from {interval(studied.results[0].single)}" in text


def test_the_baseline_and_the_answer_are_given_once_and_no_table_has_only_all(by_town):
    _, studied, files = by_town
    for name in ("report.md", "report.html"):
        top, _, rest = files[name].text().partition("The rows")
        assert top.count(interval(studied.results[1].single)) == 1
        assert "sensitivity analysis" in top
        assert rest.count("Baseline characteristics") == 1
    text = files["report.md"].text()
    assert "| All |" not in text
    assert all(line in text for line in ("| year, first to last | 2001 to 2019 |", "| stage: 4 | 75 (25.0%) |"))
    assert "| cost, median (quartiles) |" in text
    assert json.loads(files["results.json"].text())["results"][2]["verdict"] == "sensitivity"


def test_prose_has_the_labels_and_units_and_the_files_keep_the_names(by_town):
    *_, files = by_town
    text = files["report.md"].text()
    assert "Final mass is associated with mass_before (kg), allowing for Age at entry" in text
    assert "| Age at entry, mean (SD) |" in text
    # A warning says what to type.
    assert re.findall(r"(?m)^(?!- Variables|.*Warning).*mass_after", text) == []
    assert "mass_after is associated with mass_before," in files["results.json"].text()


def test_the_diagram_accounts_for_every_row_and_the_forest_keeps_scales_apart(by_town):
    _, studied, files = by_town
    assert {"figures/flow.png", "figures/forest.png"} <= files.keys()
    result, data = studied.results[1], load(studied.confirmed.data)
    left_out = ("75 outside the condition", "5 with a missing value (5 in age)")
    branch = branch_of(result, data, given_rows(data, 2, result.planned), str)
    assert branch == Branch(300, 300, False, left_out, ("220 rows analysed",))
    cases = counts(trial()[["arm", "well"]])
    [of_counts] = results_of(cases, {**ARM, "outcome": "well", "frequency": "Freq"})
    assert branch_of(of_counts, cases, cases, str) == Branch(300, 300, True, (), ("300 cases analysed",))
    others = results_of(trial(), DESIGNS["survival"], DESIGNS["rates"], DESIGNS["curve"])
    panels = panels_of([*studied.results, *others], str, "per unit of {}".format)
    assert {scale.title: [row.is_tested for row in rows] for scale, rows in panels.items()} == {
        "Slope: mass_after, per unit of mass_before": [False, False, False, False, True, False],
        "Ratio": [True, True],
    }


def test_followed_subjects_count_once_and_are_drawn_with_what_qualifies_the_verdict():
    table = with_dropout(visits(60)).assign(age=lambda rows: 30 + rows.patient % 25)
    studied = Studied(table, {"outcome": "y", "exposure": "week"}, {"outcome": "y", "exposure": "arm"}, group="patient")
    files, (slope, arms) = studied.files, studied.results
    top, _, rest = files["report.md"].text().partition("## The rows")
    left = percent((table.groupby("patient").week.max() < 5).sum(), 60)
    assert f"(for a subject; {left} not followed to the end, depending on their outcome)" in top
    assert with_interval(slope.found.slopes.between) in top
    ages = table.drop_duplicates("patient").query("arm == 1").age
    assert "| arm: 1 (n = 30) |" in rest
    assert f"| age, mean (SD) | {ages.mean():.2f} ({ages.std():.2f}) |" in rest
    assert {name for name in files if name.startswith("figures/H")} == {
        "figures/H1.png",
        "figures/H2.png",
        "figures/H2_trajectories.png",
    }
    trajectories.plot(axes := Figure().subplots(), arms, table, str)
    assert [len(lines.get_segments()) for lines in axes.collections] == [30, 30]
    assert list(axes.lines[0].get_ydata()) == pytest.approx(list(table[table.arm == 1].groupby("week").y.mean()))
    stepped = slope.model_copy(update={"found": replace(slope.found, steps_down=("The slopes did not converge.",))})
    assert ("by a simpler model than planned", "warn") in ReportText.qualifiers(stepped)


def test_a_portuguese_report_has_no_english():
    with use_language("pt-BR"):
        text = Studied(trial(), *list(DESIGNS.values())[::2], {**ARM, "outcome": "time"}).files["report.md"].text()
    assert re.findall(r"\b(?:the|and|of|with|rows|where|against)\b", text) == []


@pytest.mark.parametrize(
    ("figures", "text"),
    [
        ((0.6497, 0.422, 1.00032), "0.65 (0.42 to 1.00)"),
        ((-401.7, -630.8, -172.6), "-402 (-631 to -173)"),
        ((1.00213, 1.00101, 1.00325), "1.0021 (1.0010 to 1.0032)"),
        ((12.3, 0.031, 4870.2), "12 (0.031 to 4,870)"),
    ],
)
def test_figures_are_rounded_to_their_interval(figures, text):
    assert with_interval(Effect(figures[0], figures[1:], 0.5)) == text


def test_only_a_randomised_exposure_may_be_called_a_cause():
    def faults(**keys):
        return prose_faults(
            "The arm improves who gets well {{H1}}.", results_of(trial(), {**WELL, **keys}), TeamState()
        )

    assert "as a cause" in faults()[0]
    assert faults(randomised=True) == []
    assert "claims a finding" in faults(randomised=True, where="age > 68")[0]
