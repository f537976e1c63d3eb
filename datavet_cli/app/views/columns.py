"""What a readiness run took each column to be, with controls that correct it."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from datavet.meaning.corrections import Correction
from datavet.readiness.report.columns import ColumnSummary
from datavet.text.translation import N_, _
from datavet_cli.app.parts.controls import paged
from datavet_cli.app.stored.runs import PageRun
from datavet_cli.app.stored.uploads import Upload

KINDS = {
    "quantity": N_("Quantity"),
    "count": N_("Count"),
    "category": N_("Category"),
    "code": N_("Code"),
    "date": N_("Date"),
    "text": N_("Text"),
}
ON_A_PAGE = 15


def show(upload: Upload, run: PageRun, taken: Sequence[ColumnSummary], has_features: bool) -> None:
    if not taken:
        st.caption(_("Run again to see and correct the columns."))
        return
    text = st.text_input(_("Search the columns"), key=f"{run.key}-column-search").strip().casefold()
    corrections = upload.choices.columns
    for column in paged(
        [summary for summary in taken if text in summary.name.casefold()], f"{run.key}-columns", ON_A_PAGE
    ):
        is_a_feature = has_features and column.name != run.parameters.get("target")
        with st.container(border=True, key=f"{run.key}-column-{taken.index(column)}"):
            _row(upload, column, corrections.get(column.name, Correction()), is_a_feature, f"{run.key}-{column.name}")


def _row(upload: Upload, column: ColumnSummary, said: Correction, is_a_feature: bool, key: str) -> None:
    def control(field: str, value: Any) -> dict[str, Any]:
        """Return the arguments that make a control show this value, and store a new one as the user's word."""

        def store() -> None:
            chosen = upload.choices
            earlier = chosen.columns.get(column.name, Correction()).model_dump()
            correction = Correction.model_validate(earlier | {field: st.session_state[f"{key}-{field}"]})
            upload.choose(chosen.model_copy(update={"columns": chosen.columns | {column.name: correction}}))

        st.session_state[f"{key}-{field}"] = value
        return {"key": f"{key}-{field}", "on_change": store}

    name, kind, missing, use = st.columns([3, 2, 4, 2], vertical_alignment="bottom")
    name.text(column.name)
    kinds = {kind_name: _(text) for kind_name, text in KINDS.items()}
    kind.selectbox(_("Kind"), list(kinds), format_func=kinds.__getitem__, **control("kind", said.kind or column.kind))
    codes = list(column.missing if said.missing is None else said.missing)
    missing.multiselect(
        _("Codes for a missing value"),
        list(dict.fromkeys([*codes, *column.missing])),
        accept_new_options=True,
        placeholder=_("None"),
        **control("missing", codes),
    )
    if is_a_feature:
        use.checkbox(_("Use as a feature"), **control("use", column.is_used if said.use is None else said.use))
