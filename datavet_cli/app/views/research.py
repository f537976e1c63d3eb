"""The page's research tab."""

from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
import yaml

from datavet.research.design_checks import halving_warnings
from datavet.text.translation import _, language
from datavet_cli.app.parts import reading, watching
from datavet_cli.app.parts.controls import column_choice, for_the_page, split_choices
from datavet_cli.app.parts.state import kept
from datavet_cli.app.preferences import Preferences
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.stored.runs import PageRun
from datavet_cli.app.views.hypotheses import outcomes_of, own_hypotheses
from datavet_cli.app.wording import label_of

HYPOTHESES = "hypotheses.yaml"


def show(visitor: Path, choices: Preferences) -> None:
    st.write(_("Get hypotheses about a table and have them tested on rows that were held back, or test your own."))
    root = visitor / "research"
    if not (upload := reading.chosen_upload(root, _("A table: CSV, Excel, Parquet or JSON"))):
        return
    if preview := reading.shown_table(upload):
        fields, (left, right) = upload.fields, st.columns([1, 2])
        with left:
            outcome = column_choice(fields, "outcome", outcomes_of(upload, preview), placeholder=_("Any"))
        with right:
            draw = partial(st.text_input, label_of("question"), help=_("Optional. It needs a model."))
            question = kept(fields, "question", draw, "")
        times = [column.name for column in preview.profile.columns if column.type not in ("text", "boolean")]
        split: dict[str, Any] = {**split_choices(fields, preview.columns, times)}
        split["independent"] = _independent(fields, is_possible=not any(split.values()))
        parameters = {
            "file": str(upload.file),
            "outcome": outcome,
            "question": question or None,
            **split,
            **reading.options_in(fields.values),
            "language": language(),
            "out": "out",
            "max_cost": choices.max_cost,
        }
        stated, are_testable = own_hypotheses(upload, preview, split)
        for warning in halving_warnings(preview.profile.rows) if not (stated or upload.runs) else ():
            st.warning(for_the_page(warning))
        with st.container(horizontal=True):
            if stated and are_testable:
                own = parameters | {"hypotheses": HYPOTHESES, "about": [label_of("hypotheses")]}
                start = watching.starter(
                    root, fields, own, choices, {HYPOTHESES: yaml.safe_dump({"hypotheses": stated})}
                )
                watching.run_button(_("Test my hypotheses"), "run-stated", start, upload.runs)
            start = watching.starter(root, fields, parameters, choices)
            watching.run_button(_("Propose hypotheses"), "run-research", start, upload.runs)
    watching.watch(upload.runs, upload.fields, _result, is_good=lambda result: result["results"])


def _independent(fields: Fields, is_possible: bool) -> bool:
    """The box is shown only while no subject or time is named."""
    explanation = _("Without this, a subject or a time that you have not named is detected.")
    draw = partial(st.checkbox, label_of("independent"), help=explanation)
    return is_possible and bool(kept(fields, "independent", draw, False))


def _result(run: PageRun, result: dict[str, Any]) -> None:
    if not result["results"]:
        st.info(_("You rejected the hypotheses, and nothing was tested."))
        return
    watching.downloads(
        run, {"report.html": _("Download the report")}, _("Download all, with the notebook and the tables")
    )
    watching.report(run)
