"""Find and fix the faults of a messy table, and guard the files that follow it.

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

    from datavet.python.answers import Answer, ask, rerun
    from datavet.python.findings import Finding, Findings
    from datavet.python.preparer import Preparer
    from datavet.python.result import Result
    from datavet.python.vetting import vet
    from datavet.recipes.estimator import RecipeTransformer

__all__ = [
    "Answer",
    "DatavetError",
    "Finding",
    "Findings",
    "InputError",
    "Preparer",
    "Result",
    "__version__",
    "ask",
    "load_recipe",
    "load_suite",
    "rerun",
    "vet",
]
_MODULES = {"Finding": "findings", "Findings": "findings", "Preparer": "preparer", "Result": "result", "vet": "vetting"}
_MODULES |= dict.fromkeys(["Answer", "ask", "rerun"], "answers")

old_modules.install()


def load_recipe(path: str | PathLike[str]) -> RecipeTransformer:
    """Open a run's recipe as a fitted scikit-learn transformer, which prepares and checks later rows.

    Parameters
    ----------
    path : path
        A `recipe.json`, or the run folder that holds one.

    Examples
    --------
    >>> import pandas as pd
    >>> import datavet
    >>> parcels = pd.DataFrame({"weight": ["2 kg", "500 g", "1.5 kg", "3 kg"], "stops": [1, 3, 3, 2]})
    >>> folder = datavet.vet(parcels).save("parcels")
    >>> datavet.load_recipe(folder).transform(pd.DataFrame({"weight": ["250 g"], "stops": [1]}))["weight"].tolist()
    [0.25]
    """
    from datavet.recipes.check import suite_beside
    from datavet.recipes.estimator import RecipeTransformer
    from datavet.recipes.recipe import read_recipe

    transformer = RecipeTransformer(read_recipe(path))
    transformer._suite = suite_beside(path)
    return transformer


def load_suite(path: str | PathLike[str], context: Any = None) -> ExpectationSuite:
    """Open a run's expectations as a Great Expectations suite.

    Parameters
    ----------
    path : path
        A `suite.json`, or the run folder that holds one.
    context : Great Expectations data context, optional
        The suite is stored in it under the run folder's name, in place of any suite that has that name.

    Examples
    --------
    >>> import pandas as pd
    >>> import datavet
    >>> folder = datavet.vet(pd.DataFrame({"stops": [1, 3, 3, 2], "fee": [5.5, 7.0, 6.5, 9.0]})).save("fees")
    >>> sorted({expectation.column for expectation in datavet.load_suite(folder).expectations})
    ['fee', 'stops']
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
        from datavet.system.garbage import collecting_seldom

        with collecting_seldom():
            return getattr(import_module(f"datavet.python.{_MODULES[name]}"), name)
