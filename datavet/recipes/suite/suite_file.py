"""`suite.json`: writing it, reading it, and handing it to Great Expectations."""

from collections.abc import Sequence
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from datavet.errors import InputError
from datavet.recipes.suite.expectations import Expectation
from datavet.recipes.suite.gx_calls import great_expectations
from datavet.storage.files import read_json
from datavet.system.paths import typed_path
from datavet.text.translation import _


def suite_content(expectations: Sequence[Expectation]) -> dict[str, Any]:
    """The content that `ExpectationSuite(**content)` opens. The saved file has `format` too."""
    meta = {"great_expectations_version": version("great-expectations")}
    return {"name": "readiness", "expectations": list(expectations), "meta": meta}


def read_suite(path: Path) -> list[Expectation]:
    expectations = read_json(path, "suite").get("expectations")
    if not isinstance(expectations, list) or not all(
        isinstance(expectation, dict)
        and isinstance(expectation.get("type"), str)
        and isinstance(expectation.get("kwargs"), dict)
        for expectation in expectations
    ):
        raise InputError(
            _("{path} is not a valid suite: each of its expectations needs a `type` and `kwargs`.", path=path)
        )
    return expectations


def gx_suite(path: str | PathLike[str], context: Any) -> Any:
    given = typed_path(path)
    file = given / "suite.json" if given.is_dir() else given
    content = suite_content(read_suite(file)) | {"name": file.resolve().parent.name or "readiness"}
    suite = great_expectations().ExpectationSuite(**content)
    return suite if context is None else context.suites.add_or_update(suite)
