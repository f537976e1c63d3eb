"""Start runs and show them: which one it is, its steps, its cost, its question, and how it ended."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import streamlit as st

from datavet.approval import Question
from datavet.reports.html import for_a_frame
from datavet.reports.markdown import escaped
from datavet.text.formatting import numeral, shortened
from datavet.text.translation import Language, _, language
from datavet_cli.app.parts.controls import for_the_page
from datavet_cli.app.parts.question import ask
from datavet_cli.app.parts.state import kept
from datavet_cli.app.preferences import Preferences
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.stored.runs import Failure, PageRun, start_run
from datavet_cli.app.wording import DATE_ORDERS, LABELS, TASKS, label_of, worded_for_the_page

Event = dict[str, Any]


def starter(
    root: Path,
    fields: Fields,
    parameters: Mapping[str, Any],
    choices: Preferences,
    files: Mapping[str, str] | None = None,
) -> Callable[[], None]:
    """Return a function that starts the tab's flow, and makes the page show that run."""

    def start() -> None:
        start_run(root, parameters, choices, files or {})
        fields.set(run=None)
        st.rerun()

    return start


def run_button(
    label: str,
    key: str,
    start: Callable[[], None] | None,
    runs: Sequence[PageRun],
    kind: Literal["primary", "secondary"] = "primary",
) -> None:
    """Draw a button that calls `start`. It is disabled without that, and while one of the `runs` is going."""
    is_off, pressed = not start or any(run.is_running for run in runs), f"{key}-pressed"
    # A button's own value is lost if another control interrupts the script before it gets here.
    st.button(label, key, type=kind, disabled=is_off, on_click=st.session_state.update, args=[{pressed: True}])
    if st.session_state.pop(pressed, False) and start:
        start()


def title_of(run: PageRun) -> str:
    """Return the run's number, time, files and options."""
    given = run.parameters
    for name, labels in (("date_order", DATE_ORDERS), ("task", TASKS)):
        if given.get(name) in labels:
            given[name] = _(labels[given[name]])
    given["related"] = ", ".join(Path(path).name for path in given.get("related") or ())
    names = [Path(path).name for path in given.get("paths") or [given["file"]]]
    options = [
        f"{label_of(name)}: {shortened(str(given[name]), 200)}"
        for name in LABELS
        if given.get(name) not in (None, "") and name not in ("hypotheses", "fresh", "sql")
    ]
    first = _("Run {number}", number=run.number)
    return " · ".join([first, f"{run.time:%Y-%m-%d %H:%M}", ", ".join(names), *options, *given.get("about", ())])


def _listed(run: PageRun) -> str:
    state = _("running") if run.is_running else _("done") if run.result else _("failed") if run.ending else _("stopped")
    return f"{shortened(title_of(run), 110)} ({state})"


def watch(
    runs: Sequence[PageRun],
    fields: Fields,
    show: Callable[[PageRun, dict[str, Any]], None],
    is_good: Callable[[dict[str, Any]], object] = bool,
    mend: Callable[[Failure], None] = lambda __: None,
) -> None:
    """Draw the chosen one of these runs, by default the latest. If it has no good result, the last good one follows.

    `show` draws a result, and `mend` the controls that an error names.
    """
    if not runs:
        return
    st.divider()
    by_number = {listed_run.number: listed_run for listed_run in runs}
    run = runs[0]
    if runs[1:]:
        titles = {number: _listed(listed_run) for number, listed_run in by_number.items()}
        run = by_number[kept(fields, "run", partial(st.selectbox, _("Runs")), run.number, titles)]
    _show_run(run, show, mend)
    good = (earlier for earlier in runs if earlier.number < run.number and earlier.result and is_good(earlier.result))
    if not (run.is_running or (run.result and is_good(run.result))) and (last := next(good, None)):
        st.divider()
        st.subheader(_("The last good result"), anchor=False)
        _show_run(last, show, mend)


def _show_run(run: PageRun, show: Callable[[PageRun, dict[str, Any]], None], mend: Callable[[Failure], None]) -> None:
    st.markdown(f"**{escaped(title_of(run))}**")
    if run.is_running:
        _live(run, language())
        return
    ending, events = run.ending or {}, run.events()
    with st.expander(_("What was done")):
        _steps(events)
        for note in (run.result or {}).get("notes", ()):
            st.caption(for_the_page(note))
    _warnings_and_cost(events)
    if "result" in ending:
        show(run, ending["result"])
    elif failure := run.failure:
        st.error(f"{_('The run failed.')} {for_the_page(failure.message)}")
        mend(failure)
    else:
        st.info(_("The run was stopped. Start it again, and finished steps are reused."))


@st.fragment(run_every=1)
def _live(run: PageRun, page_language: Language) -> None:
    """Redraw the progress every second. Streamlit runs this outside the page's script, so it sets the language."""
    if not run.is_running:
        st.rerun()
    with worded_for_the_page(page_language):
        events = run.events()
        question = Question.model_validate(events[-1]["question"]) if events and "question" in events[-1] else None
        if question and not run.decision_file(question.round).exists():
            _warnings_and_cost(events)
            ask(run, question)
        else:
            # Leaving a status's own `with` block would tick it as complete.
            with st.status(_("Working…"), expanded=True).container():
                _steps(events)
            _warnings_and_cost(events)
        st.button(_("Stop"), f"stop-{run.key}", on_click=run.stop)


def _steps(events: list[Event]) -> None:
    shown = (event for event in events if not (event["cached"] or event["warning"] or "question" in event))
    st.text("\n".join(f"      · {event['text']}" if event["detail"] else _(event["text"]) for event in shown))


def _warnings_and_cost(events: list[Event]) -> None:
    for text in dict.fromkeys(event["text"] for event in events if event["warning"]):
        st.warning(for_the_page(text))
    if usage := next((event["usage"] for event in reversed(events) if event["usage"]), None):
        cost = _("unknown") if usage["cost"] is None else f"US$ {numeral(usage['cost'], '.4f')}"
        st.caption(escaped(_("Model calls: {calls}. Cost so far: {cost}.", calls=usage["model_calls"], cost=cost)))


def downloads(run: PageRun, labels: Mapping[str, str], archive: str = "") -> None:
    """Draw a button for each of these files that the run has, and for all as one `archive` with this label.

    Each download is named after the run's file.
    """
    stem = run.file.stem if run.file else _("answer")
    with st.container(horizontal=True):
        if archive:
            name = f"{stem}-{run.folder.parent.name}.zip"
            st.download_button(archive, run.archive, name, key=f"{run.key}-archive", on_click="ignore")
        for name, label in labels.items():
            if (path := run.out / name).exists():
                st.download_button(label, path.read_bytes, f"{stem}-{name}", key=f"{run.key}-{name}", on_click="ignore")


def report(run: PageRun) -> None:
    st.iframe(for_a_frame((run.out / "report.html").read_text(encoding="utf-8")), height=900)
