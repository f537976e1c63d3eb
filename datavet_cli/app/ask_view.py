"""The page's tab for questions."""

from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from datavet.answering.agents.tool_context import Answer
from datavet.answering.trace import remarks
from datavet.reports.markdown import escaped
from datavet.tables.names import distinct_names
from datavet.text.translation import _
from datavet_cli.app import uploads, watching
from datavet_cli.app.choices import Choices
from datavet_cli.app.runs import PageRun


def show(visitor: Path, choices: Choices) -> None:
    st.write(_("Ask about your files, and get a table with the query that produced it. This needs a model."))
    paths = uploads.files(visitor, "ask", _("Tables, SQLite databases and documents"), several=True)
    question = st.text_input(_("Your question"), key="question")
    parameters = {"question": question, "paths": list(map(str, paths))}
    watching.run_button(visitor, "ask", _("Answer"), parameters if paths else None, choices)
    watching.watch(visitor, "ask", _result)


def _result(run: PageRun, result: dict[str, Any]) -> None:
    answer = Answer.model_validate(result["answer"])
    if answer.source == "none":
        st.info(f"{_('The agent says that the files cannot answer this.')} {escaped(answer.reason)}")
        return
    st.dataframe(pd.DataFrame(answer.rows, columns=distinct_names(answer.columns)), hide_index=True)
    if answer.code:
        st.code(answer.code, "sql" if answer.source == "sql" else "python", wrap_lines=True)
    for each in remarks({**dict(answer), "forced": result["forced"]}):
        st.warning(escaped(each))
    watching.downloads(run, {"prediction.csv": _("Download the table")})
