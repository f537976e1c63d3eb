"""What the analyst may see of the files. Its tools reach only these copies, so no query or code can undo a mask."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from datavet.agents.agent import Agent
from datavet.answering.context.context_map import ContextMap, DocumentInfo, Join, Member, TableInfo
from datavet.answering.context.families import file_label
from datavet.answering.context.formats.convert import CONVERTED, WEB_PAGES, read_text
from datavet.answering.context.repairs.raw_schema import as_sampled
from datavet.answering.context.repairs.records import Repair
from datavet.answering.context.sources import Sources
from datavet.answering.context.summaries import describe_document, describe_table
from datavet.answering.context.table_names import extension_of
from datavet.answering.in_place.served import Name, ServedTable, served_tables
from datavet.answering.in_place.workspace import CatalogWorkspace
from datavet.answering.masks.catalogs import write_copy
from datavet.answering.masks.labels import KnownValues
from datavet.answering.masks.lifting import is_lifted, names_of_file
from datavet.answering.masks.on_server import ServerMasks, retyped
from datavet.answering.masks.stand_ins import StandIns
from datavet.answering.masks.tables import REAL, TableMask, masked_numbers, masked_query, real_query, table_masks
from datavet.db.database import Database, database
from datavet.db.read_only import Rows
from datavet.db.sql import literal, literals, quoted
from datavet.errors import InputError
from datavet.meaning.personal_text import CANDIDATE
from datavet.storage.scratch import scratch_folder

MOST_SEARCHED_BYTES = 50_000_000
QUOTED = r"""(?<!\w)'[^'\n]*'(?!\w)|"[^"\n]*"|`[^`\n]*`"""


@dataclass(frozen=True)
class View:
    context_map: ContextMap
    catalog: Path
    files: Mapping[str, Path]
    """The files that may be opened, by name. A converted document's text is there too, under its name plus `.txt`."""
    stand_ins: StandIns
    masked: tuple[str, ...] = ()
    """The columns and files in which something is masked."""
    closed: tuple[str, ...] = ()
    """The files that may not be opened. Their tables are in the catalog."""
    real_catalog: Path | None = None
    """The real values in this view's types, if a column of numbers became text."""
    served: Mapping[Name, ServedTable] = field(default_factory=dict)
    """The tables that a server computes with, if some table is queried in place."""
    real_served: Mapping[Name, ServedTable] = field(default_factory=dict)
    """Their real values, in this view's types."""
    screen: Callable[[Rows], Rows] = lambda rows: rows
    """Gives what may be seen of a server's result."""

    def workspace(
        self, agent: Agent, files: Mapping[str, Path] | None = None, deadline: float = math.inf
    ) -> CatalogWorkspace:
        """Return a new workspace on this view's tables, and on its files or on these."""
        files = self.files if files is None else files
        return CatalogWorkspace(agent, self.catalog, files, deadline, self.context_map.tables, self.served, self.screen)

    def unmasked(self, real: "View") -> "View":
        """Return the real view with this one's types, so that a query that was written for this one runs there."""
        return replace(real, catalog=self.real_catalog or real.catalog, served=self.real_served or real.served)


def _converted_texts(context: ContextMap) -> dict[str, Path]:
    return {f"{one.file}.txt": one.text.path for one in context.documents if extension_of(one.file) in CONVERTED}


def plain_view(sources: Sources, context: ContextMap) -> View:
    """Return the view in which nothing is masked."""
    files = _converted_texts(context) | sources.paths
    return View(context, context.catalog.path, files, StandIns(sources.key, ""), served=served_tables(context.tables))


@contextmanager
def masked_view(question: str, sources: Sources, context: ContextMap, unmask: Collection[str]) -> Iterator[View]:
    """Yield the view for one question. Its copies are deleted afterwards."""
    with scratch_folder() as folder:
        with database() as db:
            view = _ViewBuilder(db, folder, question, sources, context, unmask).build()
        yield view


def _without_tables(document: DocumentInfo, tables: Sequence[TableInfo]) -> str:
    """Return a document's text without the tables that the catalog has, whose masks the user may lift by column."""
    text, parts = document.text.text(), (part for table in tables for part in table.members or [table])
    for start, end in sorted((part.span for part in parts if part.file == document.file and part.span), reverse=True):
        text = f"{text[:start]}\n{text[end:]}"
    return text


class _ViewBuilder:
    def __init__(
        self, db: Database, folder: Path, question: str, sources: Sources, context: ContextMap, unmask: Collection[str]
    ) -> None:
        self.db, self.folder, self.question, self.sources, self.context = db, folder, question, sources, context
        self.lifted = {file for file in sources.paths if is_lifted(names_of_file(file), unmask)}
        self.stand_ins = StandIns(sources.key, question)
        db.run(f"ATTACH {literal(str(context.catalog.path))} AS {REAL} (READ_ONLY)")
        self.in_documents = {
            one.file: self.stand_ins.learn_from(_without_tables(one, context.tables))
            for one in context.documents
            if one.file not in self.lifted
        }
        self.masks: dict[str, TableMask] = table_masks(db, context.tables, self.stand_ins, unmask, self.in_documents)
        parts = [
            part for table in context.tables if self.masks[table.name].columns for part in table.members or [table]
        ]
        members = (member for table in context.tables for member in table.members)
        self.unmasked_members = {
            member.name for member in members if member.file in self.lifted or is_lifted([member.name], unmask)
        }
        self.with_masked_tables = {part.file for part in parts}
        self.has_masks_on_server = any(
            table.in_place and (self.masks[table.name].searched or self.masks[table.name].columns)
            for table in context.tables
        )
        self.with_tables = {file for table in context.tables for file in table.files}
        self.masked_spans = {(part.file, part.span): part.name for part in parts if part.span}
        self.whole_tables = {part.file for part in parts if not part.span}

    def build(self) -> View:
        context, catalog = self.context, self._catalog()
        texts = {one.file: self._document(one) for one in context.documents if one.file not in self.whole_tables}
        shown = context.model_copy(
            update={
                "tables": tuple(map(self._table, context.tables)),
                "documents": tuple(texts.values()),
                "joins": tuple(filter(self._keeps_its_names, context.joins)),
                "structures": {file: self.stand_ins.in_text(text) for file, text in context.structures.items()},
                "unread": {file: self._remark(why) for file, why in context.unread.items()},
            }
        )
        changed = {one.file for one in context.documents if texts.get(one.file, one) != one}
        files = {}
        for file, path in self.sources.paths.items():
            # Such a file may hold more than the text that was read from it, in its comments or its pixels.
            hides_more = extension_of(file) in CONVERTED - {"pdf"}
            if file in changed and not hides_more:
                files[file] = texts[file].text.path
            elif (file in texts and not hides_more) or file in self.lifted:
                files[file] = path
            elif extension_of(file) in CONVERTED - WEB_PAGES or file in changed:
                continue
            elif file not in self.with_masked_tables and (copy := self._other_file(file, path)):
                files[file] = copy
        masked = [f"{table}.{column}" for table, mask in self.masks.items() for column in mask.columns]
        masked += [file for file, path in files.items() if path != self.sources.paths[file]]
        masked += sorted(changed - files.keys())
        closed = tuple(file for file in self.sources.paths if file not in files)
        # A server masks a rare personal cell in any text, unseen.
        masked += [table.name for table in context.tables if table.in_place and self.masks[table.name].searched]
        on_server = ServerMasks(self.masks, self.stand_ins, self.question)
        self.stand_ins.look_up = on_server.values_of
        return View(
            shown,
            catalog,
            _converted_texts(shown) | files,
            self.stand_ins,
            tuple(masked),
            closed,
            self._real_catalog(),
            served=served_tables(context.tables, on_server.column),
            real_served=served_tables(context.tables, partial(retyped, self.masks)),
            screen=on_server.screened if self.has_masks_on_server else lambda rows: rows,
        )

    def _catalog(self) -> Path:
        """Return the catalog to query."""
        if not self.with_masked_tables:
            return self.context.catalog.path
        path = self.folder / "masked.duckdb"
        return write_copy(self.db, path, "catalog", self.context.tables, self.masks, self._masked_query)

    def _masked_query(self, table: TableInfo, mask: TableMask) -> str:
        query = masked_query(self.db, table, mask, self.question)
        if lifted := [file_label(member.file) for member in table.members if member.name in self.unmasked_members]:
            is_real = f"{quoted(table.file_column)} IN ({literals(lifted)})"
            return f"FROM ({query}) WHERE NOT {is_real} UNION ALL {real_query(table, mask)} WHERE {is_real}"
        return query

    def _real_catalog(self) -> Path | None:
        tables = self.context.tables
        if not any(masked_numbers(table, self.masks[table.name]) for table in tables):
            return None
        return write_copy(self.db, self.folder / "real.duckdb", "retyped", tables, self.masks, real_query)

    def _keeps_its_names(self, join: Join) -> bool:
        ends = ((join.table, join.columns), (join.to_table, join.to_columns))
        return not any(column in self.masks[table].headers for table, columns in ends for column in columns)

    def _remark(self, text: str, names: Collection[str] = ()) -> str:
        """Return a note or an error without what it quotes, other than these names. It may quote part of a cell."""
        return self.stand_ins.in_text(re.sub(QUOTED, lambda found: found[0] if found[0][1:-1] in names else "…", text))

    def _table(self, table: TableInfo) -> TableInfo:
        if table.file in self.lifted and not self.masks[table.name].columns:
            return table
        mask, columns = self.stand_ins.in_text, table.columns
        if self.masks[table.name].columns:
            mask = partial(self._remark, names=[column.name for column in columns])
            described = describe_table(self.db, table.name, table.file, (), table.stored_in)
            columns = (as_sampled(described, table.rows) if table.in_place else described).columns

        def wording(part: TableInfo | Member) -> dict[str, object]:
            return {"notes": tuple(map(mask, part.notes)), "title": self.stand_ins.in_text(part.title)}

        members = tuple(member.model_copy(update=wording(member)) for member in table.members)
        repairs = tuple(self._repair(repair, self.masks[table.name]) for repair in table.repairs)
        # Of the raw table, the tools need only the number of rows.
        raw = table.raw and table.raw.model_copy(update={"columns": (), "members": ()})
        shown = {"columns": columns, "members": members, "repairs": repairs, "raw": raw, "server": None}
        return table.model_copy(update=wording(table) | shown)

    def _repair(self, repair: Repair, mask: TableMask) -> Repair:
        """Return a repair's wording, or only its kind if it concerns masked cells. Its steps hold cells too."""
        column = repair.column and mask.headers.get(repair.column, repair.column)
        shown = Repair(key=repair.kind, column=column, taken=repair.taken, evidence="")
        if not repair.columns.isdisjoint(mask.columns):
            return shown
        texts = {part: self.stand_ins.in_text(getattr(repair, part)) for part in ("evidence", "action", "examples")}
        return shown.model_copy(update=texts)

    def _document(self, document: DocumentInfo) -> DocumentInfo:
        """Return the document with stand-ins. A table with masked columns gives way to its name."""
        if document.file in self.lifted:
            return document
        masked = text = document.text.text()
        spans = sorted((span, name) for (file, span), name in self.masked_spans.items() if file == document.file)
        for (start, end), name in reversed(spans):
            masked = f"{masked[:start]}[Here stands the table {quoted(name)}. Query it.]{masked[end:]}"
        masked = self.stand_ins.in_text(masked, KnownValues(self.in_documents[document.file]))
        return document if masked == text else describe_document(document.file, masked, document.notes)

    def _other_file(self, file: str, path: Path) -> Path | None:
        """Return a file whose tables have no mask, or a masked copy of it, or None if it cannot be searched.

        Its text may hold more than its tables do, such as a title or a footer.
        """
        is_read = file in self.with_tables and not any(
            name == file or name.startswith(f"{file} (") for name in self.context.unread
        )
        if path.is_dir():
            return path if is_read else None
        if path.stat().st_size > MOST_SEARCHED_BYTES:
            return None
        try:
            text = read_text(self.db, path)
        except (InputError, UnicodeError):
            text = None
        if text is None or "\0" in text:
            return path if is_read else None
        if is_read and file not in self.context.structures and extension_of(file) not in WEB_PAGES:
            [(matches,)] = self.db.connection.execute("SELECT regexp_matches(?, ?)", [text, CANDIDATE]).fetchall()
            if not matches:
                return path
        own = None if is_read else KnownValues(self.stand_ins.learn_from(text))
        if (masked := self.stand_ins.in_text(text, own)) == text:
            return path
        copy = self.folder / self.sources.hashes[file]
        copy.write_text(masked, encoding="utf-8", newline="")
        return copy
