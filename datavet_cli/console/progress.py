"""A run's progress on standard error."""

import logging

from datavet_cli.console.prompt import Prompt
from datavet_cli.console.terminal import inert, messages, say

QUIET_SECONDS = 3


class _Lines(logging.Handler):
    """One line for each task, which ends with "(cached)" if the task was. A long one shows its share done."""

    def __init__(self) -> None:
        super().__init__()
        self._open_line: str | None = None
        self._prompt = Prompt()
        self._last_word = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        share = getattr(record, "share", None)
        is_too_soon = record.created - self._last_word < QUIET_SECONDS
        if share is not None and (share < 0.01 or is_too_soon or getattr(record, "stage", "") != self._open_line):
            return
        self._last_word = record.created
        if share is not None:
            messages.print(f" {share:.0%}", style="dim", end="")
            return
        if getattr(record, "cached", False):
            messages.print(" (cached)", style="dim", end="")
            return
        self.flush()
        if waiting := getattr(record, "waiting", None):
            self._prompt.show(waiting)
            return
        if record.levelno >= logging.WARNING:
            say(f"Warning: {record.getMessage()}", "yellow")
            return
        indent = "    " if getattr(record, "detail", False) else "  "
        messages.print(inert(indent + record.getMessage(), "dim"), end="")
        self._open_line = record.getMessage()

    def flush(self) -> None:
        if self._open_line is not None:
            messages.print()
            self._open_line = None


class _Bar(logging.Handler):
    """A bar on a terminal, and otherwise a line for each tenth of the work."""

    def __init__(self) -> None:
        from rich import progress

        super().__init__()
        columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
        self._bar = progress.Progress(*columns, console=messages, disable=not messages.is_terminal)
        self._task = self._bar.add_task("")

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            say(f"Warning: {record.getMessage()}", "yellow")
        elif counts := getattr(record, "counts", None):
            done, total = counts
            self._bar.update(self._task, completed=done, total=total)
            self._bar.start()
            if self._bar.disable and (done == total or done % max(1, total // 10) == 0):
                say(f"  {record.getMessage()}")

    def flush(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()


def show_progress(as_bar: bool) -> logging.Handler:
    """Return the handler that now prints the run's progress, as a bar or as a line for each task."""
    logger, handler = logging.getLogger("datavet.progress"), _Bar() if as_bar else _Lines()
    logger.handlers, logger.propagate, logger.disabled = [handler], False, False
    logger.setLevel(logging.INFO)
    return handler
