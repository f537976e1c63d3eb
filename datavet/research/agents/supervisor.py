"""The agents that steer the work: one assigns it, one reviews it, and one keeps the notes."""

from collections.abc import Sequence

from datavet.agents.agent import Agent
from datavet.agents.messages import truncate
from datavet.agents.quoting import quote
from datavet.agents.runner import Supervision
from datavet.agents.tools.base import tool
from datavet.errors import Refusal
from datavet.records import Record
from datavet.research.agent_output import AgentOutput
from datavet.research.agents import search_tools
from datavet.research.agents.briefing import chart_sections, group_sections, results_sections, study_sections
from datavet.research.agents.tool_context import ResearchToolContext, Sections, run_research_agent
from datavet.research.agents.workers import quoted_submission
from datavet.research.team_state import Exploration, Figure, Submission, Worker


class Task(Record):
    agent: Worker
    task: str


class Assignment(AgentOutput):
    tasks: tuple[Task, ...]
    """In the order in which they are to be done. Empty when the work is done."""


class Notes(AgentOutput):
    text: str


class Review(AgentOutput):
    accepted: bool
    feedback: str


@tool("finishes")
def assign(context: ResearchToolContext, agent: Worker, task: str, then: Sequence[Task] = ()) -> Assignment:
    """Give an agent a task, and list in `then` the tasks that follow it. You are asked again if one fails, or if they
    do not end with the report. The work ends when the report is accepted."""
    tasks = (Task(agent=agent, task=task), *then)
    if any(given.agent not in context.workers or not given.task.strip() for given in tasks):
        raise Refusal(
            f"Give a task to one of {', '.join(context.workers)}. Literature search needs the user's --search."
        )
    return Assignment(tasks=tasks)


@tool("finishes")
def conclude(reason: str = "") -> Assignment:
    """End the work, and have the report edited for the last time."""
    return Assignment(tasks=())


@tool("finishes")
def submit_review(accepted: bool, feedback: str = "") -> Review:
    """Accept the work, or send it back with what must change."""
    if not accepted and not feedback.strip():
        raise Refusal("Say what must change.")
    return Review(accepted=accepted, feedback=feedback)


@tool("finishes")
def save_notes(context: ResearchToolContext, notes: str) -> Notes:
    """Replace the team's notes."""
    if len(notes) > context.most_note_chars:
        raise Refusal(f"That is {len(notes):,} characters, and {context.most_note_chars:,} are allowed.")
    return Notes(text=notes)


PROCESS_TOOLS = (*search_tools.TOOLS, assign, conclude)
REVIEW_TOOLS = (*search_tools.TOOLS, submit_review)
NOTE_TOOLS = (*search_tools.TOOLS, save_notes)


def next_assignment(
    context: ResearchToolContext, steps_left: int, agent: Agent, supervision: Supervision
) -> Assignment:
    """Return the supervisor's choice of the next workers and their tasks, or its decision to conclude."""

    def sections(most_chars: int) -> Sections:
        draft = context.state.draft
        return {
            **study_sections(context, most_chars, ()),
            **results_sections(context, most_chars),
            **chart_sections(context),
            "Work so far": context.state.history[-most_chars // 3 :] or "None.",
            "The report so far": quote(draft.model_dump())[: most_chars // 4] if draft else "None.",
            "Your task": f"`assign` to one of {', '.join(context.workers)}, or `conclude`. Steps left: {steps_left}.",
        }

    assignment: Assignment = run_research_agent(agent, PROCESS_TOOLS, context, sections, supervision)
    return assignment


def review(
    context: ResearchToolContext,
    task: Task,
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
        made_by_code: list[Exploration | Figure] = [*submission.explorations, *submission.figures]
        code = "\n".join(made.code for made in made_by_code).lower()
        used = [name for name in context.study.kinds if name.lower() in code]
        return {
            **study_sections(context, most_chars, used if code else None),
            **results_sections(context, most_chars, for_prose=bool(submission.draft)),
            **(group_sections(context, most_chars) if "_groups" in quoted_submission(submission) else {}),
            f"The task of {task.agent}": quote(task.task),
            "Why it was sent back before": "\n".join(quote(why) for _, why in attempts),
            "Its submission": quoted_submission(submission)[: most_chars // 2],
            "Your task": "Review the submission, and call `submit_review`.",
        }

    verdict: Review = run_research_agent(agent, REVIEW_TOOLS, context, sections, supervision)
    return verdict


def take_notes(context: ResearchToolContext, agent: Agent, supervision: Supervision) -> Notes:
    """Return the team's notes, rewritten to stand for its whole history."""

    def sections(most_chars: int) -> Sections:
        state = context.state
        steps = state.log[state.noted :]
        room = max(200, (most_chars - len(state.notes)) // max(1, len(steps)))
        return {
            **study_sections(context, most_chars, None),
            "The notes so far": state.notes or "None.",
            "The steps since": "\n".join(truncate(step, room) for step in steps),
            "Your task": f"Call `save_notes` with the new notes, in {context.most_note_chars:,} characters at most.",
        }

    notes: Notes = run_research_agent(agent, NOTE_TOOLS, context, sections, supervision)
    return notes
