"""A seeded property test: whichever buttons are pressed, each finding says what the result shows.

Each column's faults are planted here, so the test tells from the output alone whether a fault is still there.
"""

import os
import random

import pytest

from datavet.readiness.policy import twins_of
from datavet.readiness.report.buttons import buttons_of, taken_back
from tests.support.decisions import result_of
from tests.support.tables import plain_table

pytestmark = pytest.mark.usefixtures("shared_work")

ROWS = 150
PRESSES = 5
TOWNS = ["San Francisco"] * 6 + ["Portland"] * 6


def leak(table, chance):
    return (table["y"] == "yes") * 10 + chance.random(len(table))


def holds(*cells):
    return lambda column: column.astype(str).isin(cells).any()


def is_text(column):
    return any(isinstance(cell, str) for cell in column)


def is_padded(column):
    return any(cell != cell.strip() for cell in column.dropna())


PLANTED = {
    "town": (
        [*TOWNS, "Portland ", "PORTLAND", "SAN FRANCISCO", "San-Francisco", "San Francisco "],
        {
            "spaces": is_padded,
            "label_forms": holds("PORTLAND", "SAN FRANCISCO"),
            "label_variants": holds("San-Francisco"),
        },
    ),
    "job": (
        ["cook", "nurse", "cook", "nurse", "cook ", " ", "unknown"],
        {"spaces": holds("cook "), "marks": holds(" "), "missing_words": holds("unknown")},
    ),
    "weight": (
        ["500 g", "?", *(f"{number} kg" for number in range(2, 30))],
        {"mixed_units": is_text, "numeric_as_text": is_text, "disguised_missing": holds("?")},
    ),
    "price": (
        ["?", *(f"${number},250" for number in range(2, 30))],
        {"numeric_as_text": is_text, "disguised_missing": holds("?")},
    ),
    "age": (
        [999, *range(20, 60), None],
        {"disguised_missing": holds("999", "999.0"), "outliers": holds("999", "999.0")},
    ),
    "day": (
        ["n/a", *(f"{day}/03/2024" for day in range(13, 29))],
        {"date_as_text": is_text, "disguised_missing": holds("n/a")},
    ),
    "email": ([f"person{number}@example.com" for number in range(ROWS)], {}),
    "note": (["fine", "late", "good", "slow", "write to ann@example.com", "well done", "no remark"], {}),
    "margin": (leak, {}),
    "hint": (lambda table, chance: (table["y"] == "yes") * 2.6 + chance.normal(size=len(table)), {}),
    "country": (["Peru"], {}),
    "blank": ([None], {}),
}
"""For each column its cells, and for each of its faults whether a column of the clean table still has it."""
TABLES = [
    ("town", "email"),
    ("job", "margin"),
    ("weight", "hint"),
    ("price", "note"),
    ("age", "country"),
    ("day", "blank"),
]


def fault_in(result, finding):
    """Whether the clean table still has the finding's fault. None if that is not a planted one."""
    __, faults = PLANTED.get(finding.column, ((), {}))
    names = (finding.suffix, finding.rule, finding.kind)
    check = next((faults[name] for name in names if name in faults), None)
    return check and bool(check(result.clean[finding.column]))


def check_words(result):
    for judged in result.findings:
        finding, state, words = judged.finding, judged.outcome.state, judged.outcome.explanation
        has_fault, is_used = fault_in(result, finding), result.uses(finding.column)
        told = f"{finding.key}: {state}. {words}"
        if state == "fixed":
            assert not has_fault, told
        if words.startswith("Not changed"):
            assert has_fault is not False, told
        if "out of the features" in words:
            assert not is_used, told
        if finding.traits.concern == "use" and finding.column:
            assert not (state == "fixed" and is_used), told
            assert is_used or "out of the features" in words, told
        if finding.kind == "personal_data" and finding.refused:
            assert ("no longer masked" in words) == (finding.column not in result.masked), told
        if finding.kind == "missing_values" and is_used:
            assert state == "fixed", told
        if finding.kind == "missing_target":
            rows = result.vetting.prepared.rows
            assert (state, rows["clean"] - rows["train"] - rows["test"]) == ("fixed", finding.count), told
        assert buttons_of(judged, result.findings) or not judged.is_open, told


def check_effect(button, finding, before, after):
    label, column, told = button.label.lower(), finding.column, f"{button.label}: {finding.key}"
    assert after.content != before.content, told
    if "use it" in label or "leave it out" in label:
        assert after.uses(column) == ("use it" in label), told
    else:
        assert finding.traits.concern != "use" or after.uses(column) == before.uses(column), told
    if "mask it" in label:
        assert (column in after.masked) == ("unmask it" not in label), told
    elif finding.traits.concern == "use":
        assert after.masked == before.masked, told
    if label.startswith("accept"):
        assert not fault_in(after, finding), told
        assert (judged := after.judged(finding)) is None or judged.outcome.state == "fixed", told
    if label == "undo":
        assert fault_in(after, finding) is not False, told


def seeds():
    return range(int(os.environ.get("TEST_EXAMPLES", len(TABLES))))


@pytest.mark.parametrize("seed", seeds())
def test_findings_agree_with_the_result_after_any_decisions(seed):
    chance = random.Random(seed)
    table = plain_table(ROWS, seed % len(TABLES), **{name: PLANTED[name][0] for name in TABLES[seed % len(TABLES)]})
    table.loc[:2, "y"] = None
    result = result_of(table.drop(columns="colour"))
    check_words(result)
    for __ in range(PRESSES):
        offered = [(judged, button) for judged in result.findings for button in buttons_of(judged, result.findings)]
        judged, button = chance.choice(offered)
        print(button.label, judged.finding.key)  # Shown if the test fails.
        after = result.under(button.pressed(result.choices))
        check_words(after)
        check_effect(button, judged.finding, result, after)
        shown = (after.judged(judged.finding) or judged).finding
        twins = twins_of(shown, [other.finding for other in after.findings])
        back = after.under(taken_back(twins, after.choices, result.choices, result.findings))
        assert back.content == result.content, f"{button.label}: {judged.finding.key}"
        result = after
