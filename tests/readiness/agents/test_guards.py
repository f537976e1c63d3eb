"""A careless model's moves never reach the report unmarked."""

import numpy as np
import pytest

from datavet.readiness.choices.records import Choices
from datavet.readiness.rules.engine import detect
from datavet.text.translation import use_language
from tests.support.readiness import evaluated, planned
from tests.support.scripted import call
from tests.support.tables import Run, plain_table

pytestmark = pytest.mark.usefixtures("shared_work")

SUBMIT, ACCEPT, FINISH = call("submit_evaluation", summary=""), call("accept_suggestions"), call("finish", summary="")
NULLING = {"op": "codes_to_null", "column": "age", "above": 19}


def table():
    made = plain_table(job=["cook", "nurse", "clerk"])
    ages = np.random.default_rng(3).integers(18, 80, len(made))
    ages[:9] = 999
    return made.assign(age=ages, gone=np.where(made.y == made.y[0], "left", "here"))


@pytest.fixture
def run():
    return Run(table())


def findings_of(run, kind):
    return [finding for finding in run.content["findings"] if finding["kind"] == kind]


@pytest.mark.parametrize(
    ("step", "way"),
    [
        (NULLING, "into null"),
        ({"op": "drop_rows", "column": "age", "where": ">", "value": 35}, "drop"),
        ({"op": "clip", "column": "age", "high": 20}, "alike"),
        ({"op": "map_values", "column": "job", "mapping": {"cook": "nurse"}}, "alike"),
        ({"op": "recompute", "column": "age", "expression": "age + 1"}, "another value"),
    ],
)
def test_a_step_that_destroys_more_than_was_counted_is_refused_and_then_an_open_finding(run, model, step, way):
    model.will(ACCEPT, call("apply_steps", steps=[step]), call("apply_steps", steps=[step]), FINISH)
    run.plan = planned(run)
    assert all(part in model.last_message(2) for part in ("Error", way, f"of {len(table())} rows", "findings count"))
    [finding] = findings_of(run, "destructive_step")
    assert (finding["state"], finding["column"], run.content["status"]) == ("open", step["column"], "ready_with_issues")
    assert f"--accept destructive_step:{step['column']}" in finding["action"]
    assert run.output("clean").equals(Run(table()).output("clean"))


def test_the_user_may_accept_such_a_step(model):
    run = Run(table(), accept=["destructive_step:age"])
    model.will(ACCEPT, call("apply_steps", steps=[NULLING]), FINISH)
    run.plan = planned(run)
    assert run.output("clean")["age"].max() <= 19
    assert [finding["state"] for finding in findings_of(run, "destructive_step")] == ["noted"]


def test_small_steps_add_up(run, model):
    steps = [{"op": "codes_to_null", "column": "age", "codes": [age]} for age in range(18, 60)]
    model.will(ACCEPT, call("apply_steps", steps=steps), FINISH)
    run.plan = planned(run)
    assert run.output("clean")["age"].isna().mean() < 0.15


def test_steps_that_lose_nothing_or_only_what_was_counted_pass(run, model):
    codes = run.finding("disguised_missing", "age")
    steps = [
        {"op": "codes_to_null", "column": "age", "above": 120, "finding": codes.id},
        {"op": "map_values", "column": "job", "mapping": {"cook": "chef"}},
    ]
    model.will(call("apply_steps", steps=steps), call("accept_suggestions", skip=[codes.id]), FINISH)
    run.plan = planned(run)
    assert (run.output("clean")["age"].isna().sum(), run.plan.findings) == (9, ())
    assert "chef" in set(run.output("clean")["job"])


def test_no_step_redefines_the_target(run, model):
    label = str(table().y[0])
    steps = [
        {"op": "drop_rows", "column": "y", "where": "=", "value": label},
        {"op": "map_values", "column": "y", "mapping": {label: "other"}},
    ]
    model.will(*(call("apply_steps", steps=[step]) for step in steps), ACCEPT, FINISH)
    planned(run)
    assert all("only the user can change" in model.last_message(at) for at in (1, 2))


def test_a_dismissed_leak_stays_in_the_summary_with_its_evidence(model):
    run = Run(table().drop(columns="age"))
    dismissals = [{"id": finding.id, "reason": "Fine."} for finding in run.evaluation.findings]
    model.will(call("submit_evaluation", summary="", dismiss=dismissals))
    leak = run.finding("target_leakage", "gone")
    run.evaluation = evaluated(run)
    verdict = run.report.verdict
    assert f"dismissed a finding: target leakage in 'gone'. {leak.evidence}" in verdict.summary
    assert "No fault" not in verdict.summary
    assert leak.evidence not in verdict.summary_without_cells


def test_an_added_finding_must_agree_with_its_evidence(run, model):
    cases = [
        ({"kind": "identifier_column", "column": "job"}, "3 distinct values"),
        ({"kind": "identifier_column", "column": "age"}, "distinct values"),
        ({"kind": "identifier_column", "column": "x"}, "fractions"),
        ({"kind": "prompt_injection", "column": "x"}, "not text"),
        ({"kind": "high_cardinality", "column": "job"}, "3 distinct values"),
        ({"kind": "constant_column", "column": "job"}, "commonest value fills only"),
        ({"kind": "numeric_as_text", "column": "age"}, "not text"),
        ({"kind": "outliers", "column": "age", "null_above": 60}, "too many to be outliers"),
        ({"kind": "derived_column", "name": "a", "expression": "y = 'yes'"}, "'y' is the target"),
        ({"kind": "derived_column", "name": "b", "expression": "gone = 'left'"}, "'gone' is the target, a leak"),
        ({"kind": "outliers", "column": "x", "expression": "if(y = 'yes', x + 1, x)"}, "'y' is the target"),
        ({"kind": "derived_column", "name": "c", "expression": "x * random()"}, "cannot call random"),
        ({"kind": "derived_column", "name": "d", "expression": "x - (SELECT 1)"}, "only the cells of one row"),
        ({"kind": "target_leakage", "column": "x", "formula": "if(x > 0, y, y)"}, "without naming it"),
        ({"kind": "numeric_as_text", "column": "job", "mapping": {"cok": 0}}, 'Did you mean "cook"'),
        ({"kind": "compound_values", "column": "job", "extract": "(z)", "name": "e"}, "null in every row"),
    ]
    add = [{**addition, "reason": "I think so."} for addition, __ in cases]
    model.will(call("submit_evaluation", summary="", add=add), SUBMIT)
    assert evaluated(run).findings == run.evaluation.findings
    lines = [line for line in model.last_message(1).splitlines() if line.startswith("add, ")]
    assert len(lines) == len(cases)
    for addition, why in cases:
        assert any(why in line and repr(addition["kind"]) in line for line in lines), why


def test_what_the_values_do_not_bear_out_is_only_an_offer(run, model):
    codes = {"kind": "disguised_missing", "column": "job", "values": ["cook", "nurse"], "reason": "Defaults."}
    leak = {"kind": "target_leakage", "column": "age", "severity": "high", "reason": "Taken later."}
    model.will(
        call("correct_meanings", columns=[{"column": "job", "missing": ["cook", "nurse"], "reason": "Defaults."}]),
        call("submit_evaluation", summary="", add=[codes, leak]),
    )
    run.evaluation = evaluated(run)
    assert 'disguised_missing (medium, guess) in "job"' in model.last_message(1)
    assert run.states["disguised_missing:job"] == run.states["target_leakage:age"] == {"open"}
    assert run.output("clean")["job"].notna().all()


def test_figures_that_code_did_not_compute_are_marked_wherever_they_are_published(run, model):
    codes = run.finding("disguised_missing", "age")
    submit = call(
        "submit_evaluation",
        summary="Age holds 999 in 9 cells. Job has 4,101 gaps.",
        confirm=[{"id": codes.id, "reason": "All 4,102 are codes."}],
        for_transformer="Check the codes.",
    )
    finish = call("finish", summary="I mended 4,101 cells.", decline=[{"id": codes.id, "reason": "Only 4,103 matter."}])
    model.will(
        call("correct_meanings", columns=[{"column": "job", "kind": "code", "reason": "It has 4,101 codes."}]),
        submit,
        submit,
        finish,
        finish,
    )
    run.evaluation = evaluated(run)
    run.plan = planned(run)
    assert all(f"The figure {figure}" in model.last_message(at) for at, figure in ((2, "4,102"), (4, "4,103")))
    assert run.evaluation.remarks == "Age holds 999 in 9 cells. Job has 4,101 [unverified] gaps."
    for name, at_least in (("report.html", 5), ("findings.json", 2)):
        text = run.report.files[name].text()
        assert text.count("4,10") == text.count("[unverified]") >= at_least


def test_figures_in_portuguese_are_read_as_such(run, model):
    rows = len(table())
    model.otherwise = call(
        "submit_evaluation", summary=f"Em age são {900 / rows:.1f}% das linhas, e não 71,3%.".replace(".", ",", 1)
    )
    with use_language("pt-BR"):
        assert evaluated(run).remarks.count("[não verificado]") == 1


def test_additions_to_one_column_add_up(run, model):
    bounds = [{"null_above": 66}, {"null_below": 30}]
    add = [{"kind": "disguised_missing", "column": "age", "reason": "Codes.", **bound} for bound in bounds]
    model.will(call("submit_evaluation", summary="", add=add))
    added = [finding for finding in evaluated(run).findings if finding.found_by == "evaluator_agent"]
    assert sorted(finding.certainty for finding in added) == ["confirmed", "guess"]


def test_a_finding_that_a_correction_removes_is_a_dismissal(run, model):
    model.will(call("correct_meanings", columns=[{"column": "age", "missing": [], "reason": "Real."}]), SUBMIT)
    run.evaluation = evaluated(run)
    assert [(finding["key"], finding["review"]) for finding in run.content["dismissed"]] == [
        ("disguised_missing:age", "Real.")
    ]
    assert "999" in run.content["summary"]
    accepted = detect(run.table, run.split, Choices(accept=("disguised_missing:age",)), run.evaluation)
    assert (accepted.dismissed, accepted.findings[0].key) == ((), "disguised_missing:age")


def test_rows_dropped_by_several_columns_add_up(model):
    noise = {f"c{at}": np.random.default_rng(at).normal(size=len(table())) for at in range(6)}
    run = Run(table().assign(**noise))
    steps = [
        {"op": "drop_rows", "column": name, "where": ">", "value": sorted(values)[-7]} for name, values in noise.items()
    ]
    model.will(ACCEPT, call("apply_steps", steps=steps), FINISH)
    run.plan = planned(run)
    # Each step drops 6 of the 400 rows. One is within the 2% that need no finding, and two are not.
    assert [step.column for step in run.plan.steps if step.op == "drop_rows"] == ["c0"]
    assert len(run.output("clean")) == len(table()) - 6
    assert "would drop 12 of 400 rows" in model.last_message(2)


def test_rescaling_part_of_a_column_or_dropping_a_sound_one_does_not_pass_unsaid(run, model):
    rescale = {"op": "rescale", "column": "age", "factor": 1000, "above": 40}
    model.will(
        ACCEPT,
        *(call("apply_steps", steps=[step]) for step in (rescale, {"op": "drop_columns", "columns": ["x"]})),
        FINISH,
    )
    run.plan = planned(run)
    assert "would rescale only" in model.last_message(2)
    assert [(finding["column"], finding["state"]) for finding in findings_of(run, "destructive_step")] == [
        ("x", "open")
    ]
