"""The page's sidebar: models, limits and keys."""

from functools import partial
from pathlib import Path

import streamlit as st

from datavet.agents.definitions.definition import agent_names
from datavet.agents.llm.models import choose_model
from datavet.errors import InputError
from datavet.settings import settings
from datavet.text.translation import _
from datavet_cli.app.parts.controls import for_the_page, section
from datavet_cli.app.parts.state import kept
from datavet_cli.app.preferences import Preferences
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.wording import label_of


def typed_keys() -> dict[str, str]:
    """Return the keys that the sidebar's fields hold, by the names of their variables."""
    fields = {str(name): value for name, value in st.session_state.items() if str(name).startswith("key-")}
    return {name.removeprefix("key-"): key.strip() for name, key in fields.items() if key.strip()}


def _agent_fields(fields: Fields, agents: list[str], general_model: str) -> None:
    for name in agents:
        left, right = st.columns([2, 1])
        kept(fields, f"model-{name}", partial(left.text_input, name, placeholder=general_model), "")
        kept(fields, f"steps-{name}", partial(right.number_input, _("Steps"), 1, 200, None))


def choices(visitor: Path) -> Preferences:
    """Return what the visitor has set, after drawing the sidebar's fields."""
    st.subheader(_("Model"))
    fields = Fields(visitor / "sidebar.json")
    draw = partial(st.text_input, label_of("model"), placeholder="ollama:qwen3:8b")
    general = kept(fields, "model", draw, settings().model or "").strip()
    privacy = st.container()
    agents = agent_names()
    section(_("Each agent"), "agents", partial(_agent_fields, fields, agents, general))
    stored = fields.values
    models = {name: (stored.get(f"model-{name}") or "").strip() or general for name in agents}
    steps = {name: stored.get(f"steps-{name}") for name in agents}
    try:
        chosen = [choose_model(name, model_name or None) for name, model_name in models.items()]
    except InputError as error:
        st.error(for_the_page(str(error)))
        chosen = []
    privacy.caption(
        _("A model that you name receives parts of your data.")
        if any(chosen) or general not in ("", "rules")
        else _("With no model named here or in the config, rules decide and nothing leaves this machine.")
    )
    variables = dict.fromkeys(choice.key_variable for choice in chosen if choice)
    keys = {
        name: st.text_input(
            name,
            type="password",
            key=f"key-{name}",
            help=_("It is kept in memory only, until you reload or close this page."),
        )
        for name in variables
    }
    limit = partial(st.number_input, label_of("max_cost"), 0.0, None, None, 0.1, help=_("For one run, in US dollars."))
    max_cost = kept(fields, "max_cost", limit, settings().max_cost)
    return Preferences(
        models={name: model_name for name, model_name in models.items() if model_name},
        max_steps={name: most for name, most in steps.items() if most},
        max_cost=max_cost,
        keys={name: key.strip() for name, key in keys.items() if key.strip()},
    )
