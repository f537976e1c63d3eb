"""The evaluator's offers that the user accepted. No rule makes them again, so they come from their terms alone."""

from collections.abc import Iterable, Iterator

from datavet.errors import InputError, Refusal
from datavet.readiness.choices.records import ADDED_KEY, Accepted, Choices
from datavet.readiness.choices.terms import is_covered, terms_of
from datavet.readiness.findings import EVALUATOR, KEPT, Finding
from datavet.recipes.steps import STEPS, AnyStep, parse_step
from datavet.text.translation import _


def with_kept(added: Iterable[Finding], choices: Choices) -> list[Finding]:
    """The accepted offers, and the evaluator's findings of this run. Under one key, what was accepted holds."""
    kept = {finding.suffixed_key: finding for finding in _kept(choices)}
    own = []
    for finding in added:
        if (held := kept.get(finding.suffixed_key)) is None or is_covered(finding, [terms_of(held)]):
            kept.pop(finding.suffixed_key, None)
            own.append(finding)
    # A new column is computed from repaired cells, whichever was accepted first.
    adding = [finding for finding in kept.values() if finding.steps[0].effect == "adds"]
    return [*(finding for finding in kept.values() if finding not in adding), *own, *adding]


def _kept(choices: Choices) -> Iterator[Finding]:
    for offer in (*choices.taken_back, *choices.accepted):
        if (key := ADDED_KEY.fullmatch(offer.key)) and offer.terms:
            kind, column, suffix = key.groups()
            step = _step(offer, column)
            yield Finding(
                kind=kind,
                column=column,
                severity="medium",
                evidence=_("The evaluator offered this in an earlier run."),
                steps=(step,),
                interim_steps=(step,) if step.effect == "drops columns" else (),
                found_by=EVALUATOR,
                rule=KEPT,
                suffix=suffix,
            )


def _step(offer: Accepted, column: str) -> AnyStep:
    [(op, settings), *others] = offer.terms.items()
    try:
        if others or op not in STEPS or not isinstance(settings, dict):
            raise Refusal(_("It must hold one step with its settings, as the run wrote it."))
        if op == "map_values" and isinstance(mapping := settings.get("mapping"), dict):
            settings = settings | {"mapping": {old: None if new == "null" else new for old, new in mapping.items()}}
        return parse_step(({"column": column} if "column" in STEPS[op].model_fields else {}) | settings | {"op": op})
    except Refusal as refusal:
        raise InputError(_("{key} cannot be accepted. {reason}", key=repr(offer.key), reason=refusal)) from None
