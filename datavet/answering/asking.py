"""The order of work for a question, a follow-up and a rerun. The flows, Python and the page all go through it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from datavet.agents.definitions.loading import model_settings, warnings_of
from datavet.agents.runner import Supervision
from datavet.answering.agents.analyst import Answered, analyse
from datavet.answering.agents.team import ANALYST, Team, without_a_model
from datavet.answering.answer import EarlierAnswer
from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.opening import open_catalog, open_sources
from datavet.answering.context.repairs.later_files import runs_among, with_repairs_of
from datavet.answering.context.repairs.precedents import precedents_of
from datavet.answering.context.sources import Sources
from datavet.answering.masks.lifting import check_unmask
from datavet.answering.outputs import Outcome, file_warnings
from datavet.answering.replay import code_with_earlier, results_used
from datavet.answering.rerun import rerun
from datavet.answering.results import are_same
from datavet.answering.saved import Inputs, SavedAnswer
from datavet.answering.trace import remarks
from datavet.answering.votes import voted
from datavet.errors import InputError
from datavet.tables.databases.address import locate
from datavet.tables.readers.archives import check_readable
from datavet.text.translation import _


def best_answer(
    question: str,
    sources: Sources,
    context: ContextMap,
    team: Team,
    supervision: Supervision,
    earlier: Sequence[EarlierAnswer],
    votes: int,
) -> Answered:
    return voted(lambda own: analyse(question, sources, context, team, own, earlier=earlier), votes, supervision)


def computed_again(saved: SavedAnswer, sources: Sources, context: ContextMap) -> SavedAnswer:
    answers = [saved.answer, *(turn.answer for turn in results_used(saved.answer, saved.earlier))]
    return rerun(saved, sources, context, without_a_model(any(answer.method.steps for answer in answers)))


class Stages:
    """How the slow stages run. Here they are plain calls, and a flow makes each a Prefect task."""

    is_cached = False
    """Whether the answer came from a cache."""

    def map(self, sources: Sources) -> ContextMap:
        return open_catalog(sources)

    def answer(self, *arguments: Any) -> Answered:
        """Takes the arguments of `best_answer`."""
        return best_answer(*arguments)

    def rerun(self, saved: SavedAnswer, sources: Sources, context: ContextMap) -> SavedAnswer:
        return computed_again(saved, sources, context)

    def warn(self, warnings: Sequence[str]) -> None:
        """Show warnings as they arise. The outcome has them too."""


def check_question(question: str, votes: int = 1) -> None:
    if not question.strip():
        raise InputError(_("Give a question, and the files or folders that hold its answer."))
    if votes < 1:
        raise InputError(_("--votes must be at least 1."))


def checked_inputs(given: Inputs, earlier: SavedAnswer | None) -> Inputs:
    """Return the inputs, completed by the earlier answer's. Raises unless each path is readable and has files."""
    inputs = (given.after(earlier.inputs) if earlier else given).starting_at(Path())
    if not inputs.paths and earlier:
        raise InputError(_("This answer is from an earlier release, which did not record its files. Name them."))
    if not inputs.paths:
        raise InputError(_("Give a question, and the files or folders that hold its answer."))
    for path in (place for place in map(locate, given.paths or inputs.paths) if isinstance(place, Path)):
        if not (given.paths or path.exists()):
            raise InputError(_("The answer was computed from {path}, which is gone. Name today's files.", path=path))
        if not path.is_dir():
            check_readable(path)
        elif not any(written.is_file() for written in path.rglob("[!.]*")):
            raise InputError(_("{path} holds no files.", path=path))
    return inputs


@dataclass
class Asking:
    """The files, opened for one question or one rerun."""

    inputs: Inputs
    sources: Sources
    earlier: SavedAnswer | None
    stages: Stages
    started: float
    runs: dict[str, str]
    """As `SavedAnswer.runs`."""

    @classmethod
    def open(cls, given: Inputs, earlier: SavedAnswer | None, stages: Stages, is_rerun: bool = False) -> "Asking":
        started, inputs = time.monotonic(), checked_inputs(given, earlier)
        typed = {*given.read, *given.reading.model_dump(exclude_none=True)}
        inherited = {*inputs.read, *inputs.reading.as_typed()} - typed
        sources = open_sources(inputs.paths, inputs.reading, inputs.read, inherited)
        runs = runs_among(sources)
        if earlier and (is_rerun or not given.paths):
            read = {table.name for table in earlier.tables}
            if gone := {table: run for table, run in earlier.runs.items() if table in read and table not in runs}:
                new = [file for file in sources.paths if file not in earlier.hashes or file in _repaired(earlier)]
                sources, runs = with_repairs_of(gone, sources, new), runs | gone
            sources = _as_earlier(_under_earlier_name(sources, inputs, earlier), earlier)
        return cls(inputs, sources, earlier, stages, started, runs)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def settings(self, question: str, team: Team | None = None, **more: Any) -> dict[str, Any]:
        """Return the settings for `run.json`."""
        chosen = {"paths": self.inputs.paths, **self.inputs.reading.as_typed(), "read": self.inputs.read}
        return {"question": question, **chosen, "models": model_settings(team.agents if team else ()), **more}

    def ask(self, question: str, team: Team, supervision: Supervision, votes: int = 1) -> Outcome:
        """Return the model's answer, which follows any earlier one."""
        context = self.stages.map(self.sources)
        check_unmask(team.unmask, self.sources.paths, context)
        self.stages.warn(warnings := [*warnings_of(team.agents), *file_warnings(context)])
        earlier = (
            self.earlier.conversation([name for table in context.tables for name in table.names])
            if self.earlier
            else ()
        )
        answered = self.stages.answer(question, self.sources, context, team, supervision, earlier, votes)
        self.stages.warn(caveats := remarks({"ungrounded": answered.answer.ungrounded, "forced": answered.forced}))
        saved = SavedAnswer(
            question=question,
            answer=answered.answer,
            earlier=earlier,
            model=team.analyst.model.name,
            forced=answered.forced,
            masked=answered.masked,
            may_be_personal=answered.may_be_personal,
            unmask=team.unmask,
            cached=self.stages.is_cached,
        )
        record = {"decided_by": {ANALYST: saved.model}, "unread": context.unread, "unmask": team.unmask}
        return Outcome(self._stamped(saved, context), answered.transcript, (*warnings, *caveats), record, self.seconds)

    def rerun(self) -> Outcome:
        """Return the earlier answer as today's files give it."""
        assert self.earlier
        context = self.stages.map(self.sources)
        self.stages.warn(warnings := file_warnings(context))
        today = self.stages.rerun(self.earlier, self.sources, context)
        saved = SavedAnswer(
            question=today.question,
            answer=today.answer,
            earlier=today.earlier,
            model=today.model,
            unmask=today.unmask,
            is_rerun=True,
        )
        record = {"unread": context.unread, "changed": not are_same(self.earlier.answer.rows, today.answer.rows)}
        return Outcome(self._stamped(saved, context), None, tuple(warnings), record, self.seconds)

    def _stamped(self, saved: SavedAnswer, context: ContextMap) -> SavedAnswer:
        """Return the answer with a record of the files and the tables that it was computed from."""
        precedents = self.sources.precedents
        tables = tuple(precedents_of(code_with_earlier(saved.answer, saved.earlier), context, precedents))
        stamp = {"inputs": self.inputs, "hashes": self.sources.hashes, "sources_key": self.sources.key}
        read = {"folder": self.sources.folder, "reading": self.sources.reading, "runs": self.runs}
        return saved.model_copy(update={**stamp, **read, "tables": tables, "precedents": precedents})


def _repaired(earlier: SavedAnswer) -> set[str]:
    """Return the sources whose tables had a readiness run's repairs."""
    return {file for table in earlier.tables if table.name in earlier.runs for file in table.files}


def _as_earlier(sources: Sources, earlier: SavedAnswer) -> Sources:
    """Return the sources with the earlier folder's name and tables, and each file with its earlier options."""
    kept = {file: options for file, options in earlier.reading.items() if file in sources.paths}
    folder = sources.folder and (earlier.folder or sources.folder)
    sources = sources.model_copy(update={"folder": folder, "reading": kept | sources.reading})
    # The same files are read as they were, and so have the same map.
    precedents = earlier.precedents if sources.key == earlier.sources_key else earlier.tables
    return sources.model_copy(update={"precedents": precedents})


def _under_earlier_name(sources: Sources, inputs: Inputs, earlier: SavedAnswer) -> Sources:
    """Return the sources, in which the only new file that the user names takes the name of the only one that is gone.

    So `sales_may.csv` can stand where the query reads `sales_april`.
    """

    def stem(file: str) -> str:
        return PurePosixPath(file).name.partition(".")[0].lower()

    then = {*map(stem, earlier.hashes), *(table.name.lower() for table in earlier.tables)}
    now = set(map(stem, sources.hashes))
    gone = [file for file in earlier.hashes if stem(file) not in now]
    new = [file for file in sources.hashes if stem(file) not in then]
    if len(gone) != 1 or len(new) != 1 or new[0] not in (Path(path).name for path in inputs.paths):
        return sources
    if gone[0] in _repaired(earlier):
        # The run names its table.
        return sources
    name = str(PurePosixPath(gone[0]).with_suffix(PurePosixPath(new[0]).suffix))
    by_file = {field: value for field, value in vars(sources).items() if isinstance(value, dict) and new[0] in value}
    renamed = {
        field: {name if file == new[0] else file: entry for file, entry in value.items()}
        for field, value in by_file.items()
    }
    return sources.model_copy(update=renamed)
