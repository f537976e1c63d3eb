"""The terms of an offer: what accepting it would do, in the words in which `choices.yaml` keeps that.

Spellings, codes and cells are sets, of which a later offer may share a part. Any other step is its settings, and a
later offer is the same only if they all are. So is any step of the evaluator's, which its terms must give back.
Every value is text, as the file is read.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from datavet.readiness.findings import EVALUATOR, Finding
from datavet.recipes.steps import STEPS, AnyStep, CodesToNull, FollowDependency, MapValues, MergeSpellings, arguments_of

Terms = dict[str, Any]
SPELLINGS, CODES, CELLS = "spellings", "codes", "cells"
"""For each label its other spellings; the codes for "missing"; for each key of a dependency its wrong cells."""
SETS = (SPELLINGS, CODES, CELLS)
RULE = "rule"
NAMES = (*SETS, RULE, *STEPS)


def terms_of(finding: Finding) -> Terms:
    terms: Terms = {}
    settings: dict[str, list[Any]] = {}
    for step in finding.offered or finding.steps:
        is_a_set = finding.found_by != EVALUATOR
        if is_a_set and (merges := merges_of(step)):
            terms[SPELLINGS] = _grouped((label, spelling) for spelling, label in merges.items())
        elif is_a_set and isinstance(step, CodesToNull) and not step.beyond_words():
            terms[CODES] = _as_text(step.codes)
        else:
            settings.setdefault(step.op, []).append(_settings(step, finding.own_column))
    if finding.proposed_rule:
        terms[RULE] = str(finding.proposed_rule)
    if finding.cells:
        terms[CELLS] = _grouped(finding.cells)
    return {op: steps[0] if len(steps) == 1 else steps for op, steps in settings.items()} | terms


def is_covered(finding: Finding, accepted: Sequence[Terms]) -> bool:
    """Whether the finding offers nothing beyond these terms."""
    offer = terms_of(finding)
    alike = _with_the_same_settings(offer, accepted)
    return bool(alike) and all(_members(name, [offer]) <= _members(name, alike) for name in SETS)


def divided(finding: Finding, accepted: Sequence[Terms]) -> tuple[AnyStep, AnyStep | None] | None:
    """A step for the part of an offer that these terms cover, and one for any rest. None if they cover no part."""
    if len(finding.steps) != 1:
        return None
    [step], alike = finding.steps, _with_the_same_settings(terms_of(finding), accepted)
    if merges := merges_of(step):
        return _divided_merges(step, merges, {spelling: label for label, spelling in _pairs(SPELLINGS, alike)})
    if isinstance(step, CodesToNull):
        known = _members(CODES, alike)
        old = tuple(code for code in step.codes if ("", _as_text(code).lower()) in known)
        new = tuple(code for code in step.codes if code not in old)
        if old and new:
            return step.model_copy(update={"codes": old}), step.model_copy(update={"codes": new})
    # With several determinants, leaving out a key of one would change how the others are counted.
    if isinstance(step, FollowDependency) and len(step.by) == 1:
        known = _members(CELLS, alike)
        new = tuple(dict.fromkeys(key for key, cell in finding.cells if (key.strip(), cell.strip()) not in known))
        old = tuple(dict.fromkeys(key for key, __ in finding.cells if key not in new))
        if old and new:
            part, rest = (step.model_copy(update={"only": {step.by[0]: keys}}) for keys in (old, new))
            return part, rest
    return None


def within(finding: Finding, step: AnyStep) -> Finding:
    """The finding with one of the steps that `divided` gave."""
    keys = step.only[step.by[0]] if isinstance(step, FollowDependency) else ()
    cells = tuple(pair for pair in finding.cells if pair[0] in keys)
    return finding.model_copy(update={"steps": (step,), "cells": cells, "preview": ()})


def _divided_merges(
    step: AnyStep, merges: dict[str, str], labels: dict[str, str]
) -> tuple[AnyStep, AnyStep | None] | None:
    """An accepted spelling becomes the label that it was accepted for, even where it is now the commoner one."""
    old: dict[str, Any] = {}
    new: dict[str, Any] = {}
    for offered, variants in _grouped((label, spelling) for spelling, label in merges.items()).items():
        group = {spelling: labels.get(spelling.strip(), spelling) for spelling in (offered, *variants)}
        old |= {spelling: label for spelling, label in group.items() if label != spelling}
        left = list(dict.fromkeys(group.values()))
        kept = next((label for label in left if label in labels.values()), left[0])
        new |= {spelling: kept for spelling in left if spelling != kept}
    if not old:
        return None
    # Exact values, since `MergeSpellings` would also take any new spelling that differs only in its punctuation.
    column = step.inputs()[0]
    return MapValues(column=column, mapping=old), MapValues(column=column, mapping=new) if new else None


def merges_of(step: AnyStep) -> dict[str, str]:
    """The spellings that a step replaces, each with its label."""
    if isinstance(step, MergeSpellings):
        return {spelling: label for spelling, label in step.labels.items() if spelling != label}
    if isinstance(step, MapValues) and all(isinstance(label, str) for label in step.mapping.values()):
        return {spelling: str(label) for spelling, label in step.mapping.items()}
    return {}


def _settings(step: AnyStep, column: str | None) -> Any:
    """The fields that differ from their defaults, without what the key or the finding's cells already say."""
    fields = step.model_dump(mode="json", include=set(arguments_of(type(step))), exclude_defaults=True)
    # These follow the file's spelling, and do not bear on what the user agreed to.
    for name in ("integer", "has_units", "with_time"):
        fields.pop(name, None)
    if assumed := [rewrite["assumes"] for rewrite in fields.pop("rewrites", ()) if "assumes" in rewrite]:
        fields["assumes"] = assumed
    if isinstance(step, FollowDependency):
        return _as_text({"by": step.by})
    return _as_text({name: value for name, value in fields.items() if (name, value) != ("column", column)})


def _with_the_same_settings(offer: Terms, accepted: Sequence[Terms]) -> list[Terms]:
    def settings(terms: Terms) -> Terms:
        return {name: value for name, value in terms.items() if name not in SETS}

    return [terms for terms in accepted if settings(terms) == settings(offer)]


def _pairs(name: str, accepted: Iterable[Terms]) -> list[tuple[str, str]]:
    """The members of one of the sets, each after the label or key that it stands under."""
    if name == CODES:
        return [("", code.strip().lower()) for terms in accepted for code in terms.get(CODES, ())]
    groups = (group for terms in accepted for group in terms.get(name, {}).items())
    return [(head.strip(), member.strip()) for head, members in groups for member in members]


def _members(name: str, accepted: Iterable[Terms]) -> set[tuple[str, str]]:
    return set(_pairs(name, accepted))


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for head, member in pairs:
        groups.setdefault(head, []).append(member)
    return groups


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): _as_text(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_text(item) for item in value]
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
