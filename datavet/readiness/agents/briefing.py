"""The evaluator's first message. Its room goes to values, since the rules have already said what they can prove."""

from collections.abc import Iterator

from datavet.agents.agent import Agent
from datavet.agents.quoting import page, quote
from datavet.db.frame import Frame
from datavet.db.names import LINE
from datavet.readiness.agents.inspection import EvaluatorToolContext
from datavet.readiness.agents.views import View, column_remarks, columns_page, findings_page, task_lines
from datavet.text.formatting import listed

ROWS = 3
MOST_COLUMNS_IN_A_ROW = 40
"""In a longer row, a reader can no longer tell which column a cell is in."""
NAMED_FEATURES = 15


def evaluator_briefing(context: EvaluatorToolContext, goal: str | None, agent: Agent, most_chars: int) -> str:
    context.page_chars = most_chars // 2
    view, remarks = context.view, column_remarks(context.source.profile, context.evaluation.meanings)
    parts = [
        "\n".join(task_lines(context.split, goal, agent, context.language)),
        "# Columns (training rows, as read)\n" + columns_page(view, context.train, most_chars // 2, "state", remarks),
        _rows(view, context.train, most_chars // 8),
        _related_tables(context, "query" in agent.tools, most_chars // 6),
        _context_features(context),
    ]
    opening = "\n\n".join(filter(None, parts))
    listed_findings = findings_page(view, context.findings, most_chars - len(opening))
    return f"{opening}\n\n# The rules' findings (all rows)\n{listed_findings}"


def _rows(view: View, train: Frame, most_chars: int) -> str:
    if not view.send_values or len(train.columns) > MOST_COLUMNS_IN_A_ROW:
        return ""
    columns = list(train.columns.values())
    rows = train.db.rows(
        f"SELECT {', '.join(map(str, columns))} FROM {train.rows(*columns)} ORDER BY hash({LINE}) LIMIT {ROWS}"
    )
    lines = [
        ",".join(view.cell(column.origin, cell) for column, cell in zip(columns, row, strict=True)) for row in rows
    ]
    while sum(map(len, lines)) > most_chars:
        lines.pop()
    return "\n".join(["# Some rows", *lines]) if lines else ""


def _related_tables(context: EvaluatorToolContext, has_sql: bool, most_chars: int) -> str:
    if not (related := context.others.related):
        return ""
    schema = related.schema_

    def lines() -> Iterator[str]:
        yield f"The base table is {quote(related.base)}. Write another's column as table.column."
        yield from (f"Link: {quote(str(link))}" for link in schema.links)
        for name, frame in context.related_frames.items():
            key, time = list(schema.key_of(name)), schema.times.get(name)
            yield f"{quote(name)}: {frame.size} rows, key {quote(key)}, time {quote(time)}"
        for name, frame in context.related_frames.items():
            view = context.view.of_table(name)
            yield f"Columns of {quote(name)}{', also in SQL' if has_sql else ''}:"
            yield from (view.column_line(frame, column, brief=True) for column in frame.columns)

    total = 1 + len(schema.links) + sum(2 + len(frame.columns) for frame in context.related_frames.values())
    return "# Related tables\n" + page(lines(), total, most_chars, "Query them." if has_sql else "")


def _context_features(context: EvaluatorToolContext) -> str:
    plan = context.evaluation.context
    if not (plan and plan.context):
        return ""
    # A feature's name may quote a label, so the columns behind the features are named instead.
    origins = list(dict.fromkeys(plan.context.origins.values()))
    named = listed(map(quote, origins), NAMED_FEATURES)
    return f"# Features from other rows\n{len(plan.context.origins)} features come from {named}."
