"""A readiness run's findings, each with the buttons that decide it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from datavet.db.contents import digest
from datavet.readiness.choices.records import Choices
from datavet.readiness.findings import Finding
from datavet.readiness.policy import twins_of
from datavet.readiness.report.buttons import Button, bulk_buttons, buttons_of, taken_back
from datavet.readiness.report.groups import columns_of, grouped, title_of
from datavet.readiness.report.verdict import JudgedFinding
from datavet.reports.markdown import escaped, table
from datavet.text.formatting import listed, numeral, shown
from datavet.text.messages import settings_of
from datavet.text.translation import N_, _, language
from datavet_cli.app.parts import reading
from datavet_cli.app.parts.controls import for_the_page, paged
from datavet_cli.app.stored.runs import PageRun
from datavet_cli.app.stored.uploads import Upload

STATES = {"open": ("orange", N_("Your decision")), "fixed": ("green", N_("Fixed")), "noted": ("gray", N_("Noted"))}
ON_A_PAGE = 20
NAMED_COLUMNS = 12
SPLITS = ("group", "time")


class Recorded(NamedTuple):
    """The choices that a run was given, and the findings that came of them."""

    choices: Choices
    findings: Sequence[JudgedFinding]
    split: dict[str, str | None]


def split_in(values: Mapping[str, Any]) -> dict[str, str | None]:
    return {name: values.get(name) for name in SPLITS}


def advised_splits(finding: Finding) -> list[str]:
    return [name for name in settings_of(finding.advice) if name in SPLITS]


def state_of(judged: JudgedFinding) -> str:
    finding, outcome = judged.finding, judged.outcome
    if not finding.refused:
        return _(STATES[outcome.state][1])
    if finding.traits.masks and not outcome.is_masked:
        return _("Unmasked")
    return _("Used") if finding.is_about_use and outcome.is_used else _("Refused")


def show(
    upload: Upload, run: PageRun, findings: Sequence[JudgedFinding], recorded: Recorded, sheets: list[str]
) -> None:
    """Draw the findings, as the latest choices leave them."""
    if not findings:
        return
    states = [judged.outcome.state for judged in findings]
    # The labels hold no counts, since a control whose labels change with each decision would lose its value.
    names = {state: _(text) for state, (__, text) in STATES.items()}
    st.caption(" · ".join(f"{names[state]}: {numeral(states.count(state))}" for state in names if state in states))
    left, right = st.columns(2)
    wanted = left.pills(
        _("Show only"),
        list(names),
        selection_mode="multi",
        format_func=names.__getitem__,
        key=f"{run.key}-states-{language()}",
    )
    text = right.text_input(_("Search by column or kind"), key=f"{run.key}-search").strip().casefold()
    matching = [
        judged
        for judged in findings
        if (not wanted or judged.outcome.state in wanted) and text in f"{judged.title} {judged.finding.key}".casefold()
    ]
    if not matching:
        st.caption(_("No finding matches."))
    _bulk_buttons(upload, matching, findings, f"{run.key}-all")
    # A finding stays in the group that it had in the run, so that it keeps its place while the visitor decides it.
    standings = {judged.finding.suffixed_key: judged.standing[:2] for judged in recorded.findings}

    def standing(judged: JudgedFinding) -> tuple[str, ...]:
        return standings.get(judged.finding.suffixed_key, (judged.title,))

    def card(judged: JudgedFinding) -> None:
        key = f"{run.key}-finding-{digest(judged.finding.suffixed_key)[:12]}-{judged.finding.is_new}"
        with st.container(border=True, gap="xsmall", key=key):
            _describe(judged)
            if judged.is_open:
                reading.controls_named_in([judged.finding.advice], upload, sheets, key)
            with st.container(horizontal=True, vertical_alignment="center"):
                if not judged.finding.refused:
                    _split_button(upload, judged.finding, recorded, key)
                _buttons(upload, judged, findings, recorded, key)

    groups = grouped(matching, standing, lambda judged: judged.finding.column)
    for group in paged(groups, f"{run.key}-findings", ON_A_PAGE):
        if len(group) == 1:
            card(group[0])
            continue
        key = f"{run.key}-group-{digest(*standing(group[0]))[:12]}"
        with st.container(border=True, gap="xsmall", key=key):
            _describe_group(group)
            if len(groups) > 1:
                _bulk_buttons(upload, group, findings, key)
            with st.expander(_("See or decide each column"), key=f"{key}-each"):
                for judged in paged(group, f"{key}-pages", ON_A_PAGE):
                    card(judged)


def _bulk_buttons(upload: Upload, among: Sequence[JudgedFinding], findings: Sequence[JudgedFinding], key: str) -> None:
    chosen = upload.choices
    if together := bulk_buttons([judged for judged in among if chosen.accepts(judged.finding) is None], findings):
        with st.container(horizontal=True):
            for button in together:
                st.button(button.label, f"{key}-{button.accepts}", on_click=partial(_press, upload, button))


def _describe_group(group: Sequence[JudgedFinding]) -> None:
    """Draw its title, how many findings are in each state, its columns, and the first finding's evidence."""
    states = Counter((STATES[judged.outcome.state][0], state_of(judged)) for judged in group)
    badges = " ".join(f":{colour}-badge[{state}: {numeral(count)}]" for (colour, state), count in states.items())
    st.markdown(f"**{title_of(group)}** {badges}\n\n{escaped(listed(columns_of(group), NAMED_COLUMNS))}")
    first = group[0]
    st.caption(for_the_page(f"{first.finding.column}: {first.finding.evidence} {first.outcome.explanation}"))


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


def _split_button(upload: Upload, finding: Finding, recorded: Recorded, key: str) -> None:
    """Draw the button for the split that a finding advises. A run has one kind of split, so it clears the other."""
    for setting in advised_splits(finding):
        if upload.fields.get(setting) == finding.column:
            back = partial(upload.fields.set, **recorded.split)
            st.button(_("Take back"), f"{key}-{setting}-back", on_click=back, type="tertiary")
        else:
            split = dict.fromkeys(SPLITS) | {setting: finding.column}
            label = _("Set {option}", option=f"--{setting} {finding.column}")
            st.button(escaped(label), f"{key}-{setting}", on_click=partial(upload.fields.set, **split))


def _press(upload: Upload, button: Button) -> None:
    upload.choose(button.pressed(upload.choices))


def _buttons(
    upload: Upload, judged: JudgedFinding, findings: Sequence[JudgedFinding], recorded: Recorded, key: str
) -> None:
    """Draw a finding's buttons, or the one that takes back what was decided on it since the run."""
    finding, chosen = judged.finding, upload.choices
    now, column = chosen.accepts(finding), finding.column
    is_masked_anew = finding.traits.masks and chosen.unmasks(column) != recorded.choices.unmasks(column)
    if is_masked_anew or now != recorded.choices.accepts(finding):
        pending = {
            True: _("Accepted for the next run"),
            False: _("Refused for the next run"),
            None: _("Open again in the next run"),
        }
        # To accept a leak is to leave its column out, so those words would mislead.
        text = _("Decided for the next run") if finding.is_about_use and now is not None else pending[now]
        st.markdown(f":blue-badge[{text}]", width="content")
        twins = twins_of(finding, [other.finding for other in findings])
        if (back := taken_back(twins, chosen, recorded.choices, recorded.findings)) != chosen:
            st.button(_("Take back"), f"{key}-back", on_click=partial(upload.choose, back), type="tertiary")
            return
    for button in buttons_of(judged, findings):
        st.button(button.label, f"{key}-{button.accepts}-{button.sets_use}", on_click=partial(_press, upload, button))
