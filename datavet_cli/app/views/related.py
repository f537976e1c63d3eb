"""The page's controls for related tables, and the picture of how they are linked."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from datavet.text.translation import _
from datavet_cli.app.parts.controls import column_choice
from datavet_cli.app.parts.state import kept
from datavet_cli.app.parts.uploading import files_field
from datavet_cli.app.stored.runs import PageRun
from datavet_cli.app.stored.uploads import Upload
from datavet_cli.app.wording import label_of


def request(upload: Upload, names: Sequence[str], has_other_tables: bool) -> dict[str, Any]:
    """Return the options `related`, `as_of` and `horizon`, after drawing their controls."""
    fields, (left, right) = upload.fields, st.columns(2)
    with left:
        hint = _("The moment at which each row's prediction is made.")
        as_of = column_choice(fields, "as_of", names, help=hint, placeholder=_("The time"))
    with right:
        hint = _("How long after that moment the target is known, such as 7d.")
        horizon = kept(fields, "horizon", partial(st.text_input, label_of("horizon"), help=hint), "")
    paths = files_field(label_of("related"), f"{upload.key}-related", upload.related)
    label = _("Use this file's other tables too")
    if has_other_tables and kept(fields, "own_tables", partial(st.checkbox, label), False):
        paths = [upload.file, *paths]
    return {"related": list(map(str, paths)) or None, "as_of": as_of, "horizon": horizon.strip() or None}


def show_schema(run: PageRun) -> None:
    if (picture := run.out / "schema.svg").is_file():
        with st.expander(_("How the tables are linked"), expanded=True):
            st.image(picture.read_text(encoding="utf-8"))
            st.caption(
                _("As run {number} found them. Each link is also a finding, which you can refuse.", number=run.number)
            )
