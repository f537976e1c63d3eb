"""AI data agents whose results can be checked.

The names in `__all__` are the public Python API. Every other module is internal.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from datavet.errors import DatavetError, InputError
from datavet.stored import old_modules
from datavet.version import __version__

if TYPE_CHECKING:
    from os import PathLike

    from great_expectations import ExpectationSuite

    from datavet.python.findings import Finding, Findings
    from datavet.python.preparer import Preparer
    from datavet.python.result import Result
    from datavet.python.vetting import vet
    from datavet.recipes.estimator import RecipeTransformer

__all__ = [
    "DatavetError",
    "Finding",
    "Findings",
    "InputError",
    "Preparer",
    "Result",
    "__version__",
    "load_recipe",
    "load_suite",
    "vet",
]
_MODULES = {"Finding": "findings", "Findings": "findings", "Preparer": "preparer", "Result": "result", "vet": "vetting"}

old_modules.install()


def load_recipe(path: str | PathLike[str]) -> RecipeTransformer:
    """Open a `recipe.json`, or the run folder that holds one, as a fitted scikit-learn transformer."""
    from datavet.recipes.estimator import RecipeTransformer
    from datavet.recipes.recipe import read_recipe

    return RecipeTransformer(read_recipe(path))


def load_suite(path: str | PathLike[str], context: Any = None) -> ExpectationSuite:
    """Open a `suite.json`, or the run folder that holds one, as a Great Expectations suite.

    With a `context`, the suite is stored in it under the run folder's name, in place of any that has that name.
    """
    from datavet.recipes.suite.suite_file import gx_suite

    suite: ExpectationSuite = gx_suite(path, context)
    return suite


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import on first use, so that `import datavet` and the commands start quickly."""
        if name not in _MODULES:
            raise AttributeError(f"module 'datavet' has no attribute {name!r}")
        return getattr(import_module(f"datavet.python.{_MODULES[name]}"), name)
