"""A recipe as a scikit-learn transformer."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from datavet.db.database import Database, database
from datavet.db.frame import UNIT, Frame, computed, fingerprint, frame_of
from datavet.db.names import LINE, match_name
from datavet.db.sql import quoted
from datavet.errors import InputError
from datavet.recipes.features import refit
from datavet.recipes.headers import names_in_recipe
from datavet.recipes.later import number_format_of, type_like
from datavet.recipes.recipe import Recipe, recipe_text, run_steps, unpickled_recipe
from datavet.recipes.steps import Encode
from datavet.stored.formats import numbered, upgraded_state
from datavet.tables.frames import as_pandas, frame_cells, header_of
from datavet.tables.options import ReadOptions
from datavet.text.formatting import counted, examples

RECIPES = ("recipe", "recipe_")


class RecipeTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns a data frame with the original columns into features. Made by `datavet.load_recipe`.

    It starts with the values that were fitted on the run's training rows. `fit` keeps the steps and fits
    their values anew. As with scikit-learn's `TargetEncoder`, `fit_transform` cross-fits target encodings,
    and so differs from `fit` followed by `transform`.

    The recipe of a run with no target gives the clean table, and has nothing to fit.
    """

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the text of `recipe.json`, so that later releases open it as they open that file."""
        state = numbered("pickled recipe", vars(self))
        return state | {name: recipe_text(state[name]) for name in RECIPES if name in state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = upgraded_state("pickled recipe", state)
        self.__dict__.update(state | {name: unpickled_recipe(state[name]) for name in RECIPES if name in state})

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"RecipeTransformer(target={self.recipe.target!r}, steps={len(self.recipe.steps)})"

    @property
    def _current(self) -> Recipe:
        return getattr(self, "recipe_", self.recipe)

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Without `y`, the target is taken from `X` if it is there."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> pd.DataFrame:
        recipe, target = self.recipe, self.recipe.target
        if target is None or not recipe.features:
            return self.transform(X)
        table = _named(X, recipe)
        if y is not None:
            if len(y) != len(table):
                raise InputError(f"X has {counted(len(table), 'row')} and y has {len(y):,}.")
            table = table.assign(**{match_name(target, list(table.columns)) or target: np.asarray(y).ravel()})
        elif not match_name(target, list(table.columns)) and any(
            isinstance(step, Encode) and step.fitted and (step.fitted.means or step.fitted.words)
            for step in recipe.steps
        ):
            raise InputError(f"This recipe encodes labels by the target. Pass y, or keep {target!r} in X.")
        with database() as db:
            frame = self._typed(db, table, infer=[target] if y is not None else [])
            y_is_as_recorded = frame.columns[target].type == recipe.columns[target].type
            steps = [step for step in recipe.steps if y_is_as_recorded or target not in step.inputs()]
            frame, fitted = refit(
                _all_training(frame), [step for step in steps if step.effect != "drops rows"], recipe.goal
            )
            features = tuple(name for name in frame.columns if name != target)
            fitted = [step for step in fitted if target not in step.inputs()]
            # The round trip drops the cross-fitted values, which hold for these rows only.
            stored = recipe.model_copy(update={"steps": tuple(fitted), "features": features}).model_dump()
            self.recipe_ = Recipe.model_validate(stored)
            return _features(frame, features, table)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """One row of features for every row of `X`, in order and with its index."""
        recipe = self._current
        table = _named(X, recipe)
        if not recipe.features:
            return table[[]]
        if target := recipe.target and match_name(recipe.target, list(table.columns)):
            table = table.drop(columns=target)
        _warn_of_lost_labels(table, recipe)
        with database() as db:
            frame = run_steps(self._typed(db, table), recipe.row_keeping_steps())
            return _features(frame, recipe.features, table)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array(self._current.features, dtype=object)

    def _typed(self, db: Database, table: pd.DataFrame, infer: list[str] | None = None) -> Frame:
        cells = frame_cells(db, _with_numbers_as_written(table, self.recipe))
        typed = type_like(db, self.recipe, cells, ReadOptions(), infer or (), row_by_row=True)
        for column in typed.profile.columns:
            if column.remark and column.fallback and column.name in self.recipe.required:
                warnings.warn(
                    f"{column.name!r}: {column.remark} A cell that fits both conventions is read in the recipe's.",
                    stacklevel=4,
                )
            if column.unreadable.cells and column.name in self.recipe.required:
                cells_lost = counted(column.unreadable.cells, "cell")
                warnings.warn(
                    f"{column.name!r}: {cells_lost} such as {examples(column.unreadable.examples, 2)} are not "
                    f"{column.type}, and are taken as missing.",
                    stacklevel=4,
                )
        return typed.frame


def _named(table: object, recipe: Recipe) -> pd.DataFrame:
    if not hasattr(table, "columns"):
        raise InputError(
            f"A recipe needs a pandas DataFrame with the original column names, not {type(table).__name__}."
        )
    frame = as_pandas(table)
    return frame.set_axis(names_in_recipe(recipe, [header_of(label) for label in frame.columns]), axis=1)


def _with_numbers_as_written(table: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """The table, with its numbers as text wherever the recipe would misread them.

    A number among texts would take their decimal mark, and a frame holds a sheet's `12%` as 0.12.
    """
    texts = {}
    for name in recipe.columns.keys() & set(table.columns):
        if not (form := number_format_of(recipe, name)):
            continue
        is_percent = "%" in (form.symbol, getattr(form, "unit", None))
        is_fraction = is_percent and bool(recipe.dialect.sheet) and not recipe.dialect.raw_numbers
        if is_fraction or (form.decimal == "," and table[name].dtype == object):
            texts[name] = table[name].map(partial(_as_written, decimal=form.decimal, is_fraction=is_fraction))
    return table.assign(**texts)


def _as_written(cell: object, decimal: str, is_fraction: bool) -> object:
    if not isinstance(cell, Real | Decimal) or isinstance(cell, bool) or cell != cell:
        return cell
    return (f"{float(cell) * 100:.15g}%" if is_fraction else str(cell)).replace(".", decimal)


def _features(frame: Frame, names: Sequence[str], table: pd.DataFrame) -> pd.DataFrame:
    """The features of the table's rows, under its index. There may be none."""
    return frame.only(names).to_pandas().set_axis(table.index) if names else table[[]]


def _warn_of_lost_labels(table: pd.DataFrame, recipe: Recipe) -> None:
    for step in (other for other in recipe.steps if isinstance(other, Encode)):
        if not step.fitted or not (name := match_name(step.column, list(table.columns))):
            continue
        cells = table[name]
        padded = [label for label in step.fitted.labels if re.fullmatch("0[0-9]+", label)]
        nulled = [label for label in step.fitted.labels if label in ("None", "NA") and not cells.eq(label).any()]
        if lost := padded * pd.api.types.is_numeric_dtype(cells) + nulled * bool(cells.isna().any()):
            warnings.warn(
                f"{name!r} has lost labels such as {examples(lost, 2)}, if pandas read it with its defaults. "
                "Use read_csv(..., dtype=str, keep_default_na=False).",
                stacklevel=4,
            )


def _all_training(frame: Frame) -> Frame:
    """Identical rows share a unit, so that cross-fitting keeps them in one fold."""
    columns = frame.columns.values()
    named = ", ".join(f"{column} AS {quoted(name)}" for name, column in frame.columns.items())
    frame.db.run(
        f"CREATE TABLE fitting AS SELECT {LINE}, ({fingerprint(columns)} >> 1)::BIGINT AS {UNIT}, {named} "
        f"FROM {frame.rows(*columns)}"
    )
    return replace(frame_of(frame.db, "fitting"), is_training=computed("true", "boolean"))
