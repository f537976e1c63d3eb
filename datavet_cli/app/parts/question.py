"""A research run's question: which hypotheses to test."""

import streamlit as st

from datavet.approval import Decision, Question
from datavet.text.translation import _
from datavet_cli.app.parts.controls import for_the_page
from datavet_cli.app.stored.runs import PageRun


def ask(run: PageRun, question: Question) -> None:
    key = f"{run.key}-{question.round}"
    st.write(for_the_page(question.text))
    ticked = [
        at
        for at, text in enumerate(question.choices, 1)
        if st.checkbox(f"**{at}** · {for_the_page(text)}", True, f"{key}-{at}")
    ]
    left, right = st.columns([1, 2])
    primary = left.selectbox(_("Primary hypothesis"), ticked, None, key=f"{key}-primary", placeholder=_("As proposed"))
    note = right.text_input(_("If you want others, what should they be about?"), key=f"{key}-note")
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
                run.decide(question.round, decision)
