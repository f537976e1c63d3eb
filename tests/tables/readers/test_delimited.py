import csv
import io
import random

import duckdb
import pytest

from datavet.db.database import database
from datavet.errors import InputError
from datavet.tables.layout import grid
from datavet.tables.reader import read_cells
from datavet.tables.readers import delimited
from tests.support.tables import Read, in_one_database, saved

CELLS = ["1", "2.5", "", " x ", "é", "a,b", "a;b", 'say "hi"', "NA", "\\", "#", "'"]
FAULTS = [
    "",
    "1",
    "1,2,3,4,5",
    '"open,2,3',
    'a"b,2,3',
    '"a"b,2,3',
    '"a" ,2,3',
    ' "a",2,3',
    '"x\ny",2,3',
    "1,2,3,",
    ",,",
]


def generated(seed):
    """Return a table in a random dialect. Every other one has faulty lines."""
    chance = random.Random(seed)
    separator, line_end = chance.choice(",;\t|"), chance.choice(["\n", "\r\n"])
    text = io.StringIO()
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    write = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting).writerow
    write(["id", "left", "right"])
    faulty = chance.sample(range(300, 330), chance.randint(1, 2) * (seed % 2))
    for number in range(330):
        write([number, *chance.choices(CELLS, k=2)])
        if number in faulty:
            text.write(chance.choice(FAULTS).replace(",", separator) + line_end)
    return text.getvalue()


def test_both_csv_readers_agree(monkeypatch):
    load_in_bulk, bulk_grids = delimited._load_in_bulk, []

    def watched(*arguments):
        bulk_grids.append(load_in_bulk(*arguments))
        return bulk_grids[-1]

    @in_one_database()
    def read(path, bulk_from):
        monkeypatch.setattr(delimited, "BULK_FROM_BYTES", bulk_from)
        with database() as db:
            return read_cells(db, path), db.rows("SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM cells")

    monkeypatch.setattr(delimited, "_load_in_bulk", watched)
    for seed in range(60):
        path = saved(generated(seed))
        assert read(path, 0) == read(path, 10**9), seed
    assert sum(grid is not None for grid in bulk_grids) >= 30


def test_the_cell_limit_is_not_shared_between_reads(monkeypatch):
    limit = csv.field_size_limit()
    monkeypatch.setenv("DATAVET_MAX_CELL_CHARS", "50")
    assert Read('a,b\n"open,0\n' + "x,1\n" * 500).profile.rows == 501
    for cell in ("x" * 60, '"' + "line\n" * 20 + '"', '"' + "line\n" * 100 + '"'):
        with pytest.raises(InputError, match="cell on line 2"):
            Read(f"a,b\n1,{cell}\n2,y\n")
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    "content",
    [
        '"x" "y" "kind"\n1.5 2 "a b"\n3 4 "c"\n5 6 "c"\n',
        '"x" "y" "kind"\n"1" 1.5 2 "a b"\n"2" 3 4 "c"\n"3" 5 6 "c"\n',
        '"x" "y" "kind"\n1.5 2 "a"\n3 NA "c"\n5 6 "c"\n7 8 "c"\n',
        '"x" "y" "kind"\n1.5 2 "a, b"\n3 4 "c, d, e"\n5 6 "c, d"\n',
        "x    y  kind\n1.5  2  a\n3    4  c\n5    6  c\n",
        "  x  y kind\n1.5  2    a\n  3  4    c\n  5  6    c\n",
    ],
)
def test_columns_parted_by_spaces(content):
    values = Read(saved(content, "t.txt")).values
    assert list(values)[-3:] == ["x", "y", "kind"]
    assert values["x"][:3] == [1.5, 3, 5]


@pytest.mark.parametrize(
    "text",
    [
        "name size kind\nash 1,5 tree\nfern 0,25 plant\n",
        "name size kind\nash 1.5 tree\nfern 0.25 plant\n",
        "name   size  kind\nash     1.5  tree\nfern   0.25  plant\n",
        "  name  size   kind\n   ash   1.5   tree\n  fern  0.25  plant\n",
        '"name" "size" "kind"\n"ash" 1.5 "tree"\n"fern" 0.25 "plant"\n',
    ],
)
def test_columns_are_parted_by_spaces(text):
    assert Read(text).values == {"name": ["ash", "fern"], "size": [1.5, 0.25], "kind": ["tree", "plant"]}


def test_a_file_is_read_on_one_thread_where_the_parallel_reader_gives_up(monkeypatch):
    create = grid.create_grid

    def giving_up(db, source):
        if "parallel = false" not in source.lower():
            raise duckdb.NotImplementedException("The Parallel CSV Reader currently does not support a full read.")
        return create(db, source)

    monkeypatch.setattr(grid, "create_grid", giving_up)
    assert Read(saved("a,b\n1,2\n3,4\n")).values == {"a": [1, 3], "b": [2, 4]}
