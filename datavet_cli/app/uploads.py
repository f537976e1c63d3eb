"""Take a visitor's files, and show a table as it was read."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from datavet.errors import DatavetError
from datavet.reports.markdown import escaped
from datavet.tables.db.database import database
from datavet.tables.db.sql import parquet_source, quoted
from datavet.tables.names import LINE
from datavet.tables.options import read_options
from datavet.tables.stored import Table, read_text_table, source_file, type_table
from datavet.text.formatting import counted
from datavet.text.translation import N_, Language, _, language, use_language
from datavet_cli.app.runs import latest_run

SHOWN_ROWS = 100
READ_OPTIONS = {
    "sheet": N_("Sheet"),
    "separator": N_("Separator"),
    "encoding": N_("Encoding"),
    "decimal": N_("Decimal mark"),
    "date_order": N_("Date order (dmy, mdy)"),
}


@dataclass(frozen=True)
class Uploaded:
    path: Path
    options: dict[str, Any]
    columns: list[str]


def files(visitor: Path, flow: str, label: str, several: bool) -> list[Path]:
    """Return the visitor's latest files, after drawing the upload field.

    Each upload gets a folder of its own, so that a run that is under way keeps its files.
    """
    key, root = f"upload-{flow}", visitor / flow

    def save() -> None:
        given = st.session_state[key]
        folder = root / f"upload-{len(list(root.glob('upload-*'))) + 1:05}"
        folder.mkdir(parents=True)
        for each in filter(None, given if several else [given]):
            name = re.sub(r"^\.+|[/\\\x00]", "_", each.name)[-100:]
            with (folder / (f"{each.file_id[:4]}_{name}" if (folder / name).exists() else name)).open("wb") as file:
                shutil.copyfileobj(each, file)

    in_the_widget = st.file_uploader(label, accept_multiple_files=several, key=key, on_change=save)
    latest = max(root.glob("upload-*"), default=None)
    saved = sorted(latest.iterdir()) if latest else []
    if saved and not in_the_widget:
        st.caption(escaped(_("Using {names}.", names=", ".join(each.name for each in saved))))
    return saved


def first_rows(parquet: Path, columns: str = "*") -> pd.DataFrame:
    with database() as db:
        found = db.connection.execute(f"SELECT {columns} FROM {parquet_source(parquet)} LIMIT {SHOWN_ROWS}")
        rows = pd.DataFrame(found.fetchall(), columns=[each[0] for each in found.description])
    return rows.drop(columns=LINE, errors="ignore")


@st.cache_data(max_entries=50, ttl=3_600, show_spinner=False)
def _read(path: Path, given: dict[str, Any], page_language: Language) -> tuple[Table, pd.DataFrame]:
    options = read_options(**given, header_line=None)
    with use_language(page_language):
        table = type_table(text := read_text_table(source_file(path), options), options)
    as_written = ", ".join(f"{text.cells.column(name)} AS {quoted(name)}" for name in text.cells.names)
    return table, first_rows(text.file.path, as_written)


def rows_as_read(path: Path, options: dict[str, Any]) -> pd.DataFrame:
    """Return the table's first rows, as the text that the file holds."""
    return _read(path, {name: options.get(name) for name in READ_OPTIONS}, language())[1]


def table(visitor: Path, flow: str) -> Uploaded | None:
    """Return the uploaded table, after drawing its read options and first rows. None if there is no readable one."""
    if not (saved := files(visitor, flow, _("A table: CSV, Excel, Parquet or JSON"), several=False)):
        return None
    with st.expander(_("How to read it")):
        places = zip(st.columns(len(READ_OPTIONS)), READ_OPTIONS.items(), strict=True)
        options = {name: place.text_input(_(label), key=f"{flow}-{name}") or None for place, (name, label) in places}
    try:
        with st.spinner(_("Reading the file")):
            read, rows = _read(saved[0], options, language())
    except DatavetError as error:
        st.error(
            f"{_('This file cannot be read as a table.')} {escaped(str(error).replace(f'{saved[0].parent}/', ''))}"
        )
        return None
    size = f"{counted(read.profile.rows, 'row')}, {counted(len(rows.columns), 'column')}"
    with st.expander(size, expanded=not latest_run(visitor, flow)):
        st.dataframe(rows, hide_index=True, height=215)
        st.caption(escaped(" ".join(read.profile.notes)))
    return Uploaded(saved[0], options, [each.name for each in read.profile.columns])
