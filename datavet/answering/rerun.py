"""Computing a saved answer again, from today's files and with no model."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from datavet.agents.agent import Agent
from datavet.agents.grounding.tracer import Tracer, spelled
from datavet.agents.tools.workspace import Workspace
from datavet.agents.transcript import Call, Transcript, Turn
from datavet.answering.answer import Answer, EarlierAnswer, Table
from datavet.answering.charts import with_fitting_chart
from datavet.answering.citations import cited, figures_cited
from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.sources import Sources
from datavet.answering.doubts.reading import changed_columns, files_left_out, reading_doubts
from datavet.answering.explanation import evidence_for, explained
from datavet.answering.masks.view import plain_view
from datavet.answering.replay import (
    Replayer,
    all_code,
    data_doubts,
    effects_on,
    inherited_doubts,
    replayed,
    results_used,
    totals_in_code,
)
from datavet.answering.results import are_same
from datavet.answering.saved import QUERY_FILE, SCRIPT_FILE, SavedAnswer
from datavet.answering.script import mentions, script_of, steps_in
from datavet.db.names import match_name
from datavet.db.read_only import Rows
from datavet.errors import InputError, Refusal
from datavet.text.formatting import listed, shortened
from datavet.text.translation import N_, _

OBSTACLES = {
    "none": N_("The agent found no answer in the files, so there is nothing to run again."),
    "typed": N_(
        "The model typed this answer's values, and no query or code computes them from the files. "
        "Ask the question again."
    ),
    "stand-ins": N_("The answer's code relies on stand-ins for personal data. Ask the question again."),
    "extraction": N_(
        "The answer rests on a table that a model read from a document, which its folder does not hold. "
        "Ask the question again."
    ),
}


def as_edited(saved: SavedAnswer, folder: Path | None, sql: str | None) -> SavedAnswer:
    """Return the answer with the user's query, or with the query and the script as the folder now has them.

    Raises `InputError` if it cannot be run again.
    """
    answer = before = saved.answer
    script = _text_of(folder, SCRIPT_FILE)
    if script is not None and script != script_of(answer.method.steps):
        answer = answer.with_method(steps=tuple(steps_in(script)))
        answer = answer.model_copy(update={"code": script}) if answer.source == "variable" else answer
    query = _text_of(folder, QUERY_FILE) if sql is None else sql.strip()
    if query == "":
        raise InputError(_("The query is empty."))
    if query and (answer.source, _lines(answer.code)) != ("sql", _lines(query)):
        steps = answer.method.steps if any(step.tool == "save_table" for step in answer.method.steps) else ()
        answer = answer.with_method(steps=steps).model_copy(update={"source": "sql", "code": query})
    if _lines(all_code(answer)) == _lines(all_code(before)):
        _check_computed(before)
        return saved
    extractions = tuple(table for table in answer.method.extractions if mentions(all_code(answer), table.name))
    answer = answer.with_method(obstacle=None, extractions=extractions, explanation="", assumptions=(), typed=None)
    answer = answer.with_method(is_edited=True).with_table(Table(), explanation="", assumptions=())
    return saved.model_copy(update={"answer": answer})


def _lines(code: str) -> list[str]:
    return code.strip().splitlines()


def _text_of(folder: Path | None, name: str) -> str | None:
    if not folder or not (folder / name).is_file():
        return None
    try:
        return (folder / name).read_text(encoding="utf-8-sig").strip()
    except UnicodeError:
        raise InputError(_("{path} is not UTF-8 text. Save it as that.", path=folder / name)) from None


def _check_computed(answer: Answer) -> None:
    if not answer.is_computed:
        raise InputError(_(OBSTACLES[answer.method.obstacle or answer.source]))


def rerun(saved: SavedAnswer, sources: Sources, context: ContextMap, agent: Agent) -> SavedAnswer:
    """Return the answer as today's files give it. So are the earlier results that it reads."""
    runner = _Rerun(saved, sources, context, Replayer(agent, plain_view(sources, context)))
    earlier = {turn.name: turn for turn in saved.earlier}
    for turn in results_used(saved.answer, saved.earlier):
        try:
            _check_computed(turn.answer)
            today = runner.computed(turn.answer, list(earlier.values()))
        except InputError as error:
            opening = _(
                "The answer builds on the earlier answer to {question}.", question=repr(shortened(turn.question, 100))
            )
            raise InputError(f"{opening} {error}") from None
        earlier[turn.name] = turn.model_copy(update={"answer": today, "sources_key": sources.key})
    turns = tuple(earlier.values())
    answer = runner.computed(saved.answer, turns)
    inherited = inherited_doubts(answer, turns, runner.replayer, sources.key)
    repairs = effects_on(answer, turns, runner.replayer, sources.key)
    answer = answer.model_copy(update={"repairs": repairs, "doubts": (*answer.doubts, *inherited)})
    return saved.model_copy(update={"answer": with_fitting_chart(runner.with_prose(answer)), "earlier": turns})


class _Rerun:
    def __init__(self, saved: SavedAnswer, sources: Sources, context: ContextMap, replayer: Replayer) -> None:
        self.saved, self.sources, self.context, self.replayer = saved, sources, context, replayer
        self.questions = "\n".join([*(turn.question for turn in saved.earlier), saved.question])

    def computed(self, answer: Answer, earlier: Sequence[EarlierAnswer]) -> Answer:
        """Return the answer with today's rows, doubts and citations."""
        self._check_can_run(answer)
        results = {turn.name: turn.answer.table for turn in results_used(answer, earlier)}
        sql = answer.code if answer.source == "sql" else None
        with self.replayer.workspace(results) as workspace:
            code, lost = all_code(answer), self._lost_columns()
            changes = list(changed_columns(code, self.context, self.sources.precedents))
            try:
                table = replayed(workspace, answer)
            except Refusal as refusal:
                named = _naming(lost, str(refusal))
                opening = _("The query failed.") if sql and not answer.method.steps else _("The code failed.")
                raise InputError(" ".join([*named, *changes, opening, str(refusal)])) from None
            gone = {*answer.columns} - {*table.columns}
            if missing := _naming({name: [*gone.intersection(columns)] for name, columns in lost.items()}):
                raise InputError(" ".join(missing))
            passages = "\n".join(citation.position.passage for citation in answer.citations)
            today = cited(answer.with_table(table), self.context.documents, self.questions, passages)
            doubts = [
                *data_doubts(workspace, sql, table),
                *totals_in_code(today, self.replayer, results),
                *_naming(lost, code),
                *changes,
                *reading_doubts(code, self.context),
                *files_left_out(code, self.context, self.saved.tables, {*self.sources.hashes} - {*self.saved.hashes}),
            ]
            if not answer.method.is_edited:
                doubts += self._fixed_figures(workspace, today, table)
                doubts += [_("When it was asked: {doubt}", doubt=doubt) for doubt in answer.method.doubts]
        return today.model_copy(update={"doubts": tuple(dict.fromkeys(doubts)), "notes": (), "ungrounded": False})

    def _check_can_run(self, answer: Answer) -> None:
        for extraction in answer.method.extractions:
            if extraction.sha256 not in self.sources.hashes.values():
                raise InputError(
                    _(
                        "A model read the table {table} from {file}, which has changed or is gone. "
                        "Ask the question again.",
                        table=repr(extraction.name),
                        file=extraction.file,
                    )
                )
        if answer.method.steps and self.replayer.agent.warnings and "execute_python" not in self.replayer.agent.tools:
            raise InputError(" ".join(self.replayer.agent.warnings))

    def _lost_columns(self) -> dict[str, list[str]]:
        """Return the columns that each table had when the question was asked, and no longer has."""
        today = {name: table for table in self.context.tables for name in table.names}
        return {
            name: [
                column
                for column in then.types
                if column != then.file_column and not match_name(column, [one.name for one in today[name].columns])
            ]
            for then in self.saved.tables
            for name in then.named_as
            if name in today
        }

    def _fixed_figures(self, workspace: Workspace, answer: Answer, table: Table) -> Iterator[str]:
        """Yield a doubt if the code holds a value that the model copied, which cannot follow the files."""
        calls = (
            Call(id="", name=step.tool, arguments=step.arguments, observation="", ok=step.ok)
            for step in answer.method.steps
        )
        steps = Transcript(agent="", model="", protocol="tools", system="", briefing="", turns=(Turn(calls=(*calls,)),))
        tracer, rows = Tracer(workspace, steps, "", self.questions), Rows(list(table.columns), table.rows)
        traced = (
            tracer.sql(answer.code, rows) if answer.source == "sql" else tracer.variable(answer.method.variable, rows)
        )
        if not traced.has_a_source:
            raise InputError(_(OBSTACLES["typed"]))
        documented = figures_cited(answer)
        fixed = [number for number in traced.numbers | traced.factors if number not in documented]
        if fixed:
            yield _(
                "The code holds {figures}, which the model copied, and which today's files may not give.",
                figures=spelled(fixed),
            )
        if answer.method.copied:
            yield _(
                "The code holds {values}, which the model took from the data as it was then, and not from the "
                "question. Today's data may call for something else.",
                values=listed(map(repr, answer.method.copied), 10),
            )

    def with_prose(self, answer: Answer) -> Answer:
        """Return the answer with the prose that still holds. Words about other rows may be false."""
        before, method = self.saved.answer, answer.method
        if self.saved.hashes == self.sources.hashes and are_same(before.rows, answer.rows):
            return answer
        evidence = evidence_for(answer, None, self.questions)
        holds = are_same(before.rows, answer.rows) and not evidence.faults(method.explanation)
        assumptions = tuple(text for text in method.assumptions if not evidence.faults(text))
        kept = explained(
            answer.with_method(explanation=method.explanation if holds else "", assumptions=assumptions), evidence
        )
        if (method.explanation and not holds) or assumptions != method.assumptions:
            note = _("What the model wrote about the earlier result is left out, since the data has changed.")
            return kept.model_copy(update={"notes": (*kept.notes, note)})
        return kept


def _naming(lost: Mapping[str, Sequence[str]], text: str | None = None) -> list[str]:
    """Return a sentence on each table's lost columns, or on those of them that the text has."""
    named = {
        table: [column for column in columns if text is None or mentions(text, column)]
        for table, columns in lost.items()
    }
    return [
        _("The table {table} no longer has {columns}.", table=repr(table), columns=listed(map(repr, columns), 20))
        for table, columns in named.items()
        if columns
    ]
