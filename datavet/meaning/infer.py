"""The meaning pass: what each column is, from its values, its name and the corrections."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from datavet.db.column_view import ColumnView
from datavet.db.database import database
from datavet.db.frame import Frame, frame_of
from datavet.db.names import LINE
from datavet.db.sql import parquet_source
from datavet.db.types import CALENDAR, TEMPORAL
from datavet.meaning import measures, roles
from datavet.meaning.corrections import Stated, reading_choice
from datavet.meaning.personal import personal_claim
from datavet.meaning.prose import has_several_words, is_prose
from datavet.meaning.records import LABEL_KINDS, NUMBER_KINDS, Meaning, Role, ValueKind
from datavet.records import Scalar
from datavet.tables.columns import ColumnProfile
from datavet.values.cells import DistinctCells
from datavet.values.claims import Claim, from_name, from_values
from datavet.values.compounds.fields import parts_in_fields
from datavet.values.compounds.format import PartsFormat
from datavet.values.compounds.lists import list_separator
from datavet.values.compounds.patterns import cells_with_numbers, mark_of, parts_format
from datavet.values.compounds.sums import sum_format
from datavet.values.conventions import Conventions
from datavet.values.dates.format import DateFormat, DateReading
from datavet.values.dates.grammar import MINGUO
from datavet.values.dates.infer import COMPACT, infer_dates
from datavet.values.labels.groups import same_labels, widest
from datavet.values.missing import infer as placeholders
from datavet.values.missing.codes import missing_codes, shared_codes
from datavet.values.missing.shared import may_share_a_placeholder, shared_placeholders
from datavet.values.missing.words import NOT_A_VALUE, NULL_WORDS
from datavet.values.numbers import units
from datavet.values.numbers.format import NumberReading
from datavet.values.numbers.infer import infer_numbers
from datavet.values.numbers.infer_quantities import infer_quantities
from datavet.values.numbers.notation import REMARK

MANY_LABELS = 50
FEW_LABELS = 30
SCREENED_ROWS = 20_000
SCREENED_NUMBERS = 30


@dataclass
class Context:
    """What is known from outside a column."""

    as_read: Frame
    """The table before any repair."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    """Those that the user gave."""
    corrections: Mapping[str, Sequence[Stated]] = field(default_factory=dict)
    """For each column, the stronger first."""
    labels: Collection[str | None] = ()
    """Columns that are never read as numbers or dates."""
    series: str | None = None
    """The column that the user gave to tell a panel's series apart. Its values are labels."""
    repeated_rows: int = 0
    conventions: Conventions = field(default_factory=Conventions)
    profiles: Mapping[str, ColumnProfile] = field(default_factory=dict)
    """With the claims that were made about each column's text as it was read."""
    _views: dict[str, ColumnView] = field(default_factory=dict)

    def view(self, name: str) -> ColumnView:
        """A column as it was read."""
        return self._views.setdefault(name, ColumnView(self.as_read, name))

    def neighbours(self, name: str) -> list[str]:
        """The next column and the one before."""
        names = list(self.as_read.columns)
        at = names.index(name) if name in names else len(names) + 1
        return [*names[at + 1 : at + 2], *names[max(0, at - 1) : at]]

    def unit_column(self, name: str) -> Claim[str] | None:
        return measures.unit_column(name, list(self.as_read.columns), self.view)

    @cached_property
    def shared_codes(self) -> set[float]:
        return shared_codes(map(self.view, self.as_read.columns))

    @cached_property
    def shared_placeholders(self) -> dict[str, list[Claim[Scalar]]]:
        return shared_placeholders([self.view(name) for name in self.as_read.columns])

    @cached_property
    def target(self) -> str | None:
        return next((name for name, role in self.roles.items() if role == "target"), None)

    def conventions_of(self, name: str) -> Conventions:
        """The file's conventions, with those that the user gave for this column."""
        corrections = [stated.correction for stated in self.corrections.get(name, ())]
        return reading_choice(corrections[0]).over(self.conventions) if corrections else self.conventions

    def stated(self, name: str, what: str) -> Stated | None:
        """The strongest correction of a column that sets the field `what`."""
        return next(
            (stated for stated in self.corrections.get(name, ()) if getattr(stated.correction, what) is not None), None
        )


class Formats(NamedTuple):
    """How the cells are written, where their type does not say it yet."""

    numbers: NumberReading | None = None
    dates: DateReading | None = None
    parts: Claim[PartsFormat] | None = None
    list_separator: Claim[str] | None = None


def infer(view: ColumnView, context: Context) -> Meaning:
    """What a column is, as its cells stand now. A repair may show more, so ask again after one."""
    name = view.name
    says_kind, says_use = context.stated(name, "kind"), context.stated(name, "use")
    stated_kind = says_kind.claim(says_kind.correction.kind) if says_kind and says_kind.correction.kind else None
    if not stated_kind and name == context.series:
        stated_kind = Claim(value="category", certainty="confirmed", source="user")
    personal = personal_claim(view)
    is_a_label = name in context.labels or bool(personal and personal.value != "birth_date")
    says_order = context.stated(name, "order")
    if not stated_kind and view.is_text and says_order and says_order.correction.order:
        # Bands such as `10+` are then no numbers.
        stated_kind = says_order.claim("category")
    numbers, dates, parts, separator = _formats(view, context, stated_kind, is_a_label)
    written = next((claim for claim in (numbers, dates) if claim and not claim.unlikely), None)
    is_a_value = bool(written or separator or (parts and parts.value.whole))
    role = _role(view, context, bool(personal), is_a_value, kind=stated_kind)
    inferred = _kind(view, role, written)
    kind = stated_kind or inferred
    is_quantity = view.is_numeric and kind.value in NUMBER_KINDS
    return Meaning(
        column=name,
        role=role,
        kind=kind,
        timing=roles.timing(view, context.target) if context.target and role.value != "target" else None,
        measure=measures.measure(name) if is_quantity else None,
        unit=_unit(name, numbers) if kind.value in NUMBER_KINDS else None,
        unit_column=context.unit_column(name) if is_quantity else None,
        bounds=measures.bounds(view) if is_quantity else None,
        personal=personal,
        missing=tuple(_missing(view, context, kind, bool(personal), bool(written and written.readable))),
        same_labels=tuple(_same_labels(view, context, [] if personal else _spellings(view, inferred, kind, separator))),
        numbers=numbers,
        dates=dates,
        parts=parts,
        part_of=view.column.origin if view.column.origin != name else "",
        list_separator=separator,
        is_prose=not (separator or personal) and kind.value != "code" and is_prose(view),
        use=says_use.claim(bool(says_use.correction.use)) if says_use else None,
    )


def _unit(name: str, numbers: NumberReading | None) -> Claim[str] | None:
    """The unit that the cells name, or else the one that ends the header."""
    if numbers and numbers.value.unit:
        return from_values(numbers.value.unit, proven=numbers.certainty == "proven")
    named = units.named_by(name)
    return from_name(named) if named else None


def _formats(view: ColumnView, context: Context, kind: Claim[ValueKind] | None, is_a_label: bool) -> Formats:
    read = context.profiles.get(view.name)
    stays_text = read and (read.verbatim or (read.undone and read.undone.type != "text"))
    if not view.counts.present or stays_text or (kind.value in LABEL_KINDS if kind else is_a_label):
        return Formats()
    conventions = context.conventions_of(view.name)
    may_be_dates = (view.is_text or view.is_numeric) and (not kind or kind.value == "date")
    if may_be_dates and (dates := _dates(view, read, conventions, insist=bool(kind))):
        return Formats(dates=dates)
    if not view.is_text or (kind and kind.value not in NUMBER_KINDS):
        return Formats()
    bare = _bare_numbers(view, read, conventions, insist=bool(kind))
    # A part of the target would give it away. A part of a cell is not taken apart again.
    may_have_parts = not kind and view.name not in context.roles and view.name in context.as_read.columns
    if bare and not bare.is_ruled_out and REMARK not in bare.value.rewrites:
        return Formats(numbers=bare)
    separator = list_separator(view) if may_have_parts else None
    counts = cells_with_numbers(view)
    if counts and not separator and (sums := sum_format(counts, mark_of(counts, conventions).value)):
        return Formats(numbers=sums)
    numbers = None
    if not separator and not (bare and bare.is_ruled_out):
        numbers = bare or infer_quantities(view, conventions, insist=bool(kind))
    # `4.1/5` and `1億2,000万` have several runs of digits, and are one number.
    is_one_number = bool(numbers and not bare and (not numbers.value.has_units or numbers.value.has_myriads))
    parts = parts_format(counts, conventions) if counts and may_have_parts and not is_one_number else None
    if counts and may_have_parts and not (parts or numbers or separator or (bare and bare.is_ruled_out)):
        parts = parts_in_fields(counts)
    if not parts or (separator and not any(map(str.isalpha, "".join(counts)))):
        return Formats(numbers=numbers, list_separator=separator)
    return Formats(numbers=numbers if parts.value.among_numbers else None, parts=parts)


def _cells(view: ColumnView, most: int | None = None) -> DistinctCells:
    counts = islice(view.counts.values.items(), most)
    if view.is_numeric:
        return DistinctCells(view.name, {str(cell).removesuffix(".0"): rows for cell, rows in counts})
    return DistinctCells(view.name, dict(counts))


def _dates(view: ColumnView, read: ColumnProfile | None, conventions: Conventions, insist: bool) -> DateReading | None:
    """The claim that was made on reading, from all the cells, or else a new one."""
    if read and view.is_text and (read.dates or not insist):
        return read.dates
    if view.is_numeric and not insist:
        # Numbers are dates only if all of them are, so a few can rule it out. Compact dates need many to show.
        few = _cells(view, SCREENED_NUMBERS)
        are_compact = all(COMPACT.fullmatch(cell) or re.fullmatch(MINGUO, cell) for cell in few.values)
        if not (are_compact or infer_dates(few, conventions)):
            return None
    return infer_dates(_cells(view), conventions, insist)


def _bare_numbers(
    view: ColumnView, read: ColumnProfile | None, conventions: Conventions, insist: bool
) -> NumberReading | None:
    if read and read.numbers and not (insist and read.numbers.unlikely):
        return read.numbers
    return infer_numbers(_cells(view), conventions, insist)


def _role(
    view: ColumnView, context: Context, is_personal: bool, is_a_value: bool, kind: Claim[ValueKind] | None
) -> Claim[Role]:
    if view.name in context.roles:
        return Claim(value=context.roles[view.name], certainty="confirmed", source="user")
    may_be_a_key = not is_a_value and (not kind or kind.value == "code")
    identifier = roles.identifier(view, context.repeated_rows, is_personal, context.target) if may_be_a_key else None
    return identifier or from_values("feature", proven=False)


def _kind(view: ColumnView, role: Claim[Role], written: Claim[Any] | None) -> Claim[ValueKind]:
    counts = view.counts
    if written:
        kind: ValueKind = "date" if isinstance(written.value, DateFormat) else "quantity"
        return Claim(value=kind, certainty=written.certainty, source=written.source, evidence=written.evidence)
    if view.column.type in TEMPORAL:
        return from_values("date", proven=True)
    if role.value == "identifier" and (role.certainty == "proven" or view.is_text):
        return from_values("code", proven=role.certainty == "proven")
    if view.is_numeric:
        repeats = role.value != "identifier" and counts.distinct > (2 if role.value == "feature" else MANY_LABELS)
        if view.column.type == "integer" and repeats and roles.numbers_labels(view):
            return from_name("code")
        is_count = view.column.type == "integer" and counts.present and view.numbers.values[0] >= 0
        return from_values("count" if is_count else "quantity", proven=False)
    if not view.is_text or counts.distinct <= max(FEW_LABELS, counts.present / 2):
        return from_values("category", proven=not view.is_text)
    return from_values("text", proven=False)


def _missing(
    view: ColumnView, context: Context, kind: Claim[ValueKind], is_personal: bool, holds_values: bool
) -> list[Claim[Scalar]]:
    if stated := context.stated(view.name, "missing"):
        return stated.missing(view)
    own = _own_missing(view, context, kind, is_personal, holds_values)
    known = {claim.value for claim in own}
    shared = context.shared_placeholders.get(view.name, []) if may_share_a_placeholder(view) else []
    return own + [
        claim for claim in shared if claim.value not in known and isinstance(claim.value, str) == view.is_text
    ]


def _own_missing(
    view: ColumnView, context: Context, kind: Claim[ValueKind], is_personal: bool, holds_values: bool
) -> list[Claim[Scalar]]:
    if view.is_text:
        claims = placeholders.missing_words(view, is_personal, holds_values)
        read = context.profiles.get(view.name)
        keeps_marks = read and read.undone and read.disguised.cells and not read.format.null_words
        return [claim for claim in claims if not (keeps_marks and claim.value in NULL_WORDS | NOT_A_VALUE)]
    if not view.is_numeric:
        return placeholders.placeholder_dates(view) if view.column.type in CALENDAR else []
    codes = missing_codes(view, lambda: context.shared_codes)
    # Among codes, 999 is as good as any other.
    return codes if kind.value in NUMBER_KINDS else [code.model_copy(update={"certainty": "guess"}) for code in codes]


def _spellings(
    view: ColumnView, inferred: Claim[ValueKind], kind: Claim[ValueKind], list_separator: Claim[str] | None
) -> list[Claim[tuple[str, ...]]]:
    """The groups of spellings that the values show. Among names that seldom repeat, each is a guess."""
    if not view.is_text or kind.value != inferred.value:
        return []
    if kind.value == "category":
        return [claim for claim in same_labels(view) if claim.certainty == "proven" or not list_separator]
    repeat = view.counts.distinct <= roles.NEARLY_UNIQUE * view.counts.present
    if kind.value == "text" and kind.source == "values" and repeat and not (list_separator or has_several_words(view)):
        return [from_values(group, proven=False) for group in widest(same_labels(view))]
    return []


def _same_labels(
    view: ColumnView, context: Context, claims: list[Claim[tuple[str, ...]]]
) -> list[Claim[tuple[str, ...]]]:
    """These claims and the stated merges, without the guesses that those settle."""
    taken: set[str] = set()
    for stated in context.corrections.get(view.name, ()):
        if stated.correction.merge and view.column.type not in TEMPORAL:
            new = [
                claim for claim in stated.same_labels(view, context.view(view.name)) if taken.isdisjoint(claim.value)
            ]
            claims += new
            taken.update(label for claim in new for label in claim.value)
    return [claim for claim in claims if claim.certainty != "guess" or not taken.issuperset(claim.value)]


def columns_with_false_numbers(parquet: Path) -> list[str]:
    """The columns of an unrepaired table that hold codes for "missing" among numbers, or numbers as text."""
    with database() as db:
        rows = f"SELECT row_number() OVER () AS {LINE}, * FROM {parquet_source(parquet)} LIMIT {SCREENED_ROWS}"
        db.run(f"CREATE TABLE screened AS {rows}")
        context = Context(frame_of(db, "screened"))
        meanings = [(view, infer(view, context)) for view in map(context.view, context.as_read.columns)]
    return [
        view.name
        for view, meaning in meanings
        if (view.is_numeric and meaning.missing)
        or (meaning.numbers and meaning.numbers.readable and not meaning.numbers.unlikely)
    ]
