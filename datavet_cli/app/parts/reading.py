"""Take a visitor's table, and show how it is read."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from datavet.db.database import database
from datavet.db.names import LINE
from datavet.db.sql import parquet_source, quoted
from datavet.errors import DatavetError
from datavet.recipes.later_table import reading_options
from datavet.recipes.recipe import read_recipe
from datavet.storage.blobs import blobs_kept_in
from datavet.storage.scratch import scratch_folder
from datavet.tables.cells import Dialect
from datavet.tables.options import read_options
from datavet.tables.profile import Profile
from datavet.tables.stored import read_input, type_table
from datavet.text.formatting import counted, numeral
from datavet.text.messages import settings_of
from datavet.text.translation import Language, _, language
from datavet_cli.app.parts.controls import for_the_page, section
from datavet_cli.app.parts.state import kept
from datavet_cli.app.parts.tables import exact_table
from datavet_cli.app.parts.uploading import upload_field
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.stored.uploads import Upload, save_upload, uploads_in
from datavet_cli.app.wording import DATE_ORDERS, label_of, translated, worded_for_the_page

SHOWN_ROWS = 100
READ_OPTIONS = ("sheet", "separator", "encoding", "decimal", "date_order", "header_line", "table", "query")
USUAL = {
    "separator": [",", ";", "tab", "|", "space"],
    "encoding": ["utf-8", "cp1252", "utf-16", "gb18030", "shift_jis", "cp1251"],
    "decimal": [".", ","],
}


@dataclass(frozen=True)
class Preview:
    profile: Profile
    rows: pd.DataFrame
    """The first ones, as the file writes them."""
    sheets: list[str]

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.profile.columns]


def first_rows(parquet: Path, columns: str = "*") -> pd.DataFrame:
    with database() as db:
        found = db.connection.execute(f"SELECT {columns} FROM {parquet_source(parquet)} LIMIT {SHOWN_ROWS}")
        rows = exact_table(found.fetchall(), [described[0] for described in found.description])
    return rows.drop(columns=LINE, errors="ignore")


@st.cache_data(max_entries=50, ttl=3_600, show_spinner=False)
def _read(path: Path, given: dict[str, Any], page_language: Language, recipe_file: Path | None) -> Preview:
    """The copies that reading makes are deleted at once, so that none outlives the visitor's files."""
    with worded_for_the_page(page_language), scratch_folder() as scratch, blobs_kept_in(scratch):
        options, recorded = read_options(**given), Dialect()
        if recipe_file:
            recipe = read_recipe(recipe_file)
            options, recorded = reading_options(recipe, options), recipe.dialect
        table = type_table(text := read_input(path, options, recorded).text, options)
        cells = text.cells
        as_written = ", ".join(f"{cells.column(name)} AS {quoted(name)}" for name in cells.names)
        sheets = [*filter(None, [cells.dialect.sheet]), *cells.other_sheets]
        return Preview(table.profile, first_rows(text.file.path, as_written), sorted(sheets))


def options_in(values: dict[str, Any]) -> dict[str, Any]:
    return {name: None if values.get(name) == "" else values.get(name) for name in READ_OPTIONS}


def preview_of(path: Path, values: dict[str, Any], recipe: Path | None = None) -> Preview:
    return _read(path, options_in(values), language(), recipe)


def chosen_upload(root: Path, label: str) -> Upload | None:
    """Return the file that the tab is about, after drawing the field for a new one and the list of earlier ones."""
    fields, uploads = Fields(root / "tab.json"), uploads_in(root)
    upload_field(label, root.name, lambda files: fields.set(upload=save_upload(root, files).folder.name))
    if not (by_name := {upload.folder.name: upload for upload in uploads if upload.files}):
        return None
    titles = {name: f"{upload.file.name} · {upload.time:%Y-%m-%d %H:%M:%S}" for name, upload in by_name.items()}
    return by_name[kept(fields, "upload", partial(st.selectbox, _("File")), next(iter(by_name)), titles)]


def _control(fields: Fields, setting: str, sheets: list[str], place: str) -> None:
    label, unset = label_of(setting), {"placeholder": _("As the file shows")}
    value = fields.get(setting)
    draw: partial[Any]
    among = None
    if setting == "header_line":
        draw = partial(st.number_input, label, 0, None, None, help=_("0 if there is no header."), **unset)
    elif setting == "date_order":
        draw, among = partial(st.selectbox, label, index=None, **unset), translated(DATE_ORDERS)
    elif setting in ("table", "query"):
        draw = partial(st.text_input, label)
    else:
        options = list(dict.fromkeys([*USUAL.get(setting, sheets), *filter(None, [value])]))
        draw = partial(st.selectbox, label, options, None, accept_new_options=True, **unset)
    kept(fields, setting, draw, among=among, place=place)


def reading_controls(fields: Fields, sheets: list[str]) -> None:
    for row in (READ_OPTIONS[:4], READ_OPTIONS[4:]):
        for column, setting in zip(st.columns(len(row)), row, strict=True):
            with column:
                _control(fields, setting, sheets, "all")


def controls_named_in(messages: Iterable[str], upload: Upload, sheets: list[str], place: str) -> None:
    """Draw the controls of the reading options that these messages name."""
    named = [name for name in settings_of(*messages) if name in READ_OPTIONS]
    for column, setting in zip(st.columns(max(3, len(named))) if named else (), named, strict=False):
        with column:
            _control(upload.fields, setting, sheets, place)


def shown_table(upload: Upload, recipe: Path | None = None) -> Preview | None:
    """Return the upload as it is read, after showing that with its notes and options. None if it cannot be read.

    A `recipe` settles how dates and numbers are written, so with one the notes do not ask.
    """
    preview = None
    try:
        with st.spinner(_("Reading the file")):
            preview = preview_of(upload.file, upload.fields.values, recipe)
    except DatavetError as error:
        st.error(f"{_('This file cannot be read as a table.')} {for_the_page(str(error))}")
        controls_named_in([str(error)], upload, [], "error")
    sheets = preview.sheets if preview else []
    if preview:
        settled = {"date_order", "decimal"} if recipe else set()
        notes = [note for note in preview.profile.notes if settled.isdisjoint(settings_of(note))]
        questions = [note for note in notes if settings_of(note)]
        for note in questions:
            st.caption(for_the_page(note))
        controls_named_in(questions, upload, sheets, "note")
        size = f"{counted(preview.profile.rows, 'row')}, {counted(len(preview.columns), 'column')}"
        with st.expander(size, expanded=not upload.runs):
            st.dataframe(preview.rows, hide_index=True, height=215, placeholder="")
            first = _("The first {count} rows.", count=numeral(len(preview.rows)))
            st.caption(for_the_page(" ".join([first, *(note for note in notes if note not in questions)])))
    section(_("How to read it"), f"{upload.key}-reading", partial(reading_controls, upload.fields, sheets))
    return preview
