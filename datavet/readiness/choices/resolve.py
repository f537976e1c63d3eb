"""Checking the user's keys, columns and values against the table, and joining options with the file."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import get_args

from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame
from datavet.db.names import match_name
from datavet.db.sql import literal
from datavet.db.types import NUMERIC, TEMPORAL
from datavet.errors import InputError, Refusal, nearest, suggestion
from datavet.meaning.corrections import Correction, in_type_of, is_among
from datavet.meaning.records import NUMBER_KINDS
from datavet.readiness.choices.file import read_choices
from datavet.readiness.choices.records import ALL, Choices
from datavet.readiness.findings import ABOUT_ROWS, FOUND_LATE, OFFERS_ONLY, Finding, Kind
from datavet.readiness.target import Request
from datavet.records import Record
from datavet.tables.cells import Cells
from datavet.text.translation import _


class Given(Record):
    """The choices of a run, with their columns named as the table names them."""

    choices: Choices = Choices()
    in_options: tuple[str, ...] = ()
    """Keys that must name a finding. Those of a file may be meant for another month's table."""
    warnings: tuple[str, ...] = ()


def given_choices(
    cells: Cells, request: Request, accept: Sequence[str], refuse: Sequence[str], file: Path | None
) -> Given:
    """The options' keys over the file's choices. Raises `InputError` for a wrong column, key or value.

    A column that the table lacks is an error only in an option.
    """
    target = request.resolved(cells).target
    accept, refuse = (
        [_key(each, cells, flag) for each in keys] for flag, keys in (("--accept", accept), ("--refuse", refuse))
    )
    _check_no_conflict(accept, refuse, "--accept and --refuse")
    warnings: list[str] = []
    choices = _for_this_table(read_choices(file), cells, file.name, warnings) if file else Choices()
    if target and choices.columns.get(target, Correction()).use is False:
        raise InputError(
            _(
                "{target} is the target, so `use: false` cannot leave it out. Choose another --target.",
                target=repr(target),
            )
        )
    return Given(
        choices=choices.overridden_by(accept, refuse),
        in_options=tuple(key for key in (*accept, *refuse) if key != ALL),
        warnings=tuple(warnings),
    )


def _for_this_table(choices: Choices, cells: Cells, file: str, warnings: list[str]) -> Choices:
    """A file's choices under the table's names. Entries for other columns stay as they are, with a warning."""

    def key(written: str, section: str) -> str:
        try:
            return _key(written, cells, f"{file}: {section}")
        except Refusal as error:
            warnings.append(f"{error} The entry has no effect on this file.")
            return written

    columns: dict[str, Correction] = {}
    for written, correction in choices.columns.items():
        try:
            name = cells.find(written)
        except Refusal as error:
            name = written
            warnings.append(f"{file}: columns: {error} The entry has no effect on this file.")
        if name in columns:
            raise InputError(_("{file} has two entries for the column {name}. Keep one.", file=file, name=repr(name)))
        columns[name] = correction
    accept, refuse = ([key(each, section) for each in getattr(choices, section)] for section in ("accept", "refuse"))
    _check_no_conflict(accept, refuse, f"accept and refuse in {file}")
    return Choices(accept=tuple(accept), refuse=tuple(refuse), columns=columns)


def _check_no_conflict(accept: Sequence[str], refuse: Sequence[str], where: str) -> None:
    if both := [key for key in accept if key in refuse]:
        raise InputError(_("{both} is under both {where}. Keep one.", both=repr(both[0]), where=where))


def _key(written: str, cells: Cells, where: str) -> str:
    """The key as a finding has it. Raises `Refusal` for an unknown column, and `InputError` for anything else."""
    kind, has_column, column = (part.strip() for part in written.partition(":"))
    kinds: tuple[str, ...] = get_args(Kind)
    if written.strip() == ALL and where.endswith("accept"):
        return ALL
    if kind not in kinds:
        near = nearest(kind, [*kinds, ALL])
        hint = f"Did you mean {near + has_column + column!r}?" if near else suggestion(kind, kinds)
        hint = "Name each finding by its key." if kind == ALL else hint
        raise InputError(
            _(
                "{where} {written}: there is no kind of finding {kind}. {hint}",
                where=where,
                written=repr(written),
                kind=repr(kind),
                hint=hint,
            )
        )
    names = (*cells.names, *cells.empty_columns)
    ending = OFFERS_ONLY if f":{column}".endswith(OFFERS_ONLY) and column not in names else ""
    column = f":{column}".removesuffix(ending)[1:]
    if not column and kind not in ABOUT_ROWS:
        raise InputError(
            _(
                "{where} {written} needs a column, as in {value}.",
                where=where,
                written=repr(written),
                value=repr(kind + ":" + cells.names[0]),
            )
        )
    if not column:
        return kind + ending
    if kind in ("duplicate_rows", "unread_rows", "shared_rows"):
        raise InputError(
            _(
                "{where} {written} is about whole rows, and takes no column. Did you mean {kind}?",
                where=where,
                written=repr(written),
                kind=repr(kind),
            )
        )
    if kind == "column_mismatch" and not match_name(column, names):
        return f"{kind}:{column}{ending}"  # It may be a column of the test table.
    try:
        return f"{kind}:{column if column in names else cells.find(column)}{ending}"
    except Refusal as error:
        raise Refusal(f"{where} {written!r}: {error}") from None


def check_keys(given: Given, findings: Sequence[Finding]) -> None:
    """Raise `InputError` if a key of an option names none of the rules' findings. Some kinds come later."""
    found = _keys_of(findings)
    due = [key for key in given.in_options if key.partition(":")[0] not in FOUND_LATE]
    if wrong := [key for key in due if key not in found]:
        hint = suggestion(wrong[0], (each.key for each in findings))
        raise InputError(_("No finding of this table has the key {wrong}. {hint}", wrong=repr(wrong[0]), hint=hint))


def unmatched_keys(given: Given, findings: Sequence[Finding], cells: Cells) -> Iterator[str]:
    """A warning for each key that names no finding, and for each accepted one that has nothing to accept."""
    found, with_steps = _keys_of(findings), _keys_of(each for each in findings if each.steps or each.fixed_on_reading)
    for key in (*given.choices.accept, *given.choices.refuse):
        if key in found - with_steps and key in given.choices.accept:
            yield _(
                "{key} offers no step, so accepting it changes nothing. Refuse it once you have looked into it.",
                key=repr(key),
            )
        elif key not in found and key != ALL and _is_about(key, cells):
            yield _("No finding of this table has the key {key}, so that choice has no effect.", key=repr(key))


def _keys_of(findings: Iterable[Finding]) -> set[str]:
    return {key for each in findings for key in (each.key, each.narrowest_key)}


def _is_about(key: str, cells: Cells) -> bool:
    column = key.removesuffix(OFFERS_ONLY).partition(":")[2]
    return not column or column in (*cells.names, *cells.empty_columns)


def absent_values(choices: Choices, as_read: Frame, findings: Sequence[Finding]) -> Iterator[str]:
    """A warning for each stated code or spelling that the table does not have."""
    for name, correction in choices.columns.items():
        if name not in as_read.columns:
            continue
        view = ColumnView(as_read, name)
        # A code such as `999 kg` shows only once the column is parsed.
        met = {str(cell) for each in findings if each.column == name for cell in each.examples}
        codes = [each for each in correction.missing or () if met.isdisjoint([each, f"{each}.0"])]
        variants = [each for variants in correction.merge.values() for each in variants]
        for field, values in (("missing", codes), ("merge", variants)):
            for value in (each for each in values if each and not _holds(view, each, exactly=field == "merge")):
                hint = suggestion(value, view.counts.values) if view.is_text and view.counts.distinct < 200 else ""
                yield f"The column {name!r} has no value {value!r}, which its `{field}` names. {hint}".strip()


def unreadable_kinds(choices: Choices, repaired: Frame) -> Iterator[str]:
    """A warning for each column that is stated to hold numbers or dates, and cannot be read so."""
    for name, correction in choices.columns.items():
        wanted = NUMERIC if correction.kind in NUMBER_KINDS else TEMPORAL if correction.kind == "date" else None
        if wanted and name in repaired.columns and repaired.columns[name].type not in wanted:
            yield _(
                "Most cells of {name} cannot be read as the kind {kind}, so it stays as it is.",
                name=repr(name),
                kind=repr(correction.kind),
            )


def _holds(view: ColumnView, value: str, exactly: bool) -> bool:
    if (typed := in_type_of(view, value)) is None:
        return False
    condition = f"{view.column} = {literal(value)}" if exactly and view.is_text else is_among(view, [typed])
    return view.frame.count(condition, view.column) > 0
