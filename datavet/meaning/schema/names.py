"""What the names of tables and columns say about keys, in any naming habit."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from datavet.db.names import words_in
from datavet.values.vocabulary import words_for

SAME, ALIKE, UNLIKE = 2, 1, 0
SHORTEST_STEM = 3
LONGEST_PREFIX = 3


class Name(NamedTuple):
    words: tuple[str, ...]
    """Without any word for a key, so `OwnerUserId` has `owner` and `user`, and `id` or `row_id` has none."""
    marks_a_key: bool

    @property
    def stem(self) -> str:
        return "".join(self.words)


def column_names(columns: Sequence[str]) -> dict[str, Name]:
    """A table's names, without a short prefix that all have, as `o_custkey` and `o_total` do."""
    split = [words_in(column) for column in columns]
    firsts = {words[0] if len(words) > 1 else "" for words in split}
    prefix = firsts.pop() if len(firsts) == 1 and len(split) > 1 else ""
    is_a_prefix = 0 < len(prefix) <= LONGEST_PREFIX and prefix not in words_for("key_mark")
    return {column: _name(words[1:] if is_a_prefix else words) for column, words in zip(columns, split, strict=True)}


def _name(words: Sequence[str]) -> Name:
    marks = words_for("key_mark")
    if words and all(word in words_for("row_name", "key", "numbering", "key_mark") or word.isdigit() for word in words):
        return Name((), not all(word.isdigit() for word in words))
    kept = [word for word in words if word not in marks]
    if len(kept) == len(words) == 1:
        kept = [_without_joined_mark(words[0])]
    return Name(tuple(word for word in kept if word not in words_for("name_filler")), kept != list(words))


def _without_joined_mark(word: str) -> str:
    """`customerid`, `idcliente` and `客户编号` have no break before or after their word for a key."""
    if word not in words_for("ends_like_id"):
        for mark in sorted(words_for("joined_key_mark"), key=lambda mark: (-len(mark), mark)):
            for rest in (word.removesuffix(mark), word.removeprefix(mark) if mark in ("id", "cod") else word):
                if rest != word and len(rest) >= (SHORTEST_STEM if rest.isascii() else 1):
                    return rest
    return word


def table_names(tables: Sequence[str]) -> dict[str, Name]:
    """What each table is about: its name without a database's schema, or a word that most of the tables have."""
    split = {table: words_in(table.rpartition(".")[2]) for table in tables}
    usual = {
        word
        for words in split.values()
        for word in words
        if sum(word in others and len(others) > 1 for others in split.values()) >= max(3, 0.8 * len(tables))
    }
    noise = usual | words_for("table_mark", "name_filler")
    return {
        table: Name(tuple([word for word in words if word not in noise and not word.isdigit()] or words), False)
        for table, words in split.items()
    }


@cache
def likeness(name: Name, other: Name) -> int:
    """SAME for `customer_id` and `customers`. ALIKE for `billing_customer_id`, or `cust_no`, and `customers`."""
    if not name.words or not other.words:
        return UNLIKE
    if _is_inflection(name.stem, other.stem) or _word_for_word(name.words, other.words):
        return SAME
    short, long = sorted((name, other), key=lambda named: len(named.stem))
    size = len(short.words)
    runs = (long.words[at : at + size] for at in range(len(long.words) - size + 1))
    if any(_word_for_word(short.words, run) for run in runs) or _abbreviates(short.stem, long.stem):
        return ALIKE
    is_long_enough = len(short.stem) >= (5 if short.stem.isascii() else 2)
    if is_long_enough and short.stem.removesuffix("s") in long.stem:
        return ALIKE
    is_shortened = len(other.words) == 1 and name.marks_a_key and _abbreviates(name.words[-1], other.stem)
    return ALIKE if is_shortened else UNLIKE


def _word_for_word(words: Sequence[str], others: Sequence[str]) -> bool:
    return len(words) == len(others) and all(map(_is_inflection, words, others))


def _is_inflection(word: str, other: str) -> bool:
    """Whether the words differ only in a short ending, as `city` and `cities` or `item` and `itens` do."""
    short, long = sorted((word, other), key=len)
    shared = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    if shared == len(short):
        return len(long) - shared <= (2 if shared >= SHORTEST_STEM else 0)
    has_a_plural = long.endswith(("s", "i", "e", "y", "ы", "и"))
    return has_a_plural and shared >= max(SHORTEST_STEM, len(short) - 2, len(long) - 3)


def _abbreviates(short: str, long: str) -> bool:
    """`cust` starts `customers`, and `dept` has letters of `departments` in their order, with no later vowel."""
    if not SHORTEST_STEM <= len(short) < len(long) or short[0] != long[0]:
        return False
    letters = iter(long)
    return long.startswith(short) or (set("aeiou").isdisjoint(short[2:]) and all(letter in letters for letter in short))
