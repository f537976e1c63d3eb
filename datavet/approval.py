"""What a run asks a person, and what they answer."""

import re
from typing import Literal

from datavet.errors import InputError, suggestion
from datavet.records import Record
from datavet.text.formatting import alternatives
from datavet.text.translation import _

Action = Literal["approve", "regenerate", "reject"]


class Decision(Record):
    choice: Action
    numbers: tuple[int, ...] = ()
    """Only these. By default, the ticked ones."""
    also: tuple[int, ...] = ()
    leave_out: tuple[int, ...] = ()
    note: str = ""
    primary: int | None = None
    accept: tuple[str, ...] = ()
    refuse: tuple[str, ...] = ()
    """Keys of findings. They stand for the numbers of the choices that have them."""


class Question(Record):
    flow: str
    subject: str
    round: int = 1
    text: str
    warnings: tuple[str, ...] = ()
    """What to know before answering. The run has already given each as a warning."""
    choices: tuple[str, ...] = ()
    unticked: tuple[int, ...] = ()
    """The numbers of the choices that are approved only when they are named."""
    actions: dict[Action, str]
    """What each does here."""
    needs_note: bool = False
    """To regenerate."""
    may_approve_none: bool = False
    takes_primary: bool = False
    keys: tuple[tuple[str, ...], ...] = ()
    """For each choice, the keys of its findings."""

    def in_numbers(self, decision: Decision) -> Decision:
        """Return the decision with numbers in place of its keys."""
        if both := [key for key in decision.accept if key in decision.refuse]:
            raise InputError(_("{both} is both accepted and refused. Keep one.", both=repr(both[0])))
        known = [key for keys in self.keys for key in keys]
        if wrong := [key for key in (*decision.accept, *decision.refuse) if key not in known]:
            hint = suggestion(wrong[0], known)
            raise InputError(_("No choice of this question has the key {key}. {hint}", key=repr(wrong[0]), hint=hint))
        also, leave_out = (
            [at for at, own in enumerate(self.keys, 1) if set(own) & set(keys)]
            for keys in (decision.accept, decision.refuse)
        )
        return decision.model_copy(
            update={"also": (*decision.also, *also), "leave_out": (*decision.leave_out, *leave_out)}
        )

    def offers_the_same_as(self, other: "Question") -> bool:
        """Whether an answer means the same for both: each number has the same line, tick and keys."""
        return (self.choices, self.unticked, self.keys) == (other.choices, other.unticked, other.keys)

    def approved(self, decision: Decision) -> list[int]:
        every = range(1, len(self.choices) + 1)
        named = {*(decision.numbers or set(every) - set(self.unticked)), *decision.also}
        return [number for number in every if number in named and number not in decision.leave_out]

    def lines(self) -> list[str]:
        """The choices, each with its tick box if any is unticked."""
        if not self.unticked:
            return list(self.choices)
        boxes = ("[ ] " if at in self.unticked else "[x] " for at, __ in enumerate(self.choices, 1))
        return [box + choice for box, choice in zip(boxes, self.choices, strict=True)]

    def check(self, decision: Decision) -> None:
        named = [*decision.numbers, *decision.also, *decision.leave_out]
        if decision.primary is not None:
            named.append(decision.primary)
        if decision.choice not in self.actions:
            raise InputError(
                _(
                    "This run cannot {choice} now. It can {actions}.",
                    choice=decision.choice,
                    actions=alternatives(self.actions),
                )
            )
        if named and decision.choice != "approve":
            raise InputError(_("Numbers go only with approve."))
        if wrong := [number for number in named if not 1 <= number <= len(self.choices)]:
            valid = (
                _("They go from 1 to {last}.", last=len(self.choices))
                if self.choices
                else _("This question has no numbers.")
            )
            raise InputError(_("There is no number {wrong}. {valid}", wrong=wrong[0], valid=valid))
        if named and not self.approved(decision) and not self.may_approve_none:
            raise InputError(_("That leaves nothing to approve. Use reject."))
        if decision.primary and not self.takes_primary:
            raise InputError(_("This question has no primary choice."))
        if decision.primary and decision.primary not in self.approved(decision):
            raise InputError(_("Number {primary} can be primary only if you approve it.", primary=decision.primary))
        if self.needs_note and decision.choice == "regenerate" and not decision.note.strip():
            raise InputError(_("Say in the note what more you want."))

    @property
    def text_with_warnings(self) -> str:
        return " ".join([self.text, *self.warnings])

    def as_text(self) -> str:
        return "\n".join([self.text_with_warnings, *(f"  {at}. {line}" for at, line in enumerate(self.lines(), 1))])


class Answered(Record):
    """A question with the decision that was taken on it."""

    question: Question
    decision: Decision


def parse_decision(typed: str) -> Decision:
    """The decision in words such as `approve with 5 except 2`, `approve primary 1` or `regenerate look at age`."""
    word, __, rest = typed.strip().partition(" ")
    actions: tuple[Action, ...] = ("approve", "regenerate", "reject")
    if len(meant := [action for action in actions if word and action.startswith(word.lower())]) != 1:
        raise InputError(_("{word} is no answer. {hint}", word=repr(word), hint=suggestion(word, actions)))
    if meant[0] != "approve":
        return Decision(choice=meant[0], note=rest.strip())
    if not (
        found := re.fullmatch(
            r"(?i)(?:all)?([0-9, ]*)(?:with([0-9, ]*[0-9]) *)?(?:except([0-9, ]*[0-9]) *)?(?:primary +([0-9]+))?",
            rest.strip(),
        )
    ):
        raise InputError(
            _("After approve, give numbers, such as `approve 1 3`, `approve with 5` or `approve except 2`.")
        )
    only, also, but, primary = (
        tuple(int(digits[:9]) for digits in re.findall("[0-9]+", part)) for part in found.groups("")
    )
    return Decision(choice="approve", numbers=only, also=also, leave_out=but, primary=next(iter(primary), None))
