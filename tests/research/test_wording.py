"""Sentences and charts follow from the data's structure, whatever words the cells and headers hold."""

import errno
from types import SimpleNamespace

import duckdb
import pytest
from matplotlib.figure import Figure

from datavet.errors import InputError, LimitReached
from datavet.research.agents.team import SUPERVISOR
from datavet.research.hypotheses.conditions import Condition
from datavet.research.report import figures
from datavet.research.team_state import TeamInput, TeamState
from datavet.storage.blobs import store_text
from datavet_cli.console.terminal import error_message
from flows import research_team
from tests.support.research import garden, result_of


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (["Trinidad and Tobago"], "Trinidad and Tobago"),
        (["Trinidad and Tobago", "{Chad}"], "Trinidad and Tobago or {Chad}"),
        (list("abc"), "a, b or c"),
        (list("abcdefg"), "a, b, c, d, e or 2 more"),
    ],
)
def test_a_condition_lists_its_values_as_written(values, words):
    assert str(Condition(column="country", sign="in", values=values)) == f"country is {words}"


def test_a_column_keeps_its_case_at_the_start_of_a_hypothesis():
    table = garden().rename(columns={"height": "the height"})
    assert result_of(table, "the height", "water").planned.in_words() == "the height is associated with water."
    assert result_of(table, "fed", "water").planned.in_words().startswith("The chance that fed is Yes")


def test_a_group_named_crude_is_drawn_like_the_others():
    table = garden().replace({"bed": {"dry": "Crude", "damp": "Refined"}})
    axes = Figure().subplots()
    figures._plot_estimates(axes, result_of(table, "height", "water", by="bed"))
    assert [line.get_color() for line in axes.lines if line.get_marker() == "o"] == [figures.GREY] * 2 + [figures.BLUE]
    assert axes.get_yticklabels()[-1].get_text() == "Refined minus\nCrude"


def test_the_agent_at_its_limit_is_named_whatever_the_message_says(monkeypatch):
    run = SimpleNamespace(supervision=SimpleNamespace(transcripts={}), transcripts={})

    def stopped(agent):
        def task(*_):
            run.supervision.transcripts[f"{agent}.json"] = store_text(".json", "{}")
            raise LimitReached("Out of steps.")

        return task

    monkeypatch.setattr(research_team.tasks, "process_agent", stopped(SUPERVISOR))
    monkeypatch.setitem(research_team.tasks.WORKERS, "refiner_agent", stopped("refiner_agent"))
    team = SimpleNamespace(members=dict.fromkeys([SUPERVISOR, "refiner_agent"]), workers=[], most_history_chars=100)
    done = research_team.Teamwork(run, team, TeamInput.model_construct(state=TeamState())).work()
    assert tuple(part.in_words() for part in done.unfinished) == (
        "The team's work was not finished: process_agent reached its limit of steps or time.",
        "The last edit was not finished: refiner_agent reached its limit of steps or time.",
    )
    assert list(run.transcripts) == ["01_process_agent.json", "02_refiner_agent.json"]


@pytest.mark.parametrize(
    ("cause", "is_full"),
    [
        (OSError(errno.ENOSPC, "Kein Speicherplatz"), True),
        (duckdb.IOException('Could not write file "a": No space left on device'), True),
        (FileNotFoundError(errno.ENOENT, "No such file", "File too large.csv"), False),
        (InputError("There is no column 'File too large'."), False),
    ],
)
def test_only_a_full_disk_is_reported_as_one(cause, is_full):
    wrapped = InputError(f"Cannot go on: {cause}")
    wrapped.__context__ = cause
    assert ["no room" in error_message(each) for each in (cause, wrapped)] == [is_full] * 2
