"""Calling Great Expectations, in a process of its own unless it is loaded already.

Importing it takes seconds. In another process, that overlaps with the rest of a flow.
"""

import atexit
import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from importlib.util import LazyLoader, find_spec, module_from_spec
from typing import Any

Outcome = dict[str, Any]
"""An expectation's `result`, with its `success` and any `error`. One that cannot be built has only `invalid`."""
MOST_LISTED = 200
_lock = threading.Lock()
_workers: dict[int, "subprocess.Popen[bytes]"] = {}
"""By the id of the process that started it, which a fork does not share."""


def great_expectations() -> Any:
    """The module, imported with its analytics off."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations

    return great_expectations


def warm_up() -> None:
    """Start the worker ahead of its first use. It ends when this process does."""
    with _lock:
        _worker()


def validate(
    columns: Mapping[str, Any], expectations: Sequence[dict[str, Any]], as_objects: bool = False
) -> list[Outcome]:
    """Return the outcome of each expectation on these columns.

    With `as_objects`, pandas converts none of their values, and `unexpected_index_list` has every unexpected row.
    """
    with _lock:
        if not (worker := _worker()):
            return _validate(columns, expectations, as_objects)
        assert worker.stdin
        assert worker.stdout
        try:
            pickle.dump((columns, expectations, as_objects), worker.stdin)
            worker.stdin.flush()
            reply: list[Outcome] | str = pickle.load(worker.stdout)
        except BaseException:
            # An interrupted exchange would leave its reply for the next one.
            worker.kill()
            worker.wait()
            raise
    if isinstance(reply, str):
        raise RuntimeError(f"Great Expectations failed: {reply}")
    return reply


def _worker() -> "subprocess.Popen[bytes] | None":
    worker = _workers.get(os.getpid())
    if worker and worker.poll() is None:
        return worker
    if "great_expectations" in sys.modules:
        return None
    # Imported here, because the worker runs this file without the package.
    from datavet.system.processes import detached

    _workers[os.getpid()] = worker = subprocess.Popen(
        [sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        **detached(),
    )
    return worker


@atexit.register
def _end() -> None:
    """End the worker, which may still be importing."""
    if worker := _workers.pop(os.getpid(), None):
        worker.kill()
        worker.wait()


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
    batches = _batches()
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


def _put_off_importing_scipy_stats() -> None:
    """Have it loaded on its first use. It is a third of Great Expectations' import, and few expectations need it."""
    import scipy

    spec = find_spec("scipy.stats")
    assert spec
    assert spec.loader
    spec.loader = LazyLoader(spec.loader)
    scipy.stats = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(scipy.stats)


def _serve() -> None:
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    # The import makes millions of objects that all stay alive.
    gc.disable()
    _put_off_importing_scipy_stats()
    _batches()
    gc.freeze()
    gc.enable()
    while True:
        try:
            reply: list[Outcome] | str = _validate(*pickle.load(sys.stdin.buffer))
        except EOFError:
            os._exit(0)
        except Exception as error:
            reply = f"{type(error).__name__}: {error}"
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
