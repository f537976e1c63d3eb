"""What a journal asks for is in the report, and the notebook reproduces each design."""

import io
import json
import re

import pandas as pd
import pytest

from datavet.research.report.prose_checks import prose_faults
from datavet.research.rounding import with_interval
from datavet.research.statistics.effects import Effect
from datavet.research.team_state import TeamState
from datavet.text.translation import use_language
from tests.support.research import Studied, results_of
from tests.support.studies import ARM, DESIGNS, trial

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
    assert list(baseline.iloc[0])[:2] == ["age, mean (SD)", f"{age.mean():.{2 - (age.std() >= 10)}f} ({age.std():.3g})"]
    assert "'@town: =cmd()" in set(baseline.Characteristic)
    for name in ("report.md", "report.html"):
        text = files[name].text()
        assert all(
            each in text for each in ("The drug", "risk ratio", "Uncorrected", "statsmodels 0.", "The full model")
        )
        assert text.index("ignores censoring") < text.index("Results")
    assert "'died'" in json.loads(files["results.json"].text())["results"][1]["warnings"][0]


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
