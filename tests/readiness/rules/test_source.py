"""Findings on what a file says beyond its cells."""

from pathlib import Path

import pyreadstat

import datavet
from tests.support.tables import Run, plain_table, saved
from tests.support.workbooks import xlsx

TOWNS = "n,town\n1,Łódź\n2,Gdańsk\n4,Białystok\n".encode("cp1250")


def orders():
    rows = [["order", "item", "amount"], ["A", "x", 177], [None, "y"], ["B", "z", 48], [None, "w"], ["C", "v", 5]]
    return xlsx(rows, [(1, 2, 0, 0), (1, 2, 2, 2), (3, 4, 0, 0), (3, 4, 2, 2)])


def test_a_guessed_encoding_is_a_finding_and_a_given_one_is_not():
    [guess] = datavet.vet(saved(TOWNS)).findings.filter(kind="guessed_encoding")
    assert (guess.severity, guess.certainty, guess.state, "Łódź" in guess.evidence) == ("low", "guess", "open", True)
    assert not datavet.vet(saved(TOWNS), encoding="cp1250").findings.filter(kind="guessed_encoding")
    assert not datavet.vet(saved(TOWNS.decode("cp1250").encode("utf-16"))).findings.filter(kind="guessed_encoding")
    [closed] = datavet.vet(saved(TOWNS), refuse="guessed_encoding").findings.filter(kind="guessed_encoding")
    assert closed.state == "noted"


def test_merged_cells_are_findings_whose_refusal_lasts():
    result = datavet.vet(orders())
    assert {found.column for found in result.findings.filter(kind="merged_cells")} == {"order", "amount"}
    assert (list(result.clean["order"]), result.clean["amount"].sum()) == (list("AABBC"), 230)
    refused = datavet.vet(orders(), refuse=["merged_cells:order", "merged_cells:amount"])
    assert (refused.clean["order"].count(), list(refused.clean["amount"])) == (3, [177, 177, 48, 48, 5])
    told = {found.column: found.action for found in refused.findings.filter(kind="merged_cells")}
    assert told == {"order": "Not changed, as you chose.", "amount": "Each repeats the merged number, as you chose."}
    later = datavet.vet(orders(), choices=refused.save("run") / "choices.yaml")
    assert later.clean.equals(refused.clean)
    assert refused.recipe.recipe.dialect.fills_merged == {"order": False, "amount": True}


def test_hidden_rows_and_uncalculated_formulas_are_open():
    run = Run(xlsx([["k", "v"], ["a", 1], ["b", "=B2"], ["c", 7]], hidden=[3]), target=None)
    assert run.states["hidden_rows"] == run.states["uncalculated_formulas:v"] == {"open"}


def test_an_ordinal_scale_keeps_its_labels_and_its_order():
    table = plain_table(120).assign(trust=[1.0, 2, 3] * 40, region=[3.0, 3, 1, 2] * 30)
    labels = {"trust": {1: "low", 2: "middle", 3: "high"}, "region": {1: "north", 2: "south", 3: "east"}}
    pyreadstat.write_sav(table, "survey.sav", variable_value_labels=labels, variable_measure={"trust": "ordinal"})
    run = Run(Path("survey.sav"))
    assert list(run.output("clean")["trust"][:3]) == ["low", "middle", "high"]
    features = run.apply(Path("survey.sav"))[0]
    assert (list(features["trust_code"][:3]), "region_north" in features) == ([1, 2, 3], True)
    assert "trust_low" in Run(Path("survey.sav"), refuse=["ordered_labels:trust"]).output("train")
