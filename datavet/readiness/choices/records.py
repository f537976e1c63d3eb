"""What the user accepts, refuses, and says about columns and about reading the file."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from typing import Literal

from datavet.meaning.corrections import Correction
from datavet.readiness.choices.keys import Key, parse_key
from datavet.readiness.choices.terms import Terms, is_covered, terms_of
from datavet.readiness.findings import ADDED, EVALUATOR, KEPT, OFFERS_ONLY, PERSONAL_CELLS, USER, Finding
from datavet.readiness.kinds import KINDS
from datavet.recipes.user_rules import UserRules
from datavet.records import Record
from datavet.tables.options import ReadOptions

ALL = "all"
ADDED_KEY = re.compile(rf"(\w+):(.+):({ADDED}(?:_[0-9]+)*)(?:{OFFERS_ONLY})?", re.DOTALL)
"""The kind, the column and the suffix of a finding that the evaluator added."""
KEPT_OPTIONS = ("date_order", "decimal", "separator", "encoding", "header_line", "sheet")
"""The reading options that a later file shares. A table or a query picks the rows of one run."""


class Accepted(Record):
    """An offer as it was when the user accepted it."""

    key: str
    terms: Terms

    @property
    def is_the_evaluators(self) -> bool:
        return bool(ADDED_KEY.fullmatch(self.key))


class TableChoice(Record):
    """What the user says about one of several related tables."""

    use: bool | None = None
    key: tuple[str, ...] = ()
    time: str | None = None
    """One of its columns, `parent.column`, or `none`."""
    known: Literal["at_once"] | None = None
    """Its rows are known at the base row's own moment."""


class Choices(Record):
    accept: tuple[str, ...] = ()
    """Bare keys, which accept whatever is on offer."""
    accepted: tuple[Accepted, ...] = ()
    taken_back: tuple[Accepted, ...] = ()
    """What was accepted until a later choice. An offer of an earlier run's evaluator is still shown in this one."""
    refuse: tuple[str, ...] = ()
    columns: dict[str, Correction] = {}
    links: tuple[str, ...] = ()
    """Each as it was written, such as `orders.customer -> customers.id`."""
    tables: dict[str, TableChoice] = {}
    reading: ReadOptions = ReadOptions()
    user: UserRules = UserRules()
    """The sections `rules`, `ignore` and `rename`."""

    @property
    def reaches_outside(self) -> bool:
        """Whether work that follows these choices may give another result tomorrow, and so is not to be cached."""
        return self.user.reads_the_clock

    @property
    def corrected(self) -> list[str]:
        """The columns about which the user has said something."""
        return [name for name, correction in self.columns.items() if correction != Correction()]

    @property
    def unused_tables(self) -> list[str]:
        return [name for name, choice in self.tables.items() if choice.use is False]

    @property
    def accepted_keys(self) -> list[str]:
        """With terms or without."""
        return list(dict.fromkeys([*self.accept, *(offer.key for offer in self.accepted)]))

    def accepts(self, finding: Finding) -> bool | None:
        """True if the user accepts the finding, False if they refuse it, and None if they have not said.

        A narrower key beats a wider one, and `all` overrides nothing. No key undoes what was stated about a column.
        """
        if finding.stated:
            return True
        if (use := self._use_asked_by(finding)) is not None:
            return not use
        if self._covers(finding):
            return True
        for key in (*finding.keys_if_new, *finding.all_keys):
            if key in self.refuse or key in self.accept:
                return key not in self.refuse
        return True if ALL in self.accept and finding.certainty != "proven" and not finding.incidental else None

    def _covers(self, finding: Finding) -> bool:
        terms = self.terms_for(finding)
        return bool(terms) if finding.rule == KEPT else is_covered(finding, terms)

    def _use_asked_by(self, finding: Finding) -> bool | None:
        """The `use` of the finding's column, if that answers the finding."""
        steps = {step.effect for step in finding.offered or finding.steps}
        asks_about_use = steps == {"drops columns"} or (finding.is_about_use and not steps)
        return self.columns.get(finding.column or "", Correction()).use if asks_about_use else None

    def terms_for(self, finding: Finding) -> list[Terms]:
        """What was accepted under the finding's keys, unless a narrower one is refused."""
        keys = [*finding.keys_if_new, *takewhile(lambda key: key not in self.refuse, finding.all_keys)]
        return [offer.terms for offer in self.accepted if offer.key in keys]

    def undoes(self, kind: str, column: str | None, suffix: str) -> bool:
        """Whether the user refuses a proven repair, for a caller that has to know before the finding exists."""
        own, wide = (str(Key(kind, column or "", ending)) for ending in (suffix, ""))
        return own in self.refuse or (wide in self.refuse and own not in self.accepted_keys)

    def unmasks(self, column: str | None) -> bool:
        """Whether the user says that a column is not personal. A narrower key beats a wider one."""
        own, wide = f"personal_data:{column}:{PERSONAL_CELLS}", f"personal_data:{column}"
        said = {*self.refuse, *self.accepted_keys}
        keys = (key for key in (own + OFFERS_ONLY, own, wide + OFFERS_ONLY, wide) if key in said)
        return next(keys, None) in self.refuse

    def using(self, column: str, use: bool) -> "Choices":
        """These choices, with the user's word on whether a column is a feature."""
        correction = self.columns.get(column, Correction()).model_copy(update={"use": use})
        return self.model_copy(update={"columns": self.columns | {column: correction}})

    def deciding(self, findings: Iterable[Finding], accepts: bool) -> "Choices":
        """These choices, with the user's decision on findings that they were shown."""
        choices = self
        for finding in findings:
            keys = _own_keys(finding)
            if finding.column is not None and finding.column in choices.columns:
                correction = _yielding_to(finding, accepts, choices.columns[finding.column])
                choices = choices.model_copy(update={"columns": choices.columns | {finding.column: correction}})
            if accepts:
                choices = choices.model_copy(update={"refuse": _without(choices.refuse, keys)})
                # With nothing to accept, it only has to be open again.
                if finding.has_a_repair or finding.offered or choices.accepts(finding) is False:
                    choices = choices._holding(finding)
            else:
                choices = choices._forgetting(keys)
                choices = choices.model_copy(update={"refuse": (*choices.refuse, finding.narrowest_key)})
        return choices

    def written_down(self, findings: Sequence[Finding]) -> "Choices":
        """These choices, with what the run's bare keys and `all` have accepted in their place.

        A refusal of what was done regardless is left out.
        """
        named = {key for finding in findings for key in (*finding.keys_if_new, *finding.all_keys)}
        futile = {key for finding in findings if finding.is_unavoidable for key in finding.all_keys}
        choices = self._forgetting([ALL]).model_copy(
            update={"accept": _without(self.accept, {*named, ALL}), "refuse": _without(self.refuse, futile)}
        )
        proposed = (finding for finding in findings if finding.proposed_rule and self.accepts(finding))
        choices = choices._forgetting([key for finding in proposed for key in finding.all_keys])
        choices = choices.model_copy(update={"user": self.rules_with(findings)})
        # The evaluator's offers are carried out in the order in which they are written.
        in_order = sorted(findings, key=lambda finding: finding.id if finding.found_by == EVALUATOR else 0)
        for finding in (finding for finding in in_order if not finding.proposed_rule):
            is_taken = self.accepts(finding) if finding.fixed_on_reading else finding.settled_by == USER
            if is_taken and not (finding.refused or finding.stated) and self._use_asked_by(finding) is None:
                choices = choices._holding(finding)
        return choices

    def rules_with(self, findings: Iterable[Finding]) -> UserRules:
        """The user's rules, with those that were proposed and that they accept."""
        rules = (finding.proposed_rule for finding in findings if finding.proposed_rule and self.accepts(finding))
        return self.user.joined(UserRules(rules=tuple(rules)))

    def _holding(self, finding: Finding) -> "Choices":
        """These choices, with the finding's terms among the accepted ones."""
        if self._covers(finding):
            return self
        key = finding.all_keys[0] if finding.accepting_key in self.refuse else finding.accepting_key
        return self.model_copy(update={"accepted": (*self.accepted, Accepted(key=key, terms=terms_of(finding)))})

    def _forgetting(self, keys: Collection[str]) -> "Choices":
        accepted = tuple(offer for offer in self.accepted if offer.key not in keys)
        gone = (offer for offer in self.accepted if offer.key in keys and offer.is_the_evaluators)
        return self.model_copy(
            update={
                "accept": _without(self.accept, keys),
                "accepted": accepted,
                "taken_back": (*self.taken_back, *gone),
                "refuse": _without(self.refuse, keys),
            }
        )

    def with_word_of(self, other: "Choices", findings: Sequence[Finding]) -> "Choices":
        """These choices, with all that bears on these findings as `other` has it."""
        keys = {key for finding in findings for key in (*_own_keys(finding), finding.accepting_key)}
        ours, columns = self._forgetting(keys), dict(self.columns)
        for finding in findings:
            name = finding.column or ""
            now, theirs = (corrections.get(name, Correction()) for corrections in (columns, other.columns))
            if (restored := _restored(now, theirs, finding)) != now:
                columns[name] = restored
        return ours.model_copy(
            update={
                "columns": columns,
                "accept": (*ours.accept, *(key for key in other.accept if key in keys)),
                "accepted": (*ours.accepted, *(offer for offer in other.accepted if offer.key in keys)),
                "refuse": (*ours.refuse, *(key for key in other.refuse if key in keys)),
            }
        )

    def overridden_by(self, accept: Iterable[str], refuse: Iterable[str], columns: Collection[str] = ()) -> "Choices":
        """These choices with more keys, which replace whatever was said about the same findings.

        Only the names of the table's `columns` tell a key's suffix from the end of a column's name.
        """
        accept, refuse = tuple(accept), tuple(refuse)
        accepting, refusing = ([parse_key(key, columns) for key in keys] for keys in (accept, refuse))
        said = {text: parse_key(text, columns) for text in (*self.accepted_keys, *self.refuse)}

        def named_by(keys: Sequence[Key]) -> set[str]:
            return {text for text, old in said.items() if any(key.includes(old) for key in keys)}

        def offers_among(texts: Iterable[str], keys: Sequence[Key]) -> list[str]:
            """A suffix is narrower than `KEY:guess`, so these outrank an earlier word that has one."""
            offers = (said[text]._replace(offers_only=True) for text in texts if said[text].suffix)
            return [str(offer) for offer in offers if any(key.includes(offer) for key in keys)]

        kept = self._forgetting(named_by(refusing))
        kept_accept, kept_refuse = (_without(keys, named_by(accepting)) for keys in (kept.accept, kept.refuse))
        refuse += tuple(_without(offers_among(kept.accepted_keys, refusing), accept))
        accept += tuple(_without(offers_among(kept_refuse, accepting), refuse))
        corrections = {
            name: _yielding(
                correction, *([key for key in keys if key.column == name] for keys in (accepting, refusing))
            )
            for name, correction in self.columns.items()
        }
        return kept.model_copy(
            update={
                "accept": tuple(dict.fromkeys([*kept_accept, *accept])),
                "refuse": tuple(dict.fromkeys([*kept_refuse, *refuse])),
                "columns": corrections,
            }
        )


def _without(keys: Iterable[str], unwanted: Collection[str]) -> tuple[str, ...]:
    return tuple(key for key in keys if key not in unwanted)


def _own_keys(finding: Finding) -> list[str]:
    """The finding's keys that name no other finding of its run."""
    keys = [*finding.keys_if_new, *finding.all_keys]
    return keys[: keys.index(finding.narrowest_key) + 1]


def _restored(ours: Correction, theirs: Correction, finding: Finding) -> Correction:
    """Our correction, with whatever of theirs a decision on the finding replaces."""
    decided = [_yielding_to(finding, accepts, theirs) for accepts in (True, False)]
    yielded = {
        field: value
        for field, value in theirs
        if getattr(ours, field) is None and any(getattr(correction, field) is None for correction in decided)
    }
    return ours.model_copy(update=yielded | ({"use": theirs.use} if finding.is_about_use else {}))


def _yielding_to(finding: Finding, accepts: bool, correction: Correction) -> Correction:
    keys = [parse_key(finding.narrowest_key, [finding.column or ""])]
    return _yielding(correction, keys, []) if accepts else _yielding(correction, [], keys)


def _yielding(correction: Correction, accept: Sequence[Key], refuse: Sequence[Key]) -> Correction:
    """A column's correction, without what would hide or overrule the findings that these keys of it name."""

    def names(keys: Sequence[Key], *kinds: str) -> bool:
        return any(key.kind in kinds for key in keys)

    about_use = (kind.name for kind in KINDS.values() if kind.concern == "use")
    is_typed = correction.kind in ("quantity", "count", "date")
    overruled = {
        "use": correction.use is not None and names(accept if correction.use else refuse, *about_use),
        "missing": any(key.kind == "disguised_missing" and not (key.suffix or key.offers_only) for key in refuse)
        if correction.missing
        else names(accept, "disguised_missing"),
        "order": names(refuse, "ordered_labels"),
        "kind": names(accept, "identifier_column")
        or names(refuse if is_typed else accept, "numeric_as_text", "date_as_text"),
    }
    return correction.model_copy(update={field: None for field, yields in overruled.items() if yields})


NO_CHOICES = Choices()
