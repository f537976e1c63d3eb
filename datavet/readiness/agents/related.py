"""What the evaluator says about related tables, checked against their values."""

from datavet.db.names import find_column, match_name
from datavet.db.sql import quoted
from datavet.db.types import CALENDAR, NUMERIC
from datavet.errors import InputError, Refusal
from datavet.meaning.schema.discovery import orphan_rows
from datavet.meaning.schema.records import Link
from datavet.meaning.schema.sample import Source, all_filled
from datavet.readiness.agents.inspection import EvaluatorToolContext
from datavet.readiness.agents.questions import question, unconfirmed
from datavet.readiness.agents.statements import Addition, LinkStatement, TimeStatement
from datavet.readiness.choices.related import find_table, stated_link
from datavet.readiness.findings import Finding
from datavet.readiness.opinion import StatedLink, StatedTime
from datavet.readiness.related.faults import link_finding
from datavet.readiness.related.linking import choice_on, source_of, time_of_a_parent
from datavet.readiness.related.records import Related
from datavet.recipes.steps import DropColumns
from datavet.text.translation import _

MOST_ORPHANS, NEARLY_UNIQUE = 0.5, 0.9


def _related(context: EvaluatorToolContext) -> Related:
    if not context.others.related:
        raise Refusal("This run has no related tables.")
    return context.others.related


def _sources(context: EvaluatorToolContext) -> dict[str, Source]:
    frames = context.related_frames | {_related(context).base: context.clean}
    return {name: source_of(frame, None) for name, frame in frames.items()}


def checked_link(context: EvaluatorToolContext, statement: LinkStatement) -> StatedLink:
    related, sources = _related(context), _sources(context)
    try:
        link = stated_link(statement.link, {name: list(source.types) for name, source in sources.items()}, ())
    except InputError as error:
        raise Refusal(str(error)) from None
    assert link
    link = link.model_copy(update={"certainty": "guess"})
    known = (other for other in related.schema_.links if other.certainty != "guess")
    if context.evaluation.choices.accepts(link_finding(link, related.base)) is False or any(
        (other.child, other.child_columns) == (link.child, link.child_columns) and str(other) != str(link)
        for other in known
    ):
        raise Refusal("The user or the database has settled what that column refers to.")
    if all(str(other) != str(link) for other in related.schema_.links):
        _check_values(context, link, sources[link.child], sources[link.parent])
    return StatedLink(link=link, reason=statement.reason)


def _check_values(context: EvaluatorToolContext, link: Link, child: Source, parent: Source) -> None:
    if link.child == _related(context).base and context.goal.target in link.child_columns:
        raise Refusal("A link from the target would give it away.")
    if (link.child, link.child_columns) == (link.parent, link.parent_columns):
        raise Refusal("A column cannot refer to itself.")
    key = ", ".join(map(quoted, link.parent_columns))
    orphans, filled, keys, parents = context.table.db.row(
        f"""SELECT (SELECT count(*) FROM {orphan_rows(link, child, parent)}),
            (SELECT count(*) FROM {child.sql} WHERE {all_filled(link.child_columns)}),
            count(DISTINCT ({key})), count(*) FROM {parent.sql} WHERE {all_filled(link.parent_columns)}"""
    )
    if keys < NEARLY_UNIQUE * parents:
        raise Refusal(f"The right side is no key: it has {keys:,} distinct values in {parents:,} rows.")
    if not filled or orphans > MOST_ORPHANS * filled:
        raise Refusal(f"{orphans:,} of {filled:,} rows would have no parent.")


def checked_time(context: EvaluatorToolContext, statement: TimeStatement) -> tuple[str, StatedTime]:
    """Return the table and its time."""
    related, sources = _related(context), _sources(context)
    try:
        table = find_table(statement.table, related.tables)
        if choice_on(table, context.evaluation.choices).time:
            raise Refusal(f"The user has named the time of {table!r}.")
        columns = sources[table].types
        if not (time := match_name(statement.time.removeprefix(f"{table}."), columns)):
            links = (*related.schema_.links, *(stated.link for stated in context.opinion.related.links))
            schema = related.schema_.model_copy(update={"links": links})
            time = time_of_a_parent(statement.time, table, schema, sources)
    except InputError as error:
        raise Refusal(str(error)) from None
    offers = (found for found in context.others.findings if found.kind == "date_as_text" and not found.refused)
    is_on_offer = any(found.column == f"{table}.{time}" for found in offers)
    if time in columns and columns[time] not in (*CALENDAR, *NUMERIC) and not is_on_offer:
        raise Refusal(f"{time!r} holds neither dates nor numbers.")
    return table, StatedTime(column=time, reason=statement.reason)


def related_column(context: EvaluatorToolContext, written: str | None) -> str | None:
    """Return `table.column` if the name is that of a related table's column, and not of the base table's."""
    if not written or match_name(written, context.clean.columns):
        return None
    for table, frame in context.related_frames.items():
        if written.casefold().startswith(f"{table.casefold()}."):
            return f"{table}.{frame.columns[find_column(written[len(table) + 1 :], frame.columns)].origin}"
    return None


def finding_on_related(addition: Addition, column: str) -> Finding:
    """A leak is held back from the features until the user decides. Anything else is a question."""
    if addition.is_for_cells_as_read or addition.computes or (addition.null_below, addition.null_above) != (None, None):
        raise Refusal("Only the base table takes your repairs. Send it without one, and the user is asked.")
    if addition.kind != "target_leakage":
        return question(column, unconfirmed(), addition.reason, addition.severity or "medium")
    drop = (DropColumns(columns=(column,)),)
    return Finding(
        kind="target_leakage",
        column=column,
        severity="medium",
        evidence=_("When it becomes known is the evaluator's word, since the values cannot show that."),
        steps=drop,
        interim_steps=drop,
        review=addition.reason,
    )
