"""Recognising what a column is for: whether it names rows, and when its value is known."""

import re
from typing import Literal

from datavet.db.column_view import ColumnView
from datavet.db.names import LINE, words_in
from datavet.db.types import CALENDAR
from datavet.meaning.counters import predicts
from datavet.meaning.parts import separated_parts
from datavet.meaning.prose import has_several_words
from datavet.meaning.records import Role, Timing
from datavet.text.translation import _
from datavet.values.claims import Claim, from_name, from_values
from datavet.values.numbers.grammar import YEAR_DIGITS
from datavet.values.vocabulary import suggests, words_for

KEYS = ("identifier", "row_name", "key", "code")
FEWEST_ROWS = 10
MOSTLY_UNIQUE = 0.8
NEARLY_UNIQUE = 0.9
UNIQUE_TEXT = 0.98
UNIQUE_NUMBERS = 0.99
YEAR = re.compile(YEAR_DIGITS)
Naming = Literal["subject", "key", "category", "time"]


def may_name_rows(view: ColumnView, repeated_rows: int, is_personal: bool = False) -> bool:
    """Whether a column is nearly unique, and looks or is named like a key.

    The split keeps together rows that differ only in such columns, so a change here moves users' test rows.
    """
    counts, unique = view.counts, _uniqueness(view, repeated_rows)
    if counts.present < FEWEST_ROWS or unique < NEARLY_UNIQUE or not (view.is_text or view.is_numeric):
        return False
    if view.is_text:
        return _mentions_a_key(view.name) or _is_unique_text(view, unique, is_personal)
    numbered = unique >= UNIQUE_NUMBERS and suggests(view.name, "numbering") and "of" not in words_in(view.name)
    is_whole = bool((view.numbers.values == view.numbers.values.round()).all())
    return is_whole and (_mentions_a_key(view.name) or numbered or _is_dense(view, unique))


def identifier(view: ColumnView, repeated_rows: int, is_personal: bool, target: str | None) -> Claim[Role] | None:
    """The role of a column that names rows. It is proven for unique codes and for a row counter.

    A dose or a day counts up as rows do, so a counter that predicts the `target` is a guess, unless named as a key.
    """
    if not may_name_rows(view, repeated_rows, is_personal):
        return _repeated_key(view, repeated_rows)
    unique = _uniqueness(view, repeated_rows)
    if view.is_text:
        if not (is_personal or _mentions_a_key(view.name)) and (parts := separated_parts(view)) and parts.has_classes:
            return None
        return (
            from_values("identifier", proven=True)
            if _is_unique_text(view, unique, is_personal)
            else from_name("identifier")
        )
    named = is_named_as_code(view.name, "numbering")
    if _is_dense(view, unique):
        if target and not _is_named_as_a_key(view.name) and predicts(view, target):
            evidence = _("It also predicts the target, so it may be a quantity, such as a dose or a day.")
            return from_values("identifier", evidence, proven=False)
        if named or _follows_the_rows(view):
            return from_values("identifier", proven=True)
        return from_values("identifier", _("It may also be a rank."), proven=False)
    if suggests(view.name, "row_name") and unique >= UNIQUE_NUMBERS and _follows_the_rows(view):
        # The index that pandas or R wrote, with gaps where rows were filtered out.
        return from_values("identifier", proven=True)
    return from_name("identifier", _("Only its name tells it from a quantity.")) if named else None


def _repeated_key(view: ColumnView, repeated_rows: int) -> Claim[Role] | None:
    """The role of a column that is named as a key, and is of no use as a label although some of its values repeat."""
    is_named = is_named_as_code(view.name, "label_number") or view.name.rstrip().endswith("#")
    if not is_named or view.counts.present < FEWEST_ROWS:
        return None
    if view.is_text and _uniqueness(view, repeated_rows) >= MOSTLY_UNIQUE and not has_several_words(view):
        return from_name("identifier", _("Few rows share a value."))
    if view.is_numeric and _is_named_as_a_key(view.name):
        rounded = sum(rows for key, rows in view.counts.values.items() if _is_rounded_as_shown(key))
        if rounded >= NEARLY_UNIQUE * view.counts.present:
            return from_name("identifier", _("A spreadsheet seems to have rounded these keys to six digits."))
    return None


def _is_rounded_as_shown(key: float) -> bool:
    """Whether a number is one that a spreadsheet shows, and saves, as `1.01092E+11`."""
    return abs(key) >= 1e11 and float(f"{key:.6g}") == key


def is_named_as_code(name: str, *concepts: str) -> bool:
    """Whether a name says that the column is a key or a code, unlike `lines_of_code` and `key_presses`."""
    words = [word for word in words_in(name) if not word.isdigit()]
    if not words or "of" in words:
        return False
    leads = words[0] in words_for("identifier", "row_name", "postal_code", "code_prefix")
    return leads or words[-1] in words_for("postal_code", *concepts) or _mentions_a_key(" ".join(words), words[-1])


def numbers_labels(view: ColumnView) -> bool:
    """Whether the name says that whole numbers stand for things, as `store_id` and `Store No.` do.

    A bare `school` or `doctor` may be a count, so there only the target can tell.
    """
    *nouns, last = [word for word in words_in(view.name) if not word.isdigit()] or [""]
    things = words_for("cluster", "place", "nominal", "party", "subject")
    return is_named_as_code(view.name) or (last in words_for("label_number") and bool(nouns) and nouns[-1] in things)


def naming(name: str) -> Naming | None:
    """What a name suggests that a column's repeated values stand for."""
    words = {word for word in words_in(name) if not word.isdigit()}
    nouns = words - words_for(*KEYS, "numbering", "code_prefix", "name")
    if nouns and nouns <= words_for("subject", "party"):
        return "subject"
    if suggests(name, "nominal", "postal_code", "place"):
        return "category"
    if words and words <= words_for("period", "year", "month", "day", "numbering"):
        return "time"
    return "key" if is_named_as_code(name) else None


def is_named_as_its_date(name: str, other: str) -> bool:
    """Whether a name is that of another column with a word for its time, as `status_date` is beside `status`."""
    ours, theirs = set(words_in(name)), set(words_in(other))
    return bool(theirs) and theirs < ours and ours - theirs <= words_for("moment", "day", "period")


def is_named_as_a_part(name: str, whole: str) -> bool:
    """Whether `whole` is named as the total of what `name` is, as `total_score` is beside `verbal_score`."""
    ours, theirs, totals = set(words_in(name)), set(words_in(whole)), words_for("whole")
    return bool(theirs & totals and theirs - totals) and theirs - totals < ours and not ours & totals


def _uniqueness(view: ColumnView, repeated_rows: int) -> float:
    counts = view.counts
    return counts.distinct / max(counts.present - repeated_rows, counts.present / 2, 1)


def _mentions_a_key(name: str, part: str | None = None) -> bool:
    """Whether the name, or this `part` of it, has a word for a key. A `price index` is none."""
    words = words_in(name)
    if "index" in words and len(words) > 1 and "row" not in words:
        return False
    run_together = re.search("[a-z]{4}id$", name.lower()) and not suggests(name, "ends_like_id")
    return suggests(part or name, *KEYS) or bool(run_together)


def _is_named_as_a_key(name: str) -> bool:
    """Whether a counter's name says that it numbers rows or subjects, as `id` and `No.` do and `trial_no` does not."""
    words = {word for word in words_in(name) if not word.isdigit()}
    is_a_number = is_named_as_code(name, "numbering") and (words <= words_for("numbering") or naming(name) == "subject")
    return is_a_number or is_named_as_code(name)


def _is_unique_text(view: ColumnView, unique: float, is_personal: bool) -> bool:
    return (
        unique >= UNIQUE_TEXT
        and (is_personal or not has_several_words(view))
        and view.counts.present > 0.5 * view.counts.rows
    )


def _is_dense(view: ColumnView, unique: float) -> bool:
    """Whether the numbers are a run with hardly a gap or a repeat."""
    counts, values = view.counts, view.numbers.values
    is_a_run = values[-1] - values[0] < 1.1 * counts.rows and not suggests(view.name, "year", "age")
    return bool(is_a_run) and unique >= UNIQUE_NUMBERS and counts.present > 0.9 * counts.rows


def _follows_the_rows(view: ColumnView) -> bool:
    first_lines = f"SELECT {view.column} AS v, min({LINE}) AS line FROM {view.frame.rows(view.column)} GROUP BY 1"
    return bool(view.frame.db.value(f"SELECT corr(v, line) BETWEEN 0.99 AND 2 FROM ({first_lines})"))


def timing(view: ColumnView, target: str) -> Claim[Timing] | None:
    """When a column's value is known, as far as its name and the target's suggest it."""
    name = view.name
    ours, theirs = (YEAR.findall(header) for header in (name, target))
    an_earlier_year = bool(ours) and ours < theirs and YEAR.sub("", name) == YEAR.sub("", target)
    if an_earlier_year or suggests(name, "before_outcome"):
        return from_name("before_outcome", _("Its name suggests an earlier value."))
    stems = {word[:5] for word in words_in(target) if len(word) > 3 and word not in words_for("vague")}
    shares_a_word = not stems.isdisjoint(word[:5] for word in words_in(name))
    is_about_it = is_named_as_a_part(name, target) or (shares_a_word and suggests(name, "about_outcome"))
    if is_about_it or suggests(name, "after_outcome"):
        return from_name("after_outcome")
    if shares_a_word or suggests(name, "follow_up"):
        return from_name("related_to_outcome")
    if view.column.type in CALENDAR or name.lower() in words_for("year"):
        return from_name("calendar", _("It is a time, which a trend may follow."))
    return None
