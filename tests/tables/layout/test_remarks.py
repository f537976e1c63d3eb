import pytest

from tests.support.tables import Read

TABLE = "name,score,team\nAnn Lee,1,x\nBo Chan,2,y\nDi Ross,3,x\n"
NAMES = ["Ann Lee", "Bo Chan", "Di Ross"]


@pytest.mark.parametrize(
    "ending",
    [
        "Source: a census",
        "Source: a census,,\nAll figures are provisional,,",
        "Note: rounded, not exact",
        "Generated on 2024-01-05,,",
        "Exported:,2024-01-05,",
        "Confidential",
        "* provisional,,",
        "(3 rows)",
        "\nOffice use,,",
        "All figures are provisional",
        "Source: one, two, three, four",
    ],
)
def test_a_footer_is_removed(ending):
    read = Read(TABLE + ending)
    assert read.values["name"] == NAMES
    assert not read.cells.ragged_lines


@pytest.mark.parametrize(
    ("ending", "names"),
    [
        ("Updated,12,", ["Updated"]),
        ("Notes,,y", ["Notes"]),
        ("Source code,,", ["Source code"]),
        ("Cy Young", ["Cy Young"]),
        ("\nCy Young,5", ["Cy Young"]),
        ("\nAnn Lee,,", ["Ann Lee"]),
        ("\nEd Poe,4,x\n\nCy Young,,", ["Ed Poe", "Cy Young"]),
        ("Page 1,4,x\nPage 2,,", ["Page 1", "Page 2"]),
    ],
)
def test_a_last_row_with_gaps_is_data(ending, names):
    assert Read(TABLE + ending).values["name"] == NAMES + names


def test_a_last_row_with_too_many_cells_is_ragged_whatever_its_first_word():
    assert Read(TABLE + "Updated,4,x,y").cells.ragged_lines == (5,)


def test_a_section_title_is_removed():
    assert Read(TABLE + "\nSecond round,,\n\nEd Poe,4,x\nAl Roy,5,y\n").values["name"] == [*NAMES, "Ed Poe", "Al Roy"]


def test_a_row_with_gaps_in_a_double_spaced_file_is_data():
    content = (TABLE + "Cy Young,,\nEd Poe,4,x\n").replace("\n", "\n\n")
    assert Read(content).values["name"] == [*NAMES, "Cy Young", "Ed Poe"]
