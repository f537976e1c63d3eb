"""The page's readiness tab."""

from pathlib import Path
from typing import Any

import streamlit as st

from datavet.readiness.report.verdict import Verdict
from datavet.reports.markdown import escaped
from datavet.storage.files import read_json
from datavet.text.translation import N_, _, language
from datavet_cli.app import uploads, watching
from datavet_cli.app.choices import Choices
from datavet_cli.app.runs import PageRun

STATES = {"fixed": ("green", N_("Fixed")), "open": ("orange", N_("Your decision")), "noted": ("gray", N_("Noted"))}
BOXES = {"ready": st.success, "ready_with_issues": st.warning, "not_ready": st.error}


def show(visitor: Path, choices: Choices) -> None:
    st.write(_("Find what is wrong with a table, fix it, and get a recipe for later files."))
    if table := uploads.table(visitor, "readiness"):
        left, right = st.columns([1, 2])
        target = left.selectbox(
            _("Column to predict"), table.columns, None, key="target", placeholder=_("Choose a column")
        )
        goal = right.text_input(_("What is the prediction for? (read by the model)"), key="goal")
        parameters = {
            "file": str(table.path),
            "target": target,
            "goal": goal or None,
            "language": language(),
            **table.options,
        }
        watching.run_button(visitor, "readiness", _("Check and fix"), parameters if target else None, choices)
    watching.watch(visitor, "readiness", _result)


def _result(run: PageRun, result: dict[str, Any]) -> None:
    verdict = Verdict.model_validate(result["verdict"])
    BOXES[verdict.status](f"**{verdict.headline}.** {escaped(verdict.summary)}")
    watching.downloads(
        run,
        {
            "clean.csv": _("Download the clean table"),
            "recipe.json": _("Download the recipe"),
            "report.html": _("Download the report"),
        },
    )
    findings, comparison, report = st.tabs([_("Findings"), _("Before and after"), _("Report")])
    with findings:
        for each in verdict.findings[:100]:
            colour, state = STATES[each.outcome.state]
            where = f" · {escaped(each.finding.column)}" if each.finding.column else ""
            with st.container(border=True, gap="xsmall"):
                st.markdown(f"**{each.title}{where}** :{colour}-badge[{_(state)}]\n\n{escaped(each.finding.evidence)}")
                st.caption(escaped(each.outcome.action))
    with comparison:
        _before_and_after(run, verdict)
    with report:
        watching.report(run)


def _before_and_after(run: PageRun, verdict: Verdict) -> None:
    parameters = read_json(run.folder / "parameters.json")
    before, after = (
        uploads.rows_as_read(Path(parameters["file"]), parameters),
        uploads.first_rows(run.out / "clean.parquet"),
    )
    changed = [each.finding.column for each in verdict.findings if each.cells_changed and each.finding.column]
    st.caption(_("The first rows. Columns that were changed come first."))
    for place, title, rows in zip(st.columns(2), (_("In the file"), _("Clean")), (before, after), strict=True):
        place.markdown(f"**{title}**")
        place.dataframe(rows[[name for name in dict.fromkeys([*changed, *rows]) if name in rows]], hide_index=True)
