"""The transformer starts from the applied plan, and mends it in place."""

import shutil

import pytest

from datavet.meaning.corrections import Correction
from datavet.readiness.choices.records import Choices
from datavet.readiness.planning.carrying_over import carried_over
from datavet.readiness.planning.plan import plan_by_rules
from datavet.readiness.rules.engine import detect
from tests.support.readiness import evaluated, planned, step_number
from tests.support.scripted import call
from tests.support.tables import ROOT, Run, plain_table

FINISH = call("finish", summary="Done.")
FEES = ["unknown", *(f"{n} kg" for n in range(11, 50)), "999 kg"]


@pytest.fixture
def run():
    return Run(plain_table(200, fee=FEES, gap=[None, *range(9)]), accept=["disguised_missing:fee"])


def edit(place, op, *steps):
    return lambda request: call("apply_steps", steps=steps, **{place: step_number(request, op, "fee")})


def test_a_step_is_inserted_or_replaced_and_later_ones_run_again(run, model):
    model.will(
        edit("before", "codes_to_null", {"op": "map_values", "column": "fee", "mapping": {"11 kg": 10}}),
        edit("replace", "parse_numbers", {"op": "parse_numbers", "column": "fee", "unit": "g"}),
        edit("replace", "codes_to_null"),
        edit("before", "codes_to_null", {"op": "replace_text", "column": "fee", "old": "2", "new": "x2"}),
        FINISH,
    )
    run.plan = planned(run)
    assert "Error" not in model.last_message(1) + model.last_message(2)
    assert "the user's choice" in model.last_message(3)
    assert "into null" in model.last_message(4), "the step nulls nothing itself, but a later one would"
    assert list(run.output("clean")["fee"][1:3]) == [10, 12_000]


def test_a_scratch_column_is_the_agents_own(run, model):
    steps = [
        {"op": "compute", "name": "half", "expression": "x / 2"},
        {"op": "codes_to_null", "column": "half", "above": 20},
        {"op": "compute", "name": "is_small", "expression": "half IS NOT NULL"},
        {"op": "drop_columns", "columns": ["half"]},
    ]
    model.will(call("apply_steps", steps=steps), FINISH)
    run.plan = planned(run)
    assert (run.plan.findings, "half" in run.output("train")) == ((), False)
    assert run.output("clean")["is_small"].equals(run.output("clean")["x"] <= 40)


def test_a_rate_or_an_offer_that_code_cannot_confirm_stays_the_users(model):
    run = Run(plain_table(200, money=["USD", "EUR"]))
    rates = {"column": "x", "unit": "USD", "factors": {"USD": 1, "EUR": 2}}
    added = {"kind": "mixed_units", "convert_by": "money", "reason": "Rates.", **rates}
    model.will(call("submit_evaluation", summary="", add=[added], for_transformer="Convert it."))
    run.evaluation = evaluated(run)
    offer = run.finding("mixed_units", "x")
    step = {"op": "convert_units", "by": "money", "finding": offer.id, **rates}
    model.will(call("accept_suggestions", findings=[offer.id]), call("apply_steps", steps=[step]), FINISH)
    assert planned(run).steps == ()
    assert ("the user's to decide" in model.last_message(2), "would rescale" in model.last_message(3)) == (True, True)


def test_numbers_do_not_become_text_and_an_unwanted_column_feeds_no_other(model):
    run = Run(plain_table(200, size=range(7)))
    run.evaluation = detect(run.table, run.split, Choices(columns={"size": Correction(use=False)}))
    steps = [{"op": "recompute", "column": "x", "expression": "x::VARCHAR"}]
    steps += [{"op": "compute", "name": "copy", "expression": "size + 0"}]
    model.will(call("apply_steps", steps=steps), FINISH)
    assert not [step for step in planned(run).steps if step.repairs]


def test_a_repair_that_the_user_accepts_later_runs_before_what_is_computed_from_it(model):
    run = Run(plain_table(200, job=["cook", "nurse", "unknown"]))
    added = {"kind": "derived_column", "name": "letters", "expression": "length(job)", "reason": "Why not."}
    model.will(call("submit_evaluation", summary="", add=[added], for_transformer="Look."), FINISH)
    run.evaluation = evaluated(run)
    after = detect(run.table, run.split, Choices(accept=("disguised_missing:job",)), run.evaluation)
    plan = carried_over(planned(run), run.evaluation, after)
    assert [step.op for step in plan.steps if step.repairs] == ["codes_to_null", "compute"]


def test_the_transformer_is_called_only_for_work(run, model):
    by_rules = plan_by_rules(run.evaluation).steps
    model.otherwise = FINISH

    def calls_for(goal, **said):
        model.requests.clear()
        run.evaluation = run.evaluation.model_copy(update={"decided_by": "scripted", "for_transformer": None, **said})
        assert planned(run, goal).steps == by_rules
        return len(model.requests)

    assert [calls_for(None), calls_for("Rank.", for_transformer="")] == [0, 0]
    assert [calls_for("Rank."), calls_for(None, for_transformer="Scale."), calls_for(None, decided_by="rules")] == [
        1
    ] * 3


def test_the_config_of_the_first_release_still_works(run, model):
    shutil.copytree(ROOT / "tests/release/format_1/config", "config")
    model.will(call("submit_evaluation", summary="Fine."), call("accept_suggestions"), FINISH)
    run.evaluation = evaluated(run)
    assert planned(run).steps == plan_by_rules(run.evaluation).steps
    assert {"state", "accept_suggestions"} <= {*model.tool_names(0), *model.tool_names(1)}
    assert "rescale(column, factor" in str(model.requests[1]["tools"])
