"""Calling Great Expectations. The worker imports this module, so it imports little."""

import os
import sys
import threading
from collections.abc import Mapping, Sequence
from importlib.util import LazyLoader, find_spec, module_from_spec
from typing import Any, cast

from datavet.system.worker import SlowLibrary

Outcome = dict[str, Any]
"""An expectation's `result`, with its `success` and any `error`. One that cannot be built has only `invalid`."""
MOST_LISTED = 200
_one_at_a_time = threading.Lock()
_batches_of_worker: list[Any] = []
"""The worker makes its data context once. In another process, the user may have made a newer one."""


def great_expectations() -> Any:
    """The module, imported with its analytics off."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations

    return great_expectations


def validate(
    columns: Mapping[str, Any], expectations: Sequence[dict[str, Any]], as_objects: bool = False
) -> list[Outcome]:
    """Return the outcome of each expectation on these columns.

    With `as_objects`, pandas converts none of their values, and `unexpected_index_list` has every unexpected row.
    """
    with _one_at_a_time:
        return GREAT_EXPECTATIONS.call(_validate, columns, expectations, as_objects)


def _batches() -> Any:
    gx = great_expectations()
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = gx.data_context.types.base.ProgressBarsConfig(globally=False)
    return (
        context.data_sources.add_pandas("table").add_dataframe_asset("rows").add_batch_definition_whole_dataframe("all")
    )


def _validate(columns: Mapping[str, Any], expectations: Sequence[dict[str, Any]], as_objects: bool) -> list[Outcome]:
    import pandas as pd

    gx = great_expectations()
    batches = _batches_of_worker[0] if _batches_of_worker else _batches()
    suite, configuration = (
        gx.ExpectationSuite(name="batch"),
        gx.expectations.expectation_configuration.ExpectationConfiguration,
    )
    try:
        suite.expectations += [
            configuration(**{"kwargs": {}, **expectation, "meta": {"at": at}}).to_domain_obj()
            for at, expectation in enumerate(expectations)
        ]
    except (gx.exceptions.GreatExpectationsError, TypeError, ValueError) as error:
        return [{"success": False, "invalid": " ".join(str(error).split())} for __ in expectations]
    batch = batches.get_batch(
        batch_parameters={"dataframe": pd.DataFrame(columns, dtype=object if as_objects else None)}
    )
    form = {"result_format": "COMPLETE" if as_objects else "SUMMARY", "partial_unexpected_count": MOST_LISTED}
    found = {
        result.expectation_config.meta["at"]: result for result in batch.validate(suite, result_format=form).results
    }
    results = map(found.__getitem__, range(len(expectations)))
    return [{**result.result, "success": result.success, "error": _error_of(result)} for result in results]


def _error_of(result: Any) -> str:
    """The details are those of the expectation, or else one set for each metric that failed."""
    details = result.exception_info or {}
    failures = [details] if "exception_message" in details else details.values()
    return next(filter(None, (failure["exception_message"] for failure in failures)), "")


def _load_in_worker() -> None:
    """Import it without SQLAlchemy, which is optional, and with `scipy.stats` put off until its first use.

    Those two take a third of the time, and validating a data frame seldom needs them.
    """
    import scipy

    sys.modules["sqlalchemy"] = cast(Any, None)
    if "scipy.stats" not in sys.modules:
        spec = find_spec("scipy.stats")
        assert spec
        assert spec.loader
        spec.loader = LazyLoader(spec.loader)
        scipy.stats = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(scipy.stats)
    _batches_of_worker.append(_batches())


GREAT_EXPECTATIONS = SlowLibrary("great_expectations", _load_in_worker)
