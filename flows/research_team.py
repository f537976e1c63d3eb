"""The research team's order of work, once the confirmatory results are in."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from datavet.agents.llm.costs import OverBudget
from datavet.agents.quoting import quote
from datavet.errors import LimitReached, cause_of
from datavet.research.agent_output import AgentOutput
from datavet.research.agents.supervisor import Review, Task
from datavet.research.agents.team import SUPERVISOR, Team
from datavet.research.team_state import TASK, Submission, TeamInput, TeamState, Unfinished
from datavet.text.formatting import shortened
from datavet.text.translation import _, for_a_model
from tasks import research as tasks
from tasks.run_context import Run

MOST_STEPS = 20
MOST_REVISIONS = 3
LAST_EDIT = "Edit the report's prose for the last time."
S = TypeVar("S", bound=AgentOutput)


def keep_transcript(run: Run, role: str, output: S) -> S:
    """Return `output`, after adding its transcript to the run's files under the next number."""
    if output.transcript:
        run.transcripts[f"{len(run.transcripts) + 1:02}_{role}.json"] = output.transcript
    return output


class Teamwork:
    def __init__(self, run: Run, team: Team, given: TeamInput) -> None:
        self._run, self._team, self._given = run, team, given
        self._over_budget = False
        self._notes_failed = False

    def work(self) -> TeamState:
        """Return the team's state after its assigned tasks and the last edit of the report."""
        with self._catching_limits(lambda: _("The team's work")):
            self._do_assigned_tasks()
        if not self._over_budget:
            self._refine()
        return self._given.state

    def _do_assigned_tasks(self) -> None:
        """Work until the report is accepted. The supervisor is asked only when no task waits, or one has failed."""
        waiting: list[Task] = []
        for steps_left in range(MOST_STEPS, 0, -1):
            if len(self._given.state.history) > self._team.most_history_chars and not self._notes_failed:
                self._take_notes()
            if self._over_budget or not (waiting := waiting or self._next_tasks(steps_left)):
                return
            task = waiting.pop(0)
            if not self._run_with_review(task):
                waiting = []
            elif task.agent == "report_agent" and not waiting:
                return
            if self._over_budget:
                return
        self._unfinished(
            lambda: _(
                "The team stopped at its limit of {count} steps, before its supervisor had concluded.", count=MOST_STEPS
            )
        )

    def _next_tasks(self, steps_left: int) -> list[Task]:
        supervisor, supervision = self._team.members[SUPERVISOR], self._run.supervision
        assignment = tasks.process_agent(self._given, self._team.workers, steps_left, supervisor, supervision)
        return list(keep_transcript(self._run, SUPERVISOR, assignment).tasks)

    def _run_with_review(self, assigned: Task) -> bool:
        """Return whether a task's work was accepted, after up to `MOST_REVISIONS` revisions."""
        role, task = assigned.agent, repr(shortened(assigned.task, 200))

        def what() -> str:
            return _("The task {task} of {role}", task=TASK, role=role)

        attempts: tasks.Attempts = []
        with self._catching_limits(what, task):
            while len(attempts) <= MOST_REVISIONS:
                submission = self._submission(role, assigned.task, attempts)
                candidate = self._given.with_state(self._given.state.with_submission(submission, role))
                if (review := self._review(candidate, assigned, submission, attempts)).accepted:
                    self._given = candidate
                    found = f" It found: {quote(submission.summary)}" if submission.summary else ""
                    self._log(f"The task {task} of {role} was accepted.{found}")
                    return True
                attempts = [*attempts, (submission, review.feedback)]
            self._unfinished(
                lambda: _(
                    "{what} failed its review after {count} revisions, and is left out.",
                    what=what(),
                    count=MOST_REVISIONS,
                ),
                task,
            )
            self._log(f"Its last review said: {quote(attempts[-1][1])}")
        return False

    def _take_notes(self) -> None:
        """Have the history shortened to notes that fill half of its room, so that further steps fit."""
        self._notes_failed = True
        with self._catching_limits(lambda: _("The team's notes")):
            agent, most_chars = self._team.members["note_agent"], self._team.most_history_chars // 2
            notes = tasks.note_agent(self._given, most_chars, agent, self._run.supervision)
            text = keep_transcript(self._run, "note_agent", notes).text
            self._given = self._given.with_state(self._given.state.with_notes(text))
            self._notes_failed = False

    def _log(self, entry: str) -> None:
        self._given = self._given.with_state(self._given.state.with_entry("log", entry))

    def _refine(self) -> None:
        with self._catching_limits(lambda: _("The last edit")):
            if (edited := self._submission("refiner_agent", LAST_EDIT, [])).faults:
                self._unfinished(
                    lambda: _("The last edit failed the checks of its figures, references or claims, and is left out.")
                )
                return
            candidate = self._given.with_state(self._given.state.with_submission(edited))
            is_unchanged = edited.draft == self._given.state.draft
            if is_unchanged or self._review(candidate, Task(agent="report_agent", task=LAST_EDIT), edited, []).accepted:
                self._given = candidate
            else:
                self._unfinished(lambda: _("The last edit failed its review, and is left out."))

    def _review(self, candidate: TeamInput, assigned: Task, submission: Submission, attempts: tasks.Attempts) -> Review:
        reviewer = self._team.members["quality_review_agent"]
        review = tasks.quality_review_agent(candidate, assigned, submission, attempts, reviewer, self._run.supervision)
        return keep_transcript(self._run, "quality_review_agent", review)

    def _submission(self, role: str, task: str, attempts: tasks.Attempts) -> Submission:
        submission = tasks.WORKERS[role](self._given, task, attempts, self._team.members[role], self._run.supervision)
        return keep_transcript(self._run, role, submission)

    def _unfinished(self, sentence: Callable[[], str], task: str = "") -> None:
        """Record unfinished work: for the report in the user's language, and for the agents' log in English."""
        with for_a_model():
            logged = Unfinished(sentence=sentence(), task=task).in_words()
        state = self._given.state.with_entry("unfinished", Unfinished(sentence=sentence(), task=task))
        self._given = self._given.with_state(state)
        self._log(logged)

    @contextmanager
    def _catching_limits(self, what: Callable[[], str], task: str = "") -> Iterator[None]:
        """Record `what` as unfinished if it reaches a limit of steps, time or cost, so that the report is written."""
        try:
            yield
        except LimitReached as error:
            self._over_budget = isinstance(cause_of(error), OverBudget)
            agent = ""
            # The agent that was stopped saved its transcript last.
            for file_name, transcript in list(self._run.supervision.transcripts.items())[-1:]:
                agent = Path(file_name).stem
                keep_transcript(self._run, agent, AgentOutput(transcript=transcript))
            self._unfinished(lambda: _("{what} was not finished: {why}.", what=what(), why=self._limit_of(agent)), task)

    def _limit_of(self, agent: str) -> str:
        if self._over_budget:
            return _("the run reached its cost limit")
        return _("{agent} reached its limit of steps or time", agent=agent or _("an agent"))
