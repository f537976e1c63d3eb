"""The joins that the analyst is told of."""

import pytest

from datavet.answering.context.joins import likely_joins
from datavet.answering.context.summaries import describe_table
from datavet.db.database import database


def test_links_and_shared_keys_are_joins():
    tables = {
        "hero": "SELECT i AS id, i % 8 + 1 AS eye_colour_id, i % 9 AS team_no, i % 8 + 1 AS wins FROM range(50) t(i)",
        "colour": "SELECT i + 1 AS id, to_days(i::INTEGER) AS dries_in FROM range(6) t(i)",
        "match": "SELECT i % 9 AS team_no, TIMESTAMPTZ '2024-01-01' + to_days(i::INTEGER) AS day FROM range(40) t(i)",
    }
    with database() as db:
        db.run("ATTACH ':memory:' AS catalog")
        for name, query in tables.items():
            db.run(f'CREATE TABLE catalog."{name}" AS {query}')
        joins = likely_joins(db, [describe_table(db, name, name, ()) for name in tables], [])
    assert [(join.table, *join.columns, join.to_table, join.found, join.unique) for join in joins] == [
        ("hero", "eye_colour_id", "colour", 0.76, True),
        ("hero", "team_no", "match", None, False),
    ]


@pytest.mark.parametrize(("name", "count"), [("Unnamed: 0", 0), ("S.No", 0), ("序号", 0), ("customer_id", 1)])
def test_row_numbers_are_no_join(name, count):
    with database() as db:
        db.run("ATTACH ':memory:' AS catalog")
        for table in ("genes", "sites"):
            db.run(f'CREATE TABLE catalog.{table} AS SELECT i + 1 AS "{name}", sin(i) AS {table} FROM range(60) t(i)')
        assert len(likely_joins(db, [describe_table(db, one, one, ()) for one in ("genes", "sites")], [])) == count
