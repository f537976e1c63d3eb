import json

import pytest

from tests.support.agents import configured
from tests.support.readiness import evaluated, planned, step_number
from tests.support.scripted import call, calls, says
from tests.support.tables import CUSTOMERS, Run, plain_table, saved

SUBMIT = call("submit_evaluation", summary="Fine.")
FINISH = call("finish", summary="Done.")
INSPECTIONS = ("state", "preview", "distribution", "duplicates", "missingness", "outliers", "relation_to_target")


@pytest.fixture(scope="module")
def customers():
    return Run(CUSTOMERS, "churned")


def results_of(model, request):
    return [each["content"] for each in model.requests[request]["messages"] if each["role"] == "tool"]


def test_the_evaluator_starts_from_the_profile_the_findings_and_the_goal(customers, model):
    model.will(SUBMIT)
    evaluation = evaluated(customers, goal="Warn the sales team a month ahead")
    briefing = model.last_message(0)
    assert all(
        part in briefing
        for part in ("a month ahead", '"satisfaction" float', 'target_leakage (high, proven) in "leaving_reason"')
    )
    assert (evaluation.findings, evaluation.decided_by) == (customers.evaluation.findings, "scripted")


def test_every_inspection_takes_all_columns_or_some(customers, model):
    some = json.dumps({"columns": ["INCOME", "leaving_reason"]})
    model.will(calls(*((name, arguments) for name in INSPECTIONS for arguments in ("{}", some))), SUBMIT)
    evaluated(customers)
    results = dict(
        zip(((name, which) for name in INSPECTIONS for which in ("all", "some")), results_of(model, 1), strict=True)
    )
    assert not [result for result in results.values() if result.startswith("Error")]
    assert results["state", "all"].count(" distinct") == 16
    assert results["state", "some"].count("\n") == 1
    assert results["relation_to_target", "all"].startswith('"leaving_reason": AUC 1.00')
    assert '"Price" 1 (n=' in results["relation_to_target", "some"]
    assert "@example.com" not in model.everything_sent()


def test_the_evaluator_dismisses_and_adds_and_code_supplies_the_evidence(customers, model):
    outlier = customers.finding("outliers", "minutes_used")
    added = {"kind": "target_leakage", "column": "Support_Calls", "reason": "Counted after leaving; AUC 0.999."}
    coded = {"kind": "disguised_missing", "column": "satisfaction", "reason": "The form's default.", "values": [10]}
    model.will(
        says("I think it is fine."),
        call("distributon", columns=["age"]),
        call("state", columns=["agee"]),
        call("state"),
        call(
            "submit_evaluation",
            summary="",
            dismiss=[{"id": 999, "reason": "No."}, {"id": outlier.id, "reason": "Firms."}],
            add=[{**coded, "values": [77]}, {"kind": "outliers", "column": "age"}, added],
        ),
        call("submit_evaluation", summary="Two more.", add=[{**added, "reason": "Counted after leaving."}, coded]),
    )
    evaluation = evaluated(customers)
    for request, message in {1: "no tool", 2: "mean 'distribution'", 3: "mean 'age'"}.items():
        assert message in model.last_message(request)
    assert all(part in model.last_message(5) for part in ("no finding #999", "No cell", "item 2: reason", "0.999"))
    assert [(each.id, each.review) for each in evaluation.dismissed] == [(outlier.id, "Firms.")]
    code, leak = (finding for finding in evaluation.findings if finding.found_by == "evaluator_agent")
    assert (leak.column, leak.review, leak.steps[0].op) == ("support_calls", "Counted after leaving.", "drop_columns")
    assert "does not show" not in leak.evidence
    assert "AUC 0.5" in leak.evidence or "AUC 0.6" in leak.evidence
    assert code.count == (customers.output("clean")["satisfaction"] == 10).sum() > 0


def test_the_transformer_recovers_from_wrong_moves(model):
    run = Run(CUSTOMERS, "churned")
    ratio = {"op": "derive", "name": "fee_share", "left": "monthly_fee", "operator": "/", "right": "income"}
    wrong = [{"op": "clip", "column": "incme"}, {"op": "scale", "column": "incme"}, {"op": "scale", "column": "income"}]
    model.will(
        call("apply_steps", steps=wrong),
        lambda request: call("undo_step", step=step_number(request, "scale", "income")),
        lambda request: call("undo_step", step=step_number(request, "drop_columns", "leaving_reason")),
        calls(("apply_steps", '{"steps": [')),
        call("apply_steps", steps=[ratio]),
        FINISH,
        FINISH,
    )
    run.plan = planned(run)
    assert "cells changed to null (999 → null)" in model.last_message(0)
    assert all(part in model.last_message(1) for part in ("Item 1 failed", "Did you mean 'income'", "earlier step"))
    assert "not a valid JSON" in model.last_message(4)
    assert "Nothing was done about" in model.last_message(6)
    assert "scale" not in [step.op for step in run.plan.steps]
    train = run.output("train")
    assert train["fee_share"].between(0, 0.1).all()
    assert "leaving_reason_missing" not in train


def test_a_declined_finding_stays_open_with_its_reason(model):
    run = Run(plain_table(job=["cook", "nurse", "?"]))
    model.will(call("finish", summary="", decline=[{"id": 1, "reason": "It is an answer."}]))
    run.plan = planned(run)
    assert run.prepared.outcomes[1].state == "open"
    assert run.prepared.outcomes[1].action.startswith("Not changed: It is an answer.")


def test_the_two_agents_have_different_tools(customers, model):
    model.will(SUBMIT, call("accept_suggestions"), FINISH)
    evaluated(customers)
    planned(customers)
    assert set(model.tool_names(0)) & set(model.tool_names(1)) == {"load_tools", "lookup_skill", "query"}


def test_no_cell_is_sent_when_values_are_withheld(model, monkeypatch):
    monkeypatch.setenv("DATAVET_SEND_VALUES", "false")
    configured(
        "agents/evaluator_agent/config.yaml", {"tools": [*INSPECTIONS, "list_findings", "query", "execute_code"]}
    )
    run = Run(
        plain_table(
            y=["zebra"] * 4 + ["yak"], colour=["mauve", "Mauve", "teal", "unknown"], level=[*range(73001, 73040), -9999]
        )
    )
    some = '{"columns": ["colour", "level"]}'
    model.will(calls(*((name, some) for name in INSPECTIONS), ("list_findings", "{}")), SUBMIT)
    encode = call("apply_steps", steps=[{"op": "encode", "column": "colour", "method": "one_hot"}])
    model.will(call("accept_suggestions"), encode, calls(("show_table", "{}"), ("show_steps", "{}")), FINISH)
    evaluated(run)
    assert [step.method for step in planned(run).steps if step.op == "encode" and step.column == "colour"] == [
        "one_hot"
    ]
    assert not {"preview", "query", "execute_python"} & set(model.tool_names(0))
    assert not [cell for cell in ("zebra", "yak", "auve", "teal", "730", "9999") if cell in model.everything_sent()]


def test_a_wide_table_fits_a_context_of_8192_tokens(model, tmp_path):
    (tmp_path / "config").mkdir()
    saved("defaults: {model_config: {context_tokens: 8192}}", "config/agent_models.yaml")
    run = Run(plain_table(60, **{f"measurement_number_{n}": [n, n + 1.5, None, 7] for n in range(90)}))
    model.will(call("distribution"), call("state", start=40), call("preview", rows=30), SUBMIT)
    model.will(call("accept_suggestions"), call("show_table"), call("show_steps"), FINISH)
    evaluated(run)
    planned(run)
    assert "and 60 more" in model.last_message(0)
    assert (
        max(len(json.dumps(request, ensure_ascii=False)) / 3 + request["max_tokens"] for request in model.requests)
        < 8192 * 1.03
    )


def test_sql_and_code_get_training_rows_with_personal_data_masked(customers, model):
    configured("agents/evaluator_agent/config.yaml", {"tools": ["query", "execute_python"]})
    code = "data = tables['data']; print(len(data), data.email.str.contains('example').sum(), data.email[0])"
    model.will(call("query", sql="FROM data", limit=3), call("execute_python", code=code), SUBMIT)
    evaluated(customers)
    assert "@xxxxxxx.xxx" in model.last_message(1)
    assert model.last_message(2).startswith(f"{customers.split.train_rows} 0 x")


@pytest.mark.parametrize("value", ["+44 7700 900120", "4111 1111 1111 1111"])
def test_free_text_with_a_telephone_or_card_number_is_masked(model, value):
    configured("agents/evaluator_agent/config.yaml", {"tools": ["query"]})
    model.will(call("query", sql="SELECT DISTINCT note FROM data"), SUBMIT)
    evaluated(Run(saved(plain_table(note=["all is well", "was late", f"use {value} now"])), "y"))
    assert "9999" in model.last_message(1)
    assert value not in model.everything_sent()


def test_swapped_bounds_cannot_empty_a_column(customers, model):
    swapped = {"kind": "outliers", "column": "age", "reason": "Adults.", "null_below": 120, "null_above": 18}
    model.will(call("submit_evaluation", summary="Fine.", add=[swapped]), SUBMIT)
    evaluated(customers)
    assert "most of 'age' into nulls" in model.last_message(1)


def doubtful_table():
    return plain_table(
        rent=[0, *range(800, 1100, 10)], job=["cook", "nurse", "unknown"], assay=["<5", "999", *range(5, 30)]
    )


def remark(run, kind, column):
    return {"id": run.finding(kind, column).id, "reason": f"Because of {column}."}


def test_what_is_proven_or_confirmed_is_taken_without_calling_the_transformer(model):
    run = Run(doubtful_table())
    settle = {
        "confirm": [remark(run, "numeric_as_text", "assay")],
        "dismiss": [remark(run, "disguised_missing", "job")],
    }
    model.will(call("submit_evaluation", summary="", **settle))
    run.evaluation = evaluated(run)
    run.plan = planned(run)
    assert (len(model.requests), run.content["decided_by"]["transformer_agent"]) == (1, "rules")
    found = {each["key"]: (each["certainty"], each["state"], each["settled_by"]) for each in run.content["findings"]}
    assert found["numeric_as_text:assay"] == ("confirmed", "fixed", "scripted")
    assert found["disguised_missing:assay"] == ("proven", "fixed", ""), "the rules ran again on the parsed numbers"
    assert found["disguised_missing:rent"] == ("guess", "open", "")
    assert "unknown" in set(run.output("clean")["job"])
    page = run.report.files["report.html"].text()
    assert all(
        part in page for part in ("Confirmed by scripted.", "Because of assay.", "Because of job.", "was not called")
    )


def test_the_transformer_takes_a_guess_by_its_number_in_its_own_name(model):
    run = Run(doubtful_table())
    numbers = [run.finding("disguised_missing", "rent").id, run.finding("numeric_as_text", "assay").id]
    model.will(call("accept_suggestions"), call("accept_suggestions", findings=numbers), FINISH)
    run.plan = planned(run)
    taken = [each for each in run.content["findings"] if each["id"] in numbers]
    assert {(each["certainty"], each["state"], each["settled_by"]) for each in taken} == {
        ("confirmed", "fixed", "scripted")
    }
    assert run.output("clean")["assay"][0] == 5


def test_the_evaluator_corrects_meanings_and_the_rules_run_again(model):
    run = Run(doubtful_table().assign(region=[1, 2, 3, 4] * 100), choices="columns: {job: {missing: []}}")
    said = [
        {"column": "rent", "missing": [], "reason": "Owners pay none."},
        {"column": "region", "kind": "category", "missing": [4], "reason": "4 is 'not asked'."},
        {"column": "job", "missing": ["unknown"], "reason": "No answer."},
    ]
    gone, kept = run.finding("disguised_missing", "rent").id, run.finding("numeric_as_text", "assay").id
    model.will(call("correct_meanings", columns=said), SUBMIT)
    run.evaluation = evaluated(run)
    run.plan = planned(run)
    assert f"Gone: #{gone}." in model.last_message(1)
    assert "Not taken: columns, 'job': The user has said" in model.last_message(1)
    assert 'disguised_missing (high, confirmed) in "region"' in model.last_message(1)
    assert run.finding("numeric_as_text", "assay").id == kept
    assert {"region_1", "region_missing", "job_unknown"} <= set(run.output("train"))
    assert "Owners pay none." in run.report.files["report.html"].text()


def test_no_agent_can_overrule_the_user(model):
    run = Run(
        doubtful_table(),
        accept=["disguised_missing:job"],
        refuse=["disguised_missing:rent"],
        choices="columns: {x: {use: true}}",
    )
    job, rent = remark(run, "disguised_missing", "job"), remark(run, "disguised_missing", "rent")
    model.will(
        call(
            "submit_evaluation",
            summary="",
            dismiss=[job],
            add=[{"kind": "outliers", "column": "rent", "reason": "No.", "null_below": 1}],
        ),
        call("submit_evaluation", summary="", confirm=[rent], for_transformer="Look."),
        call("accept_suggestions", findings=[rent["id"]]),
        call("apply_steps", steps=[{"op": "map_values", "column": "RENT", "mapping": {"0": None}}]),
        call("apply_steps", steps=[{"op": "drop_columns", "columns": ["x"]}]),
        call("finish", summary="", decline=[job]),
        FINISH,
    )
    run.evaluation = evaluated(run)
    run.plan = planned(run)
    assert ["user" in model.last_message(at) for at in (1, 3, 4, 5, 6)] == [True] * 5
    assert run.states["open_question:job"] == {"noted"}
    clean = run.output("clean")
    assert (clean["rent"].min(), set(clean["job"].dropna()), "x" in run.output("train")) == (0, {"cook", "nurse"}, True)


def test_the_transformer_cannot_change_the_target(model):
    model.will(call("apply_steps", steps=[{"op": "map_values", "column": "y", "mapping": {"yes": "maybe"}}]), FINISH)
    assert planned(Run(plain_table())).steps == ()
    assert "only the user can change them" in model.last_message(1)


def test_a_model_cannot_lift_a_mask(model):
    run = Run(plain_table(surname=["Ames", "Bell", "Cole", "Dunn"]))
    model.will(
        call(
            "submit_evaluation", summary="", dismiss=[remark(run, "personal_data", "surname")], for_transformer="Look."
        ),
        call("show_table"),
        FINISH,
    )
    run.evaluation = evaluated(run)
    planned(run)
    assert "Ames" not in model.everything_sent()


def test_the_transformer_extracts_a_part_after_looking_at_the_cells(model):
    run = Run(plain_table(seat=["deck A, 12", "deck B, 7", "aft"]))
    step = {"op": "extract", "column": "seat", "name": "deck", "pattern": "deck (.)"}
    model.will(call("query", sql="SELECT DISTINCT seat FROM data"), call("apply_steps", steps=[step]), FINISH)
    run.plan = planned(run)
    assert "deck B, 7" in results_of(model, 1)[0]
    assert list(run.output("clean")["deck"][:3].fillna("")) == ["A", "B", ""]
