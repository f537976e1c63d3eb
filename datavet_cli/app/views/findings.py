"""A readiness run's findings, each with the buttons that decide it."""

from collections.abc import Iterator, Sequence
from functools import partial

import streamlit as st

from datavet.db.contents import digest
from datavet.readiness.choices.records import Choices
from datavet.readiness.findings import USER, Finding
from datavet.readiness.policy import twins_of
from datavet.readiness.report.verdict import JudgedFinding
from datavet.reports.markdown import escaped, table
from datavet.text.formatting import numeral, shown
from datavet.text.translation import N_, _
from datavet_cli.app.parts import reading
from datavet_cli.app.parts.controls import for_the_page, paged
from datavet_cli.app.stored.runs import PageRun
from datavet_cli.app.stored.uploads import Upload

STATES = {"open": ("orange", N_("Your decision")), "fixed": ("green", N_("Fixed")), "noted": ("gray", N_("Noted"))}
ON_A_PAGE = 20


def state_of(judged: JudgedFinding) -> str:
    return _("Refused") if judged.finding.refused else _(STATES[judged.outcome.state][1])


def show(upload: Upload, run: PageRun, findings: Sequence[JudgedFinding], used: Choices, sheets: list[str]) -> None:
    """Draw the findings. `used` holds the choices that the run was given."""
    if not findings:
        return
    states = [judged.outcome.state for judged in findings]
    # The labels hold no counts, since a control whose labels change with each decision would lose its value.
    names = {state: _(text) for state, (__, text) in STATES.items()}
    st.caption(" · ".join(f"{names[state]}: {numeral(states.count(state))}" for state in names if state in states))
    left, right = st.columns(2)
    wanted = left.pills(
        _("Show only"), list(names), selection_mode="multi", format_func=names.__getitem__, key=f"{run.key}-states"
    )
    text = right.text_input(_("Search by column or kind"), key=f"{run.key}-search").strip().casefold()
    matching = [
        judged
        for judged in findings
        if (not wanted or judged.outcome.state in wanted) and text in f"{judged.title} {judged.finding.key}".casefold()
    ]
    if not matching:
        st.caption(_("No finding matches."))
    chosen = upload.choices
    found = [judged.finding for judged in findings]
    _decide_together(upload, [judged for judged in matching if chosen.accepts(judged.finding) is None], run.key)
    for judged in paged(matching, f"{run.key}-findings", ON_A_PAGE):
        key = f"{run.key}-finding-{digest(judged.finding.suffixed_key)[:12]}-{judged.finding.is_new}"
        with st.container(border=True, gap="xsmall", key=key):
            _describe(judged)
            if judged.is_open:
                reading.controls_named_in([judged.finding.advice], upload, sheets, key)
            _buttons(upload, judged, twins_of(judged.finding, found), chosen, used, key)


def _decide_together(upload: Upload, undecided: list[JudgedFinding], key: str) -> None:
    """Draw the buttons that accept or refuse all the open offers among these, if there are several."""
    offers = [
        judged.finding for judged in undecided if judged.is_open and any(accepts for __, accepts in _offered(judged))
    ]
    if len(offers) > 1:
        with st.container(horizontal=True):
            for name, label, accepts in (
                ("accept", _("Accept these {count} offers", count=numeral(len(offers))), True),
                ("refuse", _("Refuse these {count} offers", count=numeral(len(offers))), False),
            ):
                st.button(label, f"{key}-{name}", on_click=partial(_decide, upload, offers, accepts))


def _describe(judged: JudgedFinding) -> None:
    finding, outcome = judged.finding, judged.outcome
    where = f" · {escaped(finding.column)}" if finding.column else ""
    badge = f":{STATES[outcome.state][0]}-badge[{state_of(judged)}]"
    st.markdown(f"**{judged.title}{where}** {badge}\n\n{for_the_page(finding.evidence)}")
    changed = [(change.before, change.after) for change in judged.changes if change.column]
    if pairs := finding.preview if outcome.state != "fixed" else changed:
        st.markdown(table([_("Before"), _("After")], [list(map(shown, pair)) for pair in pairs]))
    elif cells := [example for example in finding.examples if example is not None]:
        st.caption(escaped(_("For example {examples}.", examples=", ".join(map(shown, cells[:6])))))
    st.caption(for_the_page(outcome.explanation))


def _offered(judged: JudgedFinding) -> Iterator[tuple[str, bool]]:
    """Yield each button's label, and whether it accepts the finding."""
    finding = judged.finding
    if finding.stated or finding.is_unavoidable or (finding.traits.concern == "encoding" and not finding.refused):
        return
    if finding.refused:
        if finding.has_a_repair and finding.settled_by == USER:
            yield _("Accept after all"), True
    elif judged.outcome.state == "fixed":
        if finding.has_a_repair:
            yield _("Undo"), False
    elif finding.has_a_repair:
        accept, refuse = finding.traits.buttons
        yield _(accept), True
        if judged.is_open:
            yield _(refuse), False
    elif judged.is_open:
        yield _("I have looked into it"), False


def _decide(upload: Upload, findings: list[Finding], accepts: bool) -> None:
    upload.choose(upload.choices.deciding(findings, accepts))


def _buttons(
    upload: Upload, judged: JudgedFinding, twins: list[Finding], chosen: Choices, used: Choices, key: str
) -> None:
    """Draw a finding's buttons. They also decide its `twins`, whose repair is the same."""
    finding = judged.finding
    with st.container(horizontal=True, vertical_alignment="center"):
        if (now := chosen.accepts(finding)) != used.accepts(finding):
            pending = {
                True: _("Accepted for the next run"),
                False: _("Refused for the next run"),
                None: _("Open again in the next run"),
            }
            st.markdown(f":blue-badge[{pending[now]}]", width="content")
            if (back := chosen.with_word_of(used, twins)) != chosen:
                st.button(_("Take back"), f"{key}-back", on_click=partial(upload.choose, back), type="tertiary")
            return
        for label, accepts in _offered(judged):
            st.button(label, f"{key}-{accepts}", on_click=partial(_decide, upload, twins, accepts))
