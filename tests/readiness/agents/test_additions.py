"""What the evaluator can add: repairs, leaks with formulas, questions, single groups and rules."""

import numpy as np
import pandas as pd
import pytest

import datavet
from datavet.readiness.kinds import KINDS
from tests.support.agents import configured
from tests.support.readiness import evaluated
from tests.support.scripted import call
from tests.support.tables import Run, plain_table, saved

pytestmark = pytest.mark.usefixtures("shared_work")

ROWS = 200
RATES = {"USD": 1, "EUR": 1.25}


def flats():
    chance = np.random.default_rng(0)
    fee = chance.integers(100, 3000, ROWS)
    return pd.DataFrame(
        {
            "fee": [
                "Incluso" if at % 20 == 0 else "Sem info" if at % 20 == 1 else f"R${n:,}" for at, n in enumerate(fee)
            ],
            "load": chance.integers(20, 90, ROWS) * np.resize([1, 1, 2], ROWS),
            "scale": np.resize(["kg", "kg", "lb"], ROWS),
            "built": np.where(np.arange(ROWS) % 25, chance.integers(1950, 2000, ROWS), 85),
            "door": [f"block {'ABC'[at % 3]}, flat {at % 37}" for at in range(ROWS)],
            "currency": [*np.resize(["USD", "USD", "USD", "EUR"], ROWS - 1), "JPY"],
            "rent": chance.integers(500, 2000, ROWS),
        }
    )


def submit(**lists):
    said = {name: [{"reason": "I know.", **item} for item in items] for name, items in lists.items()}
    return call("submit_evaluation", summary="Fine.", **said)


def states(result):
    return {f"{finding.kind}:{finding.column}": finding.state for finding in result.findings if finding.review}


def test_findings_carry_their_repairs_and_the_targets_waits_for_the_user(model):
    table = flats()
    add = [
        {"kind": "numeric_as_text", "column": "fee", "mapping": {"incluso": 0, "Sem info": None}},
        {"kind": "mixed_units", "column": "load", "convert_by": "scale", "unit": "kg"},
        {"kind": "outliers", "column": "built", "expression": "if(built < 100, built + 1900, built)"},
        {"kind": "compound_values", "column": "door", "extract": r"flat (\d+)", "name": "number"},
        {"kind": "derived_column", "name": "fee per kg", "expression": "fee / load"},
        {"kind": "mixed_units", "column": "rent", "convert_by": "currency", "unit": "USD", "factors": RATES},
    ]
    model.will(submit(add=add))
    result = datavet.vet(saved(table), target="rent", model="scripted")
    clean, kilos = result.clean, table["load"] * np.where(table["scale"] == "lb", 0.45359237, 1)
    assert len(model.requests) == 1
    assert (clean["fee"][0], pd.isna(clean["fee"][1]), clean["built"][0], clean["number"][40]) == (0, True, 1985, 3)
    assert list(clean["load"]) == pytest.approx(list(kilos))
    assert clean["fee per kg"][2] == pytest.approx(int(table["fee"][2][2:].replace(",", "")) / kilos[2])
    assert (list(clean["rent"]), states(result)["mixed_units:rent"]) == (list(table["rent"]), "open")
    assert set(result.changes["column"]) == {"fee", "load", "built"}

    later = result.recipe.transform(table.drop(columns="rent").iloc[20].to_dict())
    assert (later["fee"][0], later["load"][0], later["fee per kg"][0]) == (0, pytest.approx(kilos[20]), 0)

    chosen = result.choose(accept="mixed_units:rent", choices=saved("columns: {load: {use: false}}", "choices.yaml"))
    dollars = table["rent"] * table["currency"].map(RATES)
    assert list(chosen.clean["rent"].astype(float)) == pytest.approx(list(dollars), nan_ok=True)
    assert (len(chosen.train) + len(chosen.test), "fee per kg" in chosen.train) == (ROWS - 1, False)
    assert (chosen.score["baseline"] is not None, len(model.requests)) == (True, 1)


def test_a_repair_that_the_values_do_not_bear_out_is_only_offered(model):
    table = flats().assign(tips=np.resize(["none", *map(str, range(1, 20))], ROWS), size=np.arange(ROWS) % 50)
    table["email"] = [f"user{at}@example.com" for at in range(ROWS)]
    add = [
        {"kind": "compound_values", "column": "email", "extract": "(.*)@", "name": "login"},
        {"kind": "mixed_units", "column": "load", "convert_by": "scale", "unit": "kg", "reason": "1 lb is 0.4536 kg."},
        {"kind": "mixed_units", "column": "load", "convert_by": "scale", "unit": "g"},
        {"kind": "mixed_units", "column": "built", "convert_by": "scale", "unit": "kg"},
        {"kind": "outliers", "column": "size", "expression": "least(size, 38)", "reason": "None is over 38."},
        {"kind": "disguised_missing", "column": "size", "mapping": {"0": "unknown"}},
        {"kind": "open_question", "column": "currency", "mapping": {"JPY": "USD"}},
        {"kind": "numeric_as_text", "column": "fee", "unit": "R$"},
        {"kind": "numeric_as_text", "column": "tips", "mapping": {"none": 0}, "reason": "It means 0, and not 7.3."},
    ]
    model.will(submit(add=add), submit())
    result = datavet.vet(saved(table), target="rent", model="scripted")
    assert ("already converted" in model.last_message(1), "`unit` needs" in model.last_message(1)) == (True, True)
    assert set(result.changes["column"]) == {"load", "tips"}
    assert (result.clean["load"][0], "login" in result.clean) == (table["load"][0], False)
    marked = [finding.review for finding in result.findings if "unverified" in finding.review]
    assert marked == ["It means 0, and not 7.3 [unverified]."], "the settings of a step are no claims"
    assert result.recipe.transform(table.head(1).assign(tips="12.5"))["tips"][0] == 12.5


def test_a_merge_into_a_number_is_a_mapping(model):
    run = Run(flats(), "rent")
    said = {"column": "fee", "missing": ["Sem info"], "merge": {"0": ["Incluso"]}, "reason": "It is included."}
    model.will(call("correct_meanings", columns=[said]), submit())
    run.evaluation = evaluated(run)
    assert (run.output("clean")["fee"] == 0).sum() == run.output("clean")["fee"].isna().sum() == ROWS / 20


def test_code_checks_a_leaks_formula_and_asks_about_the_rest(model):
    chance = np.random.default_rng(1)
    a, b, c, d = chance.uniform(1, 9, (4, ROWS)).round(3)
    target = chance.uniform(1, 9, ROWS).round(3)
    run = Run(pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "wave": (target + 20 * np.sin(a)), "y": target}))
    add = [
        {"kind": "target_leakage", "column": "b", "formula": "wave - 20 * sin(a) + 0 * b"},
        {"kind": "target_leakage", "column": "wave", "formula": "wave - 20 * sin(a)"},
        {"kind": "target_leakage", "column": "c", "formula": "c * a"},
        {"kind": "strong_predictor", "column": "d"},
    ]
    model.will(submit(add=add))
    run.evaluation = evaluated(run)
    found = {name: run.finding("target_leakage", name) for name in ("wave", "b", "c")}
    assert [finding.certainty for finding in found.values()] == ["confirmed", "guess", "guess"]
    assert "holds closely in 100% of 160 training rows" in found["wave"].evidence
    assert "in only" in found["c"].evidence
    assert (run.states["strong_predictor:d"], "d" in run.prepared.used) == ({"open"}, True)
    assert run.finding("strong_predictor", "d").title == "Perhaps known only afterwards"


def test_a_new_column_that_gives_the_target_away_becomes_a_question(model):
    table = pd.DataFrame(np.random.default_rng(1).uniform(1, 9, (ROWS, 2)).round(3), columns=["a", "b"])
    run = Run(table.assign(y=(table["b"] + 20 * np.sin(table["a"] * table["b"])).round(3)))
    add = [
        {"kind": "derived_column", "name": "echo", "expression": "b + 20 * sin(a * b)"},
        {"kind": "derived_column", "name": "large", "expression": "if(a > 3, a, NULL)"},
    ]
    model.will(submit(add=add))
    run.evaluation = evaluated(run)
    assert list(run.output("clean")) == ["a", "b", "y", "large"]
    assert run.states["open_question:b"] == {"open"}
    assert {finding.column for finding in run.evaluation.findings} == {"a", "b"}, "a key must name the file's column"


def test_a_leak_takes_along_what_was_made_of_it(model):
    run = Run(flats(), "rent")
    made = [
        {"kind": "compound_values", "column": "door", "extract": r"flat (\d+)", "name": "number"},
        {"kind": "derived_column", "name": "size", "expression": "load + length(door)"},
        {"kind": "outliers", "column": "nothing"},
    ]
    model.will(submit(add=made), submit(add=[{"kind": "target_leakage", "column": "door"}]))
    run.evaluation = evaluated(run)
    assert {"door", "number", "size"}.isdisjoint(run.prepared.used)


def test_any_kind_reaches_the_user_as_an_open_finding(model):
    run = Run(plain_table(ROWS, job=["cook", "nurse"]))
    checked = ("identifier_column", "constant_column", "high_cardinality", "numeric_as_text", "date_as_text")
    kinds = [kind for kind in (*KINDS, "smell") if kind not in (*checked, "personal_data", "target_leakage")]
    add = [{"kind": kind, "column": column} for kind in kinds for column in ("job", "y", None)]
    model.will(submit(add=[{**item, "reason": f"It is {item['kind']}."} for item in add]))
    run.evaluation = evaluated(run)
    added = [finding for finding in run.content["findings"] if finding["found_by"] == "evaluator_agent"]
    assert (len({finding["key"] for finding in added}), {finding["state"] for finding in added}) == (len(add), {"open"})
    assert (run.content["status"], len(run.output("changes"))) == ("ready_with_issues", 0)


def test_one_group_of_an_offer_is_confirmed_and_the_others_stay_open(model):
    towns = ["Oil and Gas"] * 9 + ["Oil & Gas"] + ["Food and Drink"] * 9 + ["Food & Drink"] + ["Law"] * 5
    run = Run(plain_table(ROWS, trade=towns))
    model.will(submit(confirm=[{"id": run.finding("inconsistent_categories", "trade").id, "only": ["oil & gas"]}]))
    run.evaluation = evaluated(run)
    assert '"Food and Drink" ← "Food & Drink"' in model.last_message(0)
    assert set(run.output("clean")["trade"]) == set(towns) - {"Oil & Gas"}
    assert run.states["inconsistent_categories:trade"] == {"fixed", "open"}


def test_a_proposed_rule_joins_the_contract_only_on_the_users_word(model):
    table = plain_table(ROWS)
    rules = [{"rule": rule} for rule in ("x > 0", f"x < {table['x'].max()}", "x > 50")]
    model.otherwise = submit(rules=rules)
    result = datavet.vet(table, target="y", model="scripted")
    assert "so it is no rule" in model.last_message(1)
    assert states(result) == {"proposed_rule:x": "noted", "broken_rule:x": "open", "open_question:None": "noted"}
    assert "  #- x > 0\n" in (result.save("first") / "choices.yaml").read_text()
    chosen, later = result.choose(accept="proposed_rule:x"), table.assign(x=table["x"].mask(table.index == 0, 0))
    is_broken = [any("x > 0" in alarm.evidence for alarm in run.recipe.check(later).alarms) for run in (result, chosen)]
    assert is_broken == [False, True]
    written = (chosen.save("second") / "choices.yaml").read_text()
    assert ("\n  - x > 0\n" in written, "proposed_rule" in written) == (True, False)


def test_with_no_step_left_the_valid_items_stand_and_the_user_hears_of_the_rest(model):
    configured("agent_models.yaml", {"agents": {"evaluator_agent": {"max_iterations": 1}}})
    run = Run(plain_table(ROWS, job=["cook", "nurse", "chef", "cook", "clerk"]))
    add = [{"kind": "inconsistent_categories", "column": "job", "mapping": {old: "cook"}} for old in ("chef", "baker")]
    model.will(submit(add=add))
    run.evaluation = evaluated(run)
    assert run.states == {"inconsistent_categories:job": {"fixed"}, "open_question:job": {"noted"}}


def test_the_first_message_shows_values_and_masks_personal_ones(model):
    table = flats().assign(email=[f"user{at}@example.com" for at in range(ROWS)])
    model.will(submit())
    evaluated(Run(table, "rent"))
    lines = model.last_message(0).splitlines()
    assert any(line.startswith('"fee"') and '"Incluso"' in line and '"Sem info"' in line for line in lines)
    assert any('"Incluso" → null' in line for line in lines)
    assert sum('"block ' in line and "@xxxxxxx.xxx" in line for line in lines) == 3
    assert "example" not in "".join(lines)
    assert set(model.tool_names(0)) == {"query", "lookup_skill", "load_tools", "submit_evaluation"}
