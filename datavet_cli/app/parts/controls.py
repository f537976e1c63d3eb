"""Controls that several tabs have, and text that is safe to show."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from datavet.reports.markdown import escaped
from datavet.text.formatting import numeral
from datavet.text.translation import _
from datavet_cli.app.parts.state import kept
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.wording import label_of

T = TypeVar("T")
OUR_FOLDERS = re.compile(r"\S*[/\\]visitors[/\\][0-9a-f]{24}[/\\]\w+[/\\][\w.-]+[/\\]")


def for_the_page(message: str) -> str:
    """Return the message as Markdown that names none of our folders."""
    return escaped(OUR_FOLDERS.sub("", message))


def section(label: str, key: str, draw: Callable[[], None]) -> None:
    """Draw a section that is closed at first, and its content only while it is open.

    The browser would build hidden controls anew with each redraw.
    """
    with st.expander(label, key=f"section-{key}", on_change="rerun") as expander:
        if expander.open:
            draw()


def column_choice(fields: Fields, setting: str, columns: Sequence[str], **more: Any) -> str | None:
    draw = partial(st.selectbox, label_of(setting), index=None, **{"placeholder": _("None"), **more})
    chosen: str | None = kept(fields, setting, draw, among=columns)
    return chosen


def split_choices(fields: Fields, columns: Sequence[str], times: Sequence[str] | None = None) -> dict[str, str | None]:
    """Return the subject and the time, after drawing their controls. `times` narrows the columns of the time."""
    helps = {
        "group": _("If each person, firm or site has several rows."),
        "time": _("If the rows follow each other in time."),
    }
    chosen = {}
    for place, (name, text) in zip(st.columns(2), helps.items(), strict=True):
        with place:
            chosen[name] = column_choice(
                fields, name, times if name == "time" and times is not None else columns, help=text
            )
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
