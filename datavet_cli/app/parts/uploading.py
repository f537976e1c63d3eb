"""The field that takes a visitor's files."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from datavet.errors import InputError
from datavet.text.translation import _, language
from datavet_cli.app.parts.controls import for_the_page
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
