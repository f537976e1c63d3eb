"""What `apply` remembers of earlier files, and what it makes of that."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from datavet.errors import InputError
from datavet.recipes.contract.alarms import Alarm, ColumnSummary, Report
from datavet.recipes.history import MOST_KEPT, History, history_alarms, read_history, remember, usual_size
from datavet.recipes.history_charts import history_lines
from datavet.reports.lines import lines_picture

FILE = Path("history.json")


def checked(rows, name=None, content=None, alarms=(), columns=()):
    """Return the history's alarms about a file, having added it."""
    earlier = read_history(FILE)
    name = name or f"{len(earlier.entries)}.csv"
    found = list(history_alarms(earlier, name, content or name, rows))
    remember(FILE, name, content or name, Report(file=name, rows=rows, alarms=(*alarms, *found), columns=columns))
    return [(alarm.key, alarm.level) for alarm in found]


@pytest.mark.parametrize(
    ("earlier", "rows", "level"),
    [
        ([1000, 1020, 990], 10, None),
        ([1000, 1020, 990, 1010], 800, None),
        ([1000, 1020, 990, 1010], 500, "drifted"),
        ([1000, 1020, 990, 1010], 2000, "note"),
        ([1000, 1020, 990, 1010], 4000, "drifted"),
        ([1000, 1020, 990, 1010, 500], 500, "drifted"),
        ([1000, 1020, 990, 1010, 200, 210], 205, None),
        ([150, 240, 460, 230, 300], 120, None),
        ([9, 10, 11, 10], 4, None),
    ],
)
def test_a_size_is_judged_by_how_far_sizes_have_moved(earlier, rows, level):
    for size in earlier:
        checked(size)
    assert checked(rows) == ([("file_size", level)] if level else [])


def test_a_file_under_a_new_name_fails_each_time_and_a_second_check_of_one_file_does_not():
    assert checked(100, "march.csv", "abc") == []
    assert checked(100, "march.csv", "abc") == [("repeated_file", "note")]
    assert checked(100, "april.csv", "abc") == checked(100, "april.csv", "abc") == [("repeated_file", "drifted")]
    assert checked(100, "march.csv", "def") == []
    assert [entry.name for entry in read_history(FILE).entries] == ["march.csv", "april.csv", "march.csv"]


def test_the_history_stays_small_and_holds_no_cell():
    alarm = Alarm(kind="new_labels", column="town", level="note", evidence="For example 'Lima'.", rows=1)
    for number in range(MOST_KEPT + 2):
        checked(3, f"{number}.csv", alarms=[alarm], columns=[ColumnSummary(column="pay", missing=0, mean=4321)])
    assert (len(read_history(FILE).entries), usual_size(read_history(FILE).entries)) == (MOST_KEPT, 3)
    assert not any(cell in FILE.read_text() for cell in ("Lima", "4321"))


def test_each_column_is_charted_by_period_and_an_alarm_marks_its_point():
    def columns(mean, missing):
        return [
            ColumnSummary(column="a", missing=0, distance=0.1),
            ColumnSummary(column="<b>", missing=missing, mean=mean, distance=0.2),
        ]

    checked(50, "may.csv", columns=columns(-5, 0))
    assert history_lines(read_history(FILE)) == history_lines(History()) == []
    alarm = Alarm(kind="drift", column="<b>", level="drifted", evidence="", rows=1)
    checked(60, "june.csv", alarms=[alarm], columns=columns(7, 0.25))
    lines = history_lines(read_history(FILE))
    assert [(line.title, [point.value for point in line.points]) for line in lines[1:]] == [
        ("<b>", [-5, 7]),
        ("<b>", [0, 0.25]),
        ("a", [0.1, 0.1]),
    ]
    assert [(point.period, point.tone) for point in lines[1].points] == [("may.csv", "plain"), ("june.csv", "bad")]
    assert "<b>" in ElementTree.fromstring(lines_picture(lines)).itertext()
    assert "Mean" not in [line.measure for line in history_lines(read_history(FILE), with_means=False)]


def test_a_damaged_history_is_named():
    FILE.write_text('{"format": 1, "entries": [{}]}')
    with pytest.raises(InputError, match=r"history\.json"):
        read_history(FILE)
