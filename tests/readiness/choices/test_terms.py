import re

import pytest
import yaml

from datavet.readiness.choices.file import choices_text
from datavet.readiness.choices.records import Choices
from tests.support.tables import Run, plain_table

pytestmark = pytest.mark.usefixtures("shared_work")

FIRST = [*["San Marino"] * 9, "San-Marino", *["Oslo"] * 9]
LATER = [*FIRST, *["New York"] * 9, "New-York"]
KEY = "inconsistent_categories:town"


def written(run):
    return run.report.files["choices.yaml"].text()


def states(run, column):
    return sorted(finding["state"] for finding in run.content["findings"] if finding["column"] == column)


def values(run, column="town"):
    return set(run.output("clean")[column].dropna())


@pytest.fixture(scope="module")
def accepted():
    return written(Run(plain_table(town=FIRST), accept=[KEY]))


@pytest.mark.parametrize("options", [{"accept": ["all"]}, {"choices": f"format: 1\naccept: ['{KEY}:guess']"}])
def test_the_run_writes_down_what_a_bare_key_accepted(options):
    content = yaml.safe_load(written(Run(plain_table(town=FIRST), **options)))
    assert content["format"] == 2
    assert content["accept"] == [{f"{KEY}:guess": {"spellings": {"San Marino": ["San-Marino"]}}}]


@pytest.mark.parametrize(
    ("towns", "merged", "expected"),
    [
        (LATER, {"San-Marino"}, ["fixed", "open"]),
        ([*FIRST, "San.Marino"], {"San-Marino"}, ["fixed", "open"]),
        (LATER[10:], set(), ["open"]),
        ([*["San-Marino"] * 9, "San Marino", "Oslo"], {"San-Marino"}, ["fixed"]),
    ],
)
def test_a_later_file_gets_the_accepted_spellings_and_no_others(accepted, towns, merged, expected):
    later = Run(plain_table(town=towns), choices=accepted)
    assert (values(later), states(later, "town")) == (set(towns) - merged, expected)
    assert Run(later.path, choices=written(later)).content["findings"] == later.content["findings"]


def test_the_rest_of_an_offer_is_decided_by_itself(accepted):
    later = Run(plain_table(town=LATER), choices=accepted)
    [rest] = [finding for finding in later.evaluation.findings if finding.is_new]
    refused = Run(later.path, choices=written(later), refuse=[rest.key])
    assert (values(refused), states(refused, "town")) == (set(LATER) - {"San-Marino"}, ["fixed", "noted"])
    clicked = choices_text(later.evaluation.choices.deciding([rest], accepts=True), (), (), ())
    uncommented = re.sub(r"#(- .*New-York)", r"\1", written(later))
    for options in ({"choices": accepted, "accept": [rest.key]}, {"choices": clicked}, {"choices": uncommented}):
        assert values(Run(later.path, **options)) == {"San Marino", "Oslo", "New York"}
    assert values(Run(later.path, choices=accepted, refuse=[KEY])) == set(LATER)


def test_a_later_file_gets_the_accepted_codes_and_no_others():
    first = Run(plain_table(job=["cook", "nurse", "unknown"]), accept=["all"])
    later = Run(plain_table(job=["cook", "nurse", "Unknown", "not specified"]), choices=written(first))
    assert (values(later, "job"), states(later, "job")) == ({"cook", "nurse", "not specified"}, ["fixed", "open"])


def test_another_format_is_open_again():
    def weights(unit):
        return plain_table(weight=[*(f"{number} {unit}" for number in range(5, 45)), f"<5 {unit}"])

    first = Run(weights("kg"), accept=["numeric_as_text:weight"])
    assert states(Run(weights("kg")[::-1], choices=written(first)), "weight") == ["fixed"]
    assert Run(weights("lb"), choices=written(first)).states["numeric_as_text:weight"] == {"open"}


def test_a_dependency_replaces_only_the_cells_that_were_shown():
    def addresses(*wrong):
        table = plain_table(postcode=[f"P{number}" for number in range(20)], town=["Oslo", "Lyon", "Bern", "Graz"])
        table.loc[list(wrong), "town"] = "Graz"
        return table

    first = Run(addresses(0, 1), accept=["broken_dependency:town"])
    later = Run(addresses(20, 22), choices=written(first))
    assert (list(later.output("changes")["row"]), states(later, "town")) == ([20], ["fixed", "open"])


def test_a_decision_is_taken_back():
    offer = Run(plain_table(town=FIRST)).finding("inconsistent_categories", "town")
    accepted = Choices().deciding([offer], accepts=True)
    refused = accepted.deciding([offer], accepts=False)
    assert (accepted.accepts(offer), refused.accepts(offer), refused.accepted) == (True, False, ())
    assert refused.with_word_of(accepted, [offer]) == accepted


def test_a_run_with_no_target_is_repeated_by_its_file():
    pay = [f"${low}K-${low + 25}K" for low in range(40, 90)]
    first = Run(plain_table(pay=pay, score=["2-1", "0-3", "1-1", "4-2"], age=[213, *range(20, 70)]), None, ["all"])
    assert Run(first.path, None, choices=written(first)).content["findings"] == first.content["findings"]
