"""What a readiness run took each column to be, with controls that correct it."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import streamlit as st

from datavet.meaning.corrections import Correction
from datavet.readiness.report.columns import ColumnSummary
from datavet.text.translation import N_, _
from datavet_cli.app.parts.controls import paged
from datavet_cli.app.parts.state import Draw, control
from datavet_cli.app.stored.runs import PageRun
from datavet_cli.app.stored.uploads import Upload
from datavet_cli.app.wording import translated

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
    def corrects(field: str, draw: Draw, found: Any, among: Collection[str] | None = None) -> None:
        stated = getattr(said, field)
        value = found if stated is None else stated
        value = list(value) if isinstance(value, tuple) else value
        control(draw, f"{key}-{field}", value, partial(_correct, upload, column.name, field, value), among)

    name, kind, missing, use = st.columns([3, 2, 3, 3], vertical_alignment="bottom")
    name.text(column.name)
    if said != Correction():
        name.button(
            _("Forget my changes"), f"{key}-forget", on_click=_put, args=[upload, column.name, {}], type="tertiary"
        )
    corrects("kind", partial(kind.selectbox, _("Kind")), column.kind, translated(KINDS))
    codes = list(dict.fromkeys([*(said.missing or ()), *column.missing]))
    label = _("Codes for a missing value")
    draw = partial(missing.multiselect, label, codes, accept_new_options=True, placeholder=_("None"))
    corrects("missing", draw, column.missing)
    if is_a_feature:
        corrects("use", partial(use.checkbox, _("Use as a feature")), column.is_used)


def _correct(upload: Upload, column: str, field: str, old: Any, new: Any) -> None:
    """Store the visitor's word on a column. To put back what was found is to say nothing.

    A stated value does more than the same one inferred: it overrules findings, and stops columns from being derived.
    """
    said, found, name = upload.choices.columns.get(column, Correction()), upload.form("found"), f"{field}:{column}"
    if getattr(said, field) is None:
        found.set(**{name: old})
    first = found.get(name)
    is_put_back = set(new) == set(first) if isinstance(first, list) else new == first
    _put(upload, column, said.model_dump() | {field: None if is_put_back else new})


def _put(upload: Upload, column: str, correction: dict[str, Any]) -> None:
    chosen = upload.choices
    upload.choose(
        chosen.model_copy(update={"columns": chosen.columns | {column: Correction.model_validate(correction)}})
    )
