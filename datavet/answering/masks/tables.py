"""A copy of the catalog in which personal cells have stand-ins."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

from datavet.answering.context.context_map import ColumnInfo, TableInfo
from datavet.answering.masks.labels import LABEL_CHARS, KnownValues, birth_hint, label_hint, labelled_values
from datavet.answering.masks.lifting import is_lifted, names_of_column, names_of_file
from datavet.answering.masks.stand_ins import FEWEST_DIGITS, JSON_FIELD, StandIns
from datavet.db.database import Database
from datavet.db.replacing import text_table, with_cells_replaced
from datavet.db.sql import contains, literals, quoted
from datavet.meaning.personal import column_kinds, labels_a_birth
from datavet.meaning.personal_text import personal_cells
from datavet.meaning.records import PersonalKind

REAL = "real_catalog"
SAMPLE_VALUES = 200
SHARED_VALUES = 0.8
LONG_NUMBER = r"[0-9]([ ().-]{0,2}[0-9]){8}"
FEWEST_LONE_NAMES = 5

Place = tuple[str, str]
"""Where a table's rows are stored, and a column's name."""


@dataclass
class TableMask:
    """What differs in one table's copy."""

    cells: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each column, what replaces its cells."""
    years: list[str] = field(default_factory=list)
    """Columns of birth dates, which keep their type and their year."""
    headers: dict[str, str] = field(default_factory=dict)
    kinds: dict[str, PersonalKind] = field(default_factory=dict)
    """Of the columns that are masked whole."""
    searched: set[str] = field(default_factory=set)
    """The other columns of text, unless the user lifts their mask."""
    with_codes: set[str] = field(default_factory=set)
    """Those of them in which long numbers are usual, and are not personal."""
    raw: "TableMask | None" = None
    """That of the unrepaired table, if it differs."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.cells, *self.years, *self.headers, *(self.raw.columns if self.raw else ())]))


def _distinct(table: str, column: str) -> str:
    cell = quoted(column)
    return f"(SELECT DISTINCT {cell}::VARCHAR AS cell FROM {REAL}.{table} WHERE {cell} IS NOT NULL)"


def _is_date(column: ColumnInfo) -> bool:
    return column.type.startswith(("DATE", "TIMESTAMP"))


def _sample(db: Database, table: TableInfo, column: ColumnInfo) -> list[str]:
    """Return some of a column's values, or none if its type or its small numbers rule personal data out."""
    is_a_number = "INT" in column.type or column.type == "DOUBLE"
    is_long_number = is_a_number and isinstance(column.max, int | float) and column.max >= 100_000
    if not (column.type == "VARCHAR" or _is_date(column) or is_long_number):
        return []
    cells = db.values(f"FROM {_distinct(table.source, column.name)} ORDER BY hash(cell) LIMIT {SAMPLE_VALUES}")
    if column.type == "DOUBLE" and not all(cell.endswith(".0") for cell in cells):
        return []
    return [cell[:10] if _is_date(column) else _as_written(cell[:300], column) for cell in cells]


def _as_written(cell: str, column: ColumnInfo) -> str:
    """Programs write a telephone number as `5550104002.0` if its column has a gap."""
    return cell.removesuffix(".0") if column.type == "DOUBLE" else cell


def _kinds(table: TableInfo, samples: dict[Place, list[str]]) -> Iterator[tuple[Place, PersonalKind]]:
    """Yield the personal columns of a table."""
    places = [place for column in table.columns if (place := (table.source, column.name)) in samples]
    labels = (re.sub("[0-9]+", "", f"{part.name} {part.title}") for part in table.parts)
    kinds = column_kinds([(place[1], samples[place]) for place in places], " ".join(dict.fromkeys(labels)))
    yield from ((place, kind) for place, kind in zip(places, kinds, strict=True) if kind)


def _shared_kind(sample: Sequence[str], known: dict[str, PersonalKind]) -> PersonalKind | None:
    """Return the kind of a column that repeats a personal one under another name. A few colours are no surnames."""
    shared = [value for value in sample if value in known]
    if numbers := [value for value in shared if value.isdigit() and len(value) >= FEWEST_DIGITS]:
        return known[numbers[0]]
    if not shared or len(shared) < SHARED_VALUES * len(sample):
        return None
    return known[shared[0]] if len(shared) >= FEWEST_LONE_NAMES or not all(map(str.isalpha, shared)) else None


def _texts_to_search(db: Database, table: str, column: str, first_words: str | None) -> set[str]:
    """Return the cells of a text column in which there may be something to mask."""
    cells = _distinct(table, column)
    found = {*personal_cells(db.rows, f"{REAL}.{table}", quoted(column))}
    found.update(db.values(f"FROM {cells} WHERE {contains('cell', f'{JSON_FIELD}|{label_hint()}')}"))
    if first_words:
        words = rf"SELECT cell, unnest(regexp_extract_all(lower(cell), '[\pL\pN]+')) AS word FROM {cells}"
        found.update(db.values(f"SELECT DISTINCT cell FROM ({words}) SEMI JOIN {first_words} USING (word)"))
    return found


def _in_fields(db: Database, table: TableInfo) -> dict[str, PersonalKind]:
    """Return the personal values of a table that has labels in one column, and their values in the next.

    Only a column with a label such as `Date of birth` is taken for one: `Manager` may as well stand beside a town.
    """
    found: dict[str, PersonalKind] = {}
    for left, right in pairwise(table.columns):
        if not left.type == right.type == "VARCHAR":
            continue
        label, value, source = quoted(left.name), quoted(right.name), f"{REAL}.{table.source}"
        is_short = f"length({label}) <= {LABEL_CHARS}"
        hinted = f"SELECT DISTINCT {label} FROM {source} WHERE {is_short} AND {contains(label, birth_hint())}"
        births = [text for text in db.values(hinted) if labels_a_birth(text)]
        dates = f"SELECT DISTINCT {label}, {value} FROM {source} WHERE {label} IN ({literals(births)})"
        if births and any(any(labelled_values(f"{name}: {cell}")) for name, cell in db.rows(dates)):
            fields = db.rows(f"SELECT DISTINCT {label}, {value} FROM {source} WHERE {is_short} AND {value} NOT NULL")
            for name, cell in [(left.name, right.name), *fields]:
                found.update(labelled_values(f"{name.rstrip(':： ')}: {cell}", of_people=True))
    return found


def table_masks(
    db: Database,
    tables: Sequence[TableInfo],
    stand_ins: StandIns,
    unmask: Collection[str],
    in_documents: Mapping[str, Mapping[str, PersonalKind]],
) -> dict[str, TableMask]:
    """Return each table's mask, by name. The catalog must be attached as `REAL`.

    A column that is personal in a table's repaired or its raw form is masked in both. `in_documents` has the personal
    values in each document's text, which a table that was read from the same lines has too.
    """
    pairs = [(table, table.raw) for table in tables if table.raw]
    given, tables = tables, [*tables, *(_repaired_part(table, raw) for table, raw in pairs)]
    columns = {
        (table.source, column.name): (table, column)
        for table in tables
        for column in table.columns
        if column.name != table.file_column and not is_lifted(names_of_column(table, column.name), unmask)
    }
    samples = {place: _sample(db, *found) for place, found in columns.items()}
    kinds = dict(found for table in tables for found in _kinds(table, samples))
    _share_kinds(kinds, pairs)
    masks = {table.source: TableMask() for table in tables}
    known: dict[str, PersonalKind] = {}

    def mask_whole(place: Place, kind: PersonalKind) -> None:
        cells = db.values(f"FROM {_distinct(*place)} ORDER BY 1")
        values = [_as_written(cell, columns[place][1]) for cell in cells]
        replaced = (stand_ins.of(value, kind) for value in values)
        masks[place[0]].cells[place[1]] = dict(zip(cells, replaced, strict=True))
        masks[place[0]].kinds[place[1]] = kind
        stand_ins.learn(values, kind)
        known.update(dict.fromkeys(values if kind != "birth_date" else (), kind))

    for place, (__, column) in columns.items():
        if _is_date(column):
            years = masks[place[0]].years
            if kinds.get(place) == "birth_date":
                years.append(column.name)
        elif place in kinds:
            mask_whole(place, kinds[place])
    shared = {place: kind for place in columns if place not in kinds and (kind := _shared_kind(samples[place], known))}
    _share_kinds(shared, pairs)
    for place, kind in shared.items():
        kinds[place] = kind
        mask_whole(place, kind)
    own = {
        table.source: KnownValues({**in_documents.get(table.file, {}), **_in_fields(db, table)})
        for table in tables
        if not is_lifted([*names_of_file(table.file), table.name], unmask)
    }
    for value, kind in (pair for values in own.values() for pair in values.kinds.items()):
        stand_ins.learn([value], kind)
    first_words = text_table(db, word=list(stand_ins.first_words)) if stand_ins.first_words else None
    for place, (table, column) in columns.items():
        masked = partial(stand_ins.in_text, own=own[table.source])
        if place not in kinds and column.type == "VARCHAR":
            everything = db.values(f"FROM {_distinct(*place)}") if own[table.source].kinds else ()
            texts = sorted(everything or _texts_to_search(db, *place, first_words))
            if changed := {text: new for text in texts if (new := masked(text)) != text}:
                masks[table.source].cells[column.name] = changed
            masks[table.source].searched.add(column.name)
            if table.in_place and any(re.search(LONG_NUMBER, cell) for cell in samples[place]):
                masks[table.source].with_codes.add(column.name)
        if (header := masked(column.name)) != column.name:
            masks[table.source].headers[column.name] = header
    for table, raw in pairs:
        masks[table.source].raw = _completed(masks[raw.source], masks[table.source], table.repaired_columns)
    return {table.name: masks[table.source] for table in given}


def _repaired_part(table: TableInfo, raw: TableInfo) -> TableInfo:
    """Return the raw table's columns whose values differ from the repaired one's."""
    return raw.model_copy(update={"columns": tuple(one for one in raw.columns if one.name in table.repaired_columns)})


def _completed(part: TableMask, whole: TableMask, own: Collection[str]) -> TableMask:
    """Return the mask of a raw table, which has the repaired one's in all but its `own` columns."""
    return TableMask(
        cells={name: cells for name, cells in whole.cells.items() if name not in own} | part.cells,
        years=[*(name for name in whole.years if name not in own), *part.years],
        headers=whole.headers,
        kinds=whole.kinds | part.kinds,
        searched=whole.searched.difference(own) | part.searched,
        with_codes=whole.with_codes.difference(own) | part.with_codes,
    )


def _share_kinds(kinds: dict[Place, PersonalKind], pairs: Sequence[tuple[TableInfo, TableInfo]]) -> None:
    for table, raw in pairs:
        for name in sorted(table.repaired_columns):
            places = [(table.source, name), (raw.source, name)]
            if kind := next(filter(None, map(kinds.get, places)), None):
                kinds.update(dict.fromkeys(places, kind))


def masked_query(db: Database, table: TableInfo, mask: TableMask, question: str) -> str:
    """Return the query for a table's copy. A birth date that the question holds stays as it is."""
    typed = literals(["", *re.findall(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", question)])

    def selected(column: ColumnInfo) -> str:
        cell = quoted(column.name)
        if column.name in mask.years:
            cell = f"if({cell}::DATE::VARCHAR IN ({typed}), {cell}, date_trunc('year', {cell})::{column.type})"
        return f"{cell} AS {quoted(mask.headers.get(column.name, column.name))}"

    rows = with_cells_replaced(db, f"{REAL}.{table.source}", mask.cells)
    return f"SELECT {', '.join(map(selected, table.columns))} FROM ({rows})"


def masked_numbers(table: TableInfo, mask: TableMask) -> list[str]:
    """Return the columns of numbers that are text in the copy."""
    return [column.name for column in table.columns if column.name in mask.cells and column.type != "VARCHAR"]


def real_query(table: TableInfo, mask: TableMask) -> str:
    """Return the query for a table's real values, in the types of its copy."""
    names = map(quoted, masked_numbers(table, mask))
    texts = [rf"regexp_replace({name}::VARCHAR, '\.0$', '') AS {name}" for name in names]
    replaced = f" REPLACE ({', '.join(texts)})" if texts else ""
    return f"SELECT *{replaced} FROM {REAL}.{table.source}"
