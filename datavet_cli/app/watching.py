"""Show a run on the page: its steps, its cost, its question, and how it ended."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from datavet.approval import Decision, Question
from datavet.reports.markdown import escaped
from datavet.text.translation import Language, _, language, use_language
from datavet_cli.app.choices import Choices
from datavet_cli.app.runs import PageRun, latest_run, start_run

Event = dict[str, Any]


def run_button(visitor: Path, flow: str, label: str, parameters: Mapping[str, Any] | None, choices: Choices) -> None:
    """Draw the button that starts the flow. It is disabled while `parameters` is None or a run is going."""
    run = latest_run(visitor, flow)
    off = parameters is None or bool(run and run.is_running)
    if st.button(label, f"run-{flow}", type="primary", disabled=off) and parameters:
        start_run(visitor, flow, parameters, choices)
        st.rerun()


def watch(visitor: Path, flow: str, show: Callable[[PageRun, dict[str, Any]], None]) -> None:
    """Draw the visitor's latest run of this flow. `show` draws its result once it has one."""
    if not (run := latest_run(visitor, flow)):
        return
    st.divider()
    if run.is_running:
        _live(run, language())
        return
    ending, events = run.ending or {}, run.events()
    with st.expander(_("What was done")):
        _steps(events)
    _warnings_and_cost(events)
    if "result" in ending:
        show(run, ending["result"])
    elif ending:
        st.error(f"{_('The run failed.')} {escaped(ending['error'])}")
    else:
        st.info(_("The run was stopped. Start it again, and finished steps are reused."))


@st.fragment(run_every=1)
def _live(run: PageRun, page_language: Language) -> None:
    """Redraw the progress every second. Streamlit runs this outside the page's script, so it sets the language."""
    if not run.is_running:
        st.rerun()
    with use_language(page_language):
        _progress(run)


def _progress(run: PageRun) -> None:
    events = run.events()
    question = Question.model_validate(events[-1]["question"]) if events and "question" in events[-1] else None
    if question and not run.decision_file(question.round).exists():
        _ask(run, question)
    else:
        with st.status(_("Working…"), expanded=True):
            _steps(events)
        _warnings_and_cost(events)
    st.button(_("Stop"), f"stop-{run.folder.parent.name}", on_click=run.stop)


def _steps(events: list[Event]) -> None:
    shown = (each for each in events if not (each["cached"] or each["warning"] or "question" in each))
    st.text("\n".join(f"      · {each['text']}" if each["detail"] else _(each["text"]) for each in shown))


def _warnings_and_cost(events: list[Event]) -> None:
    for text in dict.fromkeys(each["text"] for each in events if each["warning"]):
        st.warning(escaped(text))
    if usage := next((each["usage"] for each in reversed(events) if each["usage"]), None):
        cost = _("unknown") if usage["cost"] is None else f"US$ {usage['cost']:.4f}"
        st.caption(escaped(_("Model calls: {calls}. Cost so far: {cost}.", calls=usage["model_calls"], cost=cost)))


def _ask(run: PageRun, question: Question) -> None:
    st.subheader(_("Which hypotheses should be tested?"))
    st.caption(
        _("They are tested once, on rows that nothing has looked at. Each further test makes all harder to confirm.")
    )
    _warnings_and_cost(run.events())
    key = f"{run.folder.name}-{question.round}"
    ticked = [at for at, text in enumerate(question.choices, 1) if st.checkbox(escaped(text), True, f"{key}-{at}")]
    note = st.text_input(_("If you want others, what should they be about?"), key=f"{key}-note")
    answers = {
        _("Test these"): Decision(choice="approve", numbers=tuple(ticked)),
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


def downloads(run: PageRun, labels: Mapping[str, str]) -> None:
    with st.container(horizontal=True):
        for name, label in labels.items():
            st.download_button(
                label, (run.out / name).read_bytes, name, key=f"{run.folder.parent.name}-{name}", on_click="ignore"
            )


def report(run: PageRun) -> None:
    st.iframe((run.out / "report.html").read_text(encoding="utf-8"), height=900)
