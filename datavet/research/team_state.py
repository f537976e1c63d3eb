"""All that the team has produced so far."""

from collections.abc import Callable
from typing import Literal

from datavet.records import Record, Scalar
from datavet.research.agent_output import AgentOutput
from datavet.research.literature.works import Work
from datavet.research.results import HypothesisResult
from datavet.research.study import Study
from datavet.storage.blobs import Blob

Worker = Literal["code_agent", "search_agent", "visualization_agent", "report_agent"]

TASK = "{task}"


class Exploration(Record):
    """A small table that an agent's query or code computed from the exploration rows."""

    id: str
    title: str
    columns: list[str]
    rows: list[list[Scalar]]
    code: str


class Figure(Record):
    caption: str
    file: Blob
    code: str


class Draft(Record):
    answer: str
    discussion: str


class Submission(AgentOutput):
    """The work that one run of an agent handed in."""

    summary: str = ""
    explorations: tuple[Exploration, ...] = ()
    figures: tuple[Figure, ...] = ()
    works: tuple[Work, ...] | None = None
    """None if no search was made."""
    draft: Draft | None = None
    faults: tuple[str, ...] = ()
    """The faults that the checks found in its prose. A submission with any fails the review."""


class Unfinished(Record):
    """A part of the team's work that was not finished."""

    sentence: str
    """It has `TASK` in place of the task."""
    task: str = ""
    """As the supervisor gave it. A model wrote it, so the report checks its figures."""

    def in_words(self, check: Callable[[str], str] = str) -> str:
        return self.sentence.replace(TASK, check(self.task)) if self.task else self.sentence


class TeamState(Record):
    """The team's accepted work, its log and its notes. Waiting runs store it, so its fields keep their names."""

    explorations: tuple[Exploration, ...] = ()
    figures: tuple[Figure, ...] = ()
    works: tuple[Work, ...] | None = None
    draft: Draft | None = None
    summaries: tuple[tuple[str, str], ...] = ()
    """The agent and the summary of each accepted submission."""
    log: tuple[str, ...] = ()
    notes: str = ""
    noted: int = 0
    """How many entries of the log the notes stand for."""
    unfinished: tuple[Unfinished, ...] = ()
    requests: tuple[str, ...] = ()
    """What the user asked for after seeing the results."""

    @property
    def history(self) -> str:
        """What an agent is told of the work so far: the notes, and the log since they were taken."""
        return "\n".join(filter(None, [self.notes, *self.log[self.noted :]]))

    def with_notes(self, notes: str) -> "TeamState":
        """Return a copy in which these notes replace the whole history."""
        return self.model_copy(update={"notes": notes, "noted": len(self.log)})

    def with_submission(self, submission: Submission, agent: str = "") -> "TeamState":
        """Return a copy that includes the submission's work."""
        found = (
            None
            if self.works is None and submission.works is None
            else (*(self.works or ()), *(submission.works or ()))
        )
        return self.model_copy(
            update={
                "explorations": (*self.explorations, *submission.explorations),
                "figures": (*self.figures, *submission.figures),
                "works": found and tuple({work.id: work for work in found}.values()),
                "draft": submission.draft or self.draft,
                "summaries": (*self.summaries, (agent, submission.summary)) if submission.summary else self.summaries,
            }
        )

    def with_entry(self, field: Literal["log", "unfinished", "requests"], entry: str | Unfinished) -> "TeamState":
        """Return a copy with `entry` appended to one of its lists of sentences."""
        return self.model_copy(update={field: (*getattr(self, field), entry)})


class TeamInput(Record):
    """What each of the team's agents is given: the study, its results, and the work so far."""

    study: Study
    results: tuple[HypothesisResult, ...]
    state: TeamState
    titles: dict[str, str] = {}
    """By column, what the report calls it, where a label or a unit is known."""

    def with_state(self, state: TeamState) -> "TeamInput":
        return self.model_copy(update={"state": state})
