"""The related tables that come with a later file, read and repaired as the run's were."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from datavet.db.database import database
from datavet.db.frame import Frame
from datavet.db.names import LINE
from datavet.db.sql import quoted
from datavet.errors import InputError
from datavet.recipes.context.records import DAY
from datavet.recipes.later_table import later_table
from datavet.recipes.recipe import Recipe, run_steps
from datavet.recipes.related_tables import RelatedFiles
from datavet.recipes.steps import DropRows
from datavet.tables.options import ReadOptions
from datavet.tables.related import Load, read_related
from datavet.tables.stored import Input, read_input, store_query
from datavet.text.formatting import examples
from datavet.text.translation import _

FEWEST_BARE_DAYS = 5
"""A few rows may all fall on midnight by chance."""


def check_related_are_given(recipe: Recipe, given: Any) -> None:
    if recipe.related and (given is None or (isinstance(given, list | tuple | dict) and not given)):
        names = examples(recipe.related, 20)
        raise InputError(_("The recipe takes features from the tables {names}. Give them with --related.", names=names))


def related_inputs(recipe: Recipe, given: Any, load: Load = read_input) -> dict[str, Input]:
    """The tables that the recipe needs. Raises `InputError` and names one that is not among those given."""
    if not recipe.related:
        return {}
    check_related_are_given(recipe, given)
    found = read_related(
        given, recipe.related, {name: table.dialect for name, table in recipe.related.items()}, load=load
    )
    if missing := [name for name in recipe.related if name not in found]:
        raise InputError(
            _(
                "The recipe needs the related table {names}, which --related lacks or has no rows of.",
                names=examples(missing, 20),
            )
        )
    return found


def clean_related(recipe: Recipe, inputs: dict[str, Input]) -> RelatedFiles:
    """Raises `InputError` for a table that lacks a column of a link, or one that feeds a feature."""
    needed, files = recipe.context.related_columns() if recipe.context else {}, {}
    for name, source in inputs.items():
        with database() as db:
            try:
                clean = later_table(db, recipe.related[name], source, ReadOptions()).clean
                _check_times(recipe, name, clean)
            except InputError as error:
                raise InputError(_("The related table {name}: {error}", name=repr(name), error=error)) from None
            files[name] = store_query(db, _kept_rows(recipe.related[name], clean, needed[name]))
    return files


def _check_times(recipe: Recipe, table: str, clean: Frame) -> None:
    """Raise `InputError` if the rows cannot be cut at a moment as the run's were."""
    delays = {
        clock.column: clock.delay
        for source in (recipe.context.sources if recipe.context else ())
        for clock in source.clocks
        if clock.unit == "seconds" and table == (source.join.table if clock.is_joined and source.join else source.table)
        if clock.delay
    }
    for name, delay in delays.items():
        column = clean.columns[name]
        times, days, bare = clean.db.row(
            f"""SELECT count({column}), count(DISTINCT {column}::DATE), count(*) FILTER ({column} = {column}::DATE)
            FROM {clean.rows(column)}"""
        )
        if not times:
            raise InputError(_("Its time, {name}, holds no date that can be read.", name=repr(name)))
        if delay < DAY and bare == times and days >= FEWEST_BARE_DAYS:
            raise InputError(
                _(
                    "{name} had times of day in the run, and has only dates now. Rows from later on a row's own day "
                    "would count as known. Give the times too.",
                    name=repr(name),
                )
            )


def _kept_rows(recipe: Recipe, clean: Frame, names: Sequence[str]) -> str:
    """The SELECT of these columns. Rows such as the run dropped would count in every sum, so they are dropped too."""
    drops = [step for step in recipe.steps if isinstance(step, DropRows)]
    clean = run_steps(replace(clean, hidden=(LINE,)), (step for step in drops if step.column))
    if all(step.column for step in drops):
        return clean.only(names).query(hidden=True)
    return f"""SELECT {LINE}, {", ".join(map(quoted, names))} FROM ({clean.query(hidden=True)})
        QUALIFY {LINE} = min({LINE}) OVER (PARTITION BY {", ".join(map(quoted, clean.columns))}) ORDER BY {LINE}"""


def related_files(recipe: Recipe, given: Any) -> RelatedFiles:
    return clean_related(recipe, related_inputs(recipe, given))


def check_suits_parts(recipe: Recipe) -> None:
    """Raise `InputError` if a row's features need other rows of its table, which may be in another file."""
    if recipe.context and recipe.context.own:
        raise InputError(
            _("This recipe makes features of earlier rows, so it needs one table and not a folder. Join the files.")
        )
