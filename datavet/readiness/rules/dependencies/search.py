"""The bounded search for columns that other columns settle."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame
from datavet.readiness.rules.dependencies.screening import candidates
from datavet.readiness.rules.dependencies.votes import FEWEST_KEYS, Votes, count_votes
from datavet.recipes.steps.dependencies import MOST_DETERMINANTS, MOST_KEYS

MOST_KEY_COLUMNS = 100
MOST_DEPENDENT_COLUMNS = 400
MOST_COUNTED_PAIRS = 200
MOST_COUNTED_ROWS = 300_000_000
"""Over all pairs, so that a long table has fewer counted."""
ROWS_PER_VALUE = 2
NEARLY_AS_GOOD = 0.03


@dataclass(frozen=True)
class Dependency:
    column: str
    votes: dict[str, Votes]
    """By determinant, the best first."""
    disputed: bool = False
    """The rows of a key are reports that often disagree, so the commonest may lack a majority."""


def find_dependencies(frame: Frame, keys: Sequence[ColumnView], dependents: Sequence[ColumnView]) -> list[Dependency]:
    """The dependencies of `dependents` on `keys` that have broken or empty cells.

    Columns with more values come first, since they are the keys of the others and are best repaired before them.
    """
    key_names = _labels_first([view for view in keys if _may_be_a_key(view)], MOST_KEY_COLUMNS)
    sizes = {dependent.name: dependent.counts.distinct for dependent in dependents}
    names = _labels_first([dependent for dependent in dependents if _repeats(dependent)], MOST_DEPENDENT_COLUMNS)
    if not key_names or not names:
        return []
    counted = _counted(frame, candidates(frame, key_names, names))
    reported = Counter(key for votes in counted.values() for key, vote in votes.items() if vote.are_reports)
    found = []
    for name, votes in counted.items():
        firm = {key: vote for key, vote in votes.items() if vote.is_dependency}
        # One column that is often a little off is a measurement. Several under one key are copies of a record.
        loose = {key: vote for key, vote in votes.items() if vote.are_reports and reported[key] > 1}
        if firm:
            found.append(Dependency(name, _best(firm)))
        elif loose:
            # Another reported value shares its source's errors, so the key is the one that most columns report on.
            key = max(loose, key=lambda key: (reported[key], loose[key].agreeing + loose[key].dissenting))
            found.append(Dependency(name, {key: loose[key]}, disputed=True))
    faulty = [
        dependency for dependency in found if any(votes.dissenting or votes.gaps for votes in dependency.votes.values())
    ]
    return sorted(faulty, key=lambda dependency: -sizes[dependency.column])


def _repeats(view: ColumnView) -> bool:
    return 1 < view.counts.distinct <= min(view.counts.present / ROWS_PER_VALUE, 5 * MOST_KEYS)


def _may_be_a_key(view: ColumnView) -> bool:
    if not _repeats(view) or not FEWEST_KEYS <= view.counts.distinct <= MOST_KEYS:
        return False
    return view.column.type != "float" or all(value.is_integer() for value in view.counts.values)


def _labels_first(views: list[ColumnView], most: int) -> list[str]:
    return [view.name for view in sorted(views, key=lambda view: (not view.is_text, -view.counts.distinct))[:most]]


def _counted(frame: Frame, likely: dict[str, list[str]]) -> dict[str, dict[str, Votes]]:
    """The votes of the likely pairs. Each column's likeliest key is counted before any column's second."""
    pairs = sorted((rank, name, key) for name, keys in likely.items() for rank, key in enumerate(keys))
    left = min(MOST_COUNTED_PAIRS, max(1, MOST_COUNTED_ROWS // frame.size))
    counted: dict[str, dict[str, Votes]] = {}
    sound = set()
    for __, name, key in pairs:
        if left and name not in sound:
            left -= 1
            votes = counted.setdefault(name, {})[key] = count_votes(frame, key, name)
            if votes.agreeing == frame.size:
                sound.add(name)
    return {name: votes for name, votes in counted.items() if name not in sound}


def _best(votes: dict[str, Votes]) -> dict[str, Votes]:
    """The determinants that bear out the most cells, without those that contradict many more than the best."""
    ranked = sorted(votes, key=lambda key: votes[key].dissenting - votes[key].agreeing)
    good = [key for key in ranked if votes[key].agreement >= votes[ranked[0]].agreement - NEARLY_AS_GOOD]
    return {key: votes[key] for key in good[:MOST_DETERMINANTS]}
