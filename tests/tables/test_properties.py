"""Seeded property tests: any dialect gives the same table, and any bytes give a table or a refusal."""

import csv
import gzip
import io
import json
from contextlib import suppress
from datetime import date
from pathlib import Path

import duckdb
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datavet.errors import InputError
from tests.support.tables import Read

TEXTS = ["Ann", "São João", 'say "hi"', "a,b;c", "two\nlines", "x|y\tz", "O'Neil", "=1+1"]
ROWS = st.lists(
    st.tuples(
        st.sampled_from(TEXTS),
        st.integers(-(10**7), 10**7),
        st.none() | st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
        st.dates(date(1975, 1, 1), date(2026, 12, 31)),
    ),
    min_size=2,
    max_size=12,
)
NAMES = ["name", "count", "amount", "day"]
SETTLING_ROW = ("Zoé", 7, 1234.5, date(2024, 12, 25))
DATE_PATTERNS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%m/%d/%y", "%d %b %Y", "%B %d, %Y"]


@settings(max_examples=70)
@given(
    rows=ROWS,
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    pattern=st.sampled_from(DATE_PATTERNS),
    extras=st.sets(st.sampled_from(["comma", "thousands", "brackets", "title", "footer", "gap", "repeat", "gzip"])),
)
def test_any_dialect_gives_the_same_table(rows, separator, encoding, line_end, quoting, pattern, extras):
    def number(value, digits):
        if value is None:
            return ""
        text = f"{abs(value):{',' if 'thousands' in extras else ''}.{digits}f}"
        text = text.translate(str.maketrans(".,", ",.")) if "comma" in extras else text
        return text if value >= 0 else f"({text})" if "brackets" in extras else f"-{text}"

    rows = [*rows, SETTLING_ROW]
    lines = [[text, number(count, 0), number(amount, 2), day.strftime(pattern)] for text, count, amount, day in rows]
    if "repeat" in extras:
        lines.insert(1, NAMES)
    if "gap" in extras:
        lines.insert(1, [])
    title = [["Quarterly figures"], []] if "title" in extras else []
    footer = [[], ["Source: the ledger"]] if "footer" in extras else []
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting).writerows(
        [*title, NAMES, *lines, *footer]
    )
    content = text.getvalue().encode(encoding)
    values = Read(gzip.compress(content) if "gzip" in extras else content).values
    assert values == dict(zip(NAMES, map(list, zip(*rows, strict=True)), strict=True))


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    book = openpyxl.Workbook()
    for row in (NAMES, SETTLING_ROW, SETTLING_ROW):
        book.active.append(row)
    book.save(folder / "t.xlsx")
    duckdb.sql(f"COPY (SELECT range AS n, 'a' || range AS t FROM range(20)) TO '{folder / 't.parquet'}'")
    text = 'Title\n\na;b;c\n1,5;"x\ny";03/04/2024\n2;é;25/12/2024 10:00\nTotal;3,5;\n'
    records = [{"a": 1, "b": {"c": [1, 2]}}, {"a": "x", "d": None}]
    texts = [
        text,
        json.dumps(records),
        json.dumps({"columns": ["a"], "data": [[1]]}),
        "\n".join(map(json.dumps, records)),
    ]
    return [
        *map(str.encode, texts),
        text.encode("utf-16"),
        gzip.compress(text.encode()),
        *map(Path.read_bytes, sorted(folder.iterdir())),
    ]


def table_or_refusal(content):
    with suppress(InputError):
        read = Read(content)
        assert read.profile.rows > 0
        assert {len(values) for values in read.values.values()} == {read.profile.rows}
        json.dumps(read.profile.summary(), allow_nan=False, ensure_ascii=False).encode()


@settings(max_examples=150)
@given(
    which=st.integers(0, 7),
    edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 5), st.binary(max_size=3)), min_size=1, max_size=4),
)
def test_a_damaged_file_gives_a_table_or_a_refusal(seeds, which, edits):
    content = seeds[which]
    for place, length, insert in edits:
        at = int(place * len(content))
        content = content[:at] + insert + content[at + length :]
    table_or_refusal(content)


PIECES = [
    *",,,;\t\"\n\n\n\r' {}[]:",
    "a",
    "1",
    "2.5",
    "1e999",
    "Total",
    "NA",
    "01/02/03",
    "é",
    "\0",
    "sep=",
    "null",
    "$",
    "\\ud800",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_any_text_gives_a_table_or_a_refusal(pieces):
    table_or_refusal("".join(pieces))
