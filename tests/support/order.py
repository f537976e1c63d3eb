"""The order of the tests, which keeps the cores busy and lets the workers finish together.

xdist gives each worker an equal stretch of the list, and a worker that has run out takes from the end of another's.
So each stretch starts with long tests, and ends with short ones.
"""

from pathlib import Path

TESTS = Path(__file__).parents[1]
SERVICE, COMMANDS, MANUAL = TESTS / "service", TESTS / "cli", TESTS / "test_manual.py"
LONGEST_FIRST = (
    SERVICE / "test_page.py",
    SERVICE / "test_workers.py",
    SERVICE / "test_page_state.py",
    SERVICE / "test_prefect_ui.py",
    SERVICE,
    TESTS / "readiness/test_nothing_is_silent.py",
    TESTS / "readiness/test_properties.py",
    TESTS / "readiness/test_long_tables.py",
    COMMANDS,
    MANUAL,
)


def _place(item):
    return next((at for at, path in enumerate(LONGEST_FIRST) if item.path.is_relative_to(path)), len(LONGEST_FIRST))


def in_order(items, workers):
    """The service's tests spend much time waiting. All workers but the last share them, and it fills their gaps."""
    items = sorted(items, key=_place)
    waiting = [item for item in items if item.path.is_relative_to(SERVICE)]
    others = items[len(waiting) :]
    long = [item for item in others if LONGEST_FIRST.index(COMMANDS) > _place(item)]
    others, sharing, ordered = others[len(long) :], max(workers - 1, 1), []
    for worker in range(sharing):
        stretch = waiting[worker::sharing]
        room = max((len(items) - len(ordered)) // (workers - worker) - len(stretch), 0)
        ordered += stretch + others[:room]
        others = others[room:]
    return ordered + long + others
