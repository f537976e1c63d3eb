"""The script that Streamlit runs."""

from pathlib import Path

import streamlit as st

from datavet.errors import DatavetError
from datavet.text.translation import N_, Language, _, language
from datavet_cli.app import sidebar
from datavet_cli.app.live import live_run
from datavet_cli.app.parts.controls import for_the_page
from datavet_cli.app.preferences import Preferences
from datavet_cli.app.stored.visitors import delete_visitor_files, visitor_folder, visitor_name
from datavet_cli.app.views import ask, later_files, readiness, research
from datavet_cli.app.wording import worded_for_the_page

LANGUAGES: dict[Language, str] = {"en": "English", "pt-BR": "Português"}
TABS = {
    "readiness": (N_("Readiness"), readiness.show),
    "later": (N_("Later files"), later_files.show),
    "research": (N_("Research"), research.show),
    "ask": (N_("Ask"), ask.show),
}


def _chosen_language() -> Language:
    given = st.query_params.get("language") or st.context.locale or "en"
    st.session_state.setdefault("language", "pt-BR" if given.startswith("pt") else "en")
    return st.sidebar.radio(
        "Language · Idioma", list(LANGUAGES), format_func=LANGUAGES.__getitem__, key="language", horizontal=True
    )


def _forget_the_session() -> None:
    """Drop the typed keys and what the controls hold. To clear it all would fail the widgets that are still shown."""
    for key in list(st.session_state):
        if str(key).startswith(("key-", "widget-", "arrivals-")):
            del st.session_state[key]


def _confirm_deletion(visitor: Path, page_language: Language) -> None:
    """Streamlit runs a dialog outside the page's script, so it sets the language."""
    with worded_for_the_page(page_language):
        st.write(_("This stops your runs, and deletes your uploads, results and cached copies. It cannot be undone."))
        with st.container(horizontal=True):
            is_wanted, is_cancelled = st.button(_("Delete everything"), type="primary"), st.button(_("Keep my files"))
        if is_wanted:
            with st.spinner(_("Deleting…")):
                is_complete = delete_visitor_files(visitor)
            st.cache_data.clear()
            live_run.clear()
            _forget_the_session()
            st.query_params.pop("visitor", None)
            left = _("Your files are deleted, but the Prefect server did not delete its records of your runs.")
            st.session_state["deleted"] = _("Your files are deleted.") if is_complete else left
        if is_wanted or is_cancelled:
            st.rerun()


def _tabs(visitor: Path, choices: Preferences) -> None:
    """Draw the open tab. The address holds it, so that it outlasts a reload and a change of language."""
    labels = {name: _(label) for name, (label, __) in TABS.items()}
    # Tabs whose default changes are a new widget to Streamlit, which loses the click. So it stays for a language.
    if st.session_state.get("first-tab", [None])[0] != language():
        st.session_state["first-tab"] = language(), labels.get(st.query_params.get("tab", ""))
    first = st.session_state["first-tab"][1]
    tabs = st.tabs(list(labels.values()), default=first, key=f"tabs-{language()}", on_change="rerun")
    for tab, (name, (__, show)) in zip(tabs, TABS.items(), strict=True):
        if tab.open:
            if st.query_params.get("tab") != name:
                st.query_params["tab"] = name
            with tab:
                show(visitor, choices)


def main() -> None:
    st.set_page_config("datavet", layout="wide")
    st.sidebar.title("datavet")
    name, chosen = visitor_name(st.query_params.get("visitor")), _chosen_language()
    if (kept := {"visitor": name, "language": chosen}).items() - st.query_params.to_dict().items():
        st.query_params.update(kept)
    visitor = visitor_folder(name)
    with worded_for_the_page(chosen):
        with st.sidebar:
            choices = sidebar.choices(visitor)
            st.divider()
            st.caption(_("This page's address is the key to your files. Keep it to come back."))
            if st.button(_("Delete my files")):
                st.dialog(_("Delete your files?"))(_confirm_deletion)(visitor, chosen)
            if chosen != "en":
                st.caption(_("This translation was written by a language model."))
        if (deleted := st.session_state.get("deleted")) and not any(visitor.glob("*/upload-*")):
            st.info(deleted)
        _tabs(visitor, choices)


try:
    main()
except DatavetError as error:
    st.error(for_the_page(str(error)))
