"""Rows that are no data: their findings, their changes, and what becomes of them in later files."""

import json

import duckdb
import pytest

from datavet.errors import InputError
from datavet.recipes.apply import replay
from datavet.recipes.export import export_sql
from datavet.recipes.later_rows import later_rows
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input
from tests.support.tables import Run, plain_table, saved

pytestmark = pytest.mark.usefixtures("shared_work")

SOLD = [100 + 37 * n % 400 for n in range(30)]
HEADER = "year,sold,staff\n"
QUESTIONS = "Which year?,How many were sold?,How many worked?\n"
BODY = "".join(f"{1990 + n},{sold},{n % 7 + 1}\n" for n, sold in enumerate(SOLD))
TOTAL = f"Total,{sum(SOLD)},\n"
STATISTICS = f"Mean,{sum(SOLD) / 30:.1f},3.8\nMax,{max(SOLD)},7\n"


def run_on(content, **choices):
    return Run(saved(content), None, **choices)


def dropped(run):
    changes = run.output("changes")
    return changes.loc[changes["column"].isna(), ["row", "before"]].values.tolist()


def later(run, content):
    return later_rows(run.table.cells.layout, read_input(saved(content), ReadOptions())).text.cells


def test_a_total_is_listed_and_leaves_the_years_numbers():
    run = run_on(HEADER + BODY + TOTAL)
    assert run.states["summary_rows"] == {"fixed"}
    assert run.output("clean")["year"].tolist() == list(range(1990, 2020))
    assert dropped(run) == [[30, f"Total {sum(SOLD)}"]]
    assert set(run.output("changes")["finding"]) == {"summary_rows"}


def test_refusing_keeps_the_rows_in_their_places():
    run = run_on(HEADER + BODY + TOTAL + "2020,5,1\nSource: a census\n", refuse=["summary_rows"])
    assert run.states["summary_rows"] == {"noted"}
    assert run.output("clean")["year"].tolist()[-4:] == ["2019", "Total", "2020", "Source: a census"]
    assert not dropped(run)
    assert "Skipped" not in " ".join(run.table.profile.notes)


def test_an_offer_is_open_until_it_is_accepted():
    content = HEADER + BODY + TOTAL + STATISTICS
    run = run_on(content)
    assert (run.states["summary_rows"], len(run.output("clean"))) == ({"fixed", "open"}, 32)
    for key in ("summary_rows", "all"):
        run = run_on(content, accept=[key])
        assert (run.states["summary_rows"], [row for row, __ in dropped(run)]) == ({"fixed"}, [30, 31, 32])
        assert run.output("clean")["sold"].tolist() == SOLD


def test_rows_are_counted_from_the_first_below_the_header_lines():
    run = run_on(HEADER + QUESTIONS + BODY + HEADER + "2020,?,1\n")
    assert run.output("changes")[["row", "before"]].values.tolist() == [
        [-1, "Which year? How many were sold? How many worked?"],
        [30, "year sold staff"],
        [31, "?"],
    ]


def test_the_target_may_be_named_by_its_description():
    header, rows = plain_table(60).to_csv(index=False).split("\n", 1)
    run = Run(saved(f"{header}\nHow large?,Which colour?,Did it sell?\n{rows}"), "did it sell?")
    assert run.split.target.name == "y"


def test_a_later_total_is_dropped_only_as_the_runs_was_or_by_the_users_word():
    content = HEADER + BODY + TOTAL
    with pytest.raises(InputError, match=r"totals on line 32.*--accept summary_rows"):
        run_on(HEADER + BODY).apply(content)
    assert len(run_on(content).apply(content)[0]) == 30
    assert later(run_on(HEADER + BODY, accept=["summary_rows"]), content).rows == 30
    assert later(run_on(HEADER + BODY, refuse=["summary_rows"]), content).rows == 31


def test_a_test_table_is_a_later_file():
    table = plain_table(60)
    test = f"{table.to_csv(index=False)}Source: a census\n"
    with pytest.raises(InputError, match="footer on line 62"):
        Run(table, test=test)
    assert Run(table, test=test, accept=["summary_rows"]).split.test_rows == 60


def test_an_accepted_offer_covers_later_rows_with_its_labels():
    run = run_on(HEADER + BODY + STATISTICS, accept=["all"])
    cells = later(run, HEADER + BODY + STATISTICS + "Median,300,4\n")
    assert [list(group.rows) for group in cells.summary_rows if group.left_out] == [[32, 33]]


@pytest.mark.parametrize("ending", [TOTAL, "Mean,300,4\nAverage,300,4\n"])
def test_accepted_rows_do_not_cover_others_in_the_next_run(ending):
    written = run_on(HEADER + BODY + ending, accept=["summary_rows"]).report.files["choices.yaml"].text()
    assert run_on(HEADER + BODY + ending, choices=written).states["summary_rows"] == {"fixed"}
    assert run_on(HEADER + BODY + STATISTICS, choices=written).states["summary_rows"] == {"open"}


def test_the_sql_knows_a_later_total_by_its_label():
    query = export_sql(run_on(HEADER + BODY + TOTAL).prepared.recipe())
    with duckdb.connect() as connection:
        connection.read_csv(str(saved(HEADER + "1990,5,1\n1991,6,1\nTotal,11,\n")), all_varchar=True).create_view("raw")
        assert connection.sql(query).fetchall() == [(1990, 5, 1), (1991, 6, 1)]


def test_a_first_word_that_may_be_no_header_is_an_open_finding():
    assert run_on("Alice\nBob\nCarol\nDave\n").states["unread_rows"] == {"open"}


def test_a_later_row_that_happens_to_add_up_is_written():
    run = run_on(HEADER + BODY, accept=["summary_rows"])
    assert run.apply(HEADER + "1990,100,1\n1991,200,2\n,300,3\n")[0]["sold"].tolist() == [100, 200, 300]


def test_the_header_lines_of_the_run_are_known_in_a_file_of_one_row():
    assert later(run_on(HEADER + QUESTIONS + BODY), HEADER + QUESTIONS + "1990,100,1\n").rows == 1
    with pytest.raises(InputError, match="line 2"):
        later(run_on(HEADER + BODY), HEADER + QUESTIONS + BODY)


def test_a_recipe_that_names_columns_by_their_descriptions_applies():
    run = run_on("year Which year?,How many were sold?,staff\n" + BODY)
    recipe = json.loads(run.recipe_file.read_text()) | {"layout": {}}

    recipe_file = saved(json.dumps(recipe), "recipe.json")
    source = read_input(saved(HEADER + QUESTIONS + BODY), ReadOptions())
    replayed = replay(recipe_file, run.validation.files["suite.json"].path, source, ReadOptions(), ".csv")
    assert replayed.file.text() == "year Which year?,How many were sold?,staff\n" + BODY
