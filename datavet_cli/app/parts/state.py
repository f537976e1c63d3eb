"""How a control shows a stored value, and stores a new one.

A browser knows only a control's labels, and sends them all back with each action. So a widget here lasts only while
its labels stay the same and nothing else changes its value, and only a change made in it is stored.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from datavet_cli.app.stored.fields import Fields

Draw = Callable[..., Any]


@dataclass
class _Widget:
    number: int
    labels: dict[Any, str]
    value: Any
    """What the browser was last known to show."""


def control(
    draw: Draw, key: str, value: Any, store: Callable[[Any], None], among: Collection[Any] | None = None
) -> None:
    """Draw a control that shows `value`, and calls `store` when the visitor changes it.

    It offers the values `among`, if any. A mapping gives each its label.
    """
    labels = _distinct(among) if isinstance(among, Mapping) else {}
    widget = st.session_state.get(f"widget-{key}")
    if widget is None or (widget.labels, widget.value) != (labels, value):
        widget = st.session_state[f"widget-{key}"] = _Widget(widget.number + 1 if widget else 0, labels, value)
    own_key = f"{key}-{widget.number}"
    # Set on every run. An interrupted run's value may never arrive, and the browser would send back a blank control.
    st.session_state[own_key] = value

    def changed() -> None:
        new = st.session_state.get(own_key, widget.value)
        if new != widget.value and _is_among(new, among):
            widget.value = new
            store(new)

    offered: dict[str, Any] = {} if among is None else {"options": list(among)}
    if labels:
        offered["format_func"] = labels.__getitem__
    draw(key=own_key, on_change=changed, **offered)


def kept(
    fields: Fields, name: str, draw: Draw, default: Any = None, among: Collection[Any] | None = None, place: str = ""
) -> Any:
    """Return the value that `fields` has under this name, after drawing its control.

    One that is not `among` these gives way to the default. A setting can have a control in more than one `place`.
    """
    value = fields.get(name)
    if (value is None and (among is not None or name not in fields.values)) or not _is_among(value, among):
        value = default
    key = "-".join([*fields.path.with_suffix("").parts[-3:], name, place])
    control(draw, key, value, lambda new: fields.set(**{name: new}), among)
    return value


def _is_among(value: Any, among: Collection[Any] | None) -> bool:
    if among is None or value is None:
        return True
    return all(chosen in among for chosen in (value if isinstance(value, list) else [value]))


def _distinct(labels: Mapping[Any, str]) -> dict[Any, str]:
    """Return the labels, with a number after any that repeats an earlier one."""
    values: dict[str, Any] = {}
    for value, label in labels.items():
        unique, number = label, 1
        while unique in values:
            number += 1
            unique = f"{label} ({number})"
        values[unique] = value
    return {value: label for label, value in values.items()}
