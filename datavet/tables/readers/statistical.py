"""Reading Stata, SPSS and SAS files, with their value labels, variable labels and declared missing codes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datavet.db.database import Database
from datavet.errors import InputError
from datavet.tables.cells import Cells, Dialect
from datavet.tables.limits import check_size
from datavet.tables.readers.relation import cells_from_relation
from datavet.tables.readers.sas_catalogs import catalog_beside
from datavet.tables.readers.statistical_dates import date_reader
from datavet.tables.source_facts import SourceFacts
from datavet.text.formatting import counted, listed
from datavet.text.translation import _

if TYPE_CHECKING:
    import pyarrow as pa

MAKERS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS", "sas7bcat": "SAS"}
MOSTLY_LABELLED = 2 / 3
"""Of a column's distinct values. With fewer, labels mark the ends of a scale or a few codes, and numbers stay."""


def read_statistical(
    db: Database, path: Path, given: Path, kind: str, encoding: str | None, recorded: Dialect, most_rows: int | None
) -> Cells:
    """Return the table in a file of this `kind`, or its first `most_rows` rows. `path` is `given`, unpacked."""
    import pyarrow as pa

    check_size(path.stat().st_size, _("the file"), "max_in_memory_mb", db.settings)
    table, about = _load(path, kind, encoding, most_rows)
    columns, labelled, scales, notes = {}, [], {}, list[str]()
    value_labels = about.variable_value_labels
    if MAKERS[kind] == "SAS" and (catalog := catalog_beside(given)):
        try:
            value_labels = _sas_labels(catalog, about.original_variable_types, encoding)
        except InputError as error:
            notes.append(_("The value labels in {name} were not read. {reason}", name=catalog.name, reason=error))
    for at, (name, values) in enumerate(table.items()):
        labels = value_labels.get(name, {})
        ranges, letters = about.missing_ranges.get(name, ()), about.missing_user_values.get(name, ())
        uses = Counter(value for value in values if value is not None and value == value)
        declared = {value: count for value, count in uses.items() if _is_declared(value, ranges, letters)}
        present = [use for use in uses if use not in declared]
        is_labelled = sum(value in labels for value in present) > MOSTLY_LABELLED * len(present)
        if is_labelled if recorded.labelled is None else name in recorded.labelled:
            read: dict[Any, Any] = _labelled(present, labels)
            labelled.append(name)
            if about.variable_measure.get(name) == "ordinal":
                codes = [code for code in labels if not _is_declared(code, ranges, letters)]
                texts = _labelled(codes, labels) | read
                scales[at] = {text.strip(): code for code, text in texts.items() if not isinstance(code, str)}
        else:
            display_format = "" if recorded.raw_numbers else about.original_variable_types.get(name) or ""
            read = _unlabelled(present, MAKERS[kind], display_format)
            notes += _left_as_numbers(name, [value for value in present if value in labels], labels)
        notes += _read_as_missing(name, declared, labels)
        columns[f"c{at}"] = _array([read.get(value) for value in values], about.readstat_variable_types[name])
    db.connection.register("loaded", pa.table(columns))
    cells = cells_from_relation(db, "loaded", list(table))
    db.connection.unregister("loaded")
    if labelled:
        notes.insert(0, _("Read value labels in place of codes in {names}.", names=listed(map(repr, labelled), 10)))
    descriptions = tuple(" ".join((about.column_names_to_labels.get(name) or "").split()) for name in table)
    more = {"notes": (*cells.notes, *notes), "descriptions": descriptions, "dialect": Dialect(labelled=tuple(labelled))}
    return cells.model_copy(update={**more, "facts": SourceFacts(scales=scales)})


def _load(path: Path, kind: str, encoding: str | None, most_rows: int | None) -> tuple[dict[str, Any], Any]:
    import pyreadstat

    options: dict[str, Any] = {"output_format": "dict"}
    options |= {"row_limit": most_rows} if most_rows else {}
    options |= {"user_missing": True} if kind in ("sav", "dta", "sas7bdat") else {}
    options |= {"encoding": encoding} if encoding and kind != "por" else {}
    try:
        table, about = getattr(pyreadstat, f"read_{kind}")(str(path), **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        is_about_text = isinstance(error, UnicodeError) or "encoding" in str(error)
        remedy = _("Set --encoding, such as cp1252.") if is_about_text else _("Copy or export it again.")
        raise InputError(
            _(
                "It is a file of {makers} that cannot be read: {error}. {remedy}",
                makers=MAKERS[kind],
                error=error,
                remedy=remedy,
            )
        ) from None
    return table, about


def _sas_labels(catalog: Path, formats: Mapping[str, str | None], encoding: str | None) -> dict[str, dict[Any, str]]:
    """Return each column's value labels."""
    __, about = _load(catalog, "sas7bcat", encoding, None)
    by_format = {_format_name(name): labels for name, labels in about.value_labels.items()}
    return {name: by_format.get(_format_name(used or ""), {}) for name, used in formats.items()}


def _format_name(written: str) -> str:
    """Return the name of a SAS format, without the width and the point that may follow it."""
    return re.sub(r"[0-9.]*$", "", written).upper()


def _unlabelled(values: Sequence[Any], maker: str, display_format: str) -> dict[Any, Any]:
    """Each value as it is, or as a date if the format says so and all of them lie within the calendar."""
    if (as_date := date_reader(maker, display_format)) and all(isinstance(value, int | float) for value in values):
        with suppress(OverflowError, ValueError):
            return {value: as_date(value) for value in values}
    return {value: value for value in values}


def _is_declared(value: Any, ranges: Sequence[Mapping[str, Any]], letters: Sequence[str]) -> bool:
    """Whether the file declares a value missing: SPSS by ranges, and Stata and SAS by letters such as `.a`."""
    comparable = (bounds for bounds in ranges if isinstance(value, type(bounds["lo"])))
    return value in letters or any(bounds["lo"] <= value <= bounds["hi"] for bounds in comparable)


def _labelled(values: Sequence[Any], labels: Mapping[Any, str]) -> dict[Any, str]:
    """The label of each value. Codes that share a label, or have none, stay apart."""
    uses = Counter(labels.get(value) for value in values)
    named = {value: labels[value] for value in values if labels.get(value)}
    apart = {value: f"{label} ({_code(value)})" for value, label in named.items() if uses[label] > 1}
    return {value: _code(value) for value in values} | named | apart


def _array(values: list[Any], stored_as: str) -> pa.Array[Any]:
    """The values with a type. These formats store whole numbers as floats, and some store floats in four bytes."""
    import pyarrow as pa

    present = [value for value in values if value is not None]
    if not present:
        return pa.array(values, pa.string())
    if all(isinstance(value, float) and value.is_integer() and abs(value) < 2**53 for value in present):
        return pa.array([None if value is None else int(value) for value in values])
    return pa.array(values, pa.float32() if stored_as == "float" and isinstance(present[0], float) else None)


def _code(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _with_labels(values: Sequence[Any], labels: Mapping[Any, str]) -> str:
    return listed(f"{_code(value)} ({labels[value]})" if value in labels else _code(value) for value in values)


def _left_as_numbers(name: str, values: Sequence[Any], labels: Mapping[Any, str]) -> Iterator[str]:
    if values:
        codes = _with_labels(sorted(values), labels)
        yield _("Column {name} keeps its numbers, since only some have a label: {codes}.", name=repr(name), codes=codes)


def _read_as_missing(name: str, declared: Mapping[Any, int], labels: Mapping[Any, str]) -> Iterator[str]:
    if declared:
        yield _(
            "Column {name}: read {cells} as missing, as the file declares for {codes}.",
            name=repr(name),
            cells=counted(sum(declared.values()), "cell"),
            codes=_with_labels(sorted(declared, key=str), labels),
        )
