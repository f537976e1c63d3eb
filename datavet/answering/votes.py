"""Several attempts at one question, and the result that most of them agree on."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from datavet.agents.llm.costs import OverBudget
from datavet.agents.runner import Supervision
from datavet.answering.results import are_same
from datavet.errors import InputError
from datavet.text.formatting import counted, listed, shown
from datavet.text.translation import _

if TYPE_CHECKING:
    from datavet.answering.agents.analyst import Answered

SHOWN_CELLS = 4


def voted(
    attempt: Callable[[Supervision], "Answered"],
    votes: int,
    supervision: Supervision,
    ends_the_vote: Callable[[Exception], bool] = lambda error: isinstance(error, OverBudget),
) -> "Answered":
    """Return the answer that most of `votes` attempts give. Unless all give it, it has a doubt that says so.

    An attempt that reaches its limits with no answer abstains. After an error that `ends_the_vote`, the answers so far
    decide. If there is none, the error is raised.
    """
    from datavet.agents.loop import NoAnswer

    if votes < 1:
        raise InputError(_("--votes must be at least 1."))
    answers: list[Answered] = []
    for number in range(votes):
        own = supervision
        if number:
            scope = f"{supervision.attempt_scope}/vote {number}"
            own = Supervision(supervision.meter, supervision.report, scope, supervision.steps_folder)
        try:
            answers.append(attempt(own))
        except Exception as error:
            if isinstance(error, NoAnswer) and (answers or number < votes - 1):
                continue
            if not answers or not ends_the_vote(error):
                raise
            break
    return winner_of(answers, votes)


def _agree(first: "Answered", second: "Answered") -> bool:
    """Whether the values are the same, whatever the columns are called, and in whatever order."""
    ours, theirs = first.answer, second.answer
    return (ours.source == "none") == (theirs.source == "none") and are_same(ours.rows, theirs.rows, True)


def _standing(answered: "Answered") -> tuple[bool, ...]:
    """Among equals, a computed answer with no doubt comes first."""
    answer = answered.answer
    return answer.source == "none", bool(answer.doubts), answer.ungrounded, answer.source == "typed", answered.forced


def _in_brief(answered: "Answered") -> str:
    answer = answered.answer
    if answer.source == "none":
        return _("that the files hold no answer")
    cells = [cell for row in answer.rows[: SHOWN_CELLS + 1] for cell in row]
    return listed(map(shown, cells)) if 0 < len(cells) <= SHOWN_CELLS else counted(len(answer.rows), "row")


def winner_of(answers: Sequence["Answered"], votes: int) -> "Answered":
    """Return the best of the largest group of answers that agree. `votes` attempts were to be made."""
    groups: list[list[Answered]] = []
    for answered in sorted(answers, key=_standing):
        if group := next((group for group in groups if _agree(group[0], answered)), None):
            group.append(answered)
        else:
            groups.append([answered])
    best, *others = sorted(groups, key=len, reverse=True)
    if len(best) == votes:
        return best[0]
    sentences = [_("Only {count} of {votes} attempts gave this result.", count=len(best), votes=votes)]
    if others:
        results = "; ".join(f"{_in_brief(group[0])} ({len(group)})" for group in others)
        sentences.append(_("The others gave: {results}.", results=results))
    if missing := votes - len(answers):
        sentences.append(_("No answer came from {count} of them.", count=missing))
    answer, doubt = best[0].answer, " ".join(sentences)
    doubted = answer.model_copy(update={"doubts": (*answer.doubts, doubt)})
    doubted = doubted.with_method(doubts=(*answer.method.doubts, doubt))
    return best[0].model_copy(update={"answer": doubted})
