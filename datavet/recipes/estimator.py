"""A recipe as a scikit-learn transformer."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from datavet.db.database import Database, database
from datavet.db.frame import UNIT, Column, Frame, computed, fingerprint, frame_of
from datavet.db.names import LINE, match_name
from datavet.db.sql import quoted
from datavet.errors import InputError, suggestion
from datavet.recipes.check import check_location, check_table, temporary_blobs
from datavet.recipes.context.columns import too_little_history, with_context
from datavet.recipes.contract.alarms import Report
from datavet.recipes.contract.breaches import breaches, warnings_of
from datavet.recipes.contract.counting import as_checked
from datavet.recipes.features import fit_steps, refit
from datavet.recipes.given_rows import lost_labels, named_table, with_numbers_as_written
from datavet.recipes.later_related import related_files
from datavet.recipes.recipe import Recipe, recipe_text, run_steps, unpickled_recipe
from datavet.recipes.related_tables import open_related
from datavet.recipes.statements import ROWS, Statements, kept_statements
from datavet.recipes.suite.expectations import Expectation
from datavet.recipes.typed_cells import TypedCells, typed_cells, typed_columns
from datavet.recipes.unstored import UnstoredFrame, only_ascii_letters
from datavet.stored.formats import numbered, upgraded_state
from datavet.tables.cells import Cells
from datavet.tables.databases.address import locate
from datavet.tables.frames import frame_cells, read_frame
from datavet.tables.options import ReadOptions, read_options
from datavet.tables.profile import profile_as_recorded
from datavet.text.formatting import counted
from datavet.text.translation import Language, _, use_language

RECIPES = ("recipe", "recipe_")
BREACHES = "\tbreaches"
"""No feature has a tab in its name."""
MOST_CELLS_PREPARED = 20_000
"""A larger table gets a database of its own, in which the steps parse each spelling once."""


class RecipeTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns rows with the original columns into features. Made by `datavet.load_recipe`.

    It starts with the values that were fitted on the run's training rows. `fit` keeps the steps and fits
    their values anew. As with scikit-learn's `TargetEncoder`, `fit_transform` cross-fits target encodings,
    and so differs from `fit` followed by `transform`.

    The recipe of a run with no target gives the clean table, and has nothing to fit.

    Parameters
    ----------
    recipe : Recipe
        The content of a run's `recipe.json`.

    Examples
    --------
    >>> import datavet, pandas as pd
    >>> table = pd.DataFrame({"price": ["$1,200.50", "$80.25", "$15.75"] * 20, "day": range(60)})
    >>> datavet.vet(table).recipe.transform({"price": "$2,400.10", "day": 61})
        price  day
    0  2400.1   61
    """

    _suite: list[Expectation] | None = None
    """That of the run folder from which it was loaded."""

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

    def fit(self, X: Any, y: Any = None, related: Any = None) -> Self:
        """Keep the recipe's steps, and fit their values anew on these rows.

        Parameters
        ----------
        X : data frame or list of dicts
            The rows, under the original column names.
        y : array-like, optional
            The target. Without it, the target is taken from `X` if it is there.
        related : path, list of paths, or frames by name, optional
            The related tables, if the run had any. They may hold rows from after a row's moment, which are not used.

        Examples
        --------
        >>> import datavet, pandas as pd
        >>> table = pd.DataFrame({"size": [1.5, 2.5, 3.5, 4.5, 5.5] * 20, "sold": [*"yn"] * 50, "day": range(100)})
        >>> recipe = datavet.vet(table, "sold").recipe.fit(table.assign(size=table["size"] * 10))
        >>> recipe.transform({"size": None})["size"].item()  # The median of the new rows fills the gap.
        35.0
        """
        self.fit_transform(X, y, related)
        return self

    def fit_transform(self, X: Any, y: Any = None, related: Any = None) -> pd.DataFrame:
        """Fit as `fit` does, and return the features of the same rows. Target encodings are cross-fitted.

        Parameters
        ----------
        X : data frame or list of dicts
            The rows, under the original column names.
        y : array-like, optional
            The target. Without it, the target is taken from `X` if it is there.
        related : path, list of paths, or frames by name, optional
            The related tables, if the run had any. They may hold rows from after a row's moment, which are not used.

        Examples
        --------
        >>> import datavet, pandas as pd
        >>> table = pd.DataFrame({"size": [1.5, 2.5, 3.5, 4.5, 5.5] * 20, "sold": [*"yn"] * 50, "day": range(100)})
        >>> recipe = datavet.vet(table, "sold").recipe
        >>> recipe.fit_transform([{"size": 2}, {"size": None}, {"size": 4}], ["y", "n", "y"])
           size  size_missing
        0   2.0             0
        1   3.0             1
        2   4.0             0
        """
        recipe, target = self.recipe, self.recipe.target
        if target is None or not recipe.features:
            return self.transform(X)
        table = named_table(X, recipe)
        if y is not None:
            if len(y) != len(table):
                raise InputError(f"X has {counted(len(table), 'row')} and y has {len(y):,}.")
            table = table.assign(**{match_name(target, list(table.columns)) or target: np.asarray(y).ravel()})
        elif not match_name(target, list(table.columns)) and any(step.reads_target for step in recipe.steps):
            raise InputError(f"This recipe encodes labels by the target. Pass y, or keep {target!r} in X.")
        with database() as db, _context_of(db, recipe, related) as with_its_context:
            cells = frame_cells(db, with_numbers_as_written(table, recipe))
            reading = recipe if y is None else _with_target_as_given(db, recipe, cells, target)
            typed = typed_cells(Statements(db), reading, cells, recipe.columns)
            _warn(typed.warnings)
            frame = _stored(db, reading, typed)
            y_is_as_recorded = frame.columns[target].type == recipe.columns[target].type
            steps = [step for step in recipe.steps if y_is_as_recorded or target not in step.inputs()]
            repairs = [step for step in steps if step.repairs and step.effect != "drops rows"]
            frame, fitted = fit_steps(_all_training(frame), repairs, recipe.goal)
            frame, later = refit(with_its_context(frame), [step for step in steps if not step.repairs], recipe.goal)
            fitted += later
            features = tuple(name for name in frame.columns if name != target)
            fitted = [step for step in fitted if target not in step.inputs()]
            # The round trip drops the cross-fitted values, which hold for these rows only.
            stored = recipe.model_copy(
                update={"steps": tuple(fitted), "features": features, "contract": None}
            ).model_dump()
            self.recipe_ = Recipe.model_validate(stored)
            return frame.only(features).to_pandas().set_axis(table.index) if features else table[[]]

    def transform(self, X: Any, related: Any = None) -> pd.DataFrame:
        """Return one row of features for every row of `X`, in order and with its index.

        A row gives the same features alone as among others. The query is prepared on the first call, and later
        calls with a few rows reuse it, from any thread.

        Parameters
        ----------
        X : data frame, dict or list of dicts
            The rows, under the original column names. A dict is one row. The target, and columns that feed no
            feature, may be absent. A cell that cannot be read is taken as missing, with a warning. A value that
            breaks the contract, such as a negative price, gets a warning too.
        related : path, list of paths, or frames by name, optional
            The related tables, if the run had any. They may hold rows from after a row's moment, which are not used.

        Examples
        --------
        >>> import datavet, pandas as pd
        >>> table = pd.DataFrame({"size": [1.5, 2.5, 3.5, 4.5, 5.5] * 20, "sold": [*"yn"] * 50, "day": range(100)})
        >>> recipe = datavet.vet(table, "sold").recipe
        >>> recipe.transform({"size": "4.25"})
           size
        0  4.25
        >>> recipe.transform([{"size": 1}, {"size": 2.5}])["size"].tolist()
        [1.0, 2.5]
        """
        recipe = self._current
        table = named_table(X, recipe)
        if not recipe.features:
            return table[[]]
        past = recipe.context.late if recipe.context else ()
        if recipe.target not in past and (target := recipe.target and match_name(recipe.target, list(table.columns))):
            table = table.drop(columns=target)
        _warn(lost_labels(table, recipe))
        is_short = table.size <= MOST_CELLS_PREPARED and not recipe.context
        with kept_statements(self) if is_short else _new_statements() as statements:
            cells = frame_cells(statements.db, with_numbers_as_written(table, recipe))
            typed = typed_cells(
                statements, recipe, cells, recipe.columns if past else recipe.required or recipe.columns
            )
            _warn(typed.warnings)
            if is_short:
                features = _prepared_features(statements, recipe, typed)
            else:
                with _context_of(statements.db, recipe, related) as with_its_context:
                    features = _features(_stored(statements.db, recipe, typed), recipe, with_its_context).to_pandas()
        if recipe.contract:
            unreadable = [name for name in typed.texts if any(text.startswith(repr(name)) for text in typed.warnings)]
            _warn(warnings_of(recipe.contract, features.pop(BREACHES).tolist(), unreadable))
        return features.set_axis(table.index)

    def check(self, X: Any, language: Language = "en", *, related: Any = None, **reading: Any) -> Report:
        """Check later rows against the run's contract and your own rules, as `datavet check` does.

        Parameters
        ----------
        X : data frame, list of dicts or path
            The rows, under the original column names. With the target among them, the baseline is scored too.
        language : "en" or "pt-BR"
            That of the alarms and the report.
        related : path, list of paths, or frames by name, optional
            The related tables, if the run had any. They may hold rows from after a row's moment, which are not used.
        **reading
            For a path, the reading options of `vet`, such as `sheet` or `table`.

        Returns
        -------
        report
            Its `status` is "ok", "drifted" or "broken". Each of its `alarms` has a `key`, a `kind`, a `column`, a
            `level`, its `evidence` and the number of its `rows`. A notebook shows the page that `html()` gives.

        Examples
        --------
        >>> import datavet, pandas as pd
        >>> table = pd.DataFrame({"size": [1.5, 2.5, 3.5, 4.5, 5.5] * 20, "sold": [*"yn"] * 50, "day": range(100)})
        >>> recipe = datavet.vet(table, "sold").recipe
        >>> recipe.check(table).status
        'ok'
        >>> [(alarm.key, alarm.level) for alarm in recipe.check(table.assign(size=3.5)).alarms]
        [('stuck:size', 'broken')]
        """
        if language not in get_args(Language):
            raise InputError(f"language cannot be {language!r}. {suggestion(str(language), get_args(Language))}")
        unset = ReadOptions().as_typed()
        if unknown := [name for name in reading if name not in unset]:
            raise InputError(f"{unknown[0]!r} is no reading option. {suggestion(unknown[0], unset)}")
        recipe, options = self.recipe, read_options(**unset | reading)
        with use_language(language), temporary_blobs():
            if isinstance(X, str | PathLike):
                return check_location(recipe, self._suite, locate(str(X)), options, related_files(recipe, related))
            table = named_table(X, recipe)
            _warn(lost_labels(table, recipe))
            source = read_frame(with_numbers_as_written(table, recipe), _("data frame"))
            return check_table(recipe, self._suite, source, options, related_files(recipe, related))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of the features, in the order of `transform`.

        Parameters
        ----------
        input_features : array-like, optional
            Ignored, since the recipe knows its columns.

        Examples
        --------
        >>> import datavet, pandas as pd
        >>> table = pd.DataFrame({"shop": ["north", "south", "west"] * 30, "sold": [*"yn"] * 45, "day": range(90)})
        >>> sorted(datavet.vet(table, "sold").recipe.get_feature_names_out())
        ['shop_north', 'shop_south', 'shop_west']
        """
        return np.array(self._current.features, dtype=object)


@dataclass(frozen=True, eq=False)
class _Identity:
    """A key for one recipe object. Holding the recipe keeps its id from passing to another."""

    recipe: Recipe

    def __hash__(self) -> int:
        return id(self.recipe)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.recipe is self.recipe


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        # scikit-learn wraps `transform` and `fit_transform`, for `set_output`.
        warnings.warn(message, stacklevel=4)


@contextmanager
def _new_statements() -> Iterator[Statements]:
    with database() as db:
        yield Statements(db)


def _with_target_as_given(db: Database, recipe: Recipe, cells: Cells, target: str) -> Recipe:
    """The recipe with the format of the `y` that was passed, which may be coded unlike the run's target."""
    cells = cells.naming(recipe.columns)
    [column] = profile_as_recorded(db, cells, ReadOptions(), {cells.find(target): None}).columns
    return recipe.model_copy(update={"columns": recipe.columns | {target: column.format}})


@contextmanager
def _context_of(db: Database, recipe: Recipe, related: Any) -> Iterator[Callable[[Frame], Frame]]:
    """Yield a function that adds the recipe's context to its clean rows."""

    def added(clean: Frame) -> Frame:
        joined = with_context(clean, recipe.context, frames)
        for message in too_little_history(joined, recipe.context):
            warnings.warn(message, stacklevel=5)
        return joined

    with temporary_blobs() if recipe.related else nullcontext():
        frames = open_related(db, related_files(recipe, related))
        yield added


def _features(frame: Frame, recipe: Recipe, with_its_context: Callable[[Frame], Frame] = lambda clean: clean) -> Frame:
    """With a contract, the last column has each row's breaches of it."""
    steps = recipe.row_keeping_steps()
    clean = run_steps(frame, (step for step in steps if step.repairs))
    features = run_steps(with_its_context(clean), (step for step in steps if not step.repairs)).only(recipe.features)
    if not recipe.contract:
        return features
    cells = {name: cell for name, cell in as_checked(recipe, clean).columns.items() if cell.origin in recipe.required}
    return features.put(BREACHES, breaches(recipe.contract, cells, recipe.user.ignore))


def _prepared_features(statements: Statements, recipe: Recipe, typed: TypedCells) -> pd.DataFrame:
    texts = {name: column.to_pylist() for name, column in typed.texts.items()}
    # DuckDB compiles patterns on each run, and one for the letters of all scripts takes longer than all else.
    parsed = {name for step in recipe.steps if step.effect in ("parses", "adds") for name in step.inputs()}
    in_ascii = frozenset(name for name in parsed & texts.keys() if only_ascii_letters(texts[name]))

    def query() -> str:
        cells = Column("cells", "text")
        given = {name: computed(f"cells[{at}]", "text", cells) for at, name in enumerate(texts, 1)}
        columns = typed_columns(recipe, given, typed.widened)
        return _features(UnstoredFrame(statements.db, ROWS, 0, columns, ascii_columns=in_ascii), recipe).query()

    rows = list(zip(*texts.values(), strict=True))
    return statements.run((_Identity(recipe), typed.widened, in_ascii), query, rows).df()


def _stored(db: Database, recipe: Recipe, typed: TypedCells) -> Frame:
    """The cells as a table of the database, in the recipe's types."""
    texts = {f"c{at}": column for at, column in enumerate(typed.texts.values())}
    db.connection.register("texts", pa.table({LINE: np.arange(len(texts["c0"])) + 1, **texts}))
    frame = frame_of(db, "texts")
    columns = typed_columns(recipe, dict(zip(typed.texts, frame.columns.values(), strict=True)), typed.widened)
    db.suit_to(frame.size)
    return replace(frame, columns=columns).stored()


def _all_training(frame: Frame) -> Frame:
    """Identical rows share a unit, so that cross-fitting keeps them in one fold."""
    columns = frame.columns.values()
    named = ", ".join(f"{column} AS {quoted(name)}" for name, column in frame.columns.items())
    frame.db.run(
        f"CREATE TABLE fitting AS SELECT {LINE}, ({fingerprint(columns)} >> 1)::BIGINT AS {UNIT}, {named} "
        f"FROM {frame.rows(*columns)}"
    )
    return replace(frame_of(frame.db, "fitting"), is_training=computed("true", "boolean"))
