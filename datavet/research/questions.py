"""The text of the research flow's questions, as the terminal and the resume form show it."""

import math
from collections.abc import Sequence

from datavet.approval import Action, Question
from datavet.research.hypotheses.planned import PlannedTest
from datavet.research.hypotheses.power import smallest_shown
from datavet.research.hypotheses.wording import measure_of
from datavet.research.report.render import StudyReport
from datavet.research.results import HypothesisResult
from datavet.research.rounding import number as rounded
from datavet.research.study import Study
from datavet.text.formatting import counted, figure, numeral
from datavet.text.translation import _


def as_choice(planned: PlannedTest, claims: int, with_values: bool = True) -> str:
    """Return the line that offers a test for approval, as one of this many `claims`."""
    stated = planned.hypothesis
    parts = [
        stated.primary and _("Primary."),
        stated.sensitivity and _("A sensitivity analysis, which claims nothing."),
        planned.in_words(with_values),
        _("Test: {method}.", method=planned.method),
        with_values and stated.statement and _("Rationale: {text}", text=stated.statement),
        _smallest_effect(planned, claims),
        *planned.cautions,
    ]
    return " ".join(part for part in parts if isinstance(part, str) and part)


def _smallest_effect(planned: PlannedTest, claims: int) -> str | None:
    if not (error := planned.error) or planned.hypothesis.sensitivity:
        return None

    def shown(tests: int) -> str:
        size = smallest_shown(error, tests)
        if planned.scale == "difference":
            return "±" + figure(float(f"{size:.2g}"))
        return _("{high} or {low}", high=rounded(math.exp(min(size, 99))), low=rounded(math.exp(-min(size, 99))))

    text = _(
        "Smallest {measure} that the sealed rows would probably show: {size}",
        measure=measure_of(planned.test),
        size=shown(claims),
    )
    return text + (_("; alone or as the primary hypothesis, {size}.", size=shown(1)) if claims > 1 else ".")


def hypotheses_question(
    tests: Sequence[PlannedTest],
    number: int,
    study: Study,
    with_values: bool,
    by_rules: bool,
    exhausted: bool,
    tested: int = 0,
) -> Question:
    """Return the question of which hypotheses to test.

    `exhausted` says that the rules found no new ones, and `tested` how many tests earlier runs made on the table.
    """
    opening = _(
        "Which hypotheses should be tested on the {count} sealed rows? Each further test makes all harder to confirm. "
        "One that you mark as primary is spared that, and the others then count only if it is supported.",
        count=numeral(study.sealed.confirmation_rows),
    )
    if tested:
        opening += " " + _(
            "These rows are no longer untouched: earlier runs made {tests} on this table.",
            tests=counted(tested, "test"),
        )
    if exhausted:
        opening = _("The rules find no others, so these are all that they proposed.") + " " + opening
    claims = sum(not test.hypothesis.sensitivity for test in tests)
    reader = _("Rules cannot read a note.") if by_rules else _("The agent reads your note.")
    return Question(
        flow="research",
        subject="hypotheses",
        round=number,
        text=opening,
        warnings=study.warnings,
        choices=tuple(as_choice(test, claims, with_values) for test in tests),
        actions={
            "approve": _("Test all, or those that you number."),
            "regenerate": f"{_('Propose others.')} {reader}",
            "reject": _("End the run without a test."),
        },
        takes_primary=True,
    )


def report_question(
    reported: StudyReport, results: Sequence[HypothesisResult], number: int, has_team: bool, with_values: bool
) -> Question:
    """Return the question of whether the report is final. More work is offered only if there is a team."""
    verdicts = [
        _(
            "{id} is {verdict}: {claim}",
            id=result.id,
            verdict=result.verdict_shown,
            claim=result.planned.in_words(with_values),
        )
        for result in results
    ]
    more: dict[Action, str] = {"regenerate": _("Do the further work that your note asks for. It is exploratory.")}
    path = reported.files["report.html"].path
    draft = _("The draft is at {path}", path=path)
    if with_values:
        draft = _("The draft is among the run's artifacts, and at {path}", path=path)
    return Question(
        flow="research",
        subject="report",
        round=number,
        text=" ".join([f"{reported.headline}.", *verdicts, draft]),
        actions={"approve": _("Finish with this report."), **(more if has_team else {})},
        needs_note=True,
    )
