"""Make the module paths that old pickles name importable."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from datavet.stored.pickles import OldRecord

MOVED = {"datavet.readiness.estimator": "datavet.recipes.estimator"}
"""Modules of estimators, which migrate their own state, and where those are now."""
OF_RECORDS = ("datavet.readiness.recipe", "datavet.readiness.steps", "datavet.tables.cells", "datavet.tables.formats")
"""Modules and packages whose records a pickle of format 1 holds."""


class OldModules(MetaPathFinder, Loader):
    """Python asks this finder last, so a module that still exists is imported as usual."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in MOVED or name in OF_RECORDS or name.rpartition(".")[0] in OF_RECORDS:
            return ModuleSpec(name, self, is_package=name in OF_RECORDS)
        return None

    def exec_module(self, module: ModuleType) -> None:
        def find_class(name: str) -> Any:
            if not name[:1].isupper():
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return getattr(import_module(MOVED[module.__name__]), name) if module.__name__ in MOVED else OldRecord

        vars(module)["__getattr__"] = find_class


def install() -> None:
    sys.meta_path.append(OldModules())
