"""The agents that steer the work: one assigns it, one reviews it, and one keeps the notes."""

from collections.abc import Sequence

from datavet.agents.agent import Agent
from datavet.agents.quoting import quote
from datavet.agents.runner import Supervision
from datavet.agents.tools.base import tool
from datavet.errors import Refusal
from datavet.research.agents import search_tools
from datavet.research.agents.briefing import about_the_results, about_the_study
from datavet.research.agents.tool_context import Desk, Sections, invoke
from datavet.research.agents.workers import shown
from datavet.research.hypotheses.planning import Said
from datavet.research.team_state import Submission, Worker

MOST_NOTE_CHARS = 3_000


class Assignment(Said):
    agent: Worker | None
    """None when the work is done."""
    task: str


class Notes(Said):
    text: str


class Review(Said):
    accepted: bool
    feedback: str


@tool("finishes")
def assign(context: Desk, agent: Worker, task: str) -> Assignment:
    """Give one agent one task, in words that it can follow without having seen your history."""
    if agent not in context.workers or not task.strip():
        raise Refusal(
            f"Give a task to one of {', '.join(context.workers)}. Literature search needs the user's --search."
        )
    return Assignment(agent=agent, task=task)


@tool("finishes")
def conclude(reason: str = "") -> Assignment:
    """End the work, and have the report edited for the last time."""
    return Assignment(agent=None, task=reason)


@tool("finishes")
def submit_review(accepted: bool, feedback: str = "") -> Review:
    """Accept the work, or send it back with what must change."""
    if not accepted and not feedback.strip():
        raise Refusal("Say what must change.")
    return Review(accepted=accepted, feedback=feedback)


@tool("finishes")
def save_notes(notes: str) -> Notes:
    """Replace the team's notes."""
    if len(notes) > MOST_NOTE_CHARS:
        raise Refusal(f"That is {len(notes):,} characters, and {MOST_NOTE_CHARS:,} are allowed.")
    return Notes(text=notes)


PROCESS_TOOLS = (*search_tools.TOOLS, assign, conclude)
REVIEW_TOOLS = (*search_tools.TOOLS, submit_review)
NOTE_TOOLS = (*search_tools.TOOLS, save_notes)


def next_assignment(desk: Desk, steps_left: int, agent: Agent, supervision: Supervision) -> Assignment:
    def sections(most_chars: int) -> Sections:
        draft = desk.dossier.draft
        return {
            **about_the_study(desk, most_chars),
            **about_the_results(desk, most_chars),
            "How to write": "",
            "Work so far": "\n".join(desk.dossier.log) or "None.",
            "The report so far": quote(draft.model_dump())[: most_chars // 4] if draft else "None.",
            "Your task": f"`assign` to one of {', '.join(desk.workers)}, or `conclude`. Steps left: {steps_left}.",
        }

    assignment: Assignment = invoke(agent, PROCESS_TOOLS, desk, sections, supervision)
    return assignment


def review(
    desk: Desk,
    assignment: Assignment,
    submission: Submission,
    attempts: Sequence[tuple[Submission, str]],
    agent: Agent,
    supervision: Supervision,
) -> Review:
    """The desk's dossier includes the submission."""
    if submission.faults:
        return Review(accepted=False, feedback=" ".join(submission.faults[:10]))

    def sections(most_chars: int) -> Sections:
        return {
            **about_the_study(desk, most_chars),
            **about_the_results(desk, most_chars),
            f"The task of {assignment.agent}": quote(assignment.task),
            "Why it was sent back before": "\n".join(quote(why) for _, why in attempts),
            "Its submission": shown(submission)[: most_chars // 2],
            "Your task": "Review the submission, and call `submit_review`.",
        }

    verdict: Review = invoke(agent, REVIEW_TOOLS, desk, sections, supervision)
    return verdict


def take_notes(desk: Desk, submission: Submission, agent: Agent, supervision: Supervision) -> Notes:
    def sections(most_chars: int) -> Sections:
        return {
            **about_the_study(desk, most_chars, with_columns=False),
            "The notes so far": desk.dossier.notes or "None.",
            "The latest step": f"{desk.dossier.log[-1]}\n{shown(submission)[: most_chars // 2]}",
            "Your task": f"Call `save_notes` with the new notes, in {MOST_NOTE_CHARS:,} characters at most.",
        }

    notes: Notes = invoke(agent, NOTE_TOOLS, desk, sections, supervision)
    return notes
