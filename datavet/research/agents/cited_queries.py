"""A query that an agent's prose cites becomes an exploratory result, which the report prints with its SQL."""

from collections.abc import Callable, Sequence
from itertools import count

from datavet.agents.references import CELL, REFERENCE, cited_results, query_calls, query_rows
from datavet.research.agents.tool_context import ResearchToolContext
from datavet.research.team_state import Draft, Exploration, Submission


def with_cited_queries(
    submission: Submission, texts: Sequence[str], context: ResearchToolContext
) -> tuple[Submission, Callable[[str], str]]:
    """Return the submission with those results, and the function that renamed them in its prose.

    Each agent numbers its queries from q1, so they get ids that no other agent's have.
    """
    calls = query_calls(context.transcript) if context.transcript else {}
    taken = {made.id for made in (*context.state.explorations, *submission.explorations)}
    free = (name for number in count(1) if (name := f"query_{number}") not in taken)
    kept = {
        name: Exploration(
            id=next(free),
            title=", ".join(table.columns),
            columns=table.columns,
            rows=table.rows,
            code=calls[name].arguments["sql"],
        )
        for name in cited_results("\n".join(texts))
        if name in calls and name not in taken and (table := query_rows(calls[name]))
    }

    def renamed(text: str) -> str:
        return REFERENCE.sub(lambda found: CELL.sub(lambda cell: with_its_id(cell[0], cell["result"]), found[0]), text)

    def with_its_id(cell: str, name: str) -> str:
        return kept[name].id + cell.removeprefix(name) if name in kept else cell

    own = (made.model_copy(update={"title": renamed(made.title)}) for made in submission.explorations)
    changes = {
        "summary": renamed(submission.summary),
        "draft": submission.draft and Draft(**{part: renamed(text) for part, text in submission.draft}),
        "figures": tuple(chart.model_copy(update={"caption": renamed(chart.caption)}) for chart in submission.figures),
        "explorations": (*own, *kept.values()),
    }
    return submission.model_copy(update=changes), renamed
