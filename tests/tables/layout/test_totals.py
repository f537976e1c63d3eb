import random

import pytest

from tests.support.tables import Read

KEPT = "If it is a total, leave it out of any sum"


def read(rows, header="item,n"):
    """Return the first column and the notes, for rows parted by ` / `."""
    found = Read("\n".join([header, *rows.split(" / ")]))
    return next(iter(found.values.values())), found.notes


@pytest.mark.parametrize(
    ("header", "rows", "left"),
    [
        ("item,n", "a,10 / b,20 / Total,30", "ab"),
        ("item,n", "Total,30 / a,10 / b,20", "ab"),
        ("item,n", "a,10 / b,20 / Subtotal,30 / c,1 / d,6 / Subtotal,7 / Grand total,37", "abcd"),
        ("item,n", "a,10 / b,20 / Total,30 / c,1 / d,6 / Total,7", "abcd"),
        ("item,n", "a,10 / b,20 / North total,30 / c,7 / Subtotal South,7 / Total,37", "abc"),
        ("item,n", "a,9 / b,10 / c,20 / Subtotal,30 / d,4 / Total,43", "abcd"),
        ("item,n", "a,9 / b,10 / b,20 / b Total,30 / Total,39", "abb"),
        ("item,n", "Subtotal,30 / a,10 / b,20 / Subtotal,8 / c,1 / d,7", "abcd"),
        (
            "item,n",
            "a,1 / b,2 / Subtotal,3 / c,4 / d,5 / Subtotal,9 / Total East,12 / "
            "e,6 / f,7 / Subtotal,13 / g,8 / Subtotal,8 / Total West,21 / Grand total,33",
            "abcdefg",
        ),
        ("item,n", "a,33.3 / b,33.3 / c,33.3 / Total,100", "abc"),
        ("item,n", "a,33% / b,33% / c,33% / Total,100%", "abc"),
        ("item,n", "a,1.2 / b,1.3 / Subtotal,2.6 / c,4.0", "abc"),
        ("item,n", "a,1234 / b,2345 / Subtotal,3580 / c,4", "abc"),
        ("item,n", "a,5 / b,-5 / Subtotal,0 / c,4", "abc"),
        ("item,n", 'a,"$1,200" / b,($200) / c,$ - / Total,"$1,000"', "abc"),
        ("item,n", "a,12 kg / b,5 kg / Total,17 kg", "ab"),
        ("item;n", "a;850 / b;1.200 / Total;2.050", "ab"),
        ("item;n", "a;1,5 / b;1,250 / Summe;2,75", "ab"),
        ("item,n", "a,10 / b,21 / c,40 / Total,71 / Average,23.7", "abc"),
        ("item,n,price,share", "a,10,2.5,0.1 / b,20,4,0.3 / Total,30,3.5,0.2", "ab"),
        ("area,item,n", "a,x,10 / a,y,20 / a,Subtotal,30 / b,x,1 / b,y,2 / b,Subtotal,3", "aabb"),
        ("area,item,n", "a,x,10 / b,y,20 / ,Total,30", "ab"),
        ("area,item,n", "a,x,10 / a Total,,10 / b,y,20 / b Total,,20", "ab"),
    ],
)
def test_rows_that_add_up_are_removed(header, rows, left):
    labels, notes = read(rows, header)
    assert labels == list(left)
    assert KEPT not in notes


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("item,n", "Biopsy,1200 / Subtotal gastrectomy,900 / Bypass,400 / Stent,500"),
        ("item,n", "Biopsy,900 / Subtotal gastrectomy,900 / Bypass,400"),
        ("item,n", "Biopsy,12 / Bypass,40 / Total hip replacement,900"),
        ("item,n", "a,10 / b,20 / Subtotal,20 / c,4"),
        ("item,n", "a,10 / b,20 / Total,31"),
        ("item,n", "Shell,90 / BP,70 / Total,200"),
        ("item,n", "a,10 / b,20 / Total,"),
        ("year,n", "2020,10 / 2021,20 / Total,45"),
        ("item,land,n", "Shell,NL,90 / BP,UK,70 / Total,,80"),
        ("item,a,b,c", "x,1,5,7 / y,2,6,9 / Total knee,3,4,8"),
        ("film,year,note", "Up,2009,a / Total Recall,1990, / Total Recall,1990, / Heat,1995,b"),
    ],
)
def test_a_label_alone_removes_nothing(header, rows):
    labels, notes = read(rows, header)
    assert labels == [row.split(",")[0] for row in rows.split(" / ")]
    assert KEPT in notes


def test_a_grade_named_average_stays():
    assert read("Poor,10 / Good,50 / Average,60")[0] == ["Poor", "Good", "Average"]


def test_a_total_includes_data_that_is_named_like_a_subtotal():
    labels, __ = read("a,10 / Subtotal gastrectomy,900 / b,5 / Subtotal,915 / c,1 / d,2 / Subtotal,3 / Total,918")
    assert labels == ["a", "Subtotal gastrectomy", "b", "c", "d"]


def test_one_wrong_subtotal_stays_alone():
    labels, notes = read("a,10 / b,20 / Subtotal,35 / c,1 / d,2 / Subtotal,3 / Total,33")
    assert labels == ["a", "b", "Subtotal", "c", "d"]
    assert "Kept what may be a subtotal on line 4" in notes


@pytest.mark.parametrize("count", [300, 3000])
def test_chance_sums_among_many_data_rows_prove_nothing(count):
    chance = random.Random(0)
    names = ["Biopsy", "Bypass", "Total", "Subtotal gastrectomy", *(f"Total care {n}" for n in range(2))]
    rows = [f"{chance.choice(names)},{chance.randint(1, 5)}" for __ in range(count)]
    assert len(read(" / ".join(rows))[0]) == count


def test_many_subtotals_are_all_removed():
    groups = [f"a,{n} / b,7 / Group {n} total,{n + 7}" for n in range(1, 701)]
    assert read(" / ".join([*groups, f"Total,{sum(range(8, 708))}"]))[0] == ["a", "b"] * 700
