"""The text of the research flow's questions, as the terminal and the resume form show it."""

from collections.abc import Sequence

from datavet.approval import Action, Question
from datavet.research.hypotheses.planning import PlannedTest
from datavet.research.report.render import Reported
from datavet.research.results import Result
from datavet.research.study import Study


def hypotheses_question(
    tests: Sequence[PlannedTest], number: int, study: Study, with_values: bool, by_rules: bool, exhausted: bool
) -> Question:
    """Return the question of which hypotheses to test. `exhausted` says that the rules found no new ones."""
    opening = (
        f"Which hypotheses should be tested on the {study.sealed.confirmation_rows:,} sealed rows? Each further test "
        f"makes all harder to confirm."
    )
    return Question(
        flow="research",
        subject="hypotheses",
        round=number,
        text=" ".join(
            [*["The rules find no others, so these are all that they proposed."] * exhausted, opening, *study.warnings]
        ),
        choices=tuple(each.as_choice(with_values) for each in tests),
        actions={
            "approve": "Test all, or those that you number.",
            "regenerate": "Propose others. "
            + ("Rules cannot read a note." if by_rules else "The agent reads your note."),
            "reject": "End the run without a test.",
        },
    )


def report_question(
    reported: Reported, results: Sequence[Result], number: int, has_team: bool, with_values: bool
) -> Question:
    """Return the question of whether the report is final. More work is offered only if there is a team."""
    verdicts = [f"{each.id} is {each.verdict}: {each.planned.in_words(with_values)}" for each in results]
    more: dict[Action, str] = {"regenerate": "Do the further work that your note asks for. It is exploratory."}
    return Question(
        flow="research",
        subject="report",
        round=number,
        text=" ".join([f"{reported.headline}.", *verdicts, f"The draft is at {reported.files['report.html'].path}"]),
        actions={"approve": "Finish with this report.", **(more if has_team else {})},
        needs_note=True,
    )
