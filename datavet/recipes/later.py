"""Reading a later table as the recipe's own was read."""

from dataclasses import dataclass, replace

from datavet.db.database import Database
from datavet.db.frame import Column, Frame, as_text, computed, frame_of
from datavet.db.names import match_name
from datavet.db.types import SQL_TYPES
from datavet.errors import InputError, nearest
from datavet.recipes.recipe import Recipe
from datavet.recipes.steps import ParseNumbers
from datavet.tables.cells import Cells
from datavet.tables.options import ReadOptions
from datavet.tables.profile import Profile, profile_as_recorded, typed_query
from datavet.text.formatting import examples
from datavet.text.translation import _
from datavet.values.numbers.format import NumberFormat


@dataclass(frozen=True)
class TypedTable:
    """A later file, typed as the recipe's file was. Columns that it lacks are all null."""

    frame: Frame
    profile: Profile
    present: frozenset[str]
    extra: tuple[str, ...]


def match_columns(recipe: Recipe, cells: Cells) -> dict[str, str]:
    """For each of the recipe's columns that the file has, the file's name for it."""
    names = dict.fromkeys(cells.naming(recipe.columns).names)
    matched = {name: found for name in recipe.columns if (found := match_name(name, names))}
    if missing := [name for name in recipe.required if name not in matched]:
        near = nearest(missing[0], [name for name in names if name not in matched.values()])
        hint = (
            _("Did you mean {near}?", near=repr(near))
            if near
            else _("It has {names}.", names=examples(cells.names, 10))
        )
        hint += " " + _("If a header has changed, add it under `rename` in the run's choices.yaml.")
        raise InputError(
            _("The recipe needs {names}, which this table lacks. {hint}", names=examples(missing, 10), hint=hint)
        )
    return matched


def type_like(db: Database, recipe: Recipe, cells: Cells, options: ReadOptions) -> TypedTable:
    """Return the table in the recipe's types. It follows another convention where the whole file proves one."""
    cells = cells.naming(recipe.columns)
    matched = match_columns(recipe, cells)
    recorded = {theirs: recipe.columns[ours] for ours, theirs in matched.items()}
    profile = profile_as_recorded(db, cells, options, recorded)
    db.run(f"CREATE TABLE typed AS {typed_query(db, cells, profile)}")
    frame = frame_of(db, "typed")

    def column(name: str) -> Column:
        kind = recipe.columns[name].type
        if name not in matched:
            return replace(computed(f"NULL::{SQL_TYPES[kind]}", kind), origin=name)
        found = replace(frame.columns[matched[name]], origin=name)
        if kind == "text" and found.type == "text" and matched[name] in cells.native:
            return _as_written(as_text(replace(found, type="float")), name, recipe)
        return found

    return TypedTable(
        frame=replace(frame, columns={name: column(name) for name in recipe.columns}),
        profile=profile,
        present=frozenset(matched),
        extra=tuple(name for name in cells.names if name not in matched.values()),
    )


def number_format_of(recipe: Recipe, name: str) -> NumberFormat | None:
    """Return how the recipe's file wrote a column's numbers, whether the reader or a step parses them."""
    steps = (step for step in recipe.steps if isinstance(step, ParseNumbers) and step.column == name)
    return recipe.columns[name].numbers or next(steps, None)


def _as_written(numbers: Column, name: str, recipe: Recipe) -> Column:
    """A source's own numbers, with the decimal mark that the step which parses this column expects."""
    if (form := number_format_of(recipe, name)) and form.decimal == ",":
        return computed(f"replace({numbers}, '.', ',')", "text", numbers)
    return numbers
