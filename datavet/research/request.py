"""What the user asks of a research run, and its checks before any work starts."""

from collections.abc import Collection
from pathlib import Path

from datavet.errors import InputError
from datavet.records import Record
from datavet.research.hypotheses.spec import Hypothesis, read_hypotheses
from datavet.tables.cells import Cells
from datavet.text.translation import N_, _

NEEDS_A_MODEL = N_(
    "A free-text --question needs a model: name one with --model. "
    "Without one, use --outcome COLUMN, or state your hypotheses with --hypotheses FILE."
)


class StudyRequest(Record):
    """What the user asked for."""

    question: str | None = None
    outcome: str | None = None
    group: str | None = None
    time: str | None = None
    independent: bool = False
    stated: tuple[Hypothesis, ...] = ()

    @property
    def sets_the_errors(self) -> bool:
        """Whether the user has said how the rows depend on each other, so that nothing is detected."""
        is_clustered = bool(self.stated) and all(hypothesis.cluster for hypothesis in self.stated)
        return bool(self.group or self.time or self.independent or is_clustered)

    @property
    def columns(self) -> list[str]:
        """The columns that it names, the outcome first."""
        stated = (
            name
            for hypothesis in self.stated
            for name in (hypothesis.outcome, hypothesis.exposure, *hypothesis.adjust_for)
        )
        return [name for name in (self.outcome, self.group, self.time, *stated) if name]


def make_request(
    question: str | None,
    outcome: str | None,
    group: str | None,
    time: str | None,
    hypotheses: str | Path | None,
    team: Collection[str],
    independent: bool = False,
) -> StudyRequest:
    """Return the request, with the file of hypotheses read. `team` names the agents that have a model."""
    question = (question or "").strip() or None
    if question and ("process_agent" if hypotheses else "hypothesis_agent") not in team:
        raise InputError(_(NEEDS_A_MODEL))
    stated = read_hypotheses(Path(hypotheses)) if hypotheses else ()
    return StudyRequest(
        question=question,
        outcome=outcome or None,
        group=group or None,
        time=time or None,
        independent=independent,
        stated=stated,
    )


def check_inputs(cells: Cells, request: StudyRequest) -> None:
    """Raise `InputError` if the request does not fit a table with these columns."""
    if len(cells.names) < 2:
        raise InputError(_("The table has one column only. If it should have more, set --separator."))
    if request.group and request.time and cells.find(request.group) == cells.find(request.time):
        raise InputError(_("{name} cannot be both --group and --time.", name=repr(request.time)))
    if request.independent and (request.group or request.time):
        raise InputError(_("--independent cannot go with --group or --time."))
    for name in request.columns:
        cells.find(name)
