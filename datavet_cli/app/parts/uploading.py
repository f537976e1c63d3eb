"""The field that takes a visitor's files."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from datavet.errors import InputError
from datavet.reports.markdown import escaped
from datavet.text.translation import _, language
from datavet_cli.app.parts.controls import for_the_page
from datavet_cli.app.stored.uploads import save_upload, uploads_in
from datavet_cli.app.wording import worded_for_the_page


@dataclass
class _Arrivals:
    taken: set[str] = field(default_factory=set)
    refusal: str = ""


def upload_field(label: str, key: str, take: Callable[[list[Any]], object], takes_many: bool = False) -> None:
    """Draw a field that hands each new file to `take` once, and shows any `InputError` that this raises."""
    arrivals = st.session_state.setdefault(f"arrivals-{key}", _Arrivals())
    # A new key empties the field, which would otherwise show a file that is no longer the chosen one.
    own_key, page_language = f"upload-{key}-{len(arrivals.taken)}", language()

    def arrive() -> None:
        given = st.session_state.get(own_key) or []
        files = given if isinstance(given, list) else [given]
        if not (new := [file for file in files if file.file_id not in arrivals.taken]):
            return
        arrivals.taken.update(file.file_id for file in new)
        arrivals.refusal = ""
        try:
            with worded_for_the_page(page_language):
                take(new)
        except InputError as error:
            arrivals.refusal = str(error)

    st.file_uploader(label, accept_multiple_files=takes_many, key=own_key, on_change=arrive)
    if arrivals.refusal:
        st.error(for_the_page(arrivals.refusal))
        st.button(_("Close"), f"{key}-close", on_click=setattr, args=[arrivals, "refusal", ""])


def files_field(label: str, key: str, root: Path) -> list[Path]:
    """Return the files that are kept under `root`, after drawing them and the field that adds more."""
    upload_field(label, key, partial(_add, root), takes_many=True)
    paths = _latest_files(root)
    with st.container(horizontal=True):
        for path in paths:
            remove = partial(_remove, root, path.name)
            st.button(escaped(path.name), f"{key}-remove-{path.name}", _("Remove"), remove, icon=":material/close:")
    return paths


def _latest_files(root: Path) -> list[Path]:
    uploads = uploads_in(root)
    return uploads[0].files if uploads else []


def _add(root: Path, files: list[Any]) -> None:
    save_upload(root, files, _latest_files(root))


def _remove(root: Path, name: str) -> None:
    save_upload(root, [], [path for path in _latest_files(root) if path.name != name])
