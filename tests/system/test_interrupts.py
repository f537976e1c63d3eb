import signal
import threading
import time
from contextlib import nullcontext
from functools import partial

import pytest

from datavet.setbacks import Setbacks
from datavet.system.threads import in_threads
from datavet.tables.db.database import database


@pytest.mark.parametrize("part", [nullcontext, Setbacks().contained], ids=["alone", "in a part that may fail"])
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
