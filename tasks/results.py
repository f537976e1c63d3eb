"""What every flow returns. The terminal, the page, and Prefect's log and artifacts all show this."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from httpx import HTTPError
from prefect.artifacts import create_markdown_artifact
from prefect.runtime import flow_run

from datavet.agents.llm.costs import Usage
from datavet.records import Record
from datavet.reports.markdown import escaped
from datavet.storage.run_owners import update_owner
from datavet.text.formatting import counted
from datavet.text.translation import _
from tasks.failures import inputs_among, message_of, what_failed
from tasks.reporting import log, may_share_values, warn


class RunResult(Record):
    out: Path
    notes: tuple[str, ...] = ()
    """How the input was read, and the like. They may quote cells."""
    warnings: tuple[str, ...] = ()
    """They may quote cells too."""
    usage: Usage = Usage()

    @property
    def folder(self) -> Path:
        return self.out

    @property
    def summary(self) -> str:
        """The outcome in a sentence or two, with no cell value."""
        raise NotImplementedError


@dataclass
class Ending:
    result: RunResult | None = None
    error: Exception | None = None
    summarised: Exception | None = None
    """The last failure whose summary `conclude` published."""


LATEST = Ending()
"""How this process's last run ended. A command shows it even if the server never confirms it."""
R = TypeVar("R", bound=RunResult)


def _shareable(texts: tuple[str, ...], how_many: str) -> tuple[str, ...]:
    """Return the texts or, if values are withheld, a sentence that counts them."""
    if not texts or may_share_values():
        return texts
    return (_("{notes} may quote cells, and so are only in run.json.", notes=how_many),)


def conclude(result: R, show: Callable[[], None] = lambda: None, failure: Exception | None = None) -> R:
    """Return the result, or raise `failure`, after giving Prefect the result and the artifacts that `show` makes.

    Any server gets the message of `failure`, so it must hold no cell value that is withheld.
    """
    LATEST.result, LATEST.error = result, failure
    update_owner(str(flow_run.id), ending="failed" if failure else "completed")
    notes = _shareable(result.notes, counted(len(result.notes), "note"))
    cautions = _shareable(result.warnings, counted(len(result.warnings), "warning"))
    remarks = [_("Note: {note}", note=note) for note in notes]
    where = _("The files are in {folder}", folder=result.folder.absolute())
    for line in (result.summary, *remarks, where):
        log(line)
    warnings = [f"**{_('Warning')}.** {escaped(caution)}" for caution in cautions]
    outcome = str(failure or "")
    outcome = outcome if result.summary in outcome else f"{outcome} {result.summary}".strip()
    inputs = inputs_among(flow_run.parameters) if failure else ""
    _publish(outcome, [*warnings, *map(escaped, [*remarks, inputs, where])], show)
    if failure:
        LATEST.summarised = failure
        raise failure
    return result


def summarise_failure(error: Exception) -> None:
    """Give Prefect the summary of a run that failed before it had a result."""
    if error is not LATEST.summarised:
        _publish(what_failed(error), [escaped(message_of(error)), escaped(inputs_among(flow_run.parameters))])


def _publish(headline: str, paragraphs: list[str], show: Callable[[], None] = lambda: None) -> None:
    """Publish the artifacts that `show` makes, and then the run's summary. `paragraphs` are Markdown."""
    try:
        show()
        parts = [f"**{escaped(headline)}**", *filter(None, paragraphs)]
        create_markdown_artifact("\n\n".join(parts), "run-summary", "Summary")
    except HTTPError as error:
        warn(
            _(
                "The Prefect server did not take the run's artifacts ({kind}). Its files are whole.",
                kind=type(error).__name__,
            )
        )
