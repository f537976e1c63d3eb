"""The bounded search for columns that other columns settle."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame
from datavet.readiness.rules.dependencies.screening import candidates
from datavet.readiness.rules.dependencies.votes import FEWEST_KEYS, Votes, count_votes, troubled
from datavet.recipes.steps.dependencies import MOST_DETERMINANTS
from datavet.skipped_parts import skip_for_size
from datavet.text.formatting import numeral
from datavet.text.translation import _

MOST_COLUMNS = 1_000
MOST_COUNTED_PAIRS = 200
MOST_COUNTED_ROWS = 300_000_000
"""Over all pairs, so that a long table has fewer counted."""
MANY_KEYS = 20_000
LIKELY = 0.8
"""With less agreement in the sample, a key is far from settling a column."""
ROWS_PER_VALUE = 2
NEARLY_AS_GOOD = 0.03
Basis = Literal["strict", "reports", "misspellings"]
"""Why the odd cells look like errors: the key has almost no exception, its rows are reports of one thing that often
disagree, or the cells are near spellings."""


@dataclass(frozen=True)
class Dependency:
    column: str
    votes: dict[str, Votes]
    """By determinant, the best first."""
    basis: Basis


def find_dependencies(frame: Frame, keys: Sequence[ColumnView], dependents: Sequence[ColumnView]) -> list[Dependency]:
    """The dependencies of `dependents` on `keys` that have wrong or empty cells.

    Columns with more values come first, since they are the keys of the others and are best repaired before them.
    """
    sizes = {view.name: view.counts.distinct for view in (*keys, *dependents)}
    key_names = _labels_first([view for view in keys if _may_be_a_key(view)])
    names = _labels_first([dependent for dependent in dependents if _repeats(dependent)])
    if not key_names or not names:
        return []
    if unsearched := [*key_names[MOST_COLUMNS:], *names[MOST_COLUMNS:]]:
        _skip(_("it covers {most} columns", most=numeral(MOST_COLUMNS)), unsearched)
    counted = _counted(frame, candidates(frame, key_names[:MOST_COLUMNS], names[:MOST_COLUMNS]), sizes)
    reported = Counter(key for votes in counted.values() for key, vote in votes.items() if vote.are_reports)
    found = (_judged(name, votes, reported) for name, votes in counted.items())
    faulty = [
        dependency
        for dependency in found
        if dependency and any(votes.troubled_keys for votes in dependency.votes.values())
    ]
    return sorted(faulty, key=lambda dependency: -sizes[dependency.column])


def _judged(name: str, votes: dict[str, Votes], reported: Counter[str]) -> Dependency | None:
    """The column's dependency, if its odd cells look like errors. `reported` counts each key's reported columns."""
    if strict := {key: vote for key, vote in votes.items() if vote.is_strict}:
        return Dependency(name, _best(strict), "strict")
    # One column that is often a little off is a measurement. Several under one key are copies of a record.
    if reports := [key for key, vote in votes.items() if vote.are_reports and reported[key] > 1]:
        # Another reported value shares its source's errors, so the key is the one that most columns report on.
        key = max(reports, key=lambda key: (reported[key], votes[key].agreeing + votes[key].dissenting))
        return Dependency(name, {key: votes[key]}, "reports")
    key = max(votes, key=lambda key: len(votes[key].misspellings))
    return Dependency(name, {key: votes[key]}, "misspellings") if votes[key].misspellings else None


def _repeats(view: ColumnView) -> bool:
    return 1 < view.counts.distinct <= view.counts.present / ROWS_PER_VALUE


def _may_be_a_key(view: ColumnView) -> bool:
    if not _repeats(view) or view.counts.distinct < FEWEST_KEYS:
        return False
    return view.column.type != "float" or all(value.is_integer() for value in view.counts.values)


def _labels_first(views: list[ColumnView]) -> list[str]:
    return [view.name for view in sorted(views, key=lambda view: (not view.is_text, -view.counts.distinct))]


def _skip(reason: str, names: Sequence[str]) -> None:
    skip_for_size(_("The search for columns that settle others"), reason, names)


def _counted(frame: Frame, likely: dict[str, dict[str, float]], sizes: dict[str, int]) -> dict[str, dict[str, Votes]]:
    """The votes of the likely pairs. Each column's likeliest key is counted before any column's second."""
    pairs = sorted(
        (rank, -agreement, name, key)
        for name, keys in likely.items()
        for rank, (key, agreement) in enumerate(keys.items())
    )
    most = min(MOST_COUNTED_PAIRS, max(1, MOST_COUNTED_ROWS // frame.size))

    @cache
    def troubled_under(key: str) -> list[str]:
        return troubled(frame, key, [name for name, keys in likely.items() if key in keys])

    counted: dict[str, dict[str, Votes]] = {}
    left, sound, uncounted = most, set(), []
    for rank, __, name, key in pairs:
        if name in sound:
            continue
        agreement = likely[name][key]
        is_costly = sizes[key] > MANY_KEYS or (len(likely) > most and agreement >= LIKELY)
        if is_costly and name not in troubled_under(key):
            if rank == 0:
                sound.add(name)
        elif left:
            left -= 1
            votes = counted.setdefault(name, {})[key] = count_votes(frame, key, name)
            if votes.agreeing == frame.size:
                sound.add(name)
        elif rank == 0 and agreement >= LIKELY:
            uncounted.append(name)
    if uncounted:
        _skip(_("it counts {most} pairs of columns in full", most=numeral(most)), uncounted)
    return {name: votes for name, votes in counted.items() if name not in sound}


def _best(votes: dict[str, Votes]) -> dict[str, Votes]:
    """The determinants that bear out the most cells, without those that contradict many more than the best."""
    ranked = sorted(votes, key=lambda key: votes[key].dissenting - votes[key].agreeing)
    good = [key for key in ranked if votes[key].agreement >= votes[ranked[0]].agreement - NEARLY_AS_GOOD]
    return {key: votes[key] for key in good[:MOST_DETERMINANTS]}
