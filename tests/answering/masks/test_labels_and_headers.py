"""Personal data that only a label or a header in a document's text shows."""

import re

import pytest

from datavet.answering.masks.labels import KnownValues
from datavet.answering.masks.stand_ins import STAND_IN, StandIns
from datavet.answering.masks.view import masked_view
from tests.support.answering import Opened, folder_of, pdf_with

ROWS = [
    ("Name", "Date of birth", "Town"),
    ("Tobias Okonkwo", "1980-07-23", "New York"),
    ("Ida de Voss", "4 May 1991", "Ely"),
]
HIDDEN = [("Name", "Date of birth", "Town"), ("#", "#", "New York"), ("#", "#", "Ely")]


def lines(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows)


def hidden(text):
    stand_ins = StandIns("key", "")
    return STAND_IN.sub("#", stand_ins.in_text(text, KnownValues(stand_ins.learn_from(text))))


@pytest.mark.parametrize("separator", ["  ", "\t", " | ", ", "])
def test_a_table_in_prose_keeps_its_other_columns(separator):
    letter = "The club met on 2024-05-01.\n\n{}\nWe thank {} for the Summer Fair.\n"
    assert hidden(letter.format(lines(ROWS, separator), "Ida de Voss")) == letter.format(lines(HIDDEN, separator), "#")


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("Nome Nascimento Taxa\nIda Voss 23 de julho de 1980 12\n", "Nome Nascimento Taxa\n# # 12\n"),
        (
            "Ref  Customer  Note  Sum\nA-1  Ida Voss  12\nA-2  Ngozi Ade  Late Fee  13",
            "Ref  Customer  Note  Sum\nA-1  #  12\nA-2  #  Late Fee  13",
        ),
        ("Patient  Ida Voss\nBorn  1980-07-23\nWard  North Wing", "Patient  #\nBorn  #\nWard  North Wing"),
        ("## Patients\n\n- Ida Voss\n- Ngozi Ade\n", "## Patients\n\n- #\n- #\n"),
        ("**Patient:** Voss, Ida\n**D.O.B. (d/m/y):** 12/3/75", "**Patient:** #\n**D.O.B. (d/m/y):** #"),
        ('<p name="Ida Voss"><birthDate>July 3, 1980</birthDate>', '<p name="#"><birthDate>#</birthDate>'),
        ("Name         Released\nBlue Widget  2020-01-02\nRed Gadget   2021-01-02", None),
        ("Product name: Blue Widget\nCustomer segment: Home Office\nShip: Mary Rose\nJoined: 2020-01-02", None),
    ],
)
def test_a_label_or_a_header_shows_what_is_personal(text, seen):
    assert hidden(text) == (seen or text)


def test_the_masked_files_hold_no_name_and_no_birth_date():
    files = {
        "club.pdf": pdf_with(lines(ROWS[:2], "\t") + "Page 1 of 2", lines(ROWS[2:], "\t")),
        "card.html": "<dl><dt>Name<dd>Ngozi Adeyemi<dt>Birthday<dd>12/03/1975<dt>Joined<dd>2020-01-02</dl>",
        "fields.csv": "id,field,value\n1,Name,Abel Wren\n1,DOB,1966-01-31\n1,Town,Santa Fe\n2,Re,Ida de Voss\n",
    }
    opened = Opened(folder_of(files))
    with masked_view("Who?", opened.sources, opened.context, ()) as view:
        seen = "".join(path.read_text() for path in view.files.values())
        with view.workspace(opened.agent) as workspace:
            seen += str(workspace.query("FROM fields", 10).rows)
    assert not re.findall("Okonkwo|Voss|Adeyemi|Wren|07-23|4 May|12/03|01-31", seen)
    assert all(kept in seen for kept in ("New York", "Ely", "2020-01-02", "Santa Fe"))
