"""Spellings of one label."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import yaml

from datavet.db import column_stats
from datavet.db.column_view import ColumnView
from datavet.db.database import database
from datavet.db.frame import frame_of
from datavet.readiness.rules.cells import labels as rules
from datavet.values.labels import groups
from tests.support.tables import Run, plain_table, saved

SAME = {
    "dept": ("Research and Development", "Research & Development", ["Sales", "Legal"]),
    "paper": ("The Guardian", "Guardian", ["Observer", "Telegraph"]),
    "role": ("Senior Data Engineer", "Sr. Data Engineer", ["Cook", "Nurse"]),
    "post": ("Backend Developer", "Developer Backend", ["Cook", "Nurse"]),
    "goods": ("Vegetables", "Vegetable", ["Dairy", "Bread"]),
    "firm": ("Acme Inc.", "Acme", ["Globex", "Initech"]),
    "country": ("Germany", "DE", ["France", "Spain", "Italy"]),
    "state": ("Texas", "TX", ["Ohio", "Oregon", "Nevada"]),
}
DIFFERENT = {
    "language": ("C", "C#", ["C++", "Go"]),
    "route": ("Paris to Lyon", "Lyon to Paris", ["Nice to Rome"]),
    "nation": ("Niger", "Nigeria", ["Mali", "Chad"]),
    "grade": ("Level 1", "Level 2", ["Level 3"]),
}


def column(usual, other, rest):
    return [usual, other, *([usual, *rest] * 9)]


@pytest.fixture(scope="module")
def run():
    table = plain_table(**{name: column(*labels) for name, labels in (SAME | DIFFERENT).items()})
    table[2:] = table[2:].apply(
        lambda cells: cells.sample(frac=1, random_state=len(set(cells)) + ord(cells.name[-1])).values
    )
    return Run(table, accept=["all"])


@pytest.mark.parametrize("name", SAME)
def test_a_variant_is_offered_and_becomes_the_usual_spelling(run, name):
    assert run.finding("inconsistent_categories", name).certainty == "confirmed"
    assert list(run.output("clean")[name][:2]) == [SAME[name][0]] * 2


@pytest.mark.parametrize("name", DIFFERENT)
def test_labels_that_only_look_alike_stay_apart(run, name):
    assert ("inconsistent_categories", name) not in run.found


def test_one_group_is_accepted_by_uncommenting_its_line():
    labels = ["Research and Development", "The Guardian"] * 9 + ["Research & Development", "Guardian"]
    table = saved(plain_table(unit=labels))
    written = Run(table).report.files["choices.yaml"].text()
    [line] = [text for text in written.splitlines() if "Research & Development" in text and text.endswith("]")]
    edited = written.replace(line, line.replace("#", "", 1))
    assert list(yaml.safe_load(edited)["columns"]["unit"]["merge"]) == ["Research and Development"]
    assert set(Run(table, choices=edited).output("clean")["unit"]) == set(labels) - {"Research & Development"}


def merges(counts):
    """What each spelling would become, in a column with so many cells of each."""
    cells = pd.DataFrame({"label": np.repeat(list(counts), list(counts.values()))})
    with database() as db:
        db.connection.register("given", cells.assign(__line=cells.index))
        db.run("CREATE TABLE cells AS FROM given")
        found = groups.widest(groups.same_labels(ColumnView(frame_of(db, "cells"), "label")))
    return {spelling: kept for kept, *others in found for spelling in others}


@pytest.mark.parametrize(
    "pairs",
    [
        {"Ohio St.": "Ohio State", "Boston Col.": "Boston College", "Middle Tenn. St.": "Middle Tennessee State"},
        {f"{name} Hosp": f"{name} Hospital" for name in ("Mercy", "Lakeside", "Union")},
        {f"R. {name}": f"Rua {name}" for name in ("Augusta", "da Paz", "das Flores")},
        {"ул. Ленина": "улица Ленина", "Acme Mfg.": "Acme Manufacturing", "Sr Cook": "Senior Cook"},
    ],
)
def test_a_short_word_is_spelled_out_though_it_is_the_commoner(pairs):
    assert merges(dict.fromkeys(pairs, 9) | dict.fromkeys([*pairs.values(), "Ohio", "Kent St."], 2)) == pairs


def test_an_abbreviation_stands_for_what_the_column_has_taught():
    taught = {f"{name} St.": f"{name} State" for name in ("Ohio", "Iowa", "Utah")}
    others = ["Ohio Stadium", "Union St.", "Union Station"]
    assert merges(dict.fromkeys([*taught, *taught.values(), *others], 3)) == taught


@pytest.mark.parametrize(
    "labels",
    [
        [" ".join(words) for words in product(["Tan", "Tangerine", "Blue"], ["Shirt", "Scarf", "Dress", "Coat"])],
        ["J. Smith", "John Smith", "Art Dealer", "Artist Dealer"],
        [f"Aid/{form}" for name in ("Chad", "Mali", "Peru", "Laos") for form in (name, f"({name})")],
        ["A", "A*", "B"],
    ],
)
def test_words_that_only_begin_alike_and_signs_that_tell_stay_apart(labels):
    assert not merges(dict.fromkeys(labels, 3))


def test_the_other_words_bear_out_a_misspelt_one():
    counts = {"Miniature Poodle": 9, "Minature Poodle": 7, "Nurses": 5, "Nurses*": 2, "Beagle": 200}
    assert merges(counts) == {"Minature Poodle": "Miniature Poodle", "Nurses*": "Nurses"}


def invented(count, syllables):
    parts = ["".join(letters) for letters in product("bdfgklmnprstvz", "aeiou")]
    return list(dict.fromkeys(map("".join, np.random.default_rng(0).choice(parts, (count, syllables)))))


def test_typos_are_found_among_more_labels_than_are_counted():
    names = invented(column_stats.MOST_VALUES + 500, 5)
    slips = {name[:4] + name[5:]: name for name in names[::500]} | {names[1].upper(): names[1]}
    assert merges(dict.fromkeys(names, 6) | dict.fromkeys(slips, 1)) == slips


def test_where_common_labels_are_one_slip_apart_a_rare_one_is_no_typo():
    names = [name + ending for name in invented(300, 3) for ending in ("", "n", "nt")]
    assert not merges(
        {name: 1 if at % 7 == 0 else 8 for at, name in enumerate(names)} | dict.fromkeys(invented(200, 6), 1)
    )


def test_the_verdict_names_a_column_with_too_many_labels(monkeypatch):
    for module in (groups, rules):
        monkeypatch.setattr(module, "MOST_MATCHED", 20)
    table = plain_table(place=invented(30, 4), code=[f"K{number}" for number in range(30)])
    assert [check.columns for check in Run(table).evaluation.skipped_checks] == [("place",)]


def test_a_code_takes_the_width_of_the_others():
    assert merges({"CN": 20, "CHN": 5, "PRT": 30, "FRA": 9, "DEU": 9}) == {"CN": "CHN"}


def test_among_many_names_a_final_s_needs_a_common_one():
    counts = dict.fromkeys([*invented(200, 5), "Palmeira", "Palmeiras", "Teachers"], 1) | {"Teacher": 9}
    assert merges(counts) == {"Teachers": "Teacher"}
