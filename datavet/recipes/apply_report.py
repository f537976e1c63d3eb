"""The report of `apply`: that of a check, and then the history."""

from pathlib import Path

from markupsafe import Markup

from datavet.recipes.contract.alarms import Report
from datavet.recipes.history import History
from datavet.recipes.history_charts import history_lines, history_sentence
from datavet.reports.html import render_page
from datavet.reports.lines import lines_picture


def report_page(report: Report, history: History) -> str:
    lines = history_lines(history)
    return render_page(
        Path(__file__).with_name("templates") / "apply.html",
        report=report,
        about_history=history_sentence(history) if lines else "",
        picture=Markup(lines_picture(lines, across=3) if lines else ""),
    )
