import pandas as pd
import pytest

from datavet.readiness.checks import validation
from datavet.readiness.report.charts import Charts
from datavet.readiness.rules import catalog, engine
from datavet.readiness.scoring import baseline
from datavet.skipped_parts import skip_for_size
from tests.support.tables import Run, plain_table, saved


def amounts(first):
    table = plain_table(y=lambda t, chance: (t["x"] * 2 + chance.normal(0, 15, len(t))).round(1)).astype(object)
    table.loc[0, "y"] = first
    return saved(table)


@pytest.mark.parametrize("slip", ["12345678901", "-8888888.5", "1e200", "5" * 24])
def test_a_slip_in_the_target_is_open_until_its_row_is_left_out(slip):
    table = amounts(slip)
    content = Run(table).content
    first = content["findings"][0]
    assert (first["key"], first["severity"], first["state"]) == ("invalid_target:y", "high", "open")
    assert content["status"] == "not_ready"
    assert content["summary"].startswith("Decide first: impossible target values in 'y'")
    accepted = Run(table, accept=["all"])
    assert accepted.states["invalid_target:y"] == {"fixed"}
    assert accepted.output("clean")["y"].abs().max() < 300
    assert (accepted.content["status"], accepted.score.baseline.mean > 0.4) == ("ready", True)


def test_an_absurd_baseline_is_not_ready_even_if_nothing_is_open():
    content = Run(amounts("12345678901"), refuse=["invalid_target:y"]).content
    assert "open" not in {each["state"] for each in content["findings"]}
    assert content["status"] == "ready_with_issues"
    assert "So low a score" in content["summary"]


def test_an_offer_whose_cells_another_repair_took_is_no_longer_open():
    run = Run(amounts("99999999999"), accept=["invalid_target:y"])
    assert (run.states["disguised_missing:y"], run.content["status"]) == ({"noted"}, "ready")


def test_a_stray_class_is_an_invalid_target():
    run = Run(plain_table(y=[-1, *[0, 1] * 100]))
    assert run.states["invalid_target:y"] == {"open"}
    assert ("invalid_target", "y") not in Run(plain_table(y=[2, *[0, 1] * 100])).found


@pytest.mark.parametrize("refuse", [[], ["unread_rows"]])
def test_a_line_that_was_left_out_is_never_ready(refuse):
    run = Run(saved(plain_table().to_csv(index=False) + "50.1,red, dark,yes\n51,red,no\n"), refuse=refuse)
    assert "line 402" in run.finding("unread_rows", None).evidence
    assert run.content["status"] == "ready_with_issues"


def test_lesser_offers_do_not_bury_what_matters():
    columns = {f"reading_{n}": [2500, *[*range(10, 40)] * 14] for n in range(6)}
    run = Run(plain_table(**columns, rent=[0, *range(800, 1100, 10)], copy=lambda table, _: table["y"]))
    points = run.report.verdict.main_points()
    assert [point.first.finding.kind for point in points] == ["disguised_missing", "target_leakage", "outliers"]
    page = run.report.files["report.html"].text()
    assert page.index("<code>rent</code>") < page.index("<details>") < page.index("<code>reading_0</code>")


def test_the_report_shows_the_changed_cells():
    page = Run(plain_table(city=["Paris", "Paris", "PARIS", "Rome"])).report.files["report.html"].text()
    assert (
        '<td><code>&#39;PARIS&#39;</code></td><td><code>&#39;Paris&#39;</code></td><td class="number">100</td>' in page
    )


def test_a_table_with_no_feature_left_keeps_its_outputs():
    run = Run(plain_table(row=range(400))[["row", "y"]])
    assert (run.content["status"], len(run.output("clean"))) == ("not_ready", 400)
    assert "No column is left" in run.content["summary"]


def broken(*_):
    raise ZeroDivisionError("a secret cell")


@pytest.mark.parametrize(
    ("break_it", "warning", "status"),
    [
        (
            lambda patch: patch.setattr(catalog, "CELLS", [broken, *catalog.CELLS]),
            "The rule broken on 'x'",
            "ready_with_issues",
        ),
        (lambda patch: patch.setattr(engine, "leaks", broken), "The search for leaks", "ready_with_issues"),
        (lambda patch: patch.setattr(baseline, "folds_of", broken), "Scoring the baseline", "ready_with_issues"),
        (lambda patch: patch.setattr(baseline, "time_order", broken), "The check of the split", "ready_with_issues"),
        (lambda patch: patch.setattr(validation, "run_expectations", broken), "Validation", "ready_with_issues"),
        (lambda patch: patch.setattr(Charts, "of", broken), "The chart of", "ready"),
    ],
)
def test_a_part_that_fails_is_a_warning_and_in_tests_an_error(monkeypatch, break_it, warning, status):
    table = saved(plain_table(job=["cook", "nurse", "?"]))
    break_it(monkeypatch)
    with pytest.raises(ZeroDivisionError):
        _ = Run(table).report
    monkeypatch.delenv("DATAVET_STRICT")
    run = Run(table)
    warnings = " ".join(run.report.skipped_parts)
    assert warning in warnings
    assert "secret" not in warnings
    assert "ZeroDivisionError" in run.report.files["report.html"].text()
    assert (run.content["status"], run.states["disguised_missing:job"]) == (status, {"fixed"})
    assert len(pd.concat([run.output("train"), run.output("test")])) == 400


def test_a_check_that_is_skipped_for_size_is_named_once_in_the_verdict(monkeypatch):
    def too_large(column):
        skip_for_size("The search for ghosts", "there are more than 9 rows", [column.view.name])
        return ()

    table = saved(plain_table())
    assert Run(table, target=None).content["status"] == "ready"
    monkeypatch.setattr(catalog, "CELLS", [too_large])
    content = Run(table).content
    assert content["status"] == "ready_with_issues"
    assert [check["columns"] for check in content["skipped"]] == [["y", "x", "colour"]]
    sentence = "The search for ghosts was skipped for size in 'y', 'x' and 'colour': there are more than 9 rows."
    assert sentence in content["summary"]
