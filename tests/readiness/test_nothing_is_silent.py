"""A seeded property: two different cells become one value, or a row disappears, only where the user is told.

That is through a line of `changes.parquet`, or through a finding whose refusal brings them back.
"""

import os

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.tables import Run, saved

pytestmark = pytest.mark.usefixtures("shared_work")

# Within a family, several cells are spellings of one value, or a careless reader would take them for that.
FAMILIES = [
    ["1.1", "1.10", "1.100", "2.5", "2.50", "1.05", "3"],
    ["1,234", "1234", "1.234", "1 234", "1,234.00", "1.234,00", "12,5"],
    ["7", "07", "007", "+7", "7.0", "7e0", "70E-1", "11E9", "110E8", "-0", "0"],
    ["$403.66", "$403.66 CR", "($403.66)", "-$403.66", "403.66-", "'-403.66", "403.66 DR", "$-"],
    ["12%", "12", "0.12", "12 %", "<12%", "12 p", "12*", "12 (est.)"],
    ["1 kg", "1000 g", "1kg", "1 KG", "~1 kg", "2 kg", "3 lb"],
    ["1K", "1000", "1k", "1万", "10000", "2LDK", "1M"],
    ["9007199254740993", "9007199254740992", "9007199254740992.0", "0.1000000000000000001", "0.1", "9" * 20],
    ["25/03/24", "25/03/2024", "25/3/2024", "2024-03-25", "03/04/24", "04/03/24", "25/03/1924", "45376"],
    ["3.10.14", "3.1.14", "03.10.14", "3.9.18"],
    ["2024-03-25 09:00", "2024-03-25T09:00:00", "2024-03-25 09:00Z", "2024-03-25 04:00 EST", "2024-03-25T10:00+01:00"],
    ["2024-03-25", "2024-03-25 00:00:00", "2024-03-25 00:00:00.0000001", "2024-03-26"],
    ["9:30", "09:30", "9:30 AM", "9:30:00", "21:30"],
    ["true", "TRUE", "True", "false", " false"],
    ["North", "north", "North ", " North", "Nórth", "N0rth", "South"],
]
GAPS = ["", " ", "NA", "N/A", "null", "Null", "None", "none", "nil", "?", "-", "inf", "unknown", "#DIV/0!", "-999"]
LAST_ROWS = [None, None, "", "Total", "Mean", "Source: a survey"]


def picks(cells, **sizes):
    return st.lists(st.sampled_from(cells), unique=True, **sizes)


COLUMN = st.sampled_from(FAMILIES).flatmap(
    lambda family: st.tuples(picks(family, min_size=2, max_size=5), picks(GAPS, max_size=2))
)


def silent_losses(run, table):
    """The columns in which unlisted cells were merged, and None if an unlisted row is gone."""
    changes, clean = run.output("changes"), run.output("clean")
    kept = table.drop(index=changes["row"][changes["column"].isna()])
    if len(kept) != len(clean):
        return {None}
    clean, found = clean.set_axis(kept.index), set()
    for name in kept:
        unlisted = kept.index.difference(changes["row"][changes["column"] == name])
        values = clean.loc[unlisted, [column for column in clean if column.startswith(name)]].map(repr)
        if len(values.drop_duplicates()) < kept.loc[unlisted, name].nunique():
            found.add(name)
    return found


@settings(max_examples=int(os.environ.get("TEST_EXAMPLES", "200")))
@given(column=COLUMN, rows=st.sampled_from([7, 24]), last=st.sampled_from(LAST_ROWS))
def test_cells_merge_and_rows_vanish_only_where_that_is_listed_or_can_be_refused(column, rows, last):
    cells = [*column[0], *column[1]]
    table = pd.DataFrame([(f"shop {at}", str(3 + at), cells[at % len(cells)]) for at in range(rows)])
    if last is not None:
        table.loc[rows] = (last, str(sum(range(3, 3 + rows))), "")
    path = saved(table := table.set_axis(["shop", "sold", "v"], axis=1))
    run = Run(path, None)
    if losses := silent_losses(run, table):
        assert losses == {"v"}
        keys = [finding.key for finding in run.evaluation.findings if finding.column == "v" and finding.has_a_repair]
        assert not silent_losses(Run(path, None, refuse=keys), table)
