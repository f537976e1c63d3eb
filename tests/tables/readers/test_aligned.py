"""Columns that are lined up with spaces."""

import pytest

from datavet.errors import InputError
from tests.support.tables import Read, saved

STATIONS = {"station": ["Ely", "New York", "São Paulo"], "rain mm": [12.5, None, 1087.2], "temp": [-3, 14, 27]}


@pytest.mark.parametrize(
    "text",
    [
        "station    rain mm  temp\nEly           12.5    -3\nNew York              14\nSão Paulo   1087.2    27\n",
        "station  rain mm  temp\0\nEly           12.5    -3\nNew York              14\nSão Paulo   1087.2    27\n",
        "  station rain mm temp\n      Ely    12.5   -3\n New York           14\nSão Paulo  1087.2   27\n",
        "Rain in 2024\n\nstation    rain mm  temp  \r\n---------  -------  ----\r\nEly        12.5     -3  \r\n"
        "New York            14\r\nSão Paulo  1087.2   27\r\n\r\nSource: the office, May 2024\r\n",
    ],
)
def test_cells_may_be_empty_or_hold_spaces(text):
    assert Read(saved(text, "t.dat")).values == STATIONS


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("  9  1  306.\n 10 12   41.\n 11  3    5.\n", [[9, 10, 11], [1, 12, 3], [306, 41, 5]]),
        (" 1  0.15D+03\n 2 -0.20D-01\n 3  0.10D+01\n", [[1, 2, 3], [150, -0.02, 1]]),
        ("1 2.5 300\n10 3 4\n7 0.25 55\n", [[1, 10, 7], [2.5, 3, 0.25], [300, 4, 55]]),
        ("  1,5   20\n 12,25   3\n  7,5   41\n", [[1.5, 12.25, 7.5], [20, 3, 41]]),
    ],
)
def test_there_need_be_no_header(text, values):
    assert list(Read(saved(text, "t.dat")).values.values()) == values


def test_a_comment_may_be_the_header_and_years_may_be_names():
    commented = Read(saved("# Made by hand\n# year temp\n  1990  1.5\n  1991 12.0\n  1992  3.5\n", "t.dat"))
    assert commented.values == {"year": [1990, 1991, 1992], "temp": [1.5, 12, 3.5]}
    by_year = Read(
        saved("town      2023  2024\nEly          5     6\nNew York    70    81\nRye          1     2\n", "t.dat")
    )
    assert by_year.values == {"town": ["Ely", "New York", "Rye"], "2023": [5, 70, 1], "2024": [6, 81, 2]}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("phone\n020 7946 0958\n020 7946 0111\n030 7946 0222\n", ["phone"]),
        ("Phone number\n020 7946 0958\n020 7946 0111\n030 7946 0222\n", ["Phone number"]),
        ("start time\n2024-01-01 10:00\n2024-01-02 11:00\n2024-01-03 12:00\n", ["start time"]),
        ("name:age\nAnna Berg  :12\nCarl Dunn  :14\nEvan Rost  :15\n", ["name", "age"]),
        ("full name\nAnna Berg\nCarl Dunn\nEva Frost\n", ["full name"]),
        ("town,     n\nEly,      1\nNew York, 2\nRye,      3\n", ["town", "n"]),
    ],
)
@pytest.mark.parametrize("name", ["t.csv", "t.txt"])
def test_spaces_inside_cells_part_no_columns(text, names, name):
    assert list(Read(saved(text, name)).values) == names


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (
            "    x        y\n 1.00  -20.500\n 2.00-1020.500\n 3.00    5.250\n",
            {"x": [1, 2, 3], "y": [-20.5, -1020.5, 5.25]},
        ),
        ("name   a   b\nAnn   NA  NA\nBob    3   4\nCy     5   6\n", {"name": ["Ann", "Bob", "Cy"], "a": [None, 3, 5]}),
        ("name   a   b\nAnn\nBob    3   4\nCy     5   6\n", {"name": ["Ann", "Bob", "Cy"], "b": [None, 4, 6]}),
        ("time  temp\n(s)   (C)\n1     2.5\n2     3.5\n3     4.5\n", {"time": [1, 2, 3], "temp": [2.5, 3.5, 4.5]}),
        (
            "      Max   Min\nDay  Temp  Temp\n1     2.5    -3\n2     3.5    -4\n3     4.5    -5\n",
            {"Min Temp": [-3, -4, -5]},
        ),
        ("year value\n1984 8.2\n1989\n1993\n1997 1.5\n", {"value": [8.2, None, None, 1.5]}),
        ("site     sun\ndesert   yes\nmountain no\nvalley   no\n", {"sun": ["yes", "no", "no"]}),
        ("rounds team\n       T1\n  14.2 T2\n   9.5 T3\n", {"rounds": [None, 14.2, 9.5], "team": ["T1", "T2", "T3"]}),
        ("name note_1a age_y\n Ann            12\n  Bo             7\n", {"note_1a": [None, None], "age_y": [12, 7]}),
        ("name note age\n---- ---- ---\n Ann       12\n  Bo        7\n", {"note": [None, None], "age": [12, 7]}),
        ("name rain mm\n Ely      12\n  Ay       7\n", {"rain mm": [12, 7]}),
        ("part    n\n%fat   12\nwater  14\nsalt    1\n", {"part": ["%fat", "water", "salt"], "n": [12, 14, 1]}),
        (
            "               mpg cyl\nMazda RX4     21.0   6\nMazda RX4 Wag 21.5   6\nMerc 230      22.8   4\n",
            {"mpg": [21, 21.5, 22.8]},
        ),
        (
            "城市        人口  面积\n北京        2189   164\n呼和浩特市          17\n乌鲁木齐     405\n",
            {"面积": [164, 17, None]},
        ),
        (
            "gender     decision\n" + "  male     promoted\n" * 4 + "female not promoted\n",
            {"gender": [*["male"] * 4, "female"]},
        ),
    ],
)
def test_no_cell_strays_into_the_header_or_another_column(text, values):
    read = Read(saved(text, "t.dat")).values
    assert {name: read[name] for name in values} == values


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("id x y\n" + "".join(f"{at} {'' if at == 12 else 7 * at} 3\n" for at in range(30)), "line 14 do not fit"),
        ("name note age\n Ann       12\n  Bo        7\n  Cy       31\n", "nothing stands below 'note'"),
        ("qc     class  n\n   1st class 12\n   2nd class  7\n        crew 31\n", "nothing stands below 'qc'"),
        ("town     pop   area\nEly     2189  16410\nLlanelli 405  13788\nRye            6340\n", "where each one ends"),
    ],
)
def test_lines_that_can_be_cut_in_two_ways_are_refused(text, why):
    with pytest.raises(InputError, match=why):
        Read(saved(text, "t.dat"))
