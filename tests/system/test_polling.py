import threading
import time
from contextvars import ContextVar

from datavet.system.polling import poll, polling_in_background


def test_polling_ends_when_the_condition_holds_at_the_timeout_or_on_request():
    answers, stop = [True, False, False], threading.Event()
    assert (poll(answers.pop, 0.001), answers) == (True, [])
    assert not poll(lambda: False, 0.001, timeout=0.01)
    stop.set()
    assert not poll(lambda: False, 3_600, stop=stop)


def test_a_background_check_sees_the_callers_context_and_ends_once_true():
    name, seen = ContextVar("name"), []
    name.set("caller")
    with polling_in_background(lambda: seen.append(name.get()) or len(seen) == 2, 0.001):
        assert poll(lambda: len(seen) >= 2, 0.001, timeout=30)
        time.sleep(0.05)
    assert seen == ["caller"] * 2


def test_a_background_check_ends_with_its_block():
    before, seen = set(threading.enumerate()), []
    with polling_in_background(lambda: seen.append(1), 3_600):
        [thread] = set(threading.enumerate()) - before
    thread.join(30)
    assert (thread.is_alive(), seen) == (False, [])
