"""The agents that steer the work: one assigns it, one reviews it, and one keeps the notes."""

from collections.abc import Sequence

from datavet.agents.agent import Agent
from datavet.agents.quoting import quote
from datavet.agents.runner import Supervision
from datavet.agents.tools.base import tool
from datavet.errors import Refusal
from datavet.research.agent_output import AgentOutput
from datavet.research.agents import search_tools
from datavet.research.agents.briefing import results_sections, study_sections
from datavet.research.agents.tool_context import ResearchToolContext, Sections, run_research_agent
from datavet.research.agents.workers import quoted_submission
from datavet.research.team_state import Submission, Worker

MOST_NOTE_CHARS = 3_000


class Assignment(AgentOutput):
    agent: Worker | None
    """None when the work is done."""
    task: str


class Notes(AgentOutput):
    text: str


class Review(AgentOutput):
    accepted: bool
    feedback: str


@tool("finishes")
def assign(context: ResearchToolContext, agent: Worker, task: str) -> Assignment:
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


def next_assignment(
    context: ResearchToolContext, steps_left: int, agent: Agent, supervision: Supervision
) -> Assignment:
    """Return the supervisor's choice of the next worker and its task, or its decision to conclude."""

    def sections(most_chars: int) -> Sections:
        draft = context.state.draft
        return {
            **study_sections(context, most_chars),
            **results_sections(context, most_chars),
            "How to write": "",
            "Work so far": "\n".join(context.state.log) or "None.",
            "The report so far": quote(draft.model_dump())[: most_chars // 4] if draft else "None.",
            "Your task": f"`assign` to one of {', '.join(context.workers)}, or `conclude`. Steps left: {steps_left}.",
        }

    assignment: Assignment = run_research_agent(agent, PROCESS_TOOLS, context, sections, supervision)
    return assignment


def review(
    context: ResearchToolContext,
    assignment: Assignment,
    submission: Submission,
    attempts: Sequence[tuple[Submission, str]],
    agent: Agent,
    supervision: Supervision,
) -> Review:
    """Return whether the submission is accepted. One that failed the prose checks is refused without a model call.

    `context.state` must already include the submission.
    """
    if submission.faults:
        return Review(accepted=False, feedback=" ".join(submission.faults[:10]))

    def sections(most_chars: int) -> Sections:
        return {
            **study_sections(context, most_chars),
            **results_sections(context, most_chars),
            f"The task of {assignment.agent}": quote(assignment.task),
            "Why it was sent back before": "\n".join(quote(why) for _, why in attempts),
            "Its submission": quoted_submission(submission)[: most_chars // 2],
            "Your task": "Review the submission, and call `submit_review`.",
        }

    verdict: Review = run_research_agent(agent, REVIEW_TOOLS, context, sections, supervision)
    return verdict


def take_notes(context: ResearchToolContext, submission: Submission, agent: Agent, supervision: Supervision) -> Notes:
    """Return the team's notes, rewritten to cover the latest submission."""

    def sections(most_chars: int) -> Sections:
        return {
            **study_sections(context, most_chars, with_columns=False),
            "The notes so far": context.state.notes or "None.",
            "The latest step": f"{context.state.log[-1]}\n{quoted_submission(submission)[: most_chars // 2]}",
            "Your task": f"Call `save_notes` with the new notes, in {MOST_NOTE_CHARS:,} characters at most.",
        }

    notes: Notes = run_research_agent(agent, NOTE_TOOLS, context, sections, supervision)
    return notes
