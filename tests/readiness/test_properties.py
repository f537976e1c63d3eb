"""Seeded property tests on tables that mix several faults in a column.

No run fails, and the clean table differs from the file only by listed changes and by conversions of whole columns.
"""

import os
import re
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datavet.errors import InputError
from tests.support.tables import ROOT, Run, plain_table

ROWS = 120
VALUES = {
    "counts": lambda chance: chance.integers(0, 40),
    "measures": lambda chance: round(chance.normal(70, 9), 1),
    "kilos": lambda chance: f"{chance.normal(70, 9):.1f} kg",
    "money": lambda chance: f"${chance.integers(900, 90_000):,}",
    "long": lambda chance: 2**60 + int(chance.integers(0, 5000)),
    "huge": lambda chance: f"{chance.uniform(1, 9):.3f}e200",
    "tiny": lambda chance: f"{chance.uniform(1, 9):.3f}e-300",
    "scale": lambda chance: chance.integers(1, 4),
    "labels": lambda chance: chance.choice(["North", "South", "East"]),
    "shops": lambda chance: f"shop {chance.integers(0, 70)}",
    "codes": lambda chance: f"K-{chance.integers(0, 10**9)}",
    "days": lambda chance: f"{chance.integers(13, 29)}/{chance.integers(1, 13):02}/2024",
    "flags": lambda chance: chance.choice(["true", "false"]),
    "nothing": lambda chance: "",
}
ODD_CELLS = ["", " ", "?", "NA", "unknown", "-200", "999", "0", "-1", "north", "North ", "Nroth", "150 lb", "<5"]
ODD_CELLS += [
    "10 - 20",
    "7000 kg",
    "900000",
    "1e308",
    "-1e308",
    "9" * 25,
    "see notes",
    "1900-01-01",
    "a@example.org",
    "'; --",
]
HEADERS = ["n", "v", "age", "weight", "id", "label", "Y", "first", "a b", 'q"', "price", "é:ü"]
FAULTS = st.lists(st.tuples(st.sampled_from(ODD_CELLS), st.sampled_from([1, 1, 4, 15])), max_size=3)
COLUMN = st.tuples(st.sampled_from(list(VALUES)), FAULTS)
TARGET = st.tuples(st.sampled_from(["measures", "labels", "scale", "long", "huge", "kilos"]), FAULTS)


def cells_of(kind, faults, chance):
    cells = [str(VALUES[kind](chance)) for _ in range(ROWS)]
    for cell, times in faults:
        for at in chance.choice(ROWS, times):
            cells[at] = cell
    return cells


def is_the_same(written, value):
    """Whether a clean value is the written cell, parsed into its column's type."""
    text = written.strip()
    if pd.isna(value):
        return written == "" or text == "NA"
    if isinstance(value, str):
        return value == text
    if isinstance(value, bool | np.bool_):
        return text == str(value).lower()
    if isinstance(value, datetime):
        return text in (f"{value.day}/{value:%m/%Y}", f"{value:%Y-%m-%d}")
    return float(re.sub(r"^\$|,| (kg|lb)$", "", text)) == pytest.approx(value, rel=1e-14, abs=0)


@settings(max_examples=int(os.environ.get("TEST_EXAMPLES", "10")))
@given(
    columns=st.dictionaries(st.sampled_from(HEADERS), COLUMN, min_size=1, max_size=4),
    target=TARGET,
    copies=st.sampled_from([0, 0, 9]),
    accept=st.sampled_from([[], ["all"]]),
    seed=st.integers(0, 99),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_run_finishes_and_accounts_for_every_change(columns, target, copies, accept, seed):
    chance = np.random.default_rng(seed)
    table = pd.DataFrame({name: cells_of(*each, chance) for name, each in {**columns, "y": target}.items()})
    table["steady"] = [str(each) for each in chance.integers(0, 9, ROWS)]
    table = pd.concat([table, table[:copies]], ignore_index=True)
    try:
        run = Run(table, accept=accept)
    except InputError as error:
        assert "'y'" in str(error), "only the target can make a table unusable"  # noqa: PT017
        return
    findings = run.content["findings"]
    assert run.validation.features_are_complete
    assert not [finding for finding in findings if (finding["certainty"], finding["state"]) == ("guess", "fixed")]
    changes = run.output("changes")
    assert set(changes["finding"]) <= {finding["key"] for finding in findings if finding["state"] == "fixed"}
    assert not changes.duplicated(["row", "column"]).any()
    kept = table.drop(index=changes["row"][changes["column"].isna()]).set_axis(run.table.cells.names, axis=1)
    clean = run.output("clean").set_axis(kept.index)
    listed = {(each.row, each.column): each for each in changes.dropna(subset="column").itertuples()}
    for name in kept:
        for row, written, value in zip(kept.index, kept[name], clean[name], strict=True):
            if change := listed.pop((row, name), None):
                assert change.before == written
                assert pd.isna(value) if pd.isna(change.after) else is_the_same(change.after, value)
            else:
                assert is_the_same(written, value), (name, written, value)
    assert not listed


def test_no_header_collides_with_a_name_in_our_sql():
    source = "\n".join(path.read_text() for path in (ROOT / "datavet").rglob("*.py"))
    aliases = sorted(
        {*re.findall(r"(?:\bAS|lambda|let\(\") ?([a-z_][a-z_0-9]*)", source), "c0", "c1", "rowid", "file_row_number"}
        - {"y"}
    )
    assert {"n", "v", "label", "place"} <= set(aliases)
    for start in range(0, len(aliases), 40):
        names = aliases[start : start + 40]
        run = Run(plain_table(60).assign(**dict.fromkeys(names, ["red", "blue", "Red", "?", "green", "blue"] * 10)))
        assert len(run.prepared.used) == len({*names, "x", "colour"})
        assert len(run.output("changes")) == 20 * len(names)
