"""The agents that do the work: analysis, search, charts, the report, and its last edit."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from datavet.agents.agent import Agent
from datavet.agents.grounding.tracer import Tracer, spelled
from datavet.agents.quoting import quote
from datavet.agents.runner import Supervision
from datavet.agents.tools.base import Tool, tool
from datavet.agents.tools.workspace import observed
from datavet.db.read_only import Rows
from datavet.errors import Refusal
from datavet.records import Record
from datavet.research.agents import search_tools
from datavet.research.agents.briefing import (
    chart_sections,
    group_sections,
    results_sections,
    study_sections,
    writing_sections,
)
from datavet.research.agents.cited_queries import with_cited_queries
from datavet.research.agents.tool_context import ResearchToolContext, Sections, run_research_agent
from datavet.research.report.facts import given_by, known_facts
from datavet.research.report.prose_checks import prose_faults
from datavet.research.team_state import Draft, Exploration, Figure, Submission
from datavet.sandbox.folder import read_own
from datavet.storage.blobs import store

MOST_ROWS, MOST_CELLS = 40, 400
MOST_FIGURE_BYTES = 3_000_000
MOST_TEXT = 12_000


class Computed(Record):
    id: str
    title: str
    sql: str | None = None
    variable: str | None = None


class Drawn(Record):
    path: str
    caption: str


class Edit(Record):
    old: str
    new: str


def _executed_code(context: ResearchToolContext) -> str:
    """Return all the Python that the agent has run. Raises `Refusal` if none of it read the data."""
    code = "\n\n".join(str(call.arguments["code"]).strip() for call in context.calls("execute_python"))
    if not re.search(r"\b(?:tables|sql)\b", code):
        raise Refusal("Your code has read neither `tables` nor `sql`. Results and charts must come from the data.")
    return code


def _check_computed(context: ResearchToolContext, given: Computed, table: Rows) -> None:
    """Raise `Refusal` unless each of the table's numbers comes from the data, or from a result that was shown."""
    facts = known_facts(context.results, context.state, given_by(context.study)[1:])
    shown = " ".join(str(fact.value) for fact in facts if fact.role != "share")
    tracer = Tracer(context.workspace, context.transcript, shown, context.study.question or "")
    traced = tracer.sql(given.sql, table) if given.sql else tracer.variable(str(given.variable), table)
    if typed := traced.numbers | traced.factors:
        raise Refusal(f"{given.id} rests on a number that you typed: {spelled(typed)}. Compute it from the data.")
    if not traced.has_a_source:
        raise Refusal(f"{given.id} reads no table. Results must come from the data.")


def _exploration(context: ResearchToolContext, given: Computed, taken: Sequence[str]) -> Exploration:
    """Return the small table that the agent's query or variable holds. The model never types its cells."""
    if not re.fullmatch(r"(?!H[0-9]+$)[A-Za-z]\w*", given.id) or given.id in taken:
        raise Refusal(f"{given.id!r} is taken, or is no plain name. Choose another id.")
    if not context.send_values or bool(given.sql) == bool(given.variable):
        raise Refusal(
            "Give each result either sql or variable." if context.send_values else "The user withholds values."
        )
    if given.sql:
        table, code = context.workspace.query(given.sql, MOST_ROWS), given.sql
    else:
        code, outcome = (
            _executed_code(context),
            context.workspace.sandbox.call("table_of", name=given.variable, most_cells=MOST_CELLS),
        )
        observed(outcome)
        table = TypeAdapter(Rows).validate_python(outcome.value)
    if (
        table.truncated
        or not 1 <= len(table.rows) <= MOST_ROWS
        or any(len(row) != len(table.columns) for row in table.rows)
    ):
        raise Refusal(f"{given.id} must have 1 to {MOST_ROWS} rows.")
    _check_computed(context, given, table)
    return Exploration(id=given.id, title=given.title, columns=table.columns, rows=table.rows, code=code)


def _figure(context: ResearchToolContext, given: Drawn) -> Figure:
    """Return the PNG file that the agent's code saved, copied to the blob store."""
    image = read_own(context.workspace.folder, given.path, MOST_FIGURE_BYTES)
    if not image.startswith(b"\x89PNG\r\n\x1a\n"):
        raise Refusal(f"{given.path} is not a PNG image.")
    return Figure(
        caption=given.caption, code=_executed_code(context), file=store(".png", lambda path: path.write_bytes(image))
    )


def _with_prose_checked(context: ResearchToolContext, submission: Submission, texts: Sequence[str]) -> Submission:
    """Return the submission with the faults in its prose, which will fail its review.

    The first time that there are faults, this raises `Refusal` instead, so that the agent can mend them.
    """
    own, (submission, rename) = len(submission.explorations), with_cited_queries(submission, texts, context)
    for made in submission.explorations[own:]:
        _check_computed(context, Computed(id=made.id, title=made.title, sql=made.code), Rows(made.columns, made.rows))
    text = rename("\n".join(texts))
    if len(text) > MOST_TEXT or not texts[0].strip():
        raise Refusal(f"Write something, and {MOST_TEXT:,} characters at most.")
    faults = prose_faults(text, context.results, context.state.with_submission(submission), given_by(context.study))
    if faults and not context.sent_back:
        context.sent_back = True
        raise Refusal("\n".join(["Mend these, and send everything again:", *faults[:10]]))
    return submission.model_copy(update={"faults": tuple(faults)})


@tool("finishes")
def submit_work(
    context: ResearchToolContext, summary: str, results: Sequence[Computed] = (), figures: Sequence[Drawn] = ()
) -> Submission:
    """Finish with a short summary of what you found. Each of `results` is a small table, from a query or from a
    variable of your code, under an id that prose can cite. Each of `figures` is a PNG file that your code saved."""
    taken = [exploration.id for exploration in context.state.explorations]
    submission = Submission(
        summary=summary,
        explorations=tuple(
            _exploration(context, result, [*taken, *(one.id for one in results[:at])])
            for at, result in enumerate(results)
        ),
        figures=tuple(_figure(context, figure) for figure in figures),
        works=search_tools.retrieved_works(context),
    )
    return _with_prose_checked(
        context, submission, [summary, *(result.title for result in results), *(figure.caption for figure in figures)]
    )


@tool("finishes")
def submit_report(context: ResearchToolContext, answer: str, discussion: str = "") -> Submission:
    """Finish with the report's prose, as plain paragraphs: a short `answer` to the user's question, and a
    `discussion` of what it means and what limits it. Code adds the results, figures, method and references."""
    submission = Submission(
        draft=Draft(answer=answer, discussion=discussion), works=search_tools.retrieved_works(context)
    )
    return _with_prose_checked(context, submission, [answer, discussion])


def edited(draft: Draft, edits: Sequence[Edit]) -> Draft:
    """Return the draft after each edit in turn. Raises `Refusal`, naming all those whose passage is not there once."""
    parts, faults = dict(draft), []
    for number, edit in enumerate(edits, 1):
        if not edit.old:
            parts["discussion"] = f"{parts['discussion']}\n\n{edit.new}".strip()
        elif (count := sum(text.count(edit.old) for text in parts.values())) == 1:
            parts = {name: text.replace(edit.old, edit.new) for name, text in parts.items()}
        else:
            faults.append(f"Edit {number}: its `old` occurs {count} times in the report, and must occur once.")
    if faults:
        raise Refusal("\n".join([*faults, "No edit was made. Send them all again."]))
    return Draft(**parts)


@tool("finishes")
def submit_edits(context: ResearchToolContext, edits: Sequence[Edit] = ()) -> Submission:
    """Finish with your edits, or with none if the report is good. Each replaces the passage `old`, which must occur
    once, by `new`. An empty `old` adds a last paragraph."""
    draft = edited(context.state.draft or Draft(answer="", discussion=""), edits)
    submission = Submission(draft=draft, works=search_tools.retrieved_works(context))
    return _with_prose_checked(context, submission, [draft.answer, draft.discussion])


WORK_TOOLS = (*search_tools.TOOLS, submit_work)
REPORT_TOOLS = (*search_tools.TOOLS, submit_report)
EDIT_TOOLS = (*search_tools.TOOLS, replace(submit_edits, name=submit_report.name))
"""They stand in for `REPORT_TOOLS` when the refiner has a draft, under the names that its files grant."""


def quoted_submission(submission: Submission) -> str:
    """Return the submission as quoted data, for another agent's first message."""
    left_out = {"works": True, "faults": True, "transcript": True, "figures": {"__all__": {"file"}}}
    return quote(submission.model_dump(exclude=left_out, exclude_defaults=True))  # type: ignore[arg-type]


def work(
    context: ResearchToolContext,
    task: str,
    attempts: Sequence[tuple[Submission, str]],
    agent: Agent,
    tools: Sequence[Tool],
    supervision: Supervision,
) -> Submission:
    """Return the agent's submission for `task`. `attempts` holds its earlier ones, each with why it was refused."""

    def sections(most_chars: int) -> Sections:
        state, writes = context.state, submit_work not in tools
        computes = bool({"query", "execute_python"} & set(agent.tools))
        summaries = "\n".join(f"{name}: {quote(text)}" for name, text in state.summaries)
        return {
            **study_sections(context, most_chars, context.study.kinds if computes else None),
            **results_sections(context, most_chars, for_prose=writes),
            **(chart_sections(context) if agent.name == "visualization_agent" else {}),
            **(group_sections(context, most_chars) if writes else {}),
            **writing_sections(context),
            "Work so far": state.notes if writes else state.history[-most_chars // 3 :],
            "Accepted work": summaries[-most_chars // 4 :] if writes else "",
            "The report so far": quote(state.draft.model_dump()) if writes and state.draft else "",
            "Your last submission, which was not accepted": quoted_submission(attempts[-1][0])[: most_chars // 4]
            if attempts
            else "",
            "Why work was sent back": "\n".join(f"{at}. {quote(why)}" for at, (_, why) in enumerate(attempts, 1)),
            "Your task": f"{task}\nFinish by calling `{tools[-1].name}`.",
        }

    submission: Submission = run_research_agent(agent, tools, context, sections, supervision)
    return submission
