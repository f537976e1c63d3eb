"""The page's form states all that a file of hypotheses can, and offers nothing that a run refuses."""

import re

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.sealing import SplitRule
from datavet.research.stating import HypothesisOptions, words_of
from datavet_cli.app.stored.uploads import save_upload
from datavet_cli.app.stored.visitors import visitor_folder
from datavet_cli.app.views.hypotheses import FIELDS, IN_WORDS, WORDS
from tests.support.page_files import named
from tests.support.research import results_of
from tests.support.studies import trial
from tests.support.tables import ROOT

TABLE = trial(90)[["arm", "age", "town", "cost", "accidents"]].assign(
    patient=[f"P{row // 3}" for row in range(90)],
    week=[0, 1, 2] * 30,
    seen=pd.to_datetime(["2024-01-05", "2024-02-09", "2024-03-01", "2024-04-12", "2024-05-03"] * 18),
    email=[f"p{row}@example.org" for row in range(90)],
    site="north",
)


@pytest.fixture
def form(monkeypatch, tmp_path):
    """Return the research tab with the table, and its upload."""
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path))
    content = TABLE.assign(cost=TABLE.cost.map("{} kg".format)).to_csv(index=False).encode()
    upload = save_upload(visitor_folder("0" * 32) / "research", [named("trial.csv", content)])
    upload.fields.set(group="patient")
    upload.form("hypothesis").set(design=True, **{"outcome-": "cost", "exposure-": "arm"})
    page = AppTest.from_file(ROOT / "datavet_cli/app/page.py", default_timeout=120)
    page.query_params.update(visitor="0" * 32, tab="research")
    return page.run(), upload


def control(page, label):
    assert list(page.exception) == []
    kinds = (page.selectbox, page.multiselect, page.checkbox, page.text_input, page.number_input, page.button)
    return next(found for kind in kinds for found in kind if found.label == FIELDS.get(label, label))


def test_the_form_has_a_control_for_every_key_and_states_what_a_file_would(form):
    page, upload = form
    assert FIELDS.keys() == Hypothesis.model_fields.keys()
    assert WORDS.keys() == {word for key in IN_WORDS for word in words_of(key)}
    assert control(page, "outcome").options == control(page, "Column to explain").options
    assert {"seen", "email", "site", "patient"}.isdisjoint(control(page, "outcome").options)
    assert "town" not in control(page, "Time").options

    control(page, "outcome").select("accidents").run()
    assert all(control(page, key) for key in FIELDS)
    control(page, "outcome").select("cost")
    control(page, "where").input("age > 1000 or").run()
    assert control(page, "Add this hypothesis").disabled
    assert "cannot be compared" in page.warning[0].value

    stated = {"where": "age > 30", "adjust_for": ["week"], "by": "town", "family": "lognormal", "missing": "impute"}
    for key, value in stated.items():
        control(page, key).set_value(value)
    control(page, "random").check().run()
    control(page, "categorical").select("week")
    control(page, "Random slopes").select("week").run()
    assert control(page, "direction").disabled
    control(page, "Add this hypothesis").click().run()
    whole = {"outcome": "cost", "exposure": "arm", **stated, "categorical": ["week"], "random": ["week"]}
    assert upload.fields.get("stated") == [whole]
    assert control(page, "Test my hypotheses")


def test_each_column_that_is_offered_is_accepted_or_asks_for_a_further_key():
    options = HypothesisOptions(TABLE, SplitRule(group="patient"), is_detected=False)
    base = {"outcome": "accidents", "exposure": "age"}
    keys = ("outcome", "exposure", "adjust_for", "by", "offset", "before", "weights", "frequency", "cluster")
    offered = [(key, name) for key in keys for name in options.columns(key, base) if name not in base.values()]
    refusals = {pair: options.refusal({**base, pair[0]: pair[1]}) for pair in offered}
    assert {pair for pair, refusal in refusals.items() if refusal} == {("outcome", "town"), ("exposure", "patient")}
    assert re.search("`event`.*`order`", refusals["outcome", "town"])
    assert options.refusal({**base, "exposure": "patient", "contrast": ["P0", "P1"]}) is None


def test_a_date_that_is_offered_as_a_group_is_tested():
    stated = {"outcome": "cost", "exposure": "seen"}
    days = HypothesisOptions(TABLE, SplitRule(), is_detected=False).values("contrast", stated)
    assert results_of(TABLE, {**stated, "contrast": days[:2]})[0].found.n == 36
