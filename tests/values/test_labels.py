"""Spellings of one label."""

import pytest
import yaml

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
