"""`ask` and `rerun`: answers as functions."""

import shutil
import uuid
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import pandas as pd

from datavet.agents.llm.costs import Meter, meter_for
from datavet.agents.runner import Supervision
from datavet.answering.agents.team import load_team
from datavet.answering.asking import Asking, check_question
from datavet.answering.outputs import Outcome
from datavet.answering.report.wording import citation_text
from datavet.answering.rerun import as_edited
from datavet.answering.saved import Inputs, SavedAnswer, read_answer
from datavet.answering.script import script_of
from datavet.answering.tables import LONG_INTEGER, column_types, typed_result
from datavet.db.database import database
from datavet.errors import InputError, suggestion
from datavet.python.sources import SAVED_FRAMES, Session
from datavet.reports.html import in_a_frame
from datavet.storage.blobs import store
from datavet.storage.run_folders import RunRecord, check_folder
from datavet.system.paths import typed_path
from datavet.tables.options import read_options
from datavet.text.translation import Language

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Answer:
    """What `ask` and `rerun` return. In a notebook, it shows as the answer's page.

    Attributes
    ----------
    question : str
    explanation : str
        The model's own words, with their figures checked. If the data holds no answer, the reason.
    assumptions : list of str
        What the model took the question to mean.
    doubts : list of str
        The verifier's doubts, and other reasons to check the answer.
    sql : str or None
        The query, if a query gave the rows.
    code : str or None
        The Python that ran, if any.
    warnings : list of str
        Such as that a file could not be read.

    Examples
    --------
    >>> import pandas as pd
    >>> import datavet
    >>> orders = pd.DataFrame({"region": ["North", "South", "South"], "amount": [10, 20, 30]})
    >>> answer = datavet.ask("How many orders?", {"orders": orders})
    >>> answer.sql
    'SELECT count(*) AS orders FROM orders'
    >>> answer.save("counted").name
    'counted'
    """

    def __init__(self, outcome: Outcome, session: Session, record: RunRecord, settings: Mapping[str, Any]) -> None:
        self._outcome, self._session, self._record, self._settings = outcome, session, record, settings
        found = outcome.saved.answer
        self.question = outcome.saved.question
        self.explanation = found.explanation or found.reason
        self.assumptions = list(found.assumptions)
        self.sql = found.code if found.source == "sql" else None
        self.code = script_of(found.method.steps) or None
        self.warnings = list(outcome.warnings)
        with session.entered():
            self.doubts = [*found.doubts, *(repair.sentence for repair in found.repairs if repair.state != "repaired")]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The answer's rows. It is empty if the data holds no answer."""
        found = self._outcome.saved.answer
        if not found.columns:
            return pd.DataFrame()
        with self._session.entered(), database() as db:
            frame: pd.DataFrame = db.connection.execute(typed_result(db, found)).df()
        for at, kind in enumerate(column_types(found)):
            if kind == LONG_INTEGER:
                frame[frame.columns[at]] = pd.Series([row[at] for row in found.rows], dtype=object)
        return frame.set_axis(list(found.columns), axis="columns")

    @cached_property
    def chart(self) -> "Figure | None":
        """The chart as a matplotlib figure, if the question asked for one."""
        if not (found := self._outcome.saved.answer).chart:
            return None
        from datavet.answering.report.chart import chart_of

        with self._session.entered():
            return chart_of(found)

    @property
    def repairs(self) -> list[str]:
        """A sentence on each repair or open offer that bears on the answer, with the other figure."""
        with self._session.entered():
            return [repair.sentence for repair in self._outcome.saved.answer.repairs]

    @property
    def citations(self) -> list[str]:
        """Each value that came from a document, with its page and its passage."""
        with self._session.entered():
            return list(map(citation_text, self._outcome.saved.answer.citations))

    @property
    def notes(self) -> list[str]:
        """All the remarks that the command prints under an answer."""
        with self._session.entered():
            return self._outcome.notes

    def ask(self, question: str, data: Any = None, /, **options: Any) -> "Answer":
        """Ask a follow-up. It takes the options of `datavet.ask`, and by default has this answer's data and options."""
        return ask(question, data, after=self, **options)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the answer's files, as the command does, and return their folder. Frames are saved in it too.

        Parameters
        ----------
        folder : path
            It must be new or empty. `rerun` and `after` accept it.
        """
        check_folder(out := typed_path(folder))
        inputs = self._outcome.saved.inputs
        copies = {path: f"{SAVED_FRAMES}/{Path(path).name}" for path in inputs.paths if self._session.holds(path)}
        paths = tuple(copies.get(path, path) for path in inputs.paths)
        with self._session.entered():
            outcome = self._outcome.with_paths(paths)
            frames = {name: store(".parquet", partial(shutil.copyfile, path)) for path, name in copies.items()}
            self._record.content["settings"]["paths"] = paths
            self._record.publish(out, "completed", outcome.files() | frames, **outcome.record)
        return out

    def __repr__(self) -> str:
        table = repr(self.table) if self._outcome.saved.answer.columns else ""
        return "\n".join(filter(None, [self.explanation, table, *self.warnings, *self.notes]))

    def _repr_html_(self) -> str:
        with self._session.entered():
            return in_a_frame(self._outcome.page())

    def __reduce__(self) -> Any:
        raise TypeError("An answer's files are temporary. Keep it with answer.save(folder).")


def ask(
    question: str,
    data: Any = None,
    /,
    *,
    model: str | None = None,
    after: Answer | str | PathLike[str] | None = None,
    votes: int | None = None,
    unmask: str | Iterable[str] | None = None,
    max_cost: float | None = None,
    fresh: bool = False,
    language: Literal["en", "pt-BR"] | None = None,
    out: str | PathLike[str] | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    header_line: int | None = None,
    table: str | None = None,
    query: str | None = None,
    read: str | Iterable[str] | None = None,
) -> Answer:
    """Answer a question over frames, files and databases, with the query that produced the answer.

    Parameters
    ----------
    question : str
        The question, in your words. Ask for a chart to get one.
    data : frame, dict of frames, path, postgresql:// address, or a list of these
        A frame with no name is the table `data`. A follow-up has the earlier answer's data by default.
    model : str, optional
        Such as "ollama:qwen3:8b". By default, the one in DATAVET_MODEL or in your config.
    after : Answer or path, optional
        An earlier answer, or its folder, which this question follows.
    votes : int, optional
        Make this many attempts, and take the result that most agree on. By default, one.
    unmask : str or list of str, optional
        Columns, tables or files whose personal data the model may see, or "all". A follow-up does not inherit it.
    max_cost : float, optional
        Stop before the question costs more than this, in US dollars.
    fresh : bool
        Do not continue from the steps of an agent that was interrupted.
    language : "en" or "pt-BR", optional
        The language of the answer's page and notes.
    out : path, optional
        A new folder, to which the answer's files are written at once. `Answer.save` does that later.
    sheet : str or int, optional
        The workbook's sheet, or the JSON key that holds the records.
    separator : str, optional
        The character between cells, or "tab".
    encoding : str, optional
        The text encoding, such as "cp1252".
    decimal : "." or ",", optional
        The decimal mark, for numbers such as 1.234.
    date_order : "dmy", "mdy" or "ymd", optional
        For dates such as 03/04/24.
    header_line : int, optional
        The header's line, from 1, or 0 if there is no header.
    table : str, optional
        The only table or view to read from a database.
    query : str, optional
        A SELECT whose rows are read from a database, in place of its tables.
    read : str or list of str, optional
        Reading options for some of the files, such as "old/*.csv:decimal=,".

    Returns
    -------
    Answer

    Raises
    ------
    InputError
        If no model is named, or the data cannot be read. The message names the cause.

    Examples
    --------
    >>> import pandas as pd
    >>> import datavet
    >>> orders = pd.DataFrame({"region": ["North", "South", "South"], "amount": [10, 20, 30]})
    >>> datavet.ask("How many orders?", {"orders": orders}).table
       orders
    0       3
    """
    if not isinstance(question, str):
        raise InputError("Give the question first, as text, and then the data.")
    given: dict[str, Any] = {"model": model, "votes": votes, "max_cost": max_cost, "language": language}
    chosen = _settings_after(after) | {name: value for name, value in given.items() if value is not None}
    earlier, session = _continued(after, chosen["language"], out)
    with session.entered():
        check_question(question, chosen["votes"])
        sheet = None if sheet is None else str(sheet)
        reading = read_options(sheet, separator, encoding, decimal, date_order, header_line, table, query)
        meter, record = meter_for(chosen["max_cost"]), RunRecord("ask", str(uuid.uuid4()))
        team = load_team(chosen["model"], meter, unmask=_listed(unmask))
        inputs = Inputs(paths=session.places(data), reading=reading, read=_listed(read))
        asking = Asking.open(inputs, earlier, session)
        supervision = Supervision(meter, attempt_scope=record.content["id"] if fresh else "")
        outcome = asking.ask(question, team, supervision, chosen["votes"])
        record.content["settings"] = asking.settings(question, team, votes=chosen["votes"], max_cost=meter.max_cost)
    return _finished(Answer(outcome, session, record, chosen), asking, meter, out)


def rerun(
    answer: Answer | str | PathLike[str],
    data: Any = None,
    /,
    *,
    sql: str | None = None,
    language: Literal["en", "pt-BR"] | None = None,
    out: str | PathLike[str] | None = None,
) -> Answer:
    """Run an answer's query or code on today's data, with no model, and verify it again.

    Parameters
    ----------
    answer : Answer or path
        An answer, or the folder that holds one.
    data : frame, dict of frames, path, postgresql:// address, or a list of these, optional
        By default, the files and databases that the question was asked of, as they are now.
    sql : str, optional
        A query to run in place of the answer's own.
    language : "en" or "pt-BR", optional
        The language of the answer's page and notes.
    out : path, optional
        A new folder, to which the answer's files are written at once.

    Returns
    -------
    Answer

    Raises
    ------
    InputError
        If the model typed the answer, or the query needs a column that is gone. The message names the cause.

    Examples
    --------
    >>> import pandas as pd
    >>> import datavet
    >>> orders = pd.DataFrame({"region": ["North", "South", "South"], "amount": [10, 20, 30]})
    >>> answer = datavet.ask("How many orders?", {"orders": orders})
    >>> datavet.rerun(answer, {"orders": orders.head(2)}).table
       orders
    0       2
    """
    chosen = _settings_after(answer) | ({"language": language} if language else {})
    earlier, session = _continued(answer, chosen["language"], out)
    if earlier is None:
        raise InputError("Give an answer, or the folder that holds one.")
    with session.entered():
        saved = as_edited(earlier, None if isinstance(answer, Answer) else typed_path(answer), sql)
        record = RunRecord("rerun", str(uuid.uuid4()))
        asking = Asking.open(Inputs(paths=session.places(data)), saved, session, is_rerun=True)
        outcome = asking.rerun()
        record.content["settings"] = asking.settings(saved.question)
    return _finished(Answer(outcome, session, record, chosen), asking, Meter(), out)


def _listed(given: str | Iterable[str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


def _settings_after(earlier: object) -> dict[str, Any]:
    defaults = {"model": None, "votes": 1, "max_cost": None, "language": "en"}
    return dict(earlier._settings) if isinstance(earlier, Answer) else defaults


def _continued(
    earlier: Answer | str | PathLike[str] | None, language: Language, out: str | PathLike[str] | None
) -> tuple[SavedAnswer | None, Session]:
    """Return the earlier answer, and the session in which to go on from it."""
    if language not in get_args(Language):
        raise InputError(f"language cannot be {language!r}. {suggestion(str(language), get_args(Language))}")
    if out is not None:
        check_folder(typed_path(out))
    if isinstance(earlier, Answer):
        return earlier._outcome.saved, earlier._session.in_language(language)
    return None if earlier is None else read_answer(typed_path(earlier)), Session(language)


def _finished(answer: Answer, asking: Asking, meter: Meter, out: str | PathLike[str] | None) -> Answer:
    """Return the answer, with its record completed, and saved if there is an `out`."""
    record = answer._record
    record.sources += asking.sources.locations
    inputs = [{"name": name, "sha256": digest} for name, digest in asking.sources.hashes.items()]
    record.content |= {"inputs": inputs, "warnings": answer.warnings, **meter.usage.content()}
    if out is not None:
        answer.save(out)
    return answer
