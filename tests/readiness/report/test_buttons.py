import pytest

from datavet.readiness.choices.file import choices_text
from datavet.readiness.report.buttons import bulk_buttons, buttons_of, taken_back
from datavet.readiness.report.verdict import judged_findings
from tests.support.decisions import result_of
from tests.support.readiness import planned
from tests.support.scripted import call
from tests.support.tables import Run, plain_table

pytestmark = pytest.mark.usefixtures("shared_work")

TOWNS = ["San Francisco"] * 6 + ["Portland"] * 6 + ["Portland ", "SAN FRANCISCO", "San-Francisco"]
EMAILS = [f"person{number}@example.com" for number in range(150)]
WEIGHTS = ["500 g", *(f"{number} kg" for number in range(2, 30))]


def leak(table, chance):
    return (table["y"] == "yes") * 10 + chance.random(len(table))


@pytest.fixture(scope="module")
def towns():
    return result_of(plain_table(150, town=TOWNS))


@pytest.mark.parametrize(("repair", "cell"), [("spaces", "Portland "), ("proven_label_forms", "SAN FRANCISCO")])
@pytest.mark.parametrize("order", [1, -1])
def test_accepted_spellings_and_an_undone_repair_both_hold(towns, repair, cell, order):
    result = towns
    for label, suffix in [("Accept", "label_variants"), ("Undo", repair)][::order]:
        result = result.press(label, f"inconsistent_categories:town:{suffix}")
    assert set(result.clean["town"]) == {"San Francisco", "Portland", cell}
    assert result[f"inconsistent_categories:town:{repair}"].outcome.explanation == "Not changed, as you chose."


def test_what_is_mended_in_any_case_has_no_button():
    table = plain_table(150, income=[None, *range(800, 840)])
    table.loc[:3, "y"] = None
    result = result_of(table)
    assert (result.buttons("missing_target:y"), result.buttons("missing_values:income")) == ({}, {})


def test_findings_with_one_repair_come_back_together():
    undone = result_of(plain_table(150, weight=WEIGHTS), refuse=["mixed_units:weight"])
    assert undone["numeric_as_text:weight"].outcome.explanation.endswith("that it goes with: Mixed units.")
    assert undone.press("Accept after all", "numeric_as_text:weight").clean["weight"].min() == 0.5


def test_a_refused_repair_says_so_if_another_changes_its_cells():
    table = plain_table(150, weight=["?", *WEIGHTS])
    result = result_of(table, refuse=["disguised_missing:weight"], accept=["numeric_as_text:weight"])
    assert result.clean["weight"].isna().any()
    assert "another one changes" in result["disguised_missing:weight"].outcome.explanation


def test_blanks_and_outer_spaces_are_read_together():
    undone = result_of(plain_table(150, job=["cook", "nurse", "cook ", " "]), refuse=["inconsistent_categories:job"])
    assert (undone["disguised_missing:job"].outcome.state, " " in set(undone.clean["job"])) == ("noted", True)
    assert set(undone.press("Accept after all", "disguised_missing:job").clean["job"].dropna()) == {"cook", "nurse"}


def test_leaks_and_masks_stay_out_of_bulk_decisions():
    names = [f"{first} {last}" for first in ("Ann", "John", "Mary", "Paul") for last in ("Smith", "Brown", "Jones")]
    unknown = ["cook", "nurse", "unknown"]
    result = result_of(plain_table(150, margin=leak, customer_name=names, job=unknown, other_job=[*unknown, "clerk"]))
    assert list(result.buttons("target_leakage:margin")) == ["Leave it out", "Use it"]
    assert list(result.buttons("personal_data:customer_name")) == ["Leave it out", "Unmask it and use it"]
    __, refuse = bulk_buttons(result.findings, result.findings)
    refused = result.under(refuse.pressed(result.choices))
    assert (refuse.label, refused.uses("margin"), refused.masked) == ("Refuse these 2 offers", False, {"customer_name"})


def test_a_column_that_two_findings_leave_out_is_unmasked_and_then_used():
    result = result_of(plain_table(150, email=EMAILS))
    assert not result.buttons("identifier_column:email")
    unmasked = result.press("Unmask it", "personal_data:email")
    assert (unmasked.masked, unmasked.uses("email")) == (set(), False)
    assert unmasked["personal_data:email"].outcome.action == (
        "The column stays out of the features, because of another finding: Identifier. Its cells are no longer masked. "
        "To use the column: --refuse identifier_column:email"
    )
    assert unmasked.press("Use it", "identifier_column:email").uses("email")


def test_a_mask_comes_back_under_a_wider_refusal():
    notes = ["fine", "late", "good", "slow", "write to ann@example.com"]
    result = result_of(plain_table(150, note=notes), refuse=["personal_data:note"])
    assert (result.masked, result.press("Mask it", "personal_data:note").masked) == (set(), {"note"})


def test_taking_back_restores_what_was_said_about_the_column():
    result = result_of(plain_table(150, margin=leak), choices="columns: {margin: {use: true}}")
    after = result.press("Leave it out", "target_leakage:margin")
    back = taken_back([after["target_leakage:margin"].finding], after.choices, result.choices, result.findings)
    assert (after.uses("margin"), back) == (False, result.choices)


def test_a_column_that_a_model_left_out_is_used_once_the_user_says_so(model):
    def run_with(choices):
        run = Run(plain_table(150), choices=choices)
        model.will(call("apply_steps", steps=[{"op": "drop_columns", "columns": ["x"]}]), call("finish", summary=""))
        run.plan = planned(run)
        [judged] = judged_findings(run.evaluation, run.plan, run.prepared)
        return run, {button.label: button for button in buttons_of(judged, [judged])}

    run, buttons = run_with(None)
    assert ("x" in run.prepared.used, list(buttons)) == (False, ["Leave it out", "Use it"])
    run, buttons = run_with(choices_text(buttons["Use it"].pressed(run.choices.choices), (), (), ()))
    assert ("x" in run.prepared.used, list(buttons)) == (True, ["Leave it out"])


def test_the_report_gives_the_key_that_undoes_a_repair():
    run = Run(plain_table(150, weight=WEIGHTS, income=[None, *range(800, 840)]))
    page = run.report.files["report.html"].text()
    assert 'To undo it: <code class="option">--refuse mixed_units:weight</code>' in page
    assert "--refuse missing_values" not in page
