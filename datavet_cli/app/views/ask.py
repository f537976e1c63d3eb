"""The page's tab for questions. Each run is one turn of a conversation."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from datavet.agents.llm.models import choose_model
from datavet.answering.agents.team import ANALYST
from datavet.answering.outputs import CHART_FILE, PAGE_FILE, TABLE_FILE, prediction_notes
from datavet.answering.report.page import image_uri
from datavet.answering.report.wording import cache_note, cautions_on, citation_text, how_it_was_made, repairs_in
from datavet.answering.saved import SavedAnswer, read_answer
from datavet.answering.script import script_of
from datavet.db.names import distinct_names
from datavet.errors import InputError
from datavet.reports.markdown import escaped
from datavet.text.translation import _, language
from datavet_cli.app.parts import watching
from datavet_cli.app.parts.controls import for_the_page, paged
from datavet_cli.app.parts.reading import options_in, reading_controls
from datavet_cli.app.parts.state import kept
from datavet_cli.app.parts.tables import exact_table
from datavet_cli.app.parts.uploading import files_field
from datavet_cli.app.preferences import Preferences
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.stored.runs import PageRun, runs_in
from datavet_cli.app.wording import label_of

MOST_VOTES = 9


class _Tab:
    """Starts the tab's runs, with its files and options as they are now."""

    def __init__(self, root: Path, choices: Preferences) -> None:
        self.root, self.choices = root, choices
        self.fields, self.runs = Fields(root / "tab.json"), runs_in(root)
        self.has_a_model = _has_a_model(choices)
        self.paths: list[str] = []
        self.options: dict[str, Any] = {}

    def starter(self, parameters: Mapping[str, Any], needs_a_model: bool = True) -> Callable[[], None] | None:
        if not self.paths or (needs_a_model and not self.has_a_model):
            return None
        common = {"paths": self.paths, "out": "out", "language": language()}
        asking = {"max_cost": self.choices.max_cost, **self.options} if needs_a_model else {}
        return watching.starter(self.root, self.fields, {**common, **asking, **parameters}, self.choices)


def show(visitor: Path, choices: Preferences) -> None:
    st.write(_("Ask about your files, and get a table with the query that produced it."))
    tab = _Tab(visitor / "ask", choices)
    if not tab.has_a_model:
        st.info(for_the_page(_("This needs a model. Name one in the sidebar, under --model.")))
    tab.paths = list(map(str, files_field(_("Tables, SQLite databases and documents"), "ask", tab.root)))
    question = kept(tab.fields, "question", partial(st.text_input, label_of("question")), "")
    with st.expander(_("More options")):
        tab.options = _options(tab.fields)
    watching.run_button(_("Answer"), "run-ask", tab.starter({"question": question}), tab.runs)
    watching.watch(tab.runs, tab.fields, partial(_conversation, tab))


def _has_a_model(choices: Preferences) -> bool:
    # The sidebar shows what is wrong with a model's settings.
    with suppress(InputError):
        return choose_model(ANALYST, choices.models.get(ANALYST)) is not None
    return False


def _options(fields: Fields) -> dict[str, Any]:
    """Return the options that are set, after drawing their controls."""
    hint = _("The model sees stand-ins for personal data. Name columns, tables or files, with commas between.")
    unmask = kept(fields, "unmask", partial(st.text_input, label_of("unmask"), help=hint), "")
    hint = _("The model answers this many times, and you get the result that most attempts agree on.")
    votes = kept(fields, "votes", partial(st.number_input, label_of("votes"), 1, MOST_VOTES, help=hint), 1)
    reading_controls(fields, [])
    hint = _("One on each line, as in sales.csv:decimal=,")
    read = kept(fields, "read", partial(st.text_area, label_of("read"), placeholder=hint), "")
    options = {
        "unmask": [name.strip() for name in unmask.split(",") if name.strip()],
        "votes": votes if votes > 1 else None,
        "read": [line.strip() for line in read.splitlines() if line.strip()],
        **options_in(fields.values),
    }
    return {name: value for name, value in options.items() if value not in (None, [])}


def _conversation(tab: _Tab, run: PageRun, __: dict[str, Any]) -> None:
    """Draw the turns that led to this run's answer, the answer, and what can be done next."""
    saved = read_answer(run.out)
    for before in _runs_before(run):
        earlier = read_answer(before.out)
        st.chat_message("user").write(escaped(earlier.question))
        with st.chat_message("assistant"):
            _turn(before, earlier)
    st.chat_message("user").write(escaped(saved.question))
    with st.chat_message("assistant"):
        _latest(run, saved)
        if saved.cached:
            st.info(for_the_page(cache_note()))
            again = {"question": saved.question, "after": run.parameters.get("after"), "fresh": True}
            watching.run_button(label_of("fresh"), f"{run.key}-fresh", tab.starter(again), tab.runs, "secondary")
        watching.downloads(
            run, {TABLE_FILE: _("Download the table"), PAGE_FILE: _("Download the page")}, _("Download all")
        )
        if saved.answer.is_computed:
            _rerun(tab, run, saved)
    fields = Fields(run.folder / "next.json")
    question = kept(fields, "question", partial(st.text_input, _("Your next question")), "")
    follow = tab.starter({"question": question, "after": str(run.out)})
    watching.run_button(_("Follow up"), f"{run.key}-follow", follow, tab.runs)


def _runs_before(run: PageRun) -> list[PageRun]:
    """Return the runs whose answers this one follows, the oldest first. A rerun takes the place of what it ran."""
    while source := run.parameters.get("ask_dir"):
        run = PageRun(run.folder.with_name(Path(source).parent.name))
    if not (after := run.parameters.get("after")):
        return []
    before = PageRun(run.folder.with_name(Path(after).parent.name))
    return [*_runs_before(before), before]


def _turn(run: PageRun, saved: SavedAnswer) -> None:
    """Draw an answer's explanation, chart, rows and cautions."""
    answer = saved.answer
    if answer.source == "none":
        st.info(f"{_('The agent says that the files cannot answer this.')} {escaped(answer.reason)}")
        return
    if answer.explanation:
        st.write(escaped(answer.explanation))
    if answer.chart:
        st.image(image_uri((run.out / CHART_FILE).read_text(encoding="utf-8")))
    st.dataframe(exact_table(answer.rows, distinct_names(answer.columns)), hide_index=True, placeholder="")
    for caution in cautions_on(saved):
        st.warning(for_the_page(caution))


def _latest(run: PageRun, saved: SavedAnswer) -> None:
    answer = saved.answer
    _turn(run, saved)
    for repair in repairs_in(saved):
        st.info(for_the_page(repair))
    if answer.assumptions:
        st.markdown("\n".join([f"**{_('Assumptions')}**\n", *(f"- {escaped(text)}" for text in answer.assumptions)]))
    if answer.citations:
        st.markdown(f"**{_('From documents')}**")
        for citation in paged(answer.citations, f"{run.key}-citations", 10):
            st.caption(escaped(citation_text(citation)))
    if answer.method.steps:
        st.code(script_of(answer.method.steps), "python", wrap_lines=True)
    if answer.source == "sql":
        st.code(answer.code, "sql", wrap_lines=True)
    for note in (*how_it_was_made(saved), *prediction_notes(answer)):
        st.caption(for_the_page(note))


def _rerun(tab: _Tab, run: PageRun, saved: SavedAnswer) -> None:
    with st.expander(_("Run it again, with no model")):
        st.caption(_("It runs on the files that are listed above now."))
        parameters = {"flow": "rerun", "ask_dir": str(run.out), "about": [_("Run again"), saved.question]}
        if saved.answer.source == "sql":
            draw = partial(st.text_area, label_of("sql"))
            parameters["sql"] = kept(Fields(run.folder / "next.json"), "sql", draw, saved.answer.code)
        start = tab.starter(parameters, needs_a_model=False)
        watching.run_button(_("Run again"), f"{run.key}-rerun", start, tab.runs, "secondary")
