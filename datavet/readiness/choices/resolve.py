"""Checking the user's keys, columns and values against the table, and joining options with the file."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame
from datavet.db.names import match_name
from datavet.db.sql import literal
from datavet.errors import InputError, Refusal, nearest, suggestion
from datavet.meaning.corrections import Correction, in_type_of, is_among
from datavet.readiness.choices.file import FORMAT, read_choices, read_with_format
from datavet.readiness.choices.kept import with_kept
from datavet.readiness.choices.keys import parse_key
from datavet.readiness.choices.obstacles import obstacles
from datavet.readiness.choices.records import ALL, KEPT_OPTIONS, Choices
from datavet.readiness.findings import OFFERS_ONLY, Finding
from datavet.readiness.kinds import KINDS
from datavet.readiness.target import TargetSpec
from datavet.records import Record
from datavet.system.paths import typed_path
from datavet.tables.cells import Cells
from datavet.tables.options import ReadOptions
from datavet.text.translation import _


class ResolvedChoices(Record):
    """The choices of a run, with their columns named as the table names them."""

    choices: Choices = Choices()
    in_options: tuple[str, ...] = ()
    """Keys that must name a finding. Those of a file may be meant for another month's table."""
    binding: tuple[str, ...] = ()
    """A file's keys that must be carried out if they name a finding. Format 1 also kept keys that had no effect."""
    warnings: tuple[str, ...] = ()


def with_chosen_reading(options: ReadOptions, file: str | Path | None) -> ReadOptions:
    """The options, with those of a choices file for any that are not given."""
    if not file:
        return options
    kept = read_choices(typed_path(file)).reading
    absent = {name: getattr(kept, name) for name in KEPT_OPTIONS if getattr(options, name) is None}
    earlier_encoding = absent.pop("encoding", None)
    return options.model_copy(update=absent | {"earlier_encoding": earlier_encoding})


def resolve_choices(
    cells: Cells,
    request: TargetSpec,
    accept: Sequence[str],
    refuse: Sequence[str],
    file: Path | None,
    options: ReadOptions,
) -> ResolvedChoices:
    """The options' keys over the file's choices. Raises `InputError` for a wrong column, key or value.

    A column that the table lacks is an error only in an option.
    """
    target = request.resolved(cells).target
    accept, refuse = (
        [_key(key, cells, flag) for key in keys] for flag, keys in (("--accept", accept), ("--refuse", refuse))
    )
    _check_no_conflict(accept, refuse, _("--accept and --refuse"))
    warnings: list[str] = []
    choices, version = read_with_format(file) if file else (Choices(), FORMAT)
    if file:
        _check_kept_layout(choices, cells, options, file.name)
        choices = _for_this_table(choices, cells, file.name, warnings)
    if target and choices.columns.get(target, Correction()).use is False:
        raise InputError(
            _(
                "{target} is the target, so `use: false` cannot leave it out. Choose another --target.",
                target=repr(target),
            )
        )
    kept = options.model_dump(include=set(KEPT_OPTIONS)) | {"encoding": options.encoding or options.earlier_encoding}
    reading = ReadOptions(**kept)
    with_kept((), choices)  # Raises `InputError` for a step that is wrongly written.
    return ResolvedChoices(
        choices=choices.overridden_by(accept, refuse, _names(cells)).model_copy(update={"reading": reading}),
        binding=(*choices.accept, *choices.refuse) if version > 1 else (),
        in_options=tuple(key for key in (*accept, *refuse) if key != ALL),
        warnings=tuple(warnings),
    )


def _check_kept_layout(choices: Choices, cells: Cells, options: ReadOptions, file: str) -> None:
    """Raise `InputError` if an earlier file's header line or separator gives this one none of its columns."""
    if not choices.columns or any(match_name(name, cells.names) for name in choices.columns):
        return
    for name in ("header_line", "separator"):
        if (value := getattr(choices.reading, name)) is not None and value == getattr(options, name):
            raise InputError(
                _(
                    "With `{name}: {value}` from {file}, this table has none of the earlier one's columns. "
                    "Remove that line, or set {option}.",
                    name=name,
                    value=repr(value),
                    file=file,
                    option=f"--{name.replace('_', '-')}",
                )
            )


def _for_this_table(choices: Choices, cells: Cells, file: str, warnings: list[str]) -> Choices:
    """A file's choices under the table's names. Entries for other columns stay as they are, with a warning."""

    def key(written: str, section: str) -> str:
        try:
            return _key(written, cells, f"{file}: {section}")
        except Refusal as error:
            if (warning := _("{error} The entry has no effect on this file.", error=error)) not in warnings:
                warnings.append(warning)
            return written

    columns: dict[str, Correction] = {}
    for written, correction in choices.columns.items():
        try:
            name = cells.find(written)
        except Refusal as error:
            name = written
            warnings.append(_("{file}: columns: {error} The entry has no effect on this file.", file=file, error=error))
        if name in columns:
            raise InputError(_("{file} has two entries for the column {name}. Keep one.", file=file, name=repr(name)))
        columns[name] = correction
    for name in choices.user.rename.values():
        try:
            cells.find(name)
        except Refusal as error:
            warnings.append(f"{file}: rename: " + _("{error} The entry has no effect on this file.", error=error))
    accept, refuse = (
        [key(chosen_key, section) for chosen_key in getattr(choices, section)] for section in ("accept", "refuse")
    )
    accepted = tuple(offer.model_copy(update={"key": key(offer.key, "accept")}) for offer in choices.accepted)
    resolved = choices.model_copy(
        update={"accept": tuple(accept), "accepted": accepted, "refuse": tuple(refuse), "columns": columns}
    )
    _check_no_conflict(resolved.accepted_keys, refuse, _("accept and refuse in {file}", file=file))
    return resolved


def _names(cells: Cells) -> tuple[str, ...]:
    return *cells.names, *cells.empty_columns


def _check_no_conflict(accept: Sequence[str], refuse: Sequence[str], where: str) -> None:
    if both := [key for key in accept if key in refuse]:
        raise InputError(_("{both} is under both {where}. Keep one.", both=repr(both[0]), where=where))


def _key(written: str, cells: Cells, where: str) -> str:
    """The key as a finding has it. Raises `Refusal` for an unknown column, and `InputError` for anything else."""
    kind, has_column, column = (part.strip() for part in written.partition(":"))
    if written.strip() == ALL and where.endswith("accept"):
        return ALL
    if kind not in KINDS:
        near = nearest(kind, [*KINDS, ALL])
        hint = _("Did you mean {near}?", near=repr(near + has_column + column)) if near else suggestion(kind, KINDS)
        hint = _("Name each finding by its key.") if kind == ALL else hint
        raise InputError(
            _(
                "{where} {written}: there is no kind of finding {kind}. {hint}",
                where=where,
                written=repr(written),
                kind=repr(kind),
                hint=hint,
            )
        )
    key = parse_key(written, _names(cells))
    if not key.column and KINDS[kind].scope == "column":
        raise InputError(
            _(
                "{where} {written} needs a column, as in {value}.",
                where=where,
                written=repr(written),
                value=repr(kind + ":" + cells.names[0]),
            )
        )
    if not key.column:
        return str(key)
    is_a_related_table = any(name.startswith(f"{key.column}.") for name in cells.names)
    if KINDS[kind].scope == "table" and not is_a_related_table:
        raise InputError(
            _(
                "{where} {written} is about whole rows, and takes no column. Did you mean {kind}?",
                where=where,
                written=repr(written),
                kind=repr(kind),
            )
        )
    if key.column in _names(cells) or kind == "column_mismatch":  # That may be a column of the test table.
        return str(key)
    try:
        return str(key._replace(column=cells.find(key.column)))
    except Refusal as error:
        raise Refusal(f"{where} {written!r}: {error}") from None


def check_keys(given: ResolvedChoices, findings: Sequence[Finding]) -> None:
    """Raise `InputError` if a key of an option names none of the rules' findings. Some kinds come later."""
    found = _keys_of(findings)
    due = [key for key in given.in_options if not _is_late(key)]
    if wrong := [key for key in due if key not in found]:
        hint = suggestion(wrong[0], (finding.key for finding in findings))
        raise InputError(_("No finding of this table has the key {wrong}. {hint}", wrong=repr(wrong[0]), hint=hint))
    check_feasible(given, findings)


def check_feasible(given: ResolvedChoices, findings: Sequence[Finding]) -> None:
    """Raise `InputError` if a key names one of these findings, and what it asks cannot be done."""
    for obstacle in obstacles(given.choices, findings):
        if obstacle.key in given.in_options or (obstacle.key in given.binding and not obstacle.is_another_choice):
            raise InputError(obstacle.message)


def accepts_late_findings(given: ResolvedChoices) -> bool:
    """Whether only the finished run can tell if every accepted key can be carried out."""
    return any(map(_is_late, given.choices.accept))


def _is_late(key: str) -> bool:
    kind = KINDS.get(key.partition(":")[0])
    return kind is not None and kind.is_late


def unmatched_keys(given: ResolvedChoices, findings: Sequence[Finding], cells: Cells) -> Iterator[str]:
    """A warning for each key that has no effect on a run's findings. Raises `InputError` as `check_feasible` does."""
    check_feasible(given, findings)
    yield from (obstacle.message for obstacle in obstacles(given.choices, findings))
    found, said = _keys_of(findings), (*given.choices.accepted_keys, *given.choices.refuse)
    for key in said:
        column = parse_key(key, _names(cells)).column
        narrows_another = key.endswith(OFFERS_ONLY) and key.removesuffix(OFFERS_ONLY) in said
        if key not in found and key != ALL and column in ("", *_names(cells)) and not narrows_another:
            yield _("No finding of this table has the key {key}, so that choice has no effect.", key=repr(key))


def _keys_of(findings: Iterable[Finding]) -> set[str]:
    """`summary_rows` always has an effect, since it also settles the rows of later files."""
    return {key for finding in findings for key in (*finding.keys_if_new, *finding.all_keys)} | {"summary_rows"}


def absent_values(choices: Choices, as_read: Frame, findings: Sequence[Finding]) -> Iterator[str]:
    """A warning for each stated code or spelling that the table does not have."""
    for name, correction in choices.columns.items():
        if name not in as_read.columns:
            continue
        view = ColumnView(as_read, name)
        # A code such as `999 kg` shows only once the column is parsed.
        met = {str(cell) for finding in findings if finding.column == name for cell in finding.examples}
        codes = [code for code in correction.missing or () if met.isdisjoint([code, f"{code}.0"])]
        variants = [variant for variants in correction.merge.values() for variant in variants]
        for field, values in (("missing", codes), ("merge", variants), ("order", correction.order or ())):
            for value in (sought for sought in values if sought and not _holds(view, sought, exactly=field == "merge")):
                hint = suggestion(value, view.counts.values) if view.is_text and view.counts.distinct < 200 else ""
                yield _(
                    "The column {name} has no value {value}, which its `{field}` names. {hint}",
                    name=repr(name),
                    value=repr(value),
                    field=field,
                    hint=hint,
                ).strip()


def _holds(view: ColumnView, value: str, exactly: bool) -> bool:
    if (typed := in_type_of(view, value)) is None:
        return False
    condition = f"{view.column} = {literal(value)}" if exactly and view.is_text else is_among(view, [typed])
    return view.frame.count(condition, view.column) > 0
