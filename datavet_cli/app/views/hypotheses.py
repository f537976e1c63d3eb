"""The form for a hypothesis of one's own."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from datavet.errors import DatavetError
from datavet.readiness.proven import with_proven_repairs
from datavet.reports.markdown import escaped
from datavet.research.arrangement import expected_errors
from datavet.research.hypotheses.variables import MOST_LABELS
from datavet.research.request import StudyRequest, check_inputs
from datavet.research.sealing import load
from datavet.research.stating import HypothesisOptions, words_of
from datavet.storage.blobs import blobs_kept_in
from datavet.storage.scratch import scratch_folder
from datavet.tables.options import read_options
from datavet.tables.stored import read_input, type_table
from datavet.text.formatting import listed
from datavet.text.translation import N_, Language, _, language
from datavet_cli.app.parts.controls import for_the_page
from datavet_cli.app.parts.reading import Preview, options_in
from datavet_cli.app.parts.state import kept
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.stored.uploads import Upload
from datavet_cli.app.wording import label_of, worded_for_the_page

FIELDS = {
    "outcome": N_("Outcome"),
    "exposure": N_("Exposure"),
    "event": N_("The value that counts as the event (`event`)"),
    "order": N_("Or all values, lowest first (`order`)"),
    "contrast": N_("Two groups: the first against the second (`contrast`)"),
    "where": N_("Only the rows where (`where`)"),
    "adjust_for": N_("Allow for"),
    "by": N_("Does the association differ by (`by`)"),
    "categorical": N_("Numbers that are labels (`categorical`)"),
    "duration": N_("Time until the event (`duration`)"),
    "offset": N_("Time or population at risk (`offset`)"),
    "before": N_("Earlier measurement (`before`)"),
    "weights": N_("Sampling weights (`weights`)"),
    "frequency": N_("Cases in each row (`frequency`)"),
    "cluster": N_("Errors clustered by (`cluster`)"),
    "family": N_("Kind of outcome (`family`)"),
    "shape": N_("Allow a curve"),
    "direction": N_("Expected direction"),
    "smallest_effect": N_("Smallest effect that matters (`smallest_effect`)"),
    "missing": N_("Rows with a missing value (`missing`)"),
    "statement": N_("In your own words (`statement`)"),
    "random": N_("Own random effects (`random`)"),
    "gls": N_("Generalised least squares (`gls`)"),
    "randomised": N_("The exposure was randomised"),
    "primary": N_("Primary hypothesis"),
    "sensitivity": N_("Only a sensitivity analysis (`sensitivity`)"),
}
"""The label of each key's control. A key's options depend on the keys before it."""
WORDS = {
    "positive": N_("Higher"),
    "negative": N_("Lower"),
    "gaussian": N_("A quantity"),
    "binomial": N_("Yes or no"),
    "poisson": N_("A count"),
    "ordinal": N_("Ordered levels"),
    "lognormal": N_("A skewed positive quantity"),
    "drop": N_("Leave them out"),
    "impute": N_("Impute the values"),
}
EXAMPLE_CONDITION = "age >= 18 and sex = 'f'"
NO_SPLIT = {"group": None, "time": None, "independent": False}
IN_WORDS = ("direction", "family", "missing")
MOST_CELLS_READ_UNASKED = 200_000


@st.cache_resource(max_entries=3, ttl=600, show_spinner=False)
def _read(path: Path, given: dict[str, Any], split: dict[str, Any], page_language: Language) -> HypothesisOptions:
    """The table is read and repaired as a run would. The copies on disk are deleted at once."""
    with worded_for_the_page(page_language), scratch_folder() as scratch, blobs_kept_in(scratch):
        options, request = read_options(**given), StudyRequest(**split)
        check_inputs((text := read_input(path, options).text).cells, request)
        errors = expected_errors(table := type_table(text, options), request)
        repaired = with_proven_repairs(table, table.file.path, dict(errors).values()).table
        return HypothesisOptions(load(repaired.file), errors, is_detected=not request.sets_the_errors)


def outcomes_of(upload: Upload, preview: Preview) -> list[str]:
    """Return the columns that a study can explain. Of a large table, only the profile is looked at."""
    typed = [
        column.name
        for column in preview.profile.columns
        if column.distinct > 1 and not column.type.startswith(("date", "time"))
    ]
    if _is_large(preview):
        return typed
    try:
        possible = _read(upload.file, options_in(upload.fields.values), NO_SPLIT, language()).columns("outcome", {})
    except DatavetError:
        # The form says why.
        return []
    return [name for name in typed if name in possible]


def _is_large(preview: Preview) -> bool:
    return preview.profile.rows * len(preview.columns) > MOST_CELLS_READ_UNASKED


def own_hypotheses(upload: Upload, preview: Preview, split: dict[str, Any]) -> tuple[list[dict[str, Any]], bool]:
    """Return the visitor's hypotheses, and whether a run would take them, after drawing them and the form for another.

    `split` has the run's `group`, `time` and `independent`.
    """
    stated: list[dict[str, Any]] = upload.fields.get("stated", [])
    on_change: Any = "rerun" if _is_large(preview) else "ignore"
    with st.expander(label_of("hypotheses"), bool(stated), key=f"{upload.key}-own", on_change=on_change) as section:
        if section.open is False and not stated:
            return stated, False
        st.caption(_("Hypotheses that you state before you look are tested on all rows."))
        try:
            with st.spinner(_("Reading the file")):
                options = _read(upload.file, options_in(upload.fields.values), split, language())
        except DatavetError as error:
            st.error(for_the_page(str(error)))
            return stated, False
        refusals = [options.refusal(hypothesis) for hypothesis in stated]
        for at, (hypothesis, refusal) in enumerate(zip(stated, refusals, strict=True)):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(escaped(_in_words(hypothesis)))
                rest = partial(upload.fields.set, stated=[*stated[:at], *stated[at + 1 :]])
                st.button(_("Remove"), f"{upload.key}-remove-{at}", on_click=rest, type="tertiary")
            if refusal:
                st.error(for_the_page(refusal))
        new = _Form(options, draft := upload.form("hypothesis")).draw()
        if st.button(_("Add this hypothesis"), f"{upload.key}-add", disabled=not _shown_as_planned(new, options)):
            others = [
                {key: value for key, value in hypothesis.items() if key != "primary" or "primary" not in new}
                for hypothesis in stated
            ]
            upload.fields.set(stated=[*others, new])
            draft.path.unlink(missing_ok=True)
            st.rerun()
    return stated, not any(refusals)


def _shown_as_planned(stated: dict[str, Any], options: HypothesisOptions) -> bool:
    """Return whether the hypothesis can be tested, after showing its test, or else what it still needs."""
    if "outcome" not in stated or not ("exposure" in stated or "before" in stated):
        return False
    try:
        planned = options.planned(stated)
    except DatavetError as error:
        st.warning(for_the_page(str(error)))
        return False
    st.caption(escaped(f"{planned.in_words()} {planned.method}."))
    return True


def _in_words(stated: dict[str, Any]) -> str:
    def said(key: str, value: Any) -> str:
        label = _(FIELDS[key]).partition(" (`")[0]
        if value is True or value == [] or key == "shape":
            return label
        value = _(WORDS[value]) if key in IN_WORDS else value
        return f"{label}: {listed(value, 30) if isinstance(value, list) else value}"

    return " · ".join(said(key, value) for key, value in stated.items())


class _Form:
    """Each control adds its key to `stated`, in the order of `FIELDS`, wherever on the page it stands."""

    def __init__(self, options: HypothesisOptions, draft: Fields) -> None:
        self._options, self._draft, self.stated = options, draft, dict[str, Any]()

    def draw(self) -> dict[str, Any]:
        """Return the hypothesis that the controls state."""
        (left, right), terms, subset = st.columns(2), st.columns(3), st.columns(3)
        flags = st.container(horizontal=True)
        has_a_design = kept(self._draft, "design", partial(st.toggle, _("Study design")), False)
        self._pair(left, right, has_a_design)
        self._text(subset[0], "where", placeholder=EXAMPLE_CONDITION)
        self._several(terms[0], "adjust_for", self._columns("adjust_for"))
        self._one(terms[1], "by", self._columns("by"))
        self._several(terms[2], "categorical", self._columns("categorical"))
        if has_a_design:
            designs = ("duration", "offset", "before", "weights", "frequency", "cluster")
            for place, key in zip([*st.columns(3), *st.columns(3)], designs, strict=True):
                self._one(place, key, self._columns(key))
        self._word(subset[1], "family", _("As the values suggest"))
        self._flag(flags, "shape", "curve")
        self._word(subset[2], "direction", _("None"))
        if has_a_design:
            smallest, missing, statement = st.columns(3, vertical_alignment="bottom")
            self._smallest_effect(smallest)
            self._word(missing, "missing", _("By default, left out"))
            self._text(statement, "statement")
            self._dependence(st.container(horizontal=True), st.container())
        for key in ("randomised", "primary", "sensitivity"):
            self._flag(flags, key)
        return self.stated

    def _pair(self, left: Any, right: Any, with_rare: bool) -> None:
        """Draw the outcome, the exposure and their values. An identifier, or one of many values, is a rare choice."""
        self._one(left, "outcome", self._columns("outcome"), placeholder=_("Choose a column"))
        exposures = [
            name for name in self._columns("exposure") if with_rare or not self._options.is_an_identifier(name)
        ]
        self._one(right, "exposure", exposures, placeholder=_("Choose a column"))

        def values(key: str) -> list[str]:
            found = self._options.values(key, self.stated)
            return found if with_rare or len(found) <= MOST_LABELS else []

        if events := values("event"):
            self._one(left, "event", events, of=self.stated["outcome"])
        if len(levels := values("order")) > 2 or (levels and with_rare):
            self._several(left, "order", levels, of=self.stated["outcome"])
        if groups := values("contrast"):
            self._several(right, "contrast", groups, of=self.stated["exposure"], max_selections=2)

    def _dependence(self, flags: Any, slopes: Any) -> None:
        self._flag(flags, "random", [])
        if "random" in self.stated:
            lists = self._options.accepted("random", [[name] for name in self._columns("random")], self.stated)
            draw = partial(slopes.multiselect, _("Random slopes"), placeholder=_("None: only an intercept"))
            self.stated["random"] = kept(self._draft, "slopes", draw, [], [name for [name] in lists])
        self._flag(flags, "gls")

    def _smallest_effect(self, place: Any) -> None:
        is_possible = self._options.accepted("smallest_effect", [2.0], self.stated)
        hint = _("A difference, or a ratio above 1.")
        draw = partial(place.number_input, _(FIELDS["smallest_effect"]), 0.0, None, None, format="%g", help=hint)
        size = kept(self._draft, "smallest_effect", partial(draw, disabled=not is_possible))
        self._state("smallest_effect", is_possible and size)

    def _columns(self, key: str) -> list[str]:
        return self._options.columns(key, self.stated)

    def _state(self, key: str, value: Any) -> None:
        if value:
            self.stated[key] = value

    def _choice(self, widget: Callable[..., Any], key: str, among: Collection[str], of: str, unset: Any) -> None:
        draw = partial(widget, _(FIELDS[key]), disabled=not among)
        self._state(key, kept(self._draft, f"{key}-{of}", draw, unset, among))

    def _one(self, place: Any, key: str, among: Collection[str], of: str = "", **more: Any) -> None:
        self._choice(partial(place.selectbox, index=None, **{"placeholder": _("None"), **more}), key, among, of, None)

    def _several(self, place: Any, key: str, among: Collection[str], of: str = "", **more: Any) -> None:
        self._choice(partial(place.multiselect, placeholder=_("None"), **more), key, among, of, [])

    def _word(self, place: Any, key: str, placeholder: str) -> None:
        words = self._options.accepted(key, words_of(key), self.stated)
        reason = None if words else self._reason(key, words_of(key)[0])
        self._one(place, key, {word: _(WORDS[word]) for word in words}, placeholder=placeholder, help=reason)

    def _flag(self, place: Any, key: str, value: Any = True) -> None:
        is_possible = bool(self._options.accepted(key, [value], self.stated))
        reason = None if is_possible else self._reason(key, value)
        draw = partial(place.checkbox, _(FIELDS[key]), disabled=not is_possible, help=reason)
        # A box that cannot be ticked shows no tick, whatever it had before.
        if kept(self._draft, key if is_possible else f"{key}-unavailable", draw, False):
            self.stated[key] = value

    def _reason(self, key: str, value: Any) -> str:
        return for_the_page(self._options.refusal({**self.stated, key: value}) or "")

    def _text(self, place: Any, key: str, **more: Any) -> None:
        self._state(key, kept(self._draft, key, partial(place.text_input, _(FIELDS[key]), **more), "").strip())
