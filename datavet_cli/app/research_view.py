"""The page's research tab."""

from pathlib import Path
from typing import Any

import streamlit as st

from datavet.text.translation import _
from datavet_cli.app import uploads, watching
from datavet_cli.app.choices import Choices
from datavet_cli.app.runs import PageRun


def show(visitor: Path, choices: Choices) -> None:
    st.write(_("Get hypotheses about a table, choose among them, and have them tested on rows that were held back."))
    if table := uploads.table(visitor, "research"):
        labels = {
            "outcome": _("Column to explain"),
            "group": _("Subject, if each has several rows"),
            "time": _("Time, if rows are in time order"),
        }
        columns = {
            name: place.selectbox(label, table.columns, None, key=name, placeholder=_("Optional"))
            for place, (name, label) in zip(st.columns(3), labels.items(), strict=True)
        }
        question = st.text_input(_("Your question (optional; it needs a model)"), key="research-question")
        parameters = {"file": str(table.path), "question": question or None, **columns, **table.options}
        watching.run_button(visitor, "research", _("Propose hypotheses"), parameters, choices)
    watching.watch(visitor, "research", _result)


def _result(run: PageRun, result: dict[str, Any]) -> None:
    if not result["results"]:
        st.info(_("You rejected the hypotheses, and nothing was tested."))
        return
    watching.downloads(
        run,
        {
            "report.html": _("Download the report"),
            "analysis.ipynb": _("Download the notebook"),
            "analysis_data.parquet": _("Download the notebook's data"),
        },
    )
    watching.report(run)
