"""Taking every row of a later table through a recipe's repairs, and counting the cells that were lost on the way."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from datavet.db.database import Database
from datavet.db.frame import Column, Frame, computed
from datavet.db.names import LINE
from datavet.db.sql import literals, trimmed
from datavet.db.types import json_scalar
from datavet.errors import InputError
from datavet.recipes.context.columns import too_little_history, with_context
from datavet.recipes.contract.alarms import MOST_EXAMPLES, Example
from datavet.recipes.contract.counts import Tally
from datavet.recipes.headers import renamed, renamed_input
from datavet.recipes.later import TypedTable, match_columns, type_like
from datavet.recipes.later_rows import later_rows
from datavet.recipes.recipe import Recipe, run_steps
from datavet.recipes.related_tables import RelatedFiles, open_related
from datavet.recipes.steps import FollowDependency, MergeSpellings
from datavet.tables.cells import Cells
from datavet.tables.layout.grid import lines_named
from datavet.tables.options import ReadOptions
from datavet.tables.stored import Input
from datavet.text.formatting import examples
from datavet.text.translation import _


@dataclass(frozen=True)
class LaterTable:
    name: str
    clean: Frame
    joined: Frame
    """The clean rows with their context."""
    output: Frame
    """The features, and the target if the table has it."""
    present: frozenset[str]
    """The recipe's columns that the table has. The others are all null."""
    reading: dict[str, Tally]
    """By `kind:column`: the cells that were `unreadable` or `unparsed`, `overruled` by a vote, or `respelled`."""
    notes: tuple[str, ...]


def reading_options(recipe: Recipe, options: ReadOptions) -> ReadOptions:
    """The options for a later file, which has no header if the recipe's file had none."""
    is_headless = options.header_line is None and not recipe.dialect.has_header
    return options.model_copy(update={"header_line": 0}) if is_headless else options


def check_inputs(recipe: Recipe, cells: Cells, file_name: str) -> None:
    """Raise `InputError` unless every row of these cells can be prepared with the recipe."""
    check_every_row_was_read(cells, file_name)
    match_columns(recipe, renamed(cells, recipe.user.rename).known_as(list(recipe.columns)))


def check_every_row_was_read(cells: Cells, file_name: str) -> None:
    if cells.ragged_lines:
        raise InputError(
            _(
                "{file_name} has more cells than its header on {ragged_lines}, so not every row can be "
                "prepared. Quote the cells that hold the separator.",
                file_name=file_name,
                ragged_lines=lines_named(cells.ragged_lines),
            )
        )
    if cells.next_table:
        raise InputError(
            _(
                "Another table seems to start on line {next_table} of {file_name}, so not every row can be "
                "prepared. Remove it, or if its rows are data, the empty line above them.",
                next_table=cells.next_table,
                file_name=file_name,
            )
        )


def later_table(
    db: Database, recipe: Recipe, source: Input, options: ReadOptions, related: RelatedFiles | None = None
) -> LaterTable:
    """Raises `InputError` unless every row can be prepared. `related` has the clean tables that the recipe needs."""
    check_inputs(recipe, source.text.cells, source.name)
    source = renamed_input(source, recipe.user.rename)
    cells = later_rows(recipe.layout, source).text.open(db).known_as(list(recipe.columns))
    table, steps = type_like(db, recipe, cells, options), recipe.row_keeping_steps()
    personal = recipe.contract.personal if recipe.contract else ()
    clean, needed = table.frame, _needed(recipe)
    reading = dict(_unreadable(recipe, table, cells, source.name))
    for step in steps:
        if not (step.repairs or step.effect == "parses"):
            continue
        after = step.apply(clean)
        is_respelling = isinstance(step, MergeSpellings) and not any(step is own for own in recipe.steps)
        if is_respelling or step.effect == "parses" or isinstance(step, FollowDependency):
            name = step.inputs()[0]
            old, new = clean.columns[name], after.columns[name]
            shown = {} if name in personal else {name: old}
            if step.effect != "parses":
                kind = "respelled" if is_respelling else "overruled"
                reading[f"{kind}:{name}"] = _tally(clean, source.name, shown, f"{old} <> {new}", old, new)
            elif old.origin in needed:
                filled = clean.where(f"{old} IS NOT NULL", old)
                reading[f"unparsed:{name}"] = _tally(filled, source.name, shown, f"{new} IS NULL", new)
        clean = after if step.repairs else clean
    clean = clean.stored()
    target = [recipe.target] if recipe.target and recipe.target in table.present else []
    joined = with_context(clean, recipe.context, open_related(db, related or {}))
    output = run_steps(joined, (step for step in steps if not step.repairs)).only([*recipe.features, *target])
    notes = (*table.profile.notes, *too_little_history(joined, recipe.context))
    if table.extra:
        notes += (_("Ignored columns that the recipe does not know: {examples}.", examples=examples(table.extra, 10)),)
    return LaterTable(source.name, clean, joined, output, table.present, reading, notes)


def examples_where(
    frame: Frame, file: str, shown: Mapping[str, Column], condition: str, *inputs: Column, most: int = MOST_EXAMPLES
) -> tuple[Example, ...]:
    """Return the first rows that meet a condition on `inputs`, with the cells of the columns that are `shown`."""
    rows = frame.db.rows(
        f"""SELECT {", ".join([LINE, *map(str, shown.values())])} FROM {frame.rows(*shown.values(), *inputs)}
        WHERE {condition} ORDER BY {LINE} LIMIT {most}"""
    )
    return tuple(
        Example(file=file, line=line, cells=dict(zip(shown, map(json_scalar, cells), strict=True)))
        for line, *cells in rows
    )


def _needed(recipe: Recipe) -> set[str | None]:
    """The file's columns whose cells must be readable."""
    valued = (column.origin for column in recipe.contract.columns if column.has_values) if recipe.contract else ()
    return {*recipe.required, recipe.target, *valued}


def _tally(frame: Frame, file: str, shown: Mapping[str, Column], condition: str, *inputs: Column) -> Tally:
    count, among = frame.db.row(f"SELECT count(*) FILTER ({condition}), count(*) FROM {frame.rows(*inputs)}")
    found = examples_where(frame, file, shown, condition, *inputs) if count else ()
    return Tally(count=count, among=among, examples=found)


def _unreadable(recipe: Recipe, table: TypedTable, cells: Cells, file: str) -> Iterator[tuple[str, Tally]]:
    """The cells that do not fit their column's recorded format, as they were written."""
    cells, personal = cells.naming(recipe.columns), recipe.contract.personal if recipe.contract else ()
    ours = {theirs: name for name, theirs in match_columns(recipe, cells).items()}
    written, needed = replace(table.frame, source="cells"), _needed(recipe)
    for column in table.profile.columns:
        if column.type != "text" and (name := ours[column.name]) in needed:
            found: tuple[Example, ...] = ()
            if column.unreadable.cells:
                raw = Column(cells.column(column.name), "text")
                cell = computed(trimmed(str(raw)), "text", raw)
                is_listed = f"{cell} IN ({literals(column.unreadable.examples)})"
                found = examples_where(written, file, {} if name in personal else {name: cell}, is_listed, cell)
            yield f"unreadable:{name}", Tally(count=column.unreadable.cells, among=table.profile.rows, examples=found)
