import pytest

from datavet.db.database import database
from datavet.readiness.choices.reading import reading_policy
from datavet.tables.options import ReadOptions
from datavet.tables.profile import profile_cells
from tests.support.tables import Run, parquet, plain_table

TABLE = plain_table(
    60,
    start=["25/03/2024", "13/04/2024"],
    end=["01/02/2024", "03/04/2024"],
    answer=["yes", "NULL", "no"],
    price=["$1,200.50", "$3.10", "?"],
)


@pytest.mark.parametrize(
    ("choice", "changed"),
    [
        ("colour: {missing: [red]}", set()),
        ("answer: {missing: []}", {"answer"}),
        ("price: {kind: category}", {"price"}),
        ("start: {kind: category}", {"start", "end"}),
    ],
)
def test_profiling_only_the_chosen_columns_gives_what_profiling_all_does(choice, changed):
    inferred, run = Run(TABLE).table, Run(TABLE, choices=f"columns: {{{choice}}}")
    with database() as db:
        policy = reading_policy(run.choices.choices, TABLE.columns)
        assert run.table.profile == profile_cells(db, run.inputs.source.text.open(db), ReadOptions(), policy)
    before, after = parquet(inferred.file.path), parquet(run.table.file.path)
    assert {name for name in before if not before[name].equals(after[name])} == changed
