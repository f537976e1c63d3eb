"""The report of a check, as a page."""

import json
from pathlib import Path
from typing import Any

from datavet.recipes.contract.alarms import MOST_EXAMPLES, Alarm, Report
from datavet.reports.charts import Bar, Chart
from datavet.reports.html import render_page
from datavet.text.formatting import listed, numeral, percent, score_text
from datavet.text.translation import N_, _

TEMPLATE = Path(__file__).with_name("templates") / "check.html"
MOST_CARDS = 40
LEVEL_NAMES = {"ok": N_("As before"), "note": N_("Note"), "drifted": N_("Drifted"), "broken": N_("Broken")}
TITLES = {
    "gaps": N_("Gaps"),
    "unreadable": N_("Unreadable cells"),
    "negative": N_("Negative numbers"),
    "out_of_range": N_("Values out of range"),
    "scale": N_("Another scale"),
    "stuck": N_("A stuck value"),
    "format": N_("Another format"),
    "new_labels": N_("New labels"),
    "absent_labels": N_("Absent labels"),
    "absent_period": N_("An absent period"),
    "swapped": N_("Swapped columns"),
    "respelled": N_("Other spellings"),
    "overruled": N_("Overruled cells"),
    "drift": N_("Moved values"),
    "repeated_rows": N_("Repeated rows"),
    "repeated_keys": N_("Repeated keys"),
    "relation": N_("A broken relation"),
    "score": N_("A lost score"),
    "absent_column": N_("An absent column"),
    "rule": N_("Your rule"),
    "unchecked_rule": N_("Your rule"),
    "expectation": N_("A failed expectation"),
}


def check_page(report: Report, template: Path = TEMPLATE, **more: Any) -> str:
    """Return the page. Another `template` in the same folder may extend this one, and gets the `more` values."""
    return render_page(
        template,
        report=report,
        level_names=LEVEL_NAMES,
        most_cards=MOST_CARDS,
        title_of=lambda alarm: _(TITLES.get(alarm.kind, N_("The file as a whole"))),
        ignoring=lambda alarm: f"ignore: {json.dumps([alarm.key], ensure_ascii=False)}",
        lines_of=_lines,
        charts_of=_charts,
        score_text=score_text,
        **more,
    )


def _lines(alarm: Alarm) -> str:
    lines = listed((row.line for row in alarm.examples), MOST_EXAMPLES)
    if len({row.file for row in alarm.examples}) > 1:
        return numeral(alarm.rows)
    return _("{count}. First lines: {lines}", count=numeral(alarm.rows), lines=lines)


def _charts(alarm: Alarm) -> list[Chart]:
    top = max(max(share.before, share.after) for share in alarm.shares)
    before = [Bar(share.label, share.before, percent(share.before), "muted") for share in alarm.shares]
    after = [Bar(share.label, share.after, percent(share.after)) for share in alarm.shares]
    return [Chart(_("First table"), before, full_scale=top), Chart(_("This file"), after, full_scale=top)]
