"""The page's readiness tab."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from datavet.errors import InputError
from datavet.readiness.choices.file import choices_text, read_choices
from datavet.readiness.choices.merging import merged
from datavet.readiness.choices.records import Choices
from datavet.storage.scratch import scratch_folder
from datavet.text.formatting import counted, listed
from datavet.text.translation import _, language
from datavet_cli.app.parts import reading, watching
from datavet_cli.app.parts.controls import column_choice, for_the_page, split_choices
from datavet_cli.app.parts.state import kept
from datavet_cli.app.parts.uploading import upload_field
from datavet_cli.app.preferences import Preferences
from datavet_cli.app.stored.runs import CHOICES, Failure
from datavet_cli.app.stored.uploads import Upload
from datavet_cli.app.views import readiness_result, related
from datavet_cli.app.wording import TASKS, label_of, translated

SPELLED = {"\t": "tab", " ": "space"}
"""Separators, as their control shows them."""


def show(visitor: Path, choices: Preferences) -> None:
    st.write(_("Find what is wrong with a table, decide what to fix, and get a recipe for later files."))
    if not (upload := reading.chosen_upload(visitor / "readiness", _("A table: CSV, Excel, Parquet or JSON"))):
        return
    start, preview = None, reading.shown_table(upload)
    if preview:
        parameters = {
            "file": str(upload.file),
            **_request(upload, preview.columns, len(preview.sheets) > 1),
            **reading.options_in(upload.fields.values),
            "language": language(),
        }
        start = _starter(upload, parameters, choices)
        watching.run_button(_("Check and fix"), "run-readiness", start, upload.runs)
    else:
        # The file's reading options may be just what the table needs.
        _choices_upload(upload, [])
    sheets = preview.sheets if preview else []
    watching.watch(
        upload.runs,
        upload.fields,
        partial(readiness_result.show, upload, start, sheets),
        mend=partial(_mend, upload, sheets),
    )


def _mend(upload: Upload, sheets: list[str], failure: Failure) -> None:
    """Draw the controls that a failed run's error names. It has no findings, so an offer gets its button here."""
    reading.controls_named_in([failure.message], upload, sheets, "failure")
    if key := failure.offer:
        if key in upload.choices.accept:
            st.markdown(f":blue-badge[{_('Accepted for the next run')}]")
        else:
            accepted = upload.choices.overridden_by([key], [])
            st.button(_("Accept"), f"{upload.key}-mend", on_click=upload.choose, args=[accepted])


def _starter(upload: Upload, parameters: dict[str, Any], choices: Preferences) -> Callable[[], None]:
    """Return a function that starts a run with the file's choices."""
    chosen = upload.choices
    count = len(chosen.accepted_keys) + len(chosen.refuse) + len(chosen.corrected) + len(chosen.user.entries)
    count += len(chosen.links) + len(chosen.tables)
    given = {
        "out": "out",
        "max_cost": choices.max_cost,
        "choices": CHOICES,
        "about": [counted(count, "choice")] if count else [],
    }
    files = {CHOICES: choices_text(chosen, (), (), ())}
    return watching.starter(upload.folder.parent, upload.fields, parameters | given, choices, files)


def _request(upload: Upload, names: list[str], has_sheets: bool) -> dict[str, Any]:
    fields, (left, right) = upload.fields, st.columns([1, 2])
    with left:
        target = column_choice(fields, "target", names, placeholder=_("None: only clean the table"))
    with right:
        goal = kept(fields, "goal", partial(st.text_input, label_of("goal"), help=_("Only a model reads this.")), "")
    with st.expander(_("More options")):
        draw = partial(st.selectbox, label_of("task"), index=None, placeholder=_("As the column shows"))
        more = {"task": kept(fields, "task", draw, among=translated(TASKS)), **split_choices(fields, names)}
        more |= related.request(upload, names, has_sheets or bool(fields.get("table")))
        _choices_upload(upload, names)
    return {"target": target, "goal": goal or None, **more}


def _choices_upload(upload: Upload, names: list[str]) -> None:
    """Draw the field for a choices file, whose word goes before the file's choices."""
    label = _("Choices from another run: a choices.yaml")
    upload_field(label, f"{upload.key}-choices", lambda files: _adopt(upload, _choices_in(files[0]), names))
    if (chosen := upload.choices) != Choices():
        said = [
            *chosen.accepted_keys,
            *chosen.refuse,
            *chosen.corrected,
            *chosen.user.entries,
            *chosen.links,
            *chosen.tables,
        ]
        st.caption(for_the_page(_("This file's runs follow your choices about {keys}.", keys=listed(said, 12))))
        with st.popover(_("Forget these choices")):
            st.button(_("Yes, forget them"), f"{upload.key}-forget", on_click=upload.choose, args=[Choices()])


def _choices_in(file: Any) -> Choices:
    with scratch_folder() as scratch:
        (path := scratch / CHOICES).write_bytes(file.getvalue())
        try:
            return read_choices(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), file.name)) from None


def _adopt(upload: Upload, new: Choices, names: list[str]) -> None:
    """Add these to the file's choices. Their reading options fill the controls that the visitor has left empty."""
    upload.choose(merged(upload.choices, new, names))
    given = reading.options_in(upload.fields.values)
    kept = new.reading.model_dump(exclude_none=True)
    upload.fields.set(**{name: SPELLED.get(value, value) for name, value in kept.items() if given[name] is None})
