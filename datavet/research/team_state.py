"""All that the team has produced so far."""

from typing import Literal

from datavet.records import Record, Scalar
from datavet.research.hypotheses.planning import Said
from datavet.research.literature.works import Work
from datavet.research.results import Result
from datavet.research.study import Study
from datavet.storage.blobs import Blob

Worker = Literal["code_agent", "search_agent", "visualization_agent", "report_agent"]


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


class Submission(Said):
    """What one invocation of an agent handed in."""

    summary: str = ""
    explorations: tuple[Exploration, ...] = ()
    figures: tuple[Figure, ...] = ()
    works: tuple[Work, ...] | None = None
    """None if no search was made."""
    draft: Draft | None = None
    faults: tuple[str, ...] = ()
    """What the checks found in its prose. Any fails the review."""


class Dossier(Record):
    explorations: tuple[Exploration, ...] = ()
    figures: tuple[Figure, ...] = ()
    works: tuple[Work, ...] | None = None
    draft: Draft | None = None
    summaries: tuple[tuple[str, str], ...] = ()
    """Of accepted work, by agent."""
    log: tuple[str, ...] = ()
    notes: str = ""
    unfinished: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()
    """What the user asked for after seeing the results."""

    def including(self, submission: Submission, agent: str = "") -> "Dossier":
        found = (
            None
            if self.works is None and submission.works is None
            else (*(self.works or ()), *(submission.works or ()))
        )
        return self.model_copy(
            update={
                "explorations": (*self.explorations, *submission.explorations),
                "figures": (*self.figures, *submission.figures),
                "works": found and tuple({each.id: each for each in found}.values()),
                "draft": submission.draft or self.draft,
                "summaries": (*self.summaries, *[(agent, submission.summary)] * bool(submission.summary)),
            }
        )

    def noting(self, field: Literal["log", "unfinished", "requests"], entry: str) -> "Dossier":
        return self.model_copy(update={field: (*getattr(self, field), entry)})


class Case(Record):
    """What the team's agents are given."""

    study: Study
    results: tuple[Result, ...]
    dossier: Dossier

    def changed(self, dossier: Dossier) -> "Case":
        return self.model_copy(update={"dossier": dossier})
