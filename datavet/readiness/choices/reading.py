"""Reading a table again, where the user refuses what the reader did to a column."""

from datavet.db.database import database
from datavet.db.types import TEMPORAL
from datavet.meaning.corrections import Correction
from datavet.meaning.records import LABEL_KINDS
from datavet.readiness.choices.records import Choices
from datavet.tables.options import ReadOptions
from datavet.tables.profile import ColumnProfile, profile_cells, typed_query
from datavet.tables.stored import Table, TextTable, store_query
from datavet.values.formats import ColumnFormat


def read_as_chosen(table: Table, choices: Choices, options: ReadOptions) -> Table:
    """The table, with such columns kept as they were written."""
    if not (formats := chosen_formats(table, choices)):
        return table
    known = [each for each in table.profile.columns if each.name not in table.overruled]
    with database() as db:
        cells = TextTable(file=table.text, cells=table.cells).open(db)
        profile = profile_cells(db, cells, options, recorded=formats, known=known)
        is_same = all(map(_has_same_values, profile.columns, table.profile.columns))
        file = table.file if is_same else store_query(db, typed_query(db, cells, profile))
    overruled = {name: table.as_inferred[name] for name in formats}
    return table.model_copy(update={"file": file, "profile": profile, "overruled": overruled})


def _has_same_values(column: ColumnProfile, before: ColumnProfile) -> bool:
    """Keeping words such as `NULL` changes nothing in a column that has none."""
    form = before.format.model_copy(update={"keeps_null_words": column.format.keeps_null_words})
    return (column.format, column.missing) == (form, before.missing)


def chosen_formats(table: Table, choices: Choices) -> dict[str, ColumnFormat]:
    """The formats that the choices ask for, where they differ from the reader's."""
    return {each.name: form for each in table.profile.columns if (form := _chosen_format(each, choices)) != each.format}


def _chosen_format(read: ColumnProfile, choices: Choices) -> ColumnFormat:
    correction = choices.columns.get(read.name, Correction())

    def refused(kind: str) -> bool:
        return choices.refuses(f"{kind}:{read.name}")

    keeps_marks = refused("disguised_missing") and read.disguised.cells > 0
    rewritten = read.converted.cells or read.disguised.cells
    stays_text = (
        read.type == "text"
        or keeps_marks
        or (rewritten and refused("date_as_text" if read.type in TEMPORAL else "numeric_as_text"))
        or (correction.kind in LABEL_KINDS and (read.converted.cells or read.type not in ("integer", "boolean")))
    )
    if not stays_text:
        return read.format
    has_blanks = keeps_marks and any(not each.strip() for each in read.disguised.examples)
    return ColumnFormat(
        type="text",
        na_is_a_label=read.format.na_is_a_label,
        keeps_null_words=read.type == "text" and correction.missing is not None,
        keeps_spaces=has_blanks or (refused("inconsistent_categories") and read.respelled.cells > 0),
    )
