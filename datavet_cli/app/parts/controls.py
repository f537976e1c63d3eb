"""The controls of settings, and messages that are worded for them."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from datavet.reports.markdown import escaped
from datavet.text.formatting import numeral
from datavet.text.options import worded
from datavet.text.translation import N_, _
from datavet_cli.app.stored.fields import Fields

T = TypeVar("T")
LABELS = {
    "sheet": N_("Sheet"),
    "separator": N_("Separator"),
    "encoding": N_("Encoding"),
    "decimal": N_("Decimal mark"),
    "date_order": N_("Date order"),
    "header_line": N_("Header line"),
    "table": N_("Table in a database"),
    "query": N_("SQL query"),
    "target": N_("Column to predict"),
    "task": N_("Kind of prediction"),
    "goal": N_("What is the prediction for?"),
    "group": N_("Subject"),
    "time": N_("Time"),
    "independent": N_("Independent rows"),
    "outcome": N_("Column to explain"),
    "question": N_("Your question"),
    "hypotheses": N_("Your own hypotheses"),
    "model": N_("Model for all agents"),
    "max_cost": N_("Cost limit"),
    "accept": N_("Accept"),
    "refuse": N_("Refuse"),
    "unmask": N_("Show the model unmasked"),
}
"""The label of each setting's control."""
OUR_FOLDERS = re.compile(r"\S*[/\\]visitors[/\\][0-9a-f]{24}[/\\]\w+[/\\][\w.-]+[/\\]")


def label_of(setting: str) -> str:
    return _(LABELS[setting])


def for_the_page(message: str) -> str:
    """Return the message as Markdown, naming the page's controls in place of options, and none of our folders."""
    message = message.replace("`datavet readiness`", f"“{_('Readiness')}”")
    return escaped(worded(OUR_FOLDERS.sub("", message), {name: f"“{label_of(name)}”" for name in LABELS}))


def kept(
    fields: Fields,
    name: str,
    draw: Callable[..., Any],
    default: Any = None,
    among: Sequence[Any] | None = None,
    place: str = "",
) -> Any:
    """Return the value of a control that `draw` makes, and that `fields` remembers.

    A remembered value that is not `among` these is forgotten. A setting can have a control in more than one `place`.
    """
    key, value = f"{fields.path.parent.name}-{fields.path.stem}-{name}-{place}", fields.get(name, default)
    value = value if among is None or value in among else default
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return draw(key=key, on_change=lambda: fields.set(**{name: st.session_state[key]}))


def column_choice(fields: Fields, setting: str, columns: Sequence[str], **more: Any) -> str | None:
    draw = partial(st.selectbox, label_of(setting), columns, None, **{"placeholder": _("None"), **more})
    chosen: str | None = kept(fields, setting, draw, among=columns)
    return chosen


def split_choices(fields: Fields, columns: Sequence[str]) -> dict[str, str | None]:
    """Return the subject and the time, after drawing their controls."""
    helps = {
        "group": _("If each person, firm or site has several rows."),
        "time": _("If the rows follow each other in time."),
    }
    chosen = {}
    for place, (name, text) in zip(st.columns(2), helps.items(), strict=True):
        with place:
            chosen[name] = column_choice(fields, name, columns, help=text)
    return chosen


def paged(items: Sequence[T], key: str, size: int) -> Sequence[T]:
    """Return the items of the chosen page, after saying how many there are in all."""
    if len(items) <= size:
        return items
    with st.container(horizontal=True, vertical_alignment="center"):
        start = size * (st.pagination(-(-len(items) // size), key=f"{key}-{len(items)}") - 1)
        ends = {"first": numeral(start + 1), "last": numeral(min(len(items), start + size))}
        st.caption(_("{first} to {last} of {total}", total=numeral(len(items)), **ends))
    return items[start : start + size]
