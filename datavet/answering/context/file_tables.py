"""Reading the tables in files into the catalog, and naming them."""

import sys
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import duckdb

from datavet.answering.context.context_map import HowRead, Member, TableInfo
from datavet.answering.context.documents import PAGE, headings
from datavet.answering.context.families import Stack, Typed, create_member_views, text_columns, type_cells, write_family
from datavet.answering.context.family_faults import files_apart, with_faults
from datavet.answering.context.formats.convert import is_plain_text
from datavet.answering.context.formats.converted import InnerTable
from datavet.answering.context.repairs.precedents import Precedent, precedent_for
from datavet.answering.context.sources import Sources
from datavet.answering.context.summaries import describe_table
from datavet.answering.context.table_names import Names, common_stems, extension_of, folder_of, stem_of, told_apart
from datavet.db.database import Database
from datavet.db.names import LINE, tidy, unused, word_set
from datavet.db.sql import quoted
from datavet.errors import DatavetError, InputError, UnreadableFile, is_out_of_space
from datavet.tables.cells import Cells
from datavet.tables.layout.cell_kinds import is_value
from datavet.tables.options import ReadOptions
from datavet.tables.reader import NO_OPTIONS, read_cells
from datavet.tables.readers.relation import cells_from_relation
from datavet.text.translation import _
from datavet.values.conventions import Conventions

TABLES = word_set("""csv tsv tab psv json jsonl ndjson geojson""")
MAX_TABLES_IN_A_FILE = 100
TYPED_ALONE_FROM_CELLS = 200_000
"""So large a file shows its own conventions, and a copy of its text would be costly."""
FEW_FILES = 8


@dataclass(frozen=True)
class Found:
    """One table of one file."""

    file: str
    suffix: str
    """What follows the file's stem in the table's name."""
    rows: int
    notes: tuple[str, ...]
    title: str
    span: tuple[int, int] | None = None
    ragged: int = 0
    summary_labels: tuple[tuple[str, str], ...] = ()
    """A column and its cell, for each kept row that may be a total or a statistic."""
    totals: tuple[str, ...] = ()
    """The labels of those rows, and of the ones that were left out."""


@dataclass
class Group:
    """The tables that have the same columns and the same place in the files of one folder. Most groups have one."""

    suffix: str
    precedent: Precedent | None = None
    earlier_name: str = ""
    """That of the like files that these were for an earlier answer, even if one is left."""
    has_a_header: bool = False
    """False if each file is one line, which may be a row of data, and nothing shows that it names columns."""
    found: list[Found] = field(default_factory=list)
    stacks: dict[Hashable, Stack] = field(default_factory=dict)
    large: dict[int, Typed] = field(default_factory=dict)

    @property
    def is_family(self) -> bool:
        return bool(self.found[1:] or self.earlier_name)

    def how_read(self, parts: Sequence[Typed]) -> HowRead:
        shown = {part.conventions.model_copy(update={"separator": None}) for part in parts if part.rows}
        claims = ((one.name, one.dates or one.numbers) for part in parts for one in part.columns)
        labels: dict[str, dict[str, None]] = {}
        for column, label in (pair for found in self.found for pair in found.summary_labels):
            labels.setdefault(column.casefold(), {})[label] = None
        return HowRead(
            suffix=self.suffix,
            conventions=Conventions() if len(shown) > 1 else next(iter(shown), parts[0].conventions),
            ambiguous={name: one.option for name, one in claims if one and one.option and one.certainty == "guess"},
            ragged={found.file: found.ragged for found in self.found if found.ragged},
            totals_in_files={found.file: found.totals for found in self.found if found.totals},
            summary_labels={
                one.name: tuple(labels[one.name.casefold()])
                for one in parts[0].columns
                if one.name.casefold() in labels
            },
        )

    def alone(self, db: Database) -> dict[int, Typed]:
        """Return each file's rows as they are typed without the others, by its number."""
        small = {number: stack.typed(db, number) for stack in self.stacks.values() for number in stack.rows}
        return dict(sorted((small | self.large).items()))


def _why_unread(error: Exception) -> str:
    """Return the error's first line, without the name of the file, beside which it is listed."""
    return (error.reason if isinstance(error, UnreadableFile) else str(error)).splitlines()[0][:300]


@contextmanager
def noting_failure(unread: dict[str, str], file: str) -> Iterator[None]:
    """Within this, a file that cannot be read is listed in `unread`, and the run goes on."""
    try:
        yield
    except (DatavetError, duckdb.Error, UnicodeError) as error:
        if is_out_of_space(error):
            raise
        unread[file] = _why_unread(error)


class FileTables:
    """Takes the files one by one. Names are given at the end, since they depend on the other files."""

    def __init__(self, db: Database, sources: Sources, unread: dict[str, str]) -> None:
        self._db, self._sources, self._unread = db, sources, unread
        self._groups: dict[tuple[str, str, frozenset[str]], Group] = {}
        """By their folder, suffix and columns."""
        self._by_sheet: dict[tuple[str, str, frozenset[str]], Group] = {}
        """The same for whole sheets, with the sheet's name for the suffix."""
        self._found: list[Found] = []
        self._names: dict[Found, str] = {}

    def add(self, file: str, path: Path, options: ReadOptions = NO_OPTIONS, only_regular: bool = False) -> bool:
        """Add every table in a file, and return whether it has any. With `only_regular`, what may be prose has none."""
        pending, known = [("", options)], {options}
        contents: set[Hashable] = set()
        # The last table may have left one thread. A row takes a few bytes at least, so the size bounds their number.
        self._db.suit_to(path.stat().st_size // 4 if path.is_file() else sys.maxsize)
        while pending and len(known) - len(pending) < MAX_TABLES_IN_A_FILE:
            suffix, chosen = pending.pop(0)
            try:
                cells = self._cells(file, path, chosen, suffix)
                if only_regular and (len(cells.names) < 2 or cells.ragged_lines):
                    break
                more = [further for further in _other_tables(options, chosen, cells) if further[1] not in known]
                pending += more
                known |= {further for __, further in more}
                # A table above another is found again from the header below it.
                content = (chosen.sheet, self._content(cells)) if chosen.header_line or more else suffix
                if content not in contents:
                    contents.add(content)
                    sheet, ragged = cells.dialect.sheet or "", len(cells.ragged_lines)
                    self._keep(Found(file, suffix, cells.rows, cells.notes, sheet, ragged=ragged), cells, chosen)
            except InputError as error:
                if chosen == options:
                    raise
                self._unread[f"{file} ({chosen.sheet or f'line {chosen.header_line}'})"] = _why_unread(error)
            finally:
                self._db.run("DROP VIEW IF EXISTS cells; DROP TABLE IF EXISTS grid")
        else:
            if pending:
                self._note_the_limit(file, pending[0][0])
        return bool(contents)

    def _cells(self, file: str, path: Path, options: ReadOptions, suffix: str) -> Cells:
        """Load the view `cells`. An empty JSON list has the columns that its file had for an earlier answer."""
        is_short_json = extension_of(file) == "json" and path.stat().st_size < 100
        is_empty_list = is_short_json and b"".join(path.read_bytes().split()) == b"[]"
        if is_empty_list and (then := precedent_for(self._sources.precedents, file, suffix, ())):
            names = [name for name in then.types if name != then.file_column]
            nulls = ", ".join(f"NULL::VARCHAR AS {quoted(name)}" for name in names)
            return cells_from_relation(self._db, f"(SELECT {nulls} WHERE false)")
        # One line of other text is no header.
        may_be_empty = not suffix and (extension_of(file) in TABLES or not is_plain_text(path))
        return read_cells(self._db, path, options, may_be_empty=may_be_empty)

    def add_inner(self, file: str, text: str, tables: Sequence[InnerTable]) -> None:
        """Add a document's tables. One that has no rows of data is only a part of the text."""
        outline = [(at, heading.lstrip("# ")) for at, heading in headings(text) if not PAGE.fullmatch(heading)]
        for number, table in enumerate(tables[:MAX_TABLES_IN_A_FILE], 1):
            with suppress(InputError):
                if (cells := table.load(self._db)).rows:
                    suffix, span = f"_table{number}" if tables[1:] else "", (table.start, table.end)
                    title = table.caption or next((heading for at, heading in outline[::-1] if at < table.start), "")
                    self._keep(Found(file, suffix, cells.rows, cells.notes, title, span), cells, NO_OPTIONS)
            self._db.run("DROP VIEW IF EXISTS cells; DROP TABLE IF EXISTS grid")
        if tables[MAX_TABLES_IN_A_FILE:]:
            self._note_the_limit(file, f"_table{MAX_TABLES_IN_A_FILE + 1}")

    def _note_the_limit(self, file: str, suffix: str) -> None:
        why = _("Only {most} tables are read from one file.", most=MAX_TABLES_IN_A_FILE)
        self._unread[f"{file} ({suffix[1:]}, …)"] = why

    def _content(self, cells: Cells) -> Hashable:
        columns = ", ".join(map(cells.column, cells.names))
        return self._db.row(f"SELECT count(*), sum(hash({columns})) FROM cells")

    def _keep(self, found: Found, cells: Cells, options: ReadOptions) -> None:
        """Add the view `cells` to its group."""
        kept, left_out = (tuple(_summary_labels(cells, is_left_out)) for is_left_out in (False, True))
        totals = tuple(dict.fromkeys(label for __, label in (*kept, *left_out)))
        found = replace(found, summary_labels=kept, totals=totals)
        columns = frozenset(map(str.casefold, cells.names))
        group = self._group_for(
            found, columns, "" if options.header_line else cells.dialect.sheet or "", cells.other_sheets
        )
        if cells.rows * len(columns) >= TYPED_ALONE_FROM_CELLS:
            group.large[len(group.found)] = type_cells(self._db, cells, options, group.precedent, str(len(group.found)))
        else:
            written = (cells.dialect.separator, frozenset(cells.native), cells.has_nulls, cells.verbatim, options)
            stack = group.stacks.get(written) or Stack(cells, options, group.precedent)
            stack.add(self._db, cells, len(group.found))
            group.stacks[written] = stack
        earlier = {name.casefold() for name in group.precedent.types} if group.precedent else set()
        group.has_a_header |= bool(cells.rows or cells.has_nulls or earlier & columns)
        group.found.append(found)
        self._found.append(found)

    def _group_for(self, found: Found, columns: frozenset[str], sheet: str, other_sheets: Sequence[str]) -> Group:
        """Sheets go together by their names, whatever their order. First sheets that no name pairs go together too."""
        folder, suffix = folder_of(found.file), found.suffix
        group = self._by_sheet.get((folder, sheet.casefold(), columns))
        if group and all(last.file != found.file for last in group.found[-1:]):
            return group
        others = (self._by_sheet.get((folder, name.casefold(), columns)) for name in other_sheets if name != sheet)
        if (group := self._groups.get((folder, suffix, columns))) and any(other is group for other in others):
            suffix = f"_{tidy(sheet)}"
        if not (group := self._groups.get((folder, suffix, columns))):
            then = precedent_for(self._sources.precedents, found.file, suffix, columns)
            name = then.name if then and then.file_column and then.has_columns(columns) else ""
            group = self._groups[folder, suffix, columns] = Group(suffix, then, name)
        if sheet:
            self._by_sheet[folder, sheet.casefold(), columns] = group
        return group

    def write(self, names: Names) -> list[TableInfo]:
        """Write the tables to the catalog under free names, and return their descriptions."""
        groups = [group for group in self._groups.values() if group.has_a_header]
        for found in (found for group in self._groups.values() if not group.has_a_header for found in group.found):
            self._unread[found.file] = _("It has a header but no rows of data.")
            self._found.remove(found)
        self._names = self._file_names(names)
        families = self._family_names([group for group in groups if group.is_family], names)
        tables = []
        for group in groups:
            with noting_failure(self._unread, ", ".join(found.file for found in group.found[:3])):
                parts = [*(stack.typed(self._db) for stack in group.stacks.values()), *group.large.values()]
                if group.is_family:
                    tables += self._family(group, parts, families[group.found[0]])
                else:
                    tables.append(self._own_table(group, 0, parts[0]))
            for stack in group.stacks.values():
                self._db.run(f"DROP TABLE {stack.table}")
        return tables

    def _file_names(self, names: Names) -> dict[Found, str]:
        files = list(dict.fromkeys(found.file for found in self._found))
        prefixes, stems = told_apart(files), {}
        for file in files:
            stem = prefixes[file] + stem_of(file)
            stems[file] = names.take(stem, f"{stem}_{extension_of(file)}")
        return {
            found: names.take(stems[found.file] + found.suffix) if found.suffix else stems[found.file]
            for found in self._found
        }

    def _family_names(self, groups: list[Group], names: Names) -> dict[Found, str]:
        """Return each family's name, by its first file: its folder's if it is all that is there, or else its stem."""
        in_folder = Counter(map(folder_of, self._sources.paths))
        wanted = {}
        for group in groups:
            first, files = group.found[0], [found.file for found in group.found]
            folder = folder_of(first.file)
            own = tidy(folder.rpartition("/")[2]) or self._sources.folder
            stems = [] if own and in_folder[folder] == len(files) else common_stems(files)
            place = folder if stems else folder_of(folder)
            wanted[first] = [f"{place}/{stem}{group.suffix}".lstrip("/") for stem in stems or [own or "files"]]
        prefixes = told_apart(path for paths in wanted.values() for path in paths)
        given = {group.found[0]: names.take(group.earlier_name) for group in groups if group.earlier_name}
        for first in (first for first in wanted if first not in given):
            paths = wanted[first]
            choices = [prefixes[path] + path.rpartition("/")[2] for path in paths]
            given[first] = names.take(*choices, f"{choices[0]}_all")
        return given

    def _own_table(self, group: Group, number: int, typed: Typed) -> TableInfo:
        name = self._names[found := group.found[number]]
        self._db.run(
            f"ALTER TABLE {typed.table} DROP COLUMN {LINE}; ALTER TABLE {typed.table} RENAME TO {quoted(name)}"
        )
        table = describe_table(self._db, name, found.file, (*found.notes, *typed.notes))
        return table.model_copy(update={"title": found.title, "span": found.span, "reading": group.how_read([typed])})

    def _family(self, group: Group, together: list[Typed], name: str) -> list[TableInfo]:
        """Return the family, and those of its files that need tables of their own."""
        db, own = self._db, {}
        # The first file gives the order of the columns.
        parts = sorted(together, key=lambda part: part is not group.large.get(0))
        texts, is_few = text_columns(db, together), len(group.found) <= FEW_FILES
        doubted = (
            column.name.casefold() for part in together for column in part.columns if column.numbers or column.dates
        )
        alone = group.alone(db) if is_few or not texts.isdisjoint(doubted) else {}
        if alone and text_columns(db, list(alone.values())) < texts:
            # The files follow different conventions, and each proves its own.
            parts = list(alone.values())
            texts = text_columns(db, parts)
        if is_few:
            own_texts = {number: text_columns(db, [typed]) for number, typed in alone.items()}
            if _are_look_ups(db, list(alone.values())) or any(names < texts for names in own_texts.values()):
                stacked = {
                    number: typed
                    for stack, typed in zip(group.stacks.values(), together, strict=False)
                    for number in stack.rows
                }
                settled = {number for number in stacked if texts < own_texts[number]}
                own = alone | {number: stacked[number].of_file(db, number) for number in sorted(settled)}
        file_column = unused("file", {column.name.lower() for column in parts[0].columns}, "_")
        notes = write_family(db, name, parts, [found.file for found in group.found], file_column)
        for table in {typed.table for typed in (*together, *alone.values())} - {one.table for one in own.values()}:
            db.run(f"DROP TABLE {table}")
        shared = [note for note in group.found[0].notes if all(note in found.notes for found in group.found)]
        members = tuple(
            Member(
                name=self._names[found],
                file=found.file,
                rows=found.rows,
                notes=tuple(note for note in found.notes if note not in shared),
                title=found.title,
                span=found.span,
                is_view=not own,
            )
            for found in group.found
        )
        family = describe_table(db, name, f"{folder_of(members[0].file)}/*".lstrip("/"), (*notes, *shared))
        family = family.model_copy(
            update={"members": members, "file_column": file_column, "reading": group.how_read(parts)}
        )
        family = with_faults(db, family, parts, self._files_apart(group, parts[0]))
        create_member_views(db, "catalog", family)
        return [family, *(self._own_table(group, number, typed) for number, typed in own.items())]

    def _files_apart(self, group: Group, typed: Typed) -> list[str]:
        others: dict[str, Collection[str]] = {file: () for file in self._unread if file in self._sources.paths}
        for (__, suffix, columns), other in self._groups.items():
            others |= {found.file: columns for found in other.found if suffix == group.suffix}
        names = [column.name.casefold() for column in typed.columns]
        return files_apart([found.file for found in group.found], names, others)


def _summary_labels(cells: Cells, is_left_out: bool) -> Iterator[tuple[str, str]]:
    """Yield the cell by which each such row is known: its first words, or else the label that it lacks."""
    for group in cells.summary_rows:
        if group.role in ("subtotal", "total", "statistic") and group.left_out == is_left_out:
            for row in group.rows.values():
                labels = [
                    (name, text.strip())
                    for name, text in zip(cells.names, row, strict=True)
                    if not is_value(text.strip())
                ]
                yield from sorted(labels, key=lambda label: not label[1])[:1]


def _are_look_ups(db: Database, parts: list[Typed]) -> bool:
    """Return whether the first column is a key of each file and not of them all, as in two lists of `id, name`."""
    key = quoted(parts[0].columns[0].name)
    keys = " UNION ALL ".join(f"SELECT {LINE}, {key}::VARCHAR AS key FROM {part.table}" for part in parts)
    rows, in_their_files, in_all = db.row(
        f"SELECT count(*), count(DISTINCT ({LINE}, key)), count(DISTINCT key) FROM ({keys})"
    )
    return bool(rows == in_their_files > in_all)


def _other_tables(given: ReadOptions, read: ReadOptions, cells: Cells) -> Iterator[tuple[str, ReadOptions]]:
    """Yield a suffix and reading options for each further table that the reader noticed in the file."""
    base = f"_{tidy(read.sheet)}" if read.sheet and read.sheet != given.sheet else ""
    for line in filter(None, [*cells.tables_above, cells.next_table]):
        yield f"{base}_line{line}", read.model_copy(update={"header_line": line})
    if read == given and not given.sheet:
        yield from ((f"_{tidy(sheet)}", given.model_copy(update={"sheet": sheet})) for sheet in cells.other_sheets)
