"""The visitor's own rules for later files, and the alarms that they ignore."""

from pathlib import Path

import streamlit as st

from datavet.errors import InputError
from datavet.recipes.recipe import read_recipe
from datavet.text.translation import _
from datavet_cli.app.parts.controls import for_the_page
from datavet_cli.app.stored.user_rules import add_rule, remove


def show(folder: Path) -> None:
    """Draw the rules of the run in this folder, and the form for another."""
    with st.expander(_("Your rules and ignored alarms")):
        listed = st.container(gap="xsmall")
        with st.form("new-rule", clear_on_submit=False, border=False):
            examples = "shipped >= ordered   ·   unique: [id]   ·   rows: {min: 100}   ·   fresh: 35d"
            text = st.text_input(_("A rule that every later file must keep"), key="new-rule-text", placeholder=examples)
            if st.form_submit_button(_("Add the rule")) and text.strip():
                _add(folder, text)
        user = read_recipe(folder).user
        entries = [
            *((rule, _("Rule: {rule}", rule=rule)) for rule in user.rules),
            *((key, _("Ignored: {key}", key=key)) for key in user.ignore),
        ]
        for entry, label in entries:
            with listed.container(horizontal=True, vertical_alignment="center"):
                st.text(label)
                st.button(_("Remove"), f"remove-{entry!r}", on_click=remove, args=[folder, entry], type="tertiary")
        if (choices := folder / "choices.yaml").exists():
            label = _("Download them as choices.yaml")
            st.download_button(label, choices.read_bytes, choices.name, key="later-choices", on_click="ignore")


def _add(folder: Path, text: str) -> None:
    try:
        breach = add_rule(folder, text)
    except InputError as error:
        st.error(for_the_page(str(error)))
        return
    st.success(_("The rule holds from the next check on."))
    if breach:
        st.warning(for_the_page(_("The run's own table breaks it. {evidence}", evidence=breach)))
