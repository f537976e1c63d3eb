"""One column whose cells hold what could be a separator."""

import gzip

import pytest

from datavet.errors import InputError
from tests.support.tables import Read, saved


@pytest.mark.parametrize(
    ("name", "header", "cells"),
    [
        ("t.csv", "net weight", ["12 kg", "130 g", "7 kg"]),
        ("t.txt", "net weight", ["12,5 kg", "13 kg", "7,25 kg"]),
        ("t.csv", "weight", ["12,5 kg", "13,1 kg", "7,25 kg"]),
        ("t.txt", "What did you think", ["It was very good", "I did not care"] * 5),
        ("t.csv", "Street address", ["12 Elm", "3 Oak", "7 Ash"]),
        ("t.csv", "full name", ["Ann  Lee", "Bob  Ray", "Cyd  Fox"]),
    ],
)
def test_the_cells_stay_whole(name, header, cells):
    quoted = Read("".join(f'"{line}"\n' for line in [header, *cells])).values
    assert list(quoted) == [header]
    assert Read(saved("\n".join([header, *cells]), name)).values == quoted


def test_a_quoted_cell_of_two_lines_splits_nothing():
    values = Read('net weight\n"12 kg\nor so"\n13.5 kg\n7 kg\n9 kg\n120 kg\n').values
    assert values == {"net weight": ["12 kg\nor so", "13.5 kg", "7 kg", "9 kg", "120 kg"]}


def test_a_note_says_that_even_words_were_kept_together():
    assert "--separator space" in " ".join(Read("group outcome\ncontrol died\ntreated lived\n").profile.notes)


def test_a_number_and_a_code_are_not_taken_for_grouped_thousands():
    with pytest.raises(InputError, match="'12 045' may be one cell or several"):
        Read("id code\n12 045\n31 102\n7 310\n")
    assert Read("id code\n12 045\n31 102\n950\n7 310\n8 200\n").values["id code"][0] == 12045


def test_a_number_may_hold_spaces():
    assert Read("unit price\n1 200,5\n12 050,25\n3 400,0\n").values == {"unit price": [1200.5, 12050.25, 3400]}


@pytest.mark.parametrize(
    "text",
    [
        "product name\nPixel 7\nNokia 3310\nGalaxy 21\n",
        "phone number\n555 0101\n555 0142\n556 0133\n",
        "shoe size\nEU 42\nUK 8\nEU 39\n",
        "shoe size\nEU 42\nUK 8\nJP 27\n",
        "room number\nEast 12\nWest 40\nAnnex 7\n",
        "age in years\n10 to 20\n20 to 30\n40 to 45\n",
        "full name\nLee, Ann\nRay, Bob\nFox, Cyd\n",
    ],
)
def test_lines_that_may_be_one_cell_or_several_are_refused(text):
    with pytest.raises(InputError, match=r"may be one cell or several.*--separator tab"):
        Read(saved(gzip.compress(text.encode()), "t.csv.gz"))
    header, *cells = text.splitlines()
    assert Read(text, separator="tab").values == {header: cells}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.txt", "name age\nAnn 12\nBob 31\nCy 7\n"),
        ("t.csv", "name score\nAnn 12\nBob 31\nAnn 7\n"),
        ("t.csv", "town price\nEly 12\nRye 31\nWem 7\n"),
        ("t.csv", "gpa major\n3.5 social_science\n2.9 fine_art\n3.1 law\n"),
        ("t.txt", "age sex\n12 m\n13 m\n40 m\n15 m\n9 f\n"),
        ("t.csv", "species tail_length\nRT 219\nSS 157\nRT 221\n"),
        ("t.txt", "class age sex survived\n" + "first adult man yes\ncrew child girl no\n" * 5),
        ("t.csv", "name city age\n" + "Ann Ely 12\nBob Rye 31\n" * 5),
        ("t.csv", "id name\n1 Ann\n2 Bob\n3 Cy\n"),
        ("t.csv", "x y\n1.5 200\n3 40\n12 7\n"),
    ],
)
def test_spaces_still_part_columns(name, text):
    assert list(Read(saved(text, name)).values) == text.splitlines()[0].split()


@pytest.mark.parametrize(
    "frame", ["```csv\n{}```\n", "# Exported: 2024-05-01\n# Source: HR\n{}", 'Our parcels\n""\n{}']
)
def test_one_column_may_have_lines_around_it(frame):
    weights = ["12 kg", "13.5 kg", "7 kg", "9 kg"]
    assert Read(frame.format("\n".join(["net weight", *weights, ""]))).values == {"net weight": weights}


def test_a_gap_among_the_first_cells_makes_no_title_of_them():
    values = Read("code\nA1\n\nB2\n12\n13\n14\n15\n").values
    assert values == {"code": ["A1", None, "B2", "12", "13", "14", "15"]}


@pytest.mark.parametrize("top", ["Our staff\nname, city", "# exported\nName, City"])
def test_a_table_with_spaces_after_its_commas_may_have_a_title(top):
    assert list(Read(f"{top}\nAnn, Ely\nBob, Rye\nCyd, Wem\n").values) == top.splitlines()[1].split(", ")
