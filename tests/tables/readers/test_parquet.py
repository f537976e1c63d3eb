"""Parquet files and folders, as pandas and Arrow write them."""

from datetime import date
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datavet.answering.context.build import map_sources
from datavet.answering.context.sources import gather
from datavet.db.database import database
from datavet.errors import InputError
from datavet.tables.options import ReadOptions
from datavet.tables.reader import read_cells
from datavet.tables.stored import read_input
from tests.support.tables import Read

FILE = Path("t.parquet")
SALES = pd.DataFrame({"n": [1, 2, 4, 8], "year": [2023, 2023, 2024, 2024], "shop": ["007", "a/b", "007", None]})


def texts(**columns):
    pq.write_table(pa.table(columns), FILE)
    with database() as db:
        cells = read_cells(db, FILE)
        return {name: db.values(f"SELECT {cells.column(name)} FROM cells") for name in cells.names}


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.RangeIndex(2020, 2026, 2, name="year"), {"year": [2020, 2022, 2024]}),
        (pd.Index([7, 3, 90], name="id"), {"id": [7, 3, 90]}),
        (pd.Index([1007, 1003, 1090]), {"index": [1007, 1003, 1090]}),
        (pd.period_range("2024Q1", periods=3, freq="Q"), {"index": [date(2024, month, 1) for month in (1, 4, 7)]}),
        (pd.MultiIndex.from_arrays([[0, 0, 1], [0, 1, 0]]), {"index": [0, 0, 1], "index.1": [0, 1, 0]}),
        (pd.RangeIndex(1990, 1993), {"index": [1990, 1991, 1992]}),
        (pd.Index([1, 48211, 90377]), {"index": [1, 48211, 90377]}),
        (pd.Index([5, 0, 2]), {}),
        (pd.RangeIndex(3), {}),
    ],
)
def test_an_index_is_a_column_unless_it_only_numbers_the_rows(index, expected):
    pd.DataFrame({"n": [1, 2, 4]}, index).to_parquet(FILE)
    assert Read(FILE).values == {"n": [1, 2, 4], **expected}


def test_words_for_null_are_labels_beside_real_nulls():
    columns = {"country": ["NA", "DE", None], "surname": ["Null", "NULL", "Ames"]}
    pq.write_table(pa.table(columns), FILE)
    assert Read(FILE).values == columns


@pytest.mark.parametrize(("unit", "count"), [("s", 90), ("ms", 90_000), ("us", 90_000_000), ("ns", 90 * 10**9)])
def test_a_duration_is_in_seconds(unit, count):
    waits = pa.array([count, -count, None], pa.duration(unit))
    expected = ["90.0", "-90.0", None]
    assert texts(v=waits, s=pa.StructArray.from_arrays([waits], ["v"])) == {"v": expected, "s.v": expected}


@pytest.mark.parametrize("unit", ["us", "ns"])
@pytest.mark.parametrize(
    ("zone", "winter", "summer"),
    [
        ("America/New_York", "09:00:00-05:00", "10:00:00-04:00"),
        ("-03:30", "10:30:00-03:30", "10:30:00-03:30"),
        ("UTC", "14:00:00Z", "14:00:00Z"),
    ],
)
def test_a_time_with_a_zone_is_local_with_its_offset(zone, winter, summer, unit):
    instants = pa.array(pd.to_datetime(["2023-01-28 14:00", "2023-07-28 14:00", None], utc=True))
    found = texts(v=instants.cast(pa.timestamp(unit, zone)))["v"]
    assert found == [f"2023-01-28 {winter}", f"2023-07-28 {summer}", None]


@pytest.mark.parametrize("kind", [pa.decimal128(38, 9), pa.decimal256(76, 38)])
def test_decimals_keep_every_digit_and_gain_none(kind):
    written = ["1234567890123456789012.000000001", "12.5", "100.0", None]
    assert texts(n=[1, 2, 3, 4], v=pa.array([text and Decimal(text) for text in written], kind))["v"] == written


def test_types_say_which_columns_are_numbers_and_which_cannot_be():
    pq.write_table(pa.table({"n": [1], "label": ["NA"], "items": [[1, 25]], "hash": [b"12"]}), FILE)
    cells = Read(FILE).cells
    assert (cells.native, cells.verbatim, cells.has_nulls) == (("n",), ("items", "hash"), True)


def test_a_type_that_arrow_lacks_is_noted():
    pl.DataFrame({"n": [1], "wide": pl.Series([2**100], dtype=pl.Int128)}).write_parquet(FILE)
    assert "more than 64 bits" in Read(FILE).notes


def test_a_partitioned_folder_is_one_table():
    SALES.to_parquet(folder := Path("owner=me/data/sales"), partition_cols=["year", "shop"])
    (folder / "_SUCCESS").touch()
    assert Read(folder).values == {
        "n": [1, 2, 4, 8],
        "year": [2023] * 2 + [2024] * 2,
        "shop": ["007", "a/b", "007", None],
    }
    for given in (folder, folder.parent):
        [table] = map_sources(gather([given])).tables
        assert (table.name, table.rows) == ("sales", 4)
    before = read_input(folder, ReadOptions()).sha256
    (folder / "year=2024").rename(folder / "year=2025")
    assert read_input(folder, ReadOptions()).sha256 != before


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda folder: SALES[["n"]].to_parquet(folder / "b.parquet"), "not one table"),
        (lambda folder: SALES.to_csv(folder / "b.csv"), "is a folder"),
        (lambda folder: (folder / "_delta_log").mkdir(), "is a folder"),
    ],
)
def test_a_folder_that_is_not_one_table_is_refused(add, message):
    (folder := Path("sales")).mkdir()
    SALES.to_parquet(folder / "a.parquet")
    add(folder)
    with pytest.raises(InputError, match=message):
        Read(folder)
