"""The form for a hypothesis of one's own."""

from collections.abc import Collection
from functools import partial
from typing import Any

import streamlit as st

from datavet.reports.markdown import escaped
from datavet.text.formatting import listed
from datavet.text.translation import N_, _
from datavet_cli.app.parts.reading import Preview
from datavet_cli.app.parts.state import kept
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.stored.uploads import Upload
from datavet_cli.app.wording import label_of, translated

FIELDS = {
    "outcome": N_("Outcome"),
    "exposure": N_("Exposure"),
    "event": N_("The value that counts as the event (`event`)"),
    "order": N_("Or all values, lowest first (`order`)"),
    "contrast": N_("Two groups: the first against the second (`contrast`)"),
    "adjust_for": N_("Allow for"),
    "direction": N_("Expected direction"),
    "primary": N_("Primary hypothesis"),
    "randomised": N_("The exposure was randomised"),
    "shape": N_("Allow a curve"),
}
DESIGN = {
    "duration": N_("Time until the event (`duration`)"),
    "offset": N_("Time or population at risk (`offset`)"),
    "before": N_("Earlier measurement (`before`)"),
    "weights": N_("Sampling weights (`weights`)"),
    "frequency": N_("Cases in each row (`frequency`)"),
}
DIRECTIONS = {"positive": N_("Higher"), "negative": N_("Lower")}


def own_hypotheses(upload: Upload, preview: Preview) -> list[dict[str, Any]]:
    """Return the hypotheses that the visitor has stated for this file, after drawing them and the form for another."""
    stated: list[dict[str, Any]] = upload.fields.get("stated", [])
    with st.expander(label_of("hypotheses"), expanded=bool(stated)):
        st.caption(_("Hypotheses that you state before you look are tested on all rows."))
        for at, hypothesis in enumerate(stated):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(escaped(_in_words(hypothesis)))
                rest = partial(upload.fields.set, stated=[*stated[:at], *stated[at + 1 :]])
                st.button(_("Remove"), f"{upload.key}-remove-{at}", on_click=rest, type="tertiary")
        new = _form(preview, draft := upload.form("hypothesis"))
        is_whole = new.get("outcome") and (new.get("exposure") or new.get("before"))
        if st.button(_("Add this hypothesis"), f"{upload.key}-add", disabled=not is_whole):
            others = [
                {key: value for key, value in hypothesis.items() if key != "primary" or "primary" not in new}
                for hypothesis in stated
            ]
            upload.fields.set(stated=[*others, new])
            draft.path.unlink(missing_ok=True)
            st.rerun()
    return stated


def _in_words(stated: dict[str, Any]) -> str:
    def said(key: str, value: Any) -> str:
        label = _((FIELDS | DESIGN)[key]).partition(" (`")[0]
        if value is True or key == "shape":
            return label
        value = _(DIRECTIONS[value]) if key == "direction" else value
        return f"{label}: {listed(value, 30) if isinstance(value, list) else value}"

    return " · ".join(said(key, value) for key, value in stated.items())


def _form(preview: Preview, draft: Fields) -> dict[str, Any]:
    names, new = preview.columns, dict[str, Any]()

    def one(place: Any, name: str, among: Collection[str], of: str = "", placeholder: str = "") -> None:
        draw = partial(place.selectbox, _((FIELDS | DESIGN)[name]), index=None, placeholder=placeholder or _("None"))
        new[name] = kept(draft, f"{name}-{of}", draw, among=among)

    def several(place: Any, name: str, among: Collection[str], of: str = "", most: int | None = None) -> None:
        draw = partial(place.multiselect, _(FIELDS[name]), max_selections=most, placeholder=_("None"))
        new[name] = kept(draft, f"{name}-{of}", draw, [], among)

    left, right = st.columns(2)
    one(left, "outcome", names, placeholder=_("Choose a column"))
    one(right, "exposure", names, placeholder=_("Choose a column"))
    if values := preview.labels.get(new["outcome"]):
        one(left, "event", values, of=new["outcome"])
        if len(values) > 2:
            several(left, "order", values, of=new["outcome"])
    if values := preview.labels.get(new["exposure"]):
        several(right, "contrast", values, of=new["exposure"], most=2)
    left, right = st.columns(2)
    several(left, "adjust_for", names)
    one(right, "direction", translated(DIRECTIONS))
    with st.container(horizontal=True):
        for name in ("primary", "randomised", "shape"):
            new[name] = kept(draft, name, partial(st.checkbox, _(FIELDS[name])), False)
        has_a_design = kept(draft, "design", partial(st.toggle, _("Study design")), False)
    new["shape"] = "curve" if new["shape"] else None
    places = [*st.columns(3), *st.columns(3)] if has_a_design else []
    for place, name in zip(places, DESIGN, strict=False):
        one(place, name, names)
    return {name: value for name, value in new.items() if value}
