"""The report of `apply`: that of a check, and then the history."""

from markupsafe import Markup

from datavet.recipes.contract.alarms import Report
from datavet.recipes.contract.page import TEMPLATE, check_page
from datavet.recipes.history import History
from datavet.recipes.history_charts import history_lines, history_sentence
from datavet.reports.lines import lines_picture


def report_page(report: Report, history: History) -> str:
    lines = history_lines(history)
    return check_page(
        report,
        TEMPLATE.with_name("apply.html"),
        about_history=history_sentence(history) if lines else "",
        picture=Markup(lines_picture(lines, across=3) if lines else ""),
    )
