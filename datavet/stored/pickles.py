"""Migrations of pickled recipes and preparers.

A pickle of format 1 holds a recipe as objects of that release's classes. They are opened as plain dicts, which then
go through the migrations of `recipe.json`.
"""

import json
from typing import Any

Content = dict[str, Any]
NEVER_STORED_1 = ("out_of_fold", "informative")
"""Fields of a target encoding that held only for the training rows."""


class OldRecord:
    """Stands in for any record class that a pickle names, and that is no longer where it says."""

    def __setstate__(self, state: Content) -> None:
        vars(self).update(state["__dict__"])


def recipe_to_format_2(state: Content) -> Content:
    """Format 2 holds the recipe as given, and that of the last `fit`, as the text of `recipe.json`."""
    recipes = {name: state[name] for name in ("recipe", "recipe_") if name in state}
    return state | {name: json.dumps({"format": 1, **_plain(recipe)}) for name, recipe in recipes.items()}


def preparer_to_format_2(state: Content) -> Content:
    """Format 2 holds the fitted recipe as the text of `recipe.json`, and not as a transformer."""
    if "recipe_" not in state:
        return state
    return state | {"recipe_": state["recipe_"].__getstate__()["recipe"]}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "__dict__"):
        return {name: _plain(field) for name, field in vars(value).items() if name not in NEVER_STORED_1}
    return value
