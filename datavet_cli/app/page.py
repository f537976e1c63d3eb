"""The script that Streamlit runs."""

import streamlit as st

from datavet.errors import DatavetError
from datavet.reports.markdown import escaped
from datavet.text.translation import Language, _, use_language
from datavet_cli.app import ask_view, readiness_view, research_view, sidebar
from datavet_cli.app.visitors import delete_visitor_files, visitor_folder, visitor_name

LANGUAGES: dict[Language, str] = {"en": "English", "pt-BR": "Português"}


def _chosen_language() -> Language:
    given = st.query_params.get("language") or st.context.locale or "en"
    st.session_state.setdefault("language", "pt-BR" if given.startswith("pt") else "en")
    return st.sidebar.radio(
        "Language · Idioma", list(LANGUAGES), format_func=LANGUAGES.__getitem__, key="language", horizontal=True
    )


def main() -> None:
    st.set_page_config("datavet", layout="wide")
    st.sidebar.title("datavet")
    name, chosen = visitor_name(st.query_params.get("visitor")), _chosen_language()
    if (kept := {"visitor": name, "language": chosen}) != st.query_params.to_dict():
        st.query_params.update(kept)
    visitor = visitor_folder(name)
    with use_language(chosen):
        with st.sidebar:
            choices = sidebar.choices()
            st.divider()
            st.caption(_("This page's address is the key to your files. Keep it to come back."))
            if st.button(_("Delete my files")):
                delete_visitor_files(visitor)
                st.session_state.clear()
                st.query_params.pop("visitor")
                st.rerun()
            if chosen != "en":
                st.caption(_("The translation is model-written. Research reports and error messages are in English."))
        views = {_("Readiness"): readiness_view, _("Research"): research_view, _("Ask"): ask_view}
        for tab, view in zip(st.tabs(list(views)), views.values(), strict=True):
            with tab:
                view.show(visitor, choices)


try:
    main()
except DatavetError as error:
    st.error(escaped(error))
