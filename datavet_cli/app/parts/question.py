"""A research run's question: which hypotheses to test."""

from functools import partial

import streamlit as st

from datavet.approval import Decision, Question
from datavet.db.contents import digest
from datavet.text.translation import _
from datavet_cli.app.parts.controls import for_the_page
from datavet_cli.app.parts.state import kept
from datavet_cli.app.sidebar import typed_keys
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.stored.runs import PageRun


def ask(run: PageRun, question: Question) -> None:
    key = f"{run.key}-{question.round}"
    st.write(for_the_page(question.text))
    fields = Fields(run.folder / f"answer-{question.round}-{digest(*question.choices)[:12]}.json")
    ticked = []
    for at, text in enumerate(question.choices, 1):
        box = partial(st.checkbox, f"**{at}** · {for_the_page(text)}")
        if kept(fields, f"ticked-{at}", box, at not in question.unticked):
            ticked.append(at)
    left, right = st.columns([1, 2])
    draw = partial(left.selectbox, _("Primary hypothesis"), index=None, placeholder=_("As proposed"))
    primary = kept(fields, "primary", draw, among=ticked)
    note = kept(fields, "note", partial(right.text_input, _("If you want others, what should they be about?")), "")
    right.caption(for_the_page(question.actions["regenerate"]))
    answers = {
        _("Test these"): Decision(choice="approve", numbers=tuple(ticked), primary=primary),
        _("Propose others"): Decision(choice="regenerate", note=note),
        _("Reject all"): Decision(choice="reject"),
    }
    with st.container(horizontal=True):
        for label, decision in answers.items():
            approves = decision.choice == "approve"
            if st.button(
                label,
                f"{key}-{decision.choice}",
                type="primary" if approves else "secondary",
                disabled=approves and not ticked,
            ):
                run.decide(question.round, decision, typed_keys())
