"""A column's distinct values are counted rightly, also where two spellings are one value."""

import pytest

from datavet.tables.options import ReadOptions
from datavet.tables.reader import profile_file


@pytest.mark.parametrize(
    "cells",
    [
        "1.5 2.25 3.0",
        "1.50 2.25 -0.10",
        "1.5 1.50 2.25",
        "2 2.0 2.25",
        "0.5 .5 2.25",
        "-0.5 -.5 2.25",
        "0.0 -0.0 2.25",
        "0 -0 2.25",
        "25.5 2.55e1 2.25",
        "20 2 2.25",
    ],
)
def test_decimals(tmp_path, cells):
    (path := tmp_path / "sizes.csv").write_text("size,kind\n" + "".join(f"{cell},a\n" for cell in cells.split()))
    size = profile_file(path, ReadOptions()).columns[0]
    assert (size.type, size.distinct) == ("float", len(set(map(float, cells.split()))))
