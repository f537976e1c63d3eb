"""The figures that code computed, each with what it is about. Typed figures are checked against them."""

import json
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from datavet.agents.numerals import Role, numerals
from datavet.agents.references import query_rows
from datavet.agents.transcript import Transcript
from datavet.db.names import words_in
from datavet.db.read_only import Rows
from datavet.text.translation import _

Subjects = Mapping[str, Sequence[str]]
"""What facts can be about, each with the names that prose may call it."""

THRESHOLD = r"(?=.*(?:[<>≤≥]|\b(?:above|below|over|under|than|between|beyond|least|most|acima|abaixo)\b))"
MONTH = r"(?=.*\b(?:jan|fe[bv]|mar|a[pb]r|ma[yi]|ju[nl]|a(?:ug|go)|se[pt]|o[cu]t|nov|de[cz]))"
TALLY = re.compile(r'"([^"]+)" ×$')
COLUMN_LABELS = {
    "median": {"median", "mediana"},
    "mean": {"mean", "avg", "average"},
    "sd": {"sd", "std", "stddev"},
    "min": {"min", "minimum", "lowest"},
    "max": {"max", "maximum", "highest"},
    "distinct": {"distinct", "unique"},
    "missing": {"missing", "null", "nulls", "gaps"},
}
"""The words of a result's column name that say which statistic it holds."""
COUNTS = frozenset({"count", "missing", "present", "used", "total"})
MOST_ROWS = 1_000
"""No tool shows a model more of a result. Later rows can only be cited."""


@dataclass(frozen=True)
class Group:
    """The group that a fact is of, `among` those that have such a fact."""

    name: str
    among: frozenset[str]


@dataclass(frozen=True)
class Fact:
    value: float
    role: Role = "value"
    about: frozenset[str] = frozenset()
    """Empty for a fact of the whole table."""
    cue: str = ""
    """A pattern that a sentence must match to mean this fact, as "interval" does for a bound."""
    label: str = ""
    """Which statistic it is, if that is known."""
    unless: str = ""
    """A pattern that the words leading to the figure must not match, as "crude" for an adjusted estimate."""
    groups: tuple[Group, ...] = ()
    share_of: float | None = None
    """The count that this share restates."""
    words: frozenset[str] = frozenset()
    """The `stems` of the line that it stands in."""
    places: tuple[Hashable, ...] = ()
    """Its row and its column, or its list of tallies. Facts that share one may be added, subtracted or divided."""


def unverified_mark() -> str:
    return f" [{_('unverified')}]"


def stems(text: str) -> frozenset[str]:
    return frozenset(word[:5] for word in words_in(text) if len(word) > 3 and word.isalpha())


def subjects_named(text: str, subjects: Subjects) -> set[str]:
    """Return the subjects of which the text has a name, or all of a name's words."""
    tokens = set(re.findall(r"\w+", text))
    words = {form for word in words_in(text) for form in (word, word.removesuffix("s"), word.removesuffix("es"))}
    return {
        subject
        for subject, names in subjects.items()
        for name in names
        if name in tokens
        or ((parts := words_in(name)) and all({part, part.removesuffix("s")} & words for part in parts))
    }


def facts_in(text: str, subjects: Subjects, otherwise: Iterable[str] = ()) -> Iterator[Fact]:
    """Yield the figures of a text that code wrote. Each is about the subjects that its line quotes."""
    for line in map(_spaced, text.splitlines()):
        quoted = {subject for subject in subjects if f'"{subject}"' in line or f"'{subject}'" in line}
        about, words = frozenset(quoted or otherwise), stems(line)
        tallied = frozenset(re.findall(r'"([^"]+)" ×', line))
        for numeral in numerals(line, by_code=True):
            if line.startswith(unverified_mark(), numeral.end):
                continue
            tally = TALLY.search(line[max(0, numeral.start - 200) : numeral.start])
            groups = (Group(tally[1], tallied),) if tally else ()
            count = numeral.share_of.readings[0][0] if numeral.share_of and numeral.share_of.readings else None
            for value, __ in numeral.readings:
                fact = Fact(value, numeral.role, about, label=numeral.label, groups=groups, share_of=count, words=words)
                fact = replace(fact, places=(line,)) if tally else fact
                yield fact
                if numeral.is_a_date:
                    yield from (replace(fact, value=value // 10_000), replace(fact, value=value % 100, cue=MONTH))
                if fact.role == "value" and 0 < value < 1:
                    yield replace(fact, value=100 * value, role="share")
                if fact.role == "share" and fact.label == "missing":
                    yield replace(fact, value=100 - value, label="present", share_of=None)


def _spaced(line: str) -> str:
    """Return a line of compact JSON with a space after each comma, so that `[1,230]` is two figures."""
    try:
        return json.dumps(json.loads(line), ensure_ascii=False) if line.startswith(("[", "{")) else line
    except ValueError:
        return line


def facts_of_table(table: Rows, subjects: Subjects, named: Iterable[str] = ()) -> Iterator[Fact]:
    """Yield a result's cells, with each column's total, and the shares of totals and of counts in one row.

    They are about the `named` subjects, but for those that only another of its columns is named after.
    """
    cells = [dict(enumerate(row)) for row in table.rows[:MOST_ROWS]]
    named_rows = (
        _row_names(at, name, [row.get(at) for row in cells], subjects) for at, name in enumerate(table.columns)
    )
    keys = {at: (names, frozenset(names)) for at, names in enumerate(named_rows) if len(names) > 1}
    groups = [tuple(Group(names[row], among) for names, among in keys.values()) for row in range(len(cells))]
    own = {at: subjects_named(name, subjects) for at, name in enumerate(table.columns)}
    shared = set(named).difference(*(found for at, found in own.items() if at not in keys))
    by_row, totals, result = [list[Fact]() for __ in cells], list[Fact](), object()
    for at, name in enumerate(table.columns):
        about = frozenset(shared | own[at])
        label = next((label for label, words in COLUMN_LABELS.items() if words.intersection(words_in(name))), "")
        column = []
        for position, (row, of_row, found) in enumerate(zip(cells, groups, by_row, strict=True)):
            if isinstance(cell := row.get(at), str):
                yield from facts_in(cell, {}, about)
            elif isinstance(cell, int | float) and not isinstance(cell, bool):
                fact = Fact(cell, "value", about, label=label)
                if at not in keys:
                    fact = replace(fact, groups=of_row, places=((result, "column", at), (result, "row", position)))
                    column.append(fact)
                    found.append(fact)
                yield from _as_written(fact, name)
        if len(column) > 1 and all(map(_may_add, column)) and (total := sum(fact.value for fact in column)):
            totals.append(replace(column[0], value=total, groups=(), places=((result, "totals"),)))
            yield from (totals[-1], *(_share(fact, totals[-1]) for fact in column))
    for found in (*by_row, totals):
        counts = [fact for fact in found if _may_add(fact) and fact.value % 1 == 0]
        for part, among in permutations(counts if len(counts) <= 4 else (), 2):
            if 0 < part.value < among.value:
                yield _share(part, among)


def _share(part: Fact, whole: Fact) -> Fact:
    """Return a share, which stands in a column with the like shares of the other rows."""
    column = (part.places[0], whole.places[0])
    return replace(part, value=100 * part.value / whole.value, role="share", share_of=part.value, places=(column,))


def _row_names(at: int, column: str, cells: Sequence[object], subjects: Subjects) -> list[str]:
    """Return what prose calls each row by this column, or nothing if the column holds measures.

    Text and years name rows, and so do the whole numbers of a subject in the first place, as in "3 bedrooms".
    """
    years = all(isinstance(cell, int) and 1800 < cell < 2200 for cell in cells)
    if years or all(cell is None or isinstance(cell, str) for cell in cells):
        return list(map(str, cells))
    are_levels = at == 0 and column in subjects and all(isinstance(cell, int) for cell in cells)
    return [f"{cell} {column.removesuffix('s')}" for cell in cells] if are_levels else []


def _may_add(fact: Fact) -> bool:
    return fact.label in ("", "missing") and fact.value >= 0


def _as_written(cell: Fact, column: str) -> Iterator[Fact]:
    """Yield a cell as a value, and as the share or the p-value that it may be."""
    yield cell
    if 0 <= cell.value <= 1:
        yield from (replace(cell, value=100 * cell.value, role="share"), replace(cell, role="p"))
    if cell.value % 1 or {"pct", "percent", "percentage", "share", "rate"}.intersection(words_in(column)):
        yield replace(cell, role="share")


def facts_shown(transcript: Transcript, subjects: Subjects, own_words: Sequence[str] = ()) -> Iterator[Fact]:
    """Yield the figures of an agent's first message and of its tools' results. Its arguments pass as thresholds."""
    yield from facts_in(transcript.briefing, subjects)
    for call in (call for turn in transcript.turns[:-1] for call in turn.calls if call.ok):
        asked = json.dumps(call.arguments, ensure_ascii=False)
        named, shown = subjects_named(asked.replace("\\n", " "), subjects), call.observation or ""
        if call.name == "query":
            shown = shown.partition("\n")[0]
            if table := query_rows(call):
                yield from facts_of_table(table, subjects, named)
        yield from facts_in(without(shown, own_words), subjects, named)
        yield from (
            replace(fact, cue=THRESHOLD, label="")
            for fact in facts_in(without(asked, own_words), subjects, named)
            if fact.role != "share"
        )


def without(text: str, passages: Sequence[str]) -> str:
    for passage in passages:
        text = text.replace(passage, "").replace(json.dumps(passage, ensure_ascii=False), "")
    return text
