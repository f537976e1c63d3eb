"""The check of the figures that a model typed against those that code computed.

A figure passes if a fact has its value, and the words around it suit that fact: its subject, its group and which
statistic it is. So does one that `derived.py` works out from two such facts.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from datavet.agents.derived import chance_of_a_match, derived
from datavet.agents.facts import (
    COUNTS,
    Fact,
    Group,
    Subjects,
    facts_in,
    facts_shown,
    stems,
    subjects_named,
    unverified_mark,
    without,
)
from datavet.agents.numerals import Numeral, multiples, numerals

__all__ = ["Fact", "Subjects", "facts_in", "facts_shown", "marked", "unverified", "without"]

NO_CLAIM = re.compile(
    r"(?im)\{\{.*?\}\}|\[@.*?\]|\b[0-9]+(?:st|nd|rd|th|[ºª])\b|(?<=[0-9]) ?(?:to |:)1\b(?![.,][0-9])"
    r"|\b95 ?%(?=[ -](?:confidence|ci\b|interval|limit|bound))|\b(?:ci|ic|confiança)(?: de)? ?95 ?%"
    r"|\b[2-9] (?:levels|groups|categories)\b|\b(?:0?\.05|5 ?%)(?= (?:significance )?(?:level|threshold))"
    r"|\b0/1\b|\b(?:per|each|every) (?:\w+ )?1\b(?![.,][0-9])"
    r"|\b(?:hypothes[ie]s|figure|table|step|round|finding|passo|achado) [0-9]+|^\W*[0-9]{1,2}[.)](?: |$)"
)
SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\S)|(?<=al)\.|(?<=vs)\.)+")
PHRASE_END = re.compile(
    r"(?i)[;:]|, | (?:and|but|while|whereas|against|versus|vs\.?|compared|than|e|mas) |(?<=[a-z]) to (?=\W?[0-9])"
)
OF_ALL = re.compile(
    r"(?i)(?<!not )\b(?:all|both|each|every)(?: of)?(?: the)?(?: \w+)? (?:analys[ei]s|tests?|hypothes[ei]s|results)\b"
    r"|\b(?:all|both) (?:had|have|below|under)\b"
)
PORTUGUESE = re.compile(r"\b(?:de|das?|dos|em|nas?|com|que|para|é|foi|uma?)\b")
MEASURES = frozenset({"end", "estimate", "bound", "mean", "median", "min", "max", "ratio"})
ACCEPTS = {
    "count": COUNTS | {"distinct", "mean", "min", "max", "estimate", "bound"},
    "missing": {"count"},
    "used": {"count", "present"},
    "end": (MEASURES | COUNTS) - {"median"},
    "bound": {"end"},
    "mean": {"estimate", "bound", "ratio", "count", "used"},
    "max": (MEASURES | COUNTS | {"distinct"}) - {"min"},
    "min": (MEASURES | COUNTS | {"distinct"}) - {"max"},
}
"""The labels of the other facts that a figure with this label may stand for."""
CHANCE_IF_POINTED_TO, CHANCE_OTHERWISE = 0.3, 0.1
MOST_LINES_OF_A_CUE = 6
EXACT = ("median", "auc")
"""Where a fact has one of these labels, no fact without it will do."""


@dataclass(frozen=True)
class Figure:
    text: str
    end: int
    is_p: bool = False


def unverified(text: str, facts: Sequence[Fact], subjects: Subjects) -> list[Figure]:
    """Return the text's figures that match no fact."""
    claims = NO_CLAIM.sub(lambda found: "_" * len(found[0]), text)
    lines = Counter(word for words in {fact.words for fact in facts} for word in words)
    return [
        Figure(numeral.text, found.start() + numeral.end, numeral.role == "p")
        for found in SENTENCE.finditer(claims)
        for numeral in Sentence(text[found.start() : found.end()], found[0], facts, subjects, lines).failures()
    ]


def marked(text: str, facts: Sequence[Fact], subjects: Subjects) -> str:
    """Return the text with a mark after each figure that matches no fact."""
    for figure in reversed(unverified(text, facts, subjects)):
        if not text.startswith(unverified_mark(), figure.end):
            text = text[: figure.end] + unverified_mark() + text[figure.end :]
    return text


@dataclass(frozen=True)
class Sentence:
    written: str
    claims: str
    """As written, with the numbers that claim nothing blanked out."""
    facts: Sequence[Fact]
    subjects: Subjects
    lines: Counter[str]
    """In how many lines of the facts each word stands. A rare one points to its lines."""

    @cached_property
    def figures(self) -> list[Numeral]:
        return sorted([*numerals(self.claims), *multiples(self.claims)], key=lambda figure: figure.start)

    def failures(self) -> list[Numeral]:
        meant = {figure: self._matching(figure, self._cued) for figure in self.figures}
        for figure in self.figures:
            if not meant[figure]:
                meant[figure] = self._worked_out(figure, [fact for facts in meant.values() for fact in facts[:1]])
        return [figure for figure, facts in meant.items() if not facts]

    @cached_property
    def _cued(self) -> list[Fact]:
        met = {cue: re.match(cue, self.written, re.IGNORECASE) for cue in {fact.cue for fact in self.facts}}
        return [fact for fact in self.facts if met[fact.cue]]

    @cached_property
    def _operands(self) -> tuple[list[Fact], list[Fact]]:
        """The facts that a figure may come from: those that the sentence points to, and all that it allows."""
        amongs = {group.among for fact in self.facts for group in fact.groups}
        said = {among: {name for name in among if _mentions(self.written, name)} for among in amongs}
        named = subjects_named(self.written, self.subjects)
        # A comparison of two groups need not name both.
        allowed = [
            fact
            for fact in self.facts
            if not fact.cue and all(group.name in said[group.among] or len(group.among) == 2 for group in fact.groups)
        ]
        return [fact for fact in allowed if named & fact.about or any(said[one.among] for one in fact.groups)], allowed

    def _worked_out(self, figure: Numeral, stated: Sequence[Fact]) -> list[Fact]:
        """Return what the figure may stand for, if no fact has it outright."""
        # A fact that failed for its subject or its group does not pass by a detour.
        outright = {(fact.role, fact.value) for fact in self._cued}
        for source, most_chance in self._sources(figure, stated):
            candidates = self._suiting(figure, [fact for fact in source if (fact.role, fact.value) not in outright])
            found = [fact for fact in candidates if _has_the_value(figure, fact)]
            if found and chance_of_a_match(figure, candidates) <= most_chance:
                return found
        return []

    def _sources(self, figure: Numeral, stated: Sequence[Fact]) -> Iterator[tuple[Iterable[Fact], float]]:
        """Yield candidates, the likeliest first, each lot with the most that may be left to chance."""
        if figure.role != "p" and figure.label not in ("bound", "auc", "end"):
            wholes = [fact for fact in self.facts if fact.label == "total"]
            here = [Fact(fact.value, fact.role, places=("sentence",)) for fact in stated if fact.role != "p"]
            pointed_to, allowed = self._operands
            yield derived(figure, here, wholes), CHANCE_IF_POINTED_TO
            yield derived(figure, pointed_to, wholes), CHANCE_IF_POINTED_TO
            yield derived(figure, allowed, wholes), CHANCE_OTHERWISE
        # Cues are English words.
        if PORTUGUESE.search(self.written):
            yield [fact for fact in self.facts if fact.cue], CHANCE_IF_POINTED_TO

    def _matching(self, figure: Numeral, facts: Sequence[Fact]) -> list[Fact]:
        """Return the facts that the figure stands for."""
        matching = self._suiting(figure, facts, lambda fact: _has_the_value(figure, fact))
        of_all = figure.role == "p" and OF_ALL.search(lead := self.written[: figure.start])
        if of_all and not (subjects_named(lead, self.subjects) or set(self.subjects)) <= {
            subject for fact in matching for subject in fact.about
        }:
            return []
        return matching

    def _suiting(self, figure: Numeral, facts: Sequence[Fact], wanted: Callable[[Fact], bool] = bool) -> list[Fact]:
        """Return those of the wanted facts whose subject, statistic and group suit the words around the figure."""
        scopes = self._scopes(figure)
        named = next(filter(None, (subjects_named(scope, self.subjects) for scope in scopes)), set())
        # A group that an earlier phrase names may be that phrase's alone.
        group_scopes = scopes[:1] if len(scopes) == 3 and scopes[0] != scopes[1] else scopes
        is_precise = any(place < 1 for __, place in figure.readings)
        roles, unwanted = {figure.role}, ""
        if not figure.label and figure.role == "value":
            # "p was 0.01, and that of H2 0.8" has two p-values. "3 (interval 2 to 5)" has only two bounds.
            roles |= {other.role for other in self.figures if other.role == "p" and other.end < figure.start}
            unwanted = "bound" if any(other.label == "bound" for other in self.figures) else ""
        if figure.role == "share" and figure.label in ("median", "end"):
            # The column itself holds percentages.
            roles.add("value")
        related = [
            fact for fact in facts if fact.role in roles and not (named and fact.about and named.isdisjoint(fact.about))
        ]
        return [
            fact
            for fact in _of_that_statistic(figure, related, bool(named))
            if wanted(fact)
            and not (unwanted and fact.label == unwanted)
            and (named & fact.about or is_precise or self._shares_a_word(fact, bool(named)))
            and not (fact.unless and re.match(fact.unless, scopes[0], re.IGNORECASE))
            and all(_is_the_group(group, group_scopes) for group in fact.groups)
        ]

    def _scopes(self, figure: Numeral) -> list[str]:
        """Return the parts of the sentence in which to look for what the figure is about, the nearest first.

        The first is its own phrase, with any phrases before it that have no figure.
        """
        if "respectively" in self.written:
            return ["", self.written]
        breaks = [found.span() for found in PHRASE_END.finditer(self.claims)]
        end = min((start for start, __ in breaks if start >= figure.end), default=len(self.written))
        opening = max((stop for __, stop in breaks if stop <= figure.start), default=0)
        earlier = max((other.end for other in self.figures if other.end <= opening), default=None)
        start = 0 if earlier is None else min(stop for begin, stop in breaks if begin >= earlier)
        clause = max(self.written.rfind(";", 0, figure.start), 0)
        is_new = not subjects_named(self.written[start:], self.subjects) and re.search(
            r"(?i)(?:;| and| but| while| whereas) *$", self.written[:start]
        )
        if is_new:
            return [self.written[start:end]]
        return [self.written[start:end], self.written[clause:end], self.written[:end]]

    def _shares_a_word(self, fact: Fact, names_a_subject: bool) -> bool:
        """Return whether a fact whose subject is not named is from a line that has a word of the sentence.

        That is asked only where the sentence points elsewhere. A large or precise figure is seldom right by chance.
        """
        words = stems(self.written)
        points_elsewhere = names_a_subject or (
            fact.about and any(len(word) > 4 and 0 < self.lines[word] <= 2 for word in words)
        )
        if not fact.words or abs(fact.value) >= 100 or not points_elsewhere:
            return True
        return any(self.lines[word] <= MOST_LINES_OF_A_CUE for word in words & fact.words)


def _of_that_statistic(figure: Numeral, facts: list[Fact], is_named: bool) -> list[Fact]:
    """Return the facts that can be the statistic that the figure is said to be."""
    if not figure.label:
        return facts
    same = [fact for fact in facts if fact.label == figure.label]
    if figure.label == "ratio":
        return same + [fact for fact in facts if figure.text[0].isdigit() and not fact.label]
    if same and figure.label in EXACT:
        own = [fact for fact in same if fact.about]
        return own if own and is_named else same
    # A subject's own count of gaps, labels or rows used is meant before any figure of the whole table.
    is_its_own = (
        figure.label in ("missing", "used", "distinct") and len({fact.about for fact in same if fact.about}) == 1
    )
    accepted = {"", *ACCEPTS.get(figure.label, ())}
    return same + [fact for fact in facts if fact.label in accepted and (fact.about or not is_its_own)]


def _has_the_value(figure: Numeral, fact: Fact) -> bool:
    if figure.share_of and fact.share_of is not None and not figure.share_of.stands_for(fact.share_of):
        return False
    if figure.label in ("columns", "distinct") and fact.value % 1:
        return False
    in_another_unit = figure.unit != 1 and fact.label in MEASURES and figure.stands_for(fact.value / figure.unit)
    return in_another_unit or figure.stands_for(fact.value)


def _is_the_group(group: Group, scopes: Sequence[str]) -> bool:
    """Return whether the nearest scope that names any of the groups names this one, or none does."""
    for scope in scopes:
        if _has_the_name(scope, group.name):
            return True
        if any(_mentions(scope, other) for other in group.among):
            return False
    return True


def _has_the_name(text: str, name: str) -> bool:
    """A long name may have another ending, such as that of a plural or an adverb."""
    stem, ending = (name[:-1], "[a-z]{1,5}") if len(name) > 5 and name[-2:].isalpha() else (name, "(?:e?s)?")
    return stem.lower() in text.lower() and bool(
        re.search(rf"(?i)(?<!\w)(?:{re.escape(name)}|{re.escape(stem)}{ending})(?!\w)", text)
    )


def _mentions(text: str, name: str) -> bool:
    """Return whether the text surely means the name. A short one in lower case, such as "no", may be just a word."""
    if len(name) < 2 or (len(name) < 4 and name.islower()):
        return any(f"{opening}{name}{closing}" in text for opening, closing in ("''", '""', "“”"))
    return (len(name) > 3 or name in text) and _has_the_name(text, name)
