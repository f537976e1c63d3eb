"""`Result.choose` gives what a first run with the same choices gives, for less work."""

import json
import multiprocessing

import pandas as pd
import pytest

import datavet
from datavet.readiness.rules import examination
from tests.support.readiness import HAND_OVER
from tests.support.scripted import call
from tests.support.tables import plain_table, saved

TABLE = plain_table(
    120,
    job=["cook", "Cook", "nurse", "unknown", "nurse"],
    size=["1 kg", "500 g", "?", "2 kg"],
    floor=[1, 2, 3, 4, 5, 6, 7],
    joined=["25/03/2024", "13/04/2024", "02/05/2024"],
    margin=lambda table, chance: (table["y"] == "yes") * 10 + chance.random(len(table)),
)
TABLE.loc[:5, "y"] = "YES"
TABLE = pd.concat([TABLE, TABLE[10:19]], ignore_index=True)


@pytest.fixture(scope="module")
def first():
    result = datavet.vet(TABLE, target="y")
    assert result.findings
    return result


def outputs(result):
    tables = {name: getattr(result, name).to_csv() for name in ("clean", "changes", "train", "test")}
    return tables | {"findings": result.findings, "summary": result.summary}


@pytest.mark.parametrize(
    "choice",
    [
        {"accept": "all"},
        {"accept": "duplicate_rows", "refuse": "inconsistent_categories:job"},
        {"refuse": "inconsistent_categories:y"},
        {"choices": "columns: {floor: {kind: category, missing: [7]}, joined: {kind: text}, margin: {use: true}}"},
    ],
    ids=str,
)
def test_a_choice_gives_what_a_first_run_gives(first, choice):
    if "choices" in choice:
        choice = {"choices": saved(choice["choices"], "choices.yaml")}
    before = outputs(first)
    assert outputs(first.choose(**choice)) == outputs(datavet.vet(TABLE, target="y", **choice)) != before
    assert outputs(first) == before


def test_choices_add_up_and_the_later_one_holds(first):
    codes = saved("columns: {floor: {missing: [7]}}", "codes.yaml")
    kind = saved("columns: {floor: {kind: category}}", "kind.yaml")
    chosen = first.choose(accept=["duplicate_rows", "disguised_missing:job"], choices=codes).choose(choices=kind)
    chosen = chosen.choose(refuse="duplicate_rows")
    assert (len(chosen.clean), chosen.clean["floor"].max()) == (len(TABLE), 6)
    assert "unknown" not in set(chosen.clean["job"])
    folder = chosen.save("run")
    settings = json.loads((folder / "run.json").read_text())["settings"]
    assert (settings["accept"], settings["refuse"]) == (["disguised_missing:job"], ["duplicate_rows"])
    assert datavet.vet(TABLE, target="y", choices=folder).train.equals(chosen.train)


def test_only_the_column_that_a_choice_changes_is_examined_again(monkeypatch):
    result, inferred, infer = datavet.vet(TABLE, target="y"), set(), examination.infer
    monkeypatch.setattr(examination, "infer", lambda view, context: inferred.add(view.name) or infer(view, context))
    assert result.choose(accept="disguised_missing:job").clean["job"].isna().any()
    assert inferred - {"y"} == {"job"}


def test_a_wrong_choice_is_refused_at_once(first):
    with pytest.raises(datavet.InputError, match="No finding of this table has the key 'outliers:job'"):
        first.choose(accept="outliers:job")
    with pytest.raises(datavet.InputError, match="Start a new run"):
        first.choose(choices=saved("reading: {date_order: mdy}", "choices.yaml"))
    with pytest.raises(datavet.InputError, match="Start a new run"):
        datavet.vet(TABLE, date_order="dmy").choose(choices=saved("reading: {date_order: mdy}", "choices.yaml"))
    with pytest.raises(datavet.InputError, match="findings or their keys"):
        first.choose(accept=[3])
    with pytest.raises(datavet.InputError, match="A dict is one row"):
        first.recipe.transform(TABLE.head(3).to_dict("list"))


def test_findings_stand_for_their_keys(first):
    assert len(first.choose(accept=first.findings.filter(kind="duplicate_rows")).clean) == 120


def test_a_later_choice_holds_for_two_findings_with_one_repair(first):
    undone = first.choose(refuse="mixed_units:size")
    assert "500 g" in set(undone.clean["size"])
    assert undone.choose(accept="numeric_as_text:size").clean["size"].equals(first.clean["size"])


def test_merges_add_up():
    result = datavet.vet(pd.DataFrame({"plan": ["Basic", "Pro", "Max", "Top"] * 3, "seats": range(3, 39, 3)}))
    for number, merge in enumerate(["{Pro: [Basic]}", "{Top: [Max]}"]):
        result = result.choose(choices=saved(f"columns: {{plan: {{merge: {merge}}}}}", f"{number}.yaml"))
    assert set(result.clean["plan"]) == {"Pro", "Top"}


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_result_works_in_a_forked_process():
    result = datavet.vet(TABLE)
    child = multiprocessing.get_context("fork").Process(target=lambda: result.clean, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_a_decision_on_a_model_s_own_step_takes_effect_at_once(model):
    cap = call("apply_steps", steps=[{"op": "codes_to_null", "column": "floor", "above": 3}])
    drop = call("apply_steps", steps=[{"op": "drop_columns", "columns": ["x", "colour"]}])
    accept, finish = call("accept_suggestions"), call("finish", summary="Done.")
    model.will(HAND_OVER, accept, cap, cap, drop, finish)
    result = datavet.vet(TABLE, target="y", model="scripted")
    assert (result.clean["floor"].max(), "x" in result.train) == (7, False)
    chosen = result.choose(accept="destructive_step:floor", refuse="destructive_step:x")
    assert (chosen.clean["floor"].max(), "x" in chosen.train, "colour_red" in chosen.train) == (3, True, False)
    states = {finding.column: finding.state for finding in chosen.findings.filter(kind="destructive_step")}
    assert states == {"floor": "noted", "x": "noted", "colour": "open"}
    assert chosen.choose(refuse="destructive_step:floor").clean["floor"].max() == 7


def test_a_model_is_not_asked_again_and_its_step_yields_to_a_later_choice(model):
    own = [{"op": "scale", "column": "x"}, {"op": "rescale", "column": "floor", "factor": 10}]
    model.will(HAND_OVER, call("accept_suggestions"), call("apply_steps", steps=own), call("finish", summary="Done."))
    result = datavet.vet(TABLE, target="y", model="scripted")
    chosen = result.choose(accept="duplicate_rows", choices=saved("columns: {floor: {kind: code}}", "choices.yaml"))
    assert (result.clean["floor"].max(), int(chosen.clean["floor"].max())) == (70, 7)
    assert (len(chosen.clean), round(chosen.train["x"].mean())) == (120, 0)
    assert len(model.requests) == 4
