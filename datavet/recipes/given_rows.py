"""The rows that a person gives to a recipe in Python, as a pandas frame under the recipe's column names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any

import pandas as pd

from datavet.db.names import match_name
from datavet.errors import InputError
from datavet.recipes.headers import names_in_recipe
from datavet.recipes.later import match_columns, number_format_of
from datavet.recipes.recipe import Recipe
from datavet.recipes.steps import Encode
from datavet.tables.cells import Cells
from datavet.tables.frames import as_pandas, header_of
from datavet.text.formatting import examples


def named_table(rows: Any, recipe: Recipe) -> pd.DataFrame:
    """Return a frame, a dict or a list of dicts as a pandas frame."""
    if isinstance(rows, Mapping):
        if all(map(pd.api.types.is_list_like, rows.values())):
            raise InputError("A dict is one row, with a cell for each column. For whole columns, pass a DataFrame.")
        return _from_dicts([rows], recipe)
    if isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows):
        return _from_dicts(rows, recipe)
    if not hasattr(rows, "columns"):
        raise InputError(
            "A recipe needs a pandas DataFrame, a dict or a list of dicts, with the original column names, "
            f"not {type(rows).__name__}."
        )
    frame = as_pandas(rows)
    return frame.set_axis(names_in_recipe(recipe, [header_of(label) for label in frame.columns]), axis=1)


def _from_dicts(rows: Sequence[Mapping[Any, Any]], recipe: Recipe) -> pd.DataFrame:
    """Each row's keys are matched as if it stood alone, so that a key which one row lacks is an error and no gap."""
    names = {keys: _names_of_keys(keys, recipe) for keys in dict.fromkeys(map(tuple, rows))}
    named = [dict(zip(names[tuple(row)], row.values(), strict=True)) for row in rows]
    # As objects, long integers beside a gap keep their digits.
    return pd.DataFrame(named, dtype=object)


def _names_of_keys(keys: Sequence[Any], recipe: Recipe) -> list[str]:
    names = names_in_recipe(recipe, [header_of(key) for key in keys])
    ours = {theirs: name for name, theirs in match_columns(recipe, Cells(names=tuple(names), rows=1)).items()}
    return [ours.get(name, name) for name in names]


def with_numbers_as_written(table: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """The table, with its numbers as text wherever the recipe would misread them.

    A number among texts would take their decimal mark, 7.0 among labels would not be the label 7, and a frame holds
    a sheet's `12%` as 0.12.
    """
    texts = {}
    for name, dtype in table.dtypes.items():
        if not isinstance(name, str) or name not in recipe.columns:
            continue
        is_mixed = pd.api.types.is_object_dtype(dtype)
        if form := number_format_of(recipe, name):
            is_percent = "%" in (form.symbol, getattr(form, "unit", None))
            is_fraction = is_percent and bool(recipe.dialect.sheet) and not recipe.dialect.raw_numbers
            if is_fraction or (form.decimal == "," and is_mixed):
                texts[name] = table[name].map(partial(_as_written, decimal=form.decimal, is_fraction=is_fraction))
        elif is_mixed and recipe.columns[name].type == "text" and any(map(_is_a_whole_float, table[name])):
            known = {label for step in _encodings(recipe) if step.column == name for label in _labels(step)}
            texts[name] = table[name].map(partial(_as_label, known=known))
    return table.assign(**texts) if texts else table


def _as_written(cell: object, decimal: str, is_fraction: bool) -> object:
    if not isinstance(cell, Real | Decimal) or isinstance(cell, bool) or cell != cell:
        return cell
    return (f"{float(cell) * 100:.15g}%" if is_fraction else str(cell)).replace(".", decimal)


def _is_a_whole_float(cell: object) -> bool:
    return isinstance(cell, float) and cell.is_integer()


def _as_label(cell: object, known: set[str]) -> object:
    if not _is_a_whole_float(cell):
        return cell
    return str(cell) if str(cell) in known else str(cell).removesuffix(".0")


def _encodings(recipe: Recipe) -> Iterator[Encode]:
    return (step for step in recipe.steps if isinstance(step, Encode))


def _labels(step: Encode) -> tuple[str, ...]:
    return step.fitted.labels if step.fitted else ()


def lost_labels(table: pd.DataFrame, recipe: Recipe) -> Iterator[str]:
    """Yield a warning for each column in which `read_csv` may have turned labels into numbers or gaps."""
    for step in _encodings(recipe):
        padded = [label for label in _labels(step) if label[:1] == "0" and re.fullmatch("0[0-9]+", label)]
        nulled = [label for label in _labels(step) if label in ("None", "NA")]
        if not (padded or nulled) or not (name := match_name(step.column, list(table.columns))):
            continue
        cells = table[name].infer_objects()
        lost = padded if pd.api.types.is_numeric_dtype(cells) and cells.notna().any() else []
        if cells.isna().any():
            lost += [label for label in nulled if not cells.eq(label).any()]
        if lost:
            yield (
                f"{name!r} has lost labels such as {examples(lost, 2)}, if pandas read it with its defaults. "
                "Use read_csv(..., dtype=str, keep_default_na=False)."
            )
