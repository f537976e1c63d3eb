from datavet.tables.layout.grid import Row
from datavet.tables.layout.preamble import table_starts


def test_rows_above_the_header_may_differ_in_length():
    rows = [Row(1, ["a", "b", "c"]), Row(2, ["x", "y"]), Row(4, ["d", "e"]), Row(5, ["z", "1", "2"])]
    assert table_starts(rows) == [4]
