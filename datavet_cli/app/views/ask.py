"""The page's tab for questions."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from datavet.agents.llm.models import choose_model
from datavet.answering.agents.team import ANALYST
from datavet.answering.agents.tool_context import Answer
from datavet.db.names import distinct_names
from datavet.errors import InputError
from datavet.reports.markdown import escaped
from datavet.text.translation import _
from datavet_cli.app.parts import watching
from datavet_cli.app.parts.controls import for_the_page
from datavet_cli.app.parts.state import kept
from datavet_cli.app.parts.tables import exact_table
from datavet_cli.app.parts.uploading import files_field
from datavet_cli.app.preferences import Preferences
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.stored.runs import PageRun, runs_in
from datavet_cli.app.wording import label_of


def show(visitor: Path, choices: Preferences) -> None:
    st.write(_("Ask about your files, and get a table with the query that produced it."))
    if not (has_a_model := _has_a_model(choices)):
        st.info(for_the_page(_("This needs a model. Name one in the sidebar, under --model.")))
    root = visitor / "ask"
    fields, paths, runs = (
        Fields(root / "tab.json"),
        files_field(_("Tables, SQLite databases and documents"), "ask", root),
        runs_in(root),
    )
    question = kept(fields, "question", partial(st.text_input, label_of("question")), "")
    with st.expander(_("More options")):
        hint = _("The model sees stand-ins for personal data. Name columns, tables or files, with commas between.")
        unmask = kept(fields, "unmask", partial(st.text_input, label_of("unmask"), help=hint), "")
    parameters = {"question": question, "paths": list(map(str, paths)), "out": "out", "max_cost": choices.max_cost}
    if names := [name.strip() for name in unmask.split(",") if name.strip()]:
        parameters["unmask"] = names
    start = watching.starter(root, fields, parameters, choices) if paths and has_a_model else None
    watching.run_button(_("Answer"), "run-ask", start, runs)
    watching.watch(runs, fields, _result)


def _has_a_model(choices: Preferences) -> bool:
    # The sidebar shows what is wrong with a model's settings.
    with suppress(InputError):
        return choose_model(ANALYST, choices.models.get(ANALYST)) is not None
    return False


def _result(run: PageRun, result: dict[str, Any]) -> None:
    answer = Answer.model_validate(result["answer"])
    if answer.source == "none":
        st.info(f"{_('The agent says that the files cannot answer this.')} {escaped(answer.reason)}")
        return
    st.dataframe(exact_table(answer.rows, distinct_names(answer.columns)), hide_index=True, placeholder="")
    if answer.code:
        st.code(answer.code, "sql" if answer.source == "sql" else "python", wrap_lines=True)
    for note in result["notes"]:
        st.warning(for_the_page(note))
    watching.downloads(run, {"prediction.csv": _("Download the table")})
