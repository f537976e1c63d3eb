"""A recipe: how a file was read and the fitted steps, which prepare any later file the same way."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from datavet.errors import InputError, nearest
from datavet.readiness.steps import AnyStep, DropRows, Goal, Task
from datavet.readiness.steps.base import NO_GOAL
from datavet.records import Record, problems
from datavet.storage.files import read_json
from datavet.tables.cells import Cells, Dialect, Layout
from datavet.tables.db.database import Database
from datavet.tables.db.frame import Column, Frame, as_text, computed, frame_of
from datavet.tables.formats import SQL_TYPES, ColumnFormat
from datavet.tables.names import match_name
from datavet.tables.options import ReadOptions
from datavet.tables.profile import Profile, profile_cells, typed_query
from datavet.text.formatting import examples
from datavet.text.translation import _


class Recipe(Record):
    target: str | None
    task: Task | None
    decided_by: str
    dialect: Dialect
    columns: dict[str, ColumnFormat]
    required: tuple[str, ...]
    """The file's columns that the features need. Leaks and identifiers may be absent from later files."""
    steps: tuple[AnyStep, ...]
    features: tuple[str, ...]
    """What a later file becomes. With no target, these are the columns of the clean table."""
    unparsed: dict[str, float] = {}
    """For each column that a step parses, the share of its values that could not be parsed."""
    overruled: dict[str, float] = {}
    """For each column that follows a dependency, the share of its values that the vote replaced."""
    layout: Layout = Layout()
    plain: tuple[str, ...] = ()
    """The columns whose numbers and dates needed no parsing. This and `layout` serve only the export to SQL."""

    @property
    def goal(self) -> Goal:
        return Goal(self.target, self.task) if self.target and self.task else NO_GOAL

    def row_keeping_steps(self) -> list[AnyStep]:
        return [step for step in self.steps if not isinstance(step, DropRows)]


def read_recipe(path: str | PathLike[str]) -> Recipe:
    file = Path(path)
    if file.is_dir():
        file /= "recipe.json"
    if not file.is_file():
        raise InputError(_("There is no {file}. Name the folder that `datavet readiness` wrote.", file=file))
    try:
        recipe = Recipe.model_validate(read_json(file))
    except ValidationError as error:
        raise InputError(_("{file} is not a valid recipe: {error}.", file=file, error=problems(error))) from None
    if unfitted := [step.op for step in recipe.steps if getattr(step, "fitted", True) is None]:
        raise InputError(
            _(
                "{file} is not a valid recipe: its {unfitted} step has no fitted values.",
                file=file,
                unfitted=unfitted[0],
            )
        )
    return recipe


@dataclass(frozen=True)
class NewTable:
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
        raise InputError(
            _("The recipe needs {names}, which this table lacks. {hint}", names=examples(missing, 10), hint=hint)
        )
    return matched


def type_like(db: Database, recipe: Recipe, cells: Cells, options: ReadOptions, infer: Iterable[str] = ()) -> NewTable:
    cells = cells.naming(recipe.columns)
    matched = match_columns(recipe, cells)
    recorded = {theirs: recipe.columns[ours] for ours, theirs in matched.items() if ours not in infer}
    profile = profile_cells(db, cells, options, only=set(matched.values()), recorded=recorded)
    db.run(f"CREATE TABLE typed AS {typed_query(db, cells, profile)}")
    frame = frame_of(db, "typed")

    def column(name: str) -> Column:
        kind = recipe.columns[name].type
        if name not in matched:
            return replace(computed(f"NULL::{SQL_TYPES[kind]}", kind), origin=name)
        found = replace(frame.columns[matched[name]], origin=name)
        if kind == "text" and found.type == "text" and matched[name] in cells.native:
            return as_text(replace(found, type="float"))
        return found

    return NewTable(
        frame=replace(frame, columns={name: column(name) for name in recipe.columns}),
        profile=profile,
        present=frozenset(matched),
        extra=tuple(name for name in cells.names if name not in matched.values()),
    )


def run_steps(frame: Frame, steps: Iterable[AnyStep]) -> Frame:
    for step in steps:
        frame = step.apply(frame)
    return frame
