"""Links by one column. Small numbers are among each other's values by chance, so inclusion alone proves nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from datavet.meaning.schema.inclusion import Inclusion
from datavet.meaning.schema.keys import is_a_measure, ownership, repeats
from datavet.meaning.schema.names import ALIKE, SAME, UNLIKE, likeness
from datavet.meaning.schema.records import Link
from datavet.meaning.schema.sample import Field, SampledTable
from datavet.values.vocabulary import suggests

LEAST_FOUND = 0.45
"""Half the rows may be orphans, and a sample may show a few more."""
NEARLY_ALL = 0.97
LEAST_ODDS = 1e6
"""Against chance, for numbers that no name connects."""
FEWEST_TO_SPAN = {True: 6, False: 30}
"""The values that show a column to span a key's range, by whether its name marks it as a key."""
FEWEST_TO_EXTEND = 50
FEWEST_TELLING = 5
SUBJECTS = ("identifier", "subject", "party", "cluster")


@dataclass(frozen=True)
class Evidence:
    tables: Mapping[str, SampledTable]
    possible: Mapping[str, Sequence[Field]]
    """Each table's possible keys, the likeliest first."""

    def is_main(self, key: Field) -> bool:
        return key in self.possible[key.table][:1]

    def is_own_key(self, field: Field) -> bool:
        return self.is_main(field) and (ownership(self.tables[field.table], field) == SAME or not field.name.words)

    def by_name(self, child: Field, key: Field) -> int:
        """How plainly the child's name points to this key or to its table."""
        parent = self.tables[key.table]
        is_a_key = self.is_main(key) or key.name.marks_a_key or not child.name.marks_a_key
        by_table = likeness(child.name, parent.subject) if is_a_key else UNLIKE
        by_key = likeness(child.name, key.name) if self.is_main(key) or key.name.marks_a_key else UNLIKE
        if not child.name.words and child.column.casefold() == key.column.casefold() and self.is_main(key):
            return SAME if self._extends(child, key) else UNLIKE
        if child.is_number and not child.name.marks_a_key:
            # `orders` or `order_total` may be a count or an amount, where `order` and `order_id` are not.
            is_counted = child.name.stem.endswith("s") and child.name.stem == parent.subject.stem != key.name.stem
            # Two tables may each number their rows under one name, such as `rank`.
            only_numbers_rows = key.is_number and key.low in (0, 1) and not suggests(key.column, *SUBJECTS)
            return (
                SAME if not is_counted and (by_table == SAME or (by_key == SAME and not only_numbers_rows)) else UNLIKE
            )
        return max(by_table, by_key)

    def _extends(self, child: Field, key: Field) -> bool:
        """Whether a bare `id` is another table's: it repeats, or runs through just the same many values."""
        if child not in self.possible[child.table]:
            return child.distinct >= FEWEST_TO_SPAN[True]
        sizes = {self.tables[field.table].rows for field in (child, key)}
        return len(sizes) == 1 and min(sizes) >= FEWEST_TO_EXTEND and any(map(self._stands_alone, (child, key)))

    def _stands_alone(self, key: Field) -> bool:
        """Whether the key's table names no other, and no other names it."""
        own = self.tables[key.table]
        return not any(
            field.name.marks_a_key if table is own else likeness(field.name, own.subject)
            for table in self.tables.values()
            for field in table.fields.values()
            if field is not key
        )

    def is_worth_counting(self, child: Field, key: Field) -> bool:
        """Whether the values could show a link. Most pairs of columns are told apart by their ranges and names."""
        ours, theirs = self.tables[child.table], self.tables[key.table]
        if child is key or child.is_date != key.is_date:
            return False
        if child.column == key.column and ours.is_like(theirs) and not child.name.words:
            return False
        if child.is_date or self.by_name(child, key):
            return True
        if child.is_number != key.is_number:
            return child.name.marks_a_key and (self.is_main(key) or key.name.marks_a_key)
        if not (self.is_main(key) or key.name.marks_a_key) or child.high < key.low or child.low > key.high:
            return False
        if not key.is_number:
            return abs(child.length - key.length) <= 0.5 * key.length
        span = key.high - key.low + 1
        return child.distinct >= FEWEST_TELLING and (theirs.rows < span or child.high - child.low >= 0.4 * span)

    def names_another(self, child: Field, key: Field) -> bool:
        return any(
            likeness(child.name, table.subject) == SAME and self.possible[name]
            for name, table in self.tables.items()
            if name not in (key.table, child.table)
        )

    def strength(self, found: Inclusion) -> int:
        """0 if it is no link. A name with telling values is the strongest, and a span of numbers the weakest."""
        child, key = found.child, found.parent
        named = self.by_name(child, key)
        # A parent may be a sample, of which the child has nearly every row and many more.
        covers_the_key = named == SAME and found.of_values * child.distinct >= 0.8 * key.distinct >= FEWEST_TO_EXTEND
        if max(found.of_rows, found.of_values if named == SAME else 0) < LEAST_FOUND and not covers_the_key:
            return 0
        if key.is_date:
            is_the_time = child.column == self.tables[child.table].source.time
            return 2 if self.is_main(key) and child.table != key.table and (named == SAME or is_the_time) else 0
        is_telling = _are_telling(found)
        if child.table == key.table and (child in self.possible[child.table] or not self.is_main(key)):
            return 0
        if self.is_own_key(child) and named < SAME and not (is_telling and found.of_values >= NEARLY_ALL):
            return 0
        if named == SAME or (named == ALIKE and (is_telling or self._fits(found))):
            return 2 + named + is_telling
        if not (self.is_main(key) or key.name.marks_a_key) or is_a_measure(child):
            return 0
        if is_telling:
            return 3
        return 1 if self._spans(found) else 0

    def _fits(self, found: Inclusion) -> bool:
        """Whether a column such as `vote_type_id` has more than the lowest few numbers of a key such as `votes.id`."""
        child, parent = found.child, self.tables[found.parent.table]
        if not found.parent.is_number:
            return found.found > 1
        ends_alike = likeness(child.name._replace(words=child.name.words[-1:]), parent.subject) >= ALIKE
        is_own = child.table == found.parent.table
        return ends_alike or (not is_own and found.high >= 0.5)

    def _spans(self, found: Inclusion) -> bool:
        """Whether numbers run from one end of a key to the other and no further, as those drawn from it would."""
        child, key = found.child, found.parent
        is_marked = child.name.marks_a_key
        is_scattered = is_marked and child.distinct < 0.5 * (child.high - child.low) if child.is_number else False
        return (
            key.is_number
            and self.is_main(key)
            and child.table != key.table
            and child not in self.possible[child.table]
            and found.found >= FEWEST_TO_SPAN[is_marked]
            and found.of_values >= (NEARLY_ALL if is_marked else 1)
            and max(found.low, 1 - found.high) <= min(3 / found.found, 0.3 if is_scattered else 0.1)
            and (is_marked or (abs(found.mean - 0.5) < 0.1 and not suggests(child.column, "period", "tick")))
            and not suggests(child.column, "status")
            and not self.names_another(child, key)
        )

    def as_a_parent(self, key: Field) -> tuple[int, bool, bool]:
        table = self.tables[key.table]
        return ownership(table, key), self.is_main(key), not repeats(table, [key.column])


def _are_telling(found: Inclusion) -> bool:
    """Whether the values would hardly be among the key's by chance: codes, or numbers whose neighbours are not."""
    if not found.parent.is_number:
        is_numeral = found.child.is_number and found.child.high < 10_000
        return not is_numeral and found.found >= (3 if found.parent.length >= 2 else 8)
    chance = max(found.by_chance, 0.02)
    if found.found < FEWEST_TELLING or found.of_values < LEAST_FOUND or 1 - found.of_values > (1 - chance) * 0.6:
        return False
    # A likelihood ratio, over at most 100 of the values that were found.
    missed = round(found.found / found.of_values) - found.found
    for_found = (found.of_values / chance) ** min(found.found, 100)
    for_missed = ((1 - found.of_values) / (1 - chance)) ** (missed * min(1, 100 / found.found)) if missed else 1
    return bool(for_found * for_missed >= LEAST_ODDS)


def single_links(evidence: Evidence, inclusions: Sequence[Inclusion], base: str | None) -> list[Link]:
    """The best parent of each column that has one."""
    strengths = {(found.child, found.parent): evidence.strength(found) for found in inclusions}
    held = {(found.child, found.parent): found for found in inclusions if strengths[found.child, found.parent]}
    order = list(evidence.tables)

    def rank_as_parent(key: Field, other: Field) -> tuple[object, ...]:
        share = held[other, key].of_values if (other, key) in held else 0
        return *evidence.as_a_parent(key), round(share, 2), key.table != base, -order.index(key.table)

    def is_backwards(found: Inclusion) -> bool:
        """Of two unique columns that hold each other's values, one is the parent."""
        child, key = found.child, found.parent
        if child not in evidence.possible[child.table]:
            return False
        if (key, child) in held:
            return rank_as_parent(key, child) < rank_as_parent(child, key)
        return evidence.is_own_key(child) and bool(child.name.words) and not evidence.is_own_key(key)

    options: dict[Field, list[Inclusion]] = {}
    for found in held.values():
        if not is_backwards(found):
            options.setdefault(found.child, []).append(found)
    links = []
    for child, candidates in options.items():
        # A key that itself refers to another of the candidates only passes that one's values on.
        parents = {found.parent for found in candidates}
        firsthand = [
            found
            for found in candidates
            if parents.isdisjoint(onward.parent for onward in options.get(found.parent, ()))
            or evidence.by_name(child, found.parent)
            > max(evidence.by_name(child, key) for key in parents - {found.parent})
        ] or candidates
        best = max(
            firsthand,
            key=lambda found: (
                strengths[child, found.parent],
                likeness(child.name, evidence.tables[found.parent.table].subject),
                round(found.of_rows, 2),
                evidence.as_a_parent(found.parent),
                found.high - found.low,
            ),
        )
        rivals = [found for found in firsthand if (found.low, found.high) == (best.low, best.high)]
        if strengths[child, best.parent] > 1 or len(rivals) == 1:
            key = best.parent
            links.append(
                Link(child=child.table, child_columns=(child.column,), parent=key.table, parent_columns=(key.column,))
            )
    return sorted(
        links,
        key=lambda link: (order.index(link.child), evidence.tables[link.child].fields[link.child_columns[0]].place),
    )
