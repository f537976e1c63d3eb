"""A frame's values keep every digit, on the way in and on the way out."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import datavet
from datavet.db.database import database
from datavet.tables.frames import as_pandas, frame_cells, in_type_of
from tests.support.tables import saved

LONG = "12345678901234567890.123456789"
EXACT = [
    (pd.Series([Decimal(LONG), Decimal("1E+3"), Decimal("1.500")]), [LONG, "1000", "1.5"]),
    (pd.Series([Decimal(LONG), None, Decimal(2)], dtype=pd.ArrowDtype(pa.decimal256(50, 9))), [LONG, None, "2.0"]),
    (pd.Series([2**64 - 1, None, 1], dtype="UInt64"), [str(2**64 - 1), None, "1"]),
    (pd.Series([2**64 - 1, 2, 1], dtype="uint64"), [str(2**64 - 1), "2", "1"]),
    (pd.Series([2**100 + 1, None, 1], dtype=object), [str(2**100 + 1), None, "1"]),
    (pd.Series([2**60 + 1, 0.5, None], dtype=object), [str(2**60 + 1), "0.5", None]),
    (pd.Series([0.1 + 0.2, np.inf, 1e300]), ["0.30000000000000004", "inf", "1e+300"]),
]


def read(frame):
    with database() as db:
        return frame_cells(db, as_pandas(frame)), db.values("SELECT c0 FROM cells")


@pytest.mark.parametrize(("column", "texts"), EXACT)
def test_numbers_go_to_text_and_back(column, texts):
    cells, found = read(column.to_frame("v"))
    assert (found, cells.native) == (texts, ("v",))
    pd.testing.assert_series_equal(in_type_of(column, pd.Series(texts, dtype="str")), column, check_exact=True)
    with_gap = in_type_of(column, pd.Series([texts[0], None, None], dtype="str"))
    assert (with_gap[0], with_gap.count()) == (column[0], 1)


def test_repaired_decimals_stay_decimals():
    repaired = in_type_of(pd.Series([Decimal("1.10"), Decimal(999), Decimal(2500)]), pd.Series([1.1, None, 2.5]))
    assert list(map(repr, repaired)) == ["Decimal('1.10')", "None", "Decimal('2.5')"]


def test_polars_integers_of_128_bits():
    frame = pl.DataFrame({"v": pl.Series([2**100 + 1, None, 7], dtype=pl.Int128), "k": ["a", "b", "c"]})
    assert list(datavet.vet(frame).clean["v"]) == [2**100 + 1, None, 7]


@pytest.mark.parametrize("stray", [b"caf\xe9", "caf\udce9"], ids=ascii)
def test_stray_bytes_among_text_are_read_and_given_back(stray):
    frame = pd.DataFrame({"v": pd.Series(["tea", stray, "milk"], dtype=object), "n": [1, 2, 4]})
    assert read(frame)[1][1].startswith("caf\\")
    assert list(datavet.vet(frame).clean["v"]) == ["tea", stray, "milk"]


def test_pairs_and_bytes_are_no_numbers():
    cells, __ = read(pd.DataFrame({"pair": [(1, 25)], "hash": [b"\x12"], "label": ["12"]}))
    assert (cells.verbatim, cells.native, cells.has_nulls) == (("pair", "hash"), (), True)


@pytest.mark.parametrize("kind", ["datetime64[ns, America/New_York]", pd.ArrowDtype(pa.timestamp("ns", "-05:00"))])
def test_a_time_with_a_zone_goes_in_as_local_and_comes_back_whole(kind):
    column = pd.Series(pd.to_datetime(["2023-01-28 14:00:00.000000001", None], utc=True)).astype(kind)
    assert read(column.to_frame("v"))[1] == ["2023-01-28 09:00:00-05:00", None]
    stored = pd.Series(pd.to_datetime(["2023-01-28 14:00", None])).astype("datetime64[us]")
    pd.testing.assert_series_equal(in_type_of(column, stored), column)


def test_long_identifiers_beside_gaps_keep_their_digits_in_a_file_too():
    clean = datavet.vet(saved("k,reply_to,n\na,1480000000000148533,1\nb,,\nc,1480000000001333793,7\n")).clean
    assert list(clean["reply_to"].dropna()) == [1480000000000148533, 1480000000001333793]
    assert clean["n"].dtype == float
