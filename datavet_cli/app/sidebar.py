"""The page's sidebar: models, limits and keys."""

import streamlit as st

from datavet.agents.definitions.definition import agent_names
from datavet.agents.llm.models import choose_model
from datavet.errors import InputError
from datavet.reports.markdown import escaped
from datavet.settings import settings
from datavet.text.translation import _
from datavet_cli.app.choices import Choices


def choices() -> Choices:
    """Return what the visitor has set, after drawing the sidebar's fields."""
    st.subheader(_("Model"))
    general = st.text_input(
        _("Model for all agents"), settings().model or "", key="model", placeholder="ollama:qwen3:8b"
    ).strip()
    st.caption(
        _("A model that you name receives parts of your data.")
        if general
        else _("With no model named here or in the config, rules decide and nothing leaves this machine.")
    )
    models, steps = {}, {}
    with st.expander(_("Each agent")):
        for name in agent_names():
            left, right = st.columns([2, 1])
            models[name] = left.text_input(name, key=f"model-{name}", placeholder=general).strip() or general
            steps[name] = right.number_input(_("Steps"), 1, 200, None, key=f"steps-{name}")
    try:
        chosen = [choose_model(name, each or None) for name, each in models.items()]
    except InputError as error:
        st.error(escaped(error))
        chosen = []
    variables = dict.fromkeys(each.key_variable for each in chosen if each)
    keys = {
        name: st.text_input(
            name,
            type="password",
            key=f"key-{name}",
            help=_("It is kept in memory only, until you reload or close this page."),
        )
        for name in variables
    }
    max_cost = st.number_input(_("Cost limit for a run, in US$"), 0.0, None, settings().max_cost, 0.1, key="max-cost")
    return Choices(
        models={name: each for name, each in models.items() if each},
        max_steps={name: each for name, each in steps.items() if each},
        max_cost=max_cost,
        keys={name: each.strip() for name, each in keys.items() if each.strip()},
    )
