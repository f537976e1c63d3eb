import signal
import threading
import time
from contextlib import nullcontext
from functools import partial

import pytest

from datavet.db.database import database
from datavet.skipped_parts import SkippedParts
from datavet.system.polling import poll
from datavet.system.threads import in_threads


@pytest.mark.parametrize("part", [nullcontext, SkippedParts().on_error], ids=["alone", "in a part that may fail"])
def test_ctrl_c_during_a_query_is_no_error(part, monkeypatch, request):
    request.addfinalizer(
        partial(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
    )
    monkeypatch.setenv("DATAVET_STRICT", "false")

    def query():
        with database() as db, part("Counting"):
            # DuckDB looks for signals only between its own thread's pieces of work.
            db.run("SET threads = 1")
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            db.rows("SELECT sum(hash(i)) FROM range(2_000_000_000) t(i)")

    with pytest.raises(KeyboardInterrupt):
        query()


def test_after_an_error_the_calls_that_wait_are_dropped():
    made = []
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda: 1 / 0, *[lambda: made.append(time.sleep(0.1))] * 50, most=1)
    assert len(made) < 50


def test_ctrl_c_reaches_the_calls_that_have_begun():
    begun, stopped = threading.Event(), []

    def interrupted():
        begun.wait(60)
        raise KeyboardInterrupt

    def queries():
        with database() as db, pytest.raises(KeyboardInterrupt):
            poll(lambda: begun.set() or db.value("SELECT false"), interval=0.01, timeout=30)
        stopped.append(True)

    with pytest.raises(KeyboardInterrupt):
        in_threads(interrupted, partial(in_threads, queries), most=2)
    assert stopped
    with database() as db:
        assert db.value("SELECT true")
