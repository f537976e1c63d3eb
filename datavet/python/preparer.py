"""Readiness as an unfitted scikit-learn transformer."""

import warnings
from functools import cached_property
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data

from datavet.db.database import database
from datavet.db.names import match_name, unused
from datavet.errors import InputError
from datavet.options import Options
from datavet.python.inputs import Keys, Workspace, key_list, with_categories
from datavet.readiness import stages
from datavet.readiness.choices.keys import parse_key
from datavet.readiness.choices.resolve import check_feasible
from datavet.readiness.inputs import Inputs, reading_of
from datavet.readiness.planning.preparation import recipe_of
from datavet.readiness.planning.step_runner import StepRunner
from datavet.readiness.policy import is_an_offer
from datavet.readiness.split import Split
from datavet.readiness.stages import StageRunner
from datavet.readiness.target import Target
from datavet.readiness.vetting import Vetting
from datavet.recipes.estimator import RecipeTransformer
from datavet.recipes.recipe import Recipe, recipe_text, unpickled_recipe
from datavet.skipped_parts import merged_checks
from datavet.stored.formats import numbered, upgraded_state
from datavet.system.paths import typed_path
from datavet.tables.frames import as_pandas, names_of, read_frame


class Preparer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns a messy table into numeric features, as a step of a scikit-learn pipeline.

    `fit` finds the faults, and fits their repairs and the encodings. Rules decide, no row is dropped, and `y` is never
    changed. As with scikit-learn's `TargetEncoder`, `fit_transform` cross-fits target encodings, and so differs from
    `fit` followed by `transform`.

    Parameters
    ----------
    accept : str or list of str, optional
        The keys of offers to take, or "all". A key that names no finding is no error, since a fold may lack the fault.
    refuse : str or list of str, optional
        The keys of findings to leave as they are.
    choices : path, optional
        A choices.yaml, such as a run wrote.

    Attributes
    ----------
    recipe_ : scikit-learn transformer
        After `fit`, the fitted steps, as `load_recipe` gives them.

    Examples
    --------
    >>> import pandas as pd
    >>> import datavet
    >>> preparer = datavet.Preparer().fit(pd.DataFrame({"weight": ["2 kg", "500 g", "1.5 kg", "3 kg"]}))
    >>> preparer.transform(pd.DataFrame({"weight": ["250 g"]}))["weight"].tolist()
    [0.25]
    """

    def __init__(self, accept: Keys = None, refuse: Keys = None, choices: str | PathLike[str] | None = None) -> None:
        self.accept = accept
        self.refuse = refuse
        self.choices = choices

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the text of `recipe.json`, so that later releases open it as they open that file."""
        state = numbered("pickled preparer", vars(self))
        if "recipe_" in state:
            state["recipe_"] = recipe_text(self.recipe_.recipe)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state := upgraded_state("pickled preparer", state))
        if "recipe_" in state:
            self.recipe_ = RecipeTransformer(unpickled_recipe(state["recipe_"]))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        frame, target = self._frame(X, reset=True), None
        if y is not None:
            check_consistent_length(frame, y := np.asarray(y))
            if y.size == len(y):
                target = unused("target", {column.lower() for column in frame.columns}, "_")
                frame = frame.assign(**{target: y.ravel()})
        workspace = Workspace()
        try:
            with workspace.entered():
                recipe, features = self._prepared(frame, target, workspace.run_stage)
        finally:
            workspace.remove()
        self.recipe_ = RecipeTransformer(recipe)
        return _like(X, features.set_axis(frame.index))

    def transform(self, X: Any) -> Any:
        """Return a row of features for every row of `X`: a pandas frame for a frame, and else an array."""
        check_is_fitted(self)
        return _like(X, self.recipe_.transform(self._frame(X, reset=False)))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        if input_features is not None:
            if not np.array_equal(input_features, getattr(self, "feature_names_in_", input_features)):
                raise InputError("input_features is not equal to feature_names_in_.")
            if len(input_features) != self.n_features_in_:
                raise InputError(f"input_features should have length equal to {self.n_features_in_}.")
        return self.recipe_.get_feature_names_out()

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """`X` under the names that `fit` gave its columns."""
        if hasattr(X, "columns"):
            frame = as_pandas(X)
            is_named = all(isinstance(column, str) for column in frame.columns) and frame.columns.is_unique
        else:
            array = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
            frame, is_named = pd.DataFrame(array).add_prefix("x"), False
        validate_data(
            self,
            frame if is_named else frame.set_axis(range(frame.shape[1]), axis=1),
            reset=reset,
            skip_check_array=True,
        )
        if reset:
            self._names = names_of(frame)
        return frame.set_axis(self._names, axis=1)

    def _keys(self, keys: Keys) -> list[str]:
        """The keys without those about a column that `X` lacks, as it may inside a `ColumnTransformer`."""
        named = {key: parse_key(key, self._names).column for key in key_list(keys)}
        if absent := [key for key, column in named.items() if column and not match_name(column, self._names)]:
            warnings.warn(f"X has no column for {absent}, so that has no effect.", stacklevel=5)
        return [key for key in named if key not in absent]

    def _prepared(self, frame: pd.DataFrame, target: str | None, run_stage: StageRunner) -> tuple[Recipe, pd.DataFrame]:
        options = Options(
            target=target,
            accept=self._keys(self.accept),
            refuse=self._keys(self.refuse),
            choices=typed_path(self.choices) if self.choices else None,
        )
        reading = reading_of(options)
        vetting = _Unsplit(Inputs(read_frame(frame, "X"), reading), options, run_stage)
        given = vetting.choices = with_categories(vetting.choices, frame, vetting.cells)
        if target and not vetting.target.name:
            return self._prepared(frame.drop(columns=target), None, run_stage)
        evaluation = vetting.evaluation
        check_feasible(given, [finding for finding in evaluation.findings if finding.steps or not finding.offered])
        recipe, features, cautions = _fitted(vetting)
        suspects = [
            finding for finding in evaluation.findings if finding.kind == "target_leakage" and is_an_offer(finding)
        ]
        if suspects and not recipe.features:
            # If every column gives the target away, the task is more likely an easy one.
            kept = given.model_copy(update={"choices": given.choices.deciding(suspects, accepts=False)})
            recipe, features, cautions = _fitted(vetting.with_choices(kept))
        elif suspects:
            keys = [finding.key for finding in suspects]
            cautions.append(f"Suspected leaks are left out. Confirm that with accept={keys}, or keep them with refuse.")
        if not recipe.features:
            cautions.append(
                "No column is left to predict from, so there are no features: all are identifiers, constants, "
                "personal data or leaks. `vet` shows why, and `refuse` keeps a column."
            )
        for caution in (*given.warnings, *cautions):
            warnings.warn(caution, stacklevel=4)
        return recipe, features


class _Unsplit(Vetting):
    """All rows are training rows, since whoever uses the pipeline tests it."""

    @cached_property
    def target(self) -> Target:
        """The target, or none if nothing can be learned from it here, as from a few rows. The model judges that."""
        try:
            return super().target
        except InputError:
            return Target()

    @cached_property
    def split(self) -> Split:
        return self.run_stage(stages.SPLIT, self.table, self.target, tested_elsewhere=True)


def _fitted(vetting: Vetting) -> tuple[Recipe, pd.DataFrame, list[str]]:
    """The recipe, the features of every row, and warnings."""
    table, split, evaluation, plan = vetting.table, vetting.split, vetting.evaluation, vetting.plan
    with database() as db:
        runner = StepRunner(db, split)
        runner.add_where_possible(step for step in plan.steps if step.effect != "drops rows")
        skipped_parts = runner.complete(evaluation.meanings)
        recipe = recipe_of(table, runner, plan, vetting.choices.choices.user)
        no_features = pd.DataFrame(index=range(runner.frame.size))
        features = runner.frame.only(recipe.features).to_pandas() if recipe.features else no_features
    unchecked = [check.sentence for check in merged_checks(evaluation.skipped_checks)]
    undone = [*evaluation.skipped_parts, *skipped_parts, *unchecked]
    # The round trip drops the cross-fitted values, which hold for these rows only.
    return Recipe.model_validate(recipe.model_dump()), features, undone


def _like(X: Any, features: pd.DataFrame) -> Any:
    return features if hasattr(X, "columns") else features.to_numpy(dtype=float)
