"""The form for a hypothesis of one's own."""

from functools import partial
from typing import Any

import streamlit as st

from datavet.reports.markdown import escaped
from datavet.text.formatting import listed
from datavet.text.translation import N_, _
from datavet_cli.app.parts.reading import Preview
from datavet_cli.app.stored.uploads import Upload
from datavet_cli.app.wording import label_of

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
        new = _form(preview, f"{upload.key}-hypothesis-{len(stated)}")
        is_whole = new.get("outcome") and (new.get("exposure") or new.get("before"))
        if st.button(_("Add this hypothesis"), f"{upload.key}-add", disabled=not is_whole):
            others = [
                {key: value for key, value in hypothesis.items() if key != "primary" or "primary" not in new}
                for hypothesis in stated
            ]
            upload.fields.set(stated=[*others, new])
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


def _form(preview: Preview, key: str) -> dict[str, Any]:
    names, new, none = preview.columns, dict[str, Any](), dict[str, Any](placeholder=_("None"))
    left, right = st.columns(2)
    new["outcome"] = left.selectbox(
        _(FIELDS["outcome"]), names, None, key=f"{key}-outcome", placeholder=_("Choose a column")
    )
    new["exposure"] = right.selectbox(
        _(FIELDS["exposure"]), names, None, key=f"{key}-exposure", placeholder=_("Choose a column")
    )
    if values := preview.labels.get(new["outcome"]):
        own = f"{key}-{new['outcome']}"
        new["event"] = left.selectbox(_(FIELDS["event"]), values, None, key=f"{own}-event", **none)
        if len(values) > 2:
            new["order"] = left.multiselect(_(FIELDS["order"]), values, key=f"{own}-order", **none)
    if values := preview.labels.get(new["exposure"]):
        label = _(FIELDS["contrast"])
        new["contrast"] = right.multiselect(label, values, max_selections=2, key=f"{key}-{new['exposure']}", **none)
    left, right = st.columns(2)
    new["adjust_for"] = left.multiselect(_(FIELDS["adjust_for"]), names, key=f"{key}-adjust", **none)
    directions = {direction_name: _(text) for direction_name, text in DIRECTIONS.items()}
    new["direction"] = right.selectbox(
        _(FIELDS["direction"]),
        list(directions),
        None,
        format_func=directions.__getitem__,
        key=f"{key}-direction",
        **none,
    )
    with st.container(horizontal=True):
        new["primary"] = st.checkbox(_(FIELDS["primary"]), key=f"{key}-primary")
        new["randomised"] = st.checkbox(_(FIELDS["randomised"]), key=f"{key}-randomised")
        new["shape"] = "curve" if st.checkbox(_(FIELDS["shape"]), key=f"{key}-curve") else None
        has_a_design = st.toggle(_("Study design"), key=f"{key}-design")
    places = [*st.columns(3), *st.columns(3)] if has_a_design else []
    for place, (name, label) in zip(places, DESIGN.items(), strict=False):
        new[name] = place.selectbox(_(label), names, None, key=f"{key}-{name}-design", **none)
    return {name: value for name, value in new.items() if value}
