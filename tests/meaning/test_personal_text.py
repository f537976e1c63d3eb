import pytest

from datavet.db.database import database
from datavet.db.replacing import text_table
from datavet.meaning.personal import masked, masked_within
from datavet.meaning.personal_text import personal_cells

PERSONAL = [
    *("(555) 010-4002", "+44 7700 900120", "555.010.4002", "1-555-010-4002", "212 555 0142", "07700 900120"),
    *("(11) 91234-5678", "06 12 34 56 78", "+1 (555) 010-4002", "+5511912345678", "josé@example.org"),
    *("4111 1111 1111 1111", "4111-1111-1111-1111", "378282246310005", "3782 822463 10005"),
    *("GB82 WEST 1234 5698 7654 32", "123-45-6789", "390.533.447-05", "12345678Z", "192.168.10.4"),
]
HARMLESS = [
    *("2024-03-01 10:30:00", "01-02-2024 1030", "1,234,567.89", "+45.12345678", "0.4111111111111111", "v 1.2.3.4"),
    *("4111 1111 1111 1112", "2017 2018 2019", "100 200 3000", "ISBN 978-3-16-148410-0", "1700000000000", "@ann"),
]


def found_in(cells):
    with database() as db:
        return personal_cells(db.rows, text_table(db, note=cells), "note")


@pytest.mark.parametrize("value", PERSONAL)
def test_personal_data_is_found_wherever_it_stands_in_a_text(value):
    for text in ("Use {}.", "see ({}), or not", "a {} 12 times", "first {0} then {0}"):
        assert masked_within(text.format(value)) == text.format(masked(value))


def test_sql_passes_on_every_personal_cell_and_no_other():
    cells = [*(f"Use {value} now" for value in PERSONAL), "call me on 5550104002", "CPF 39053344705"]
    assert set(found_in([*cells, *HARMLESS, *(f"Use {value} now" for value in HARMLESS)])) == set(cells)


def test_codes_that_pass_a_check_digit_by_chance_are_no_cards():
    assert not found_in([str(4000_0000_0000_0000 + 7 * number) for number in range(200)])
