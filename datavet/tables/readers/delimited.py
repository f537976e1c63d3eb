"""Reading delimited text, such as CSV and TSV."""

import math
import os
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import duckdb

from datavet.db.database import Database
from datavet.db.names import word_set
from datavet.errors import InputError
from datavet.tables.cells import Cells, Dialect
from datavet.tables.layout.cell_kinds import is_name
from datavet.tables.layout.extract import cells_from_grid, split_header
from datavet.tables.layout.grid import Grid, create_grid, lines_named, load_csv, load_rows
from datavet.tables.options import ReadOptions
from datavet.tables.readers.aligned import Alignment
from datavet.tables.readers.archives import SUPPORTED
from datavet.tables.readers.csv_rows import Repairs, Syntax, split_rows
from datavet.tables.readers.dialect import DECLARATION, RARE_SEPARATORS, absent_separator, syntax_of
from datavet.tables.readers.gutters import alignment_of, seems_aligned
from datavet.tables.readers.one_column import is_one_column
from datavet.text.translation import _

SAMPLE_CHARS = 500_000
BULK_FROM_BYTES = 200_000
SHARE_OF_MEMORY = 0.2
MOST_CORES = 4
DELIMITED = (".csv", ".tsv")
WHOLE_LINES = Syntax("\x1e", quote="\x1d")
DOCUMENTS = word_set("""md markdown rst tex py r js ts sh sql yaml yml toml ini cfg css""")
MARKUP = re.compile(r"\s*<(?:!doctype|\?xml|html[\s>]|table[\s>])", re.IGNORECASE)


def read_delimited(
    db: Database, path: Path, options: ReadOptions, recorded: Dialect, most_rows: int | None, suffix: str
) -> Cells:
    """Return the table in a UTF-8 file, or its first `most_rows` rows."""
    repairs = Repairs()
    with path.open(encoding="utf-8-sig", newline="") as file:
        sample = file.read(SAMPLE_CHARS)
        if MARKUP.match(sample):
            raise InputError(_("It is a web page or XML, not a table. {supported}", supported=_(SUPPORTED)))
        syntax, alignment = _layout(sample, options.separator, recorded.separator, suffix)
        file.seek(0)
        if alignment:
            rows = alignment.rows(split_rows(file, WHOLE_LINES, db.settings, repairs))
        else:
            rows = split_rows(file, syntax, db.settings, repairs)
        if declared := DECLARATION.match(sample):
            next(rows)
        header, body = split_header(db, rows, options.header_line, most_rows)
        if declared:
            header.notes.insert(0, _("Line 1 names the separator, {separator}.", separator=repr(declared[1])))
        first = next(body, None)
        grid = None
        if first and most_rows is None and not repairs.misquoted:
            grid = _load_in_bulk(db, path, syntax, first.line, len(header.cells))
        grid = grid or load_rows(db, chain([first] if first else [], body), len(header.cells))
    if alignment and alignment.spans:
        header.notes.insert(0, _("Its columns are lined up with spaces."))
    elif grid.width > 1 and syntax.separator != ",":
        header.notes.insert(0, _("Cells are separated by {separator}.", separator=repr(syntax.separator)))
    elif grid.width == 1 and not options.separator and _has_even_words(sample):
        header.notes.append(_("It was read as one column. If spaces part its columns, set --separator space."))
    if repairs.misquoted:
        header.notes.append(
            _("Quotes do not pair up on {lines}; each was read on its own.", lines=lines_named(repairs.misquoted))
        )
    if repairs.with_nul:
        header.notes.append(_("Removed NUL characters on {lines}.", lines=lines_named(repairs.with_nul)))
    dialect = Dialect(separator=syntax.separator if grid.width > 1 else None)
    cells = cells_from_grid(db, grid, header, dialect)
    is_uncut = grid.width == 1 and suffix not in DELIMITED
    may_be_shifted = syntax.separator == " " and grid.short and not alignment and '"' not in sample
    if (is_uncut or may_be_shifted) and not (options.separator or recorded.separator) and seems_aligned(sample):
        raise InputError(
            _(
                "Spaces seem to part its columns, but its lines do not show where each one ends. Set --separator, "
                "or save it as CSV."
            )
        )
    if len(cells.ragged_lines) > max(cells.rows, 1) or (grid.width == 1 and _is_prose(header.cells[0])):
        raise InputError(
            _(
                "It does not look like a table: no separator splits its lines alike. If it is one, set "
                "--separator or --header-line. {supported}",
                supported=_(SUPPORTED),
            )
        )
    return cells


def _layout(sample: str, given: str | None, recorded: str | None, suffix: str) -> tuple[Syntax, Alignment | None]:
    """Return how the lines are cut into cells. `given` is the user's separator, and `recorded` an earlier file's."""
    syntax = syntax_of(sample, given, recorded)
    if given or DECLARATION.match(sample):
        return syntax, None
    if alignment := _alignment(sample, syntax, suffix):
        syntax = Syntax(" ")
    is_new = syntax.separator != recorded and syntax.separator in sample
    if is_new and is_one_column(sample, syntax.separator, suffix in DELIMITED):
        return Syntax(absent_separator(sample)), None
    return syntax, alignment


def _alignment(sample: str, syntax: Syntax, suffix: str) -> Alignment | None:
    """Return the columns of a file that spaces lay out. A CSV file's one column may hold spaces, as in `12 000`."""
    if " " not in sample or syntax.quote != '"':
        return None
    is_split = syntax.separator != " " and syntax.separator in sample.partition("\n")[0]
    if is_split and (suffix in DELIMITED or syntax.separator in RARE_SEPARATORS):
        return None
    found = alignment_of(sample.replace("\0", ""))
    if not found or (syntax.separator in RARE_SEPARATORS and not found.spans):
        return None
    return found if found.header or (suffix not in DELIMITED and not _names_columns(sample, syntax)) else None


def _has_even_words(sample: str) -> bool:
    """Whether spaces might part columns: all lines have equally many words, and the header no fewer."""
    header, *lines = sample.split("\n", 100)[:100]
    counts = {len(line.split()) for line in lines} - {0}
    return '"' not in header and len(counts) == 1 and 1 < min(counts) <= len(header.split())


def _names_columns(sample: str, syntax: Syntax) -> bool:
    """Return whether the separator splits the first line into names. A title has a space after its comma."""
    names = sample.partition("\n")[0].strip().split(syntax.separator)
    are_names = all(is_name(name) and name == " ".join(name.split()) for name in names)
    return syntax.separator != " " and len(names) > 1 and are_names


def check_not_a_document(path: Path, suffix: str) -> None:
    """Raise InputError for prose or source code, whose commas would otherwise be taken for separators."""
    with path.open(encoding="utf-8-sig") as file:
        sample = file.read(20_000)
    lines = [line.strip() for line in sample.splitlines() if line.strip()]
    sentences = sum(
        " " in line and line.endswith((".", ",", "!", "?", ":")) and any(map(str.isalpha, line)) for line in lines
    )
    is_prose = suffix not in DELIMITED and sentences >= len(lines) / 2 > 0 and not re.search(r"[\t|]|[,;]\S", sample)
    if is_prose or suffix[1:] in DOCUMENTS:
        raise InputError(
            _(
                "It is a document or code, not a table. If it is one, set --separator. {supported}",
                supported=_(SUPPORTED),
            )
        )


def _is_prose(header: str) -> bool:
    return len(header.split()) > 12 or header.startswith(("# ", "#!", "import "))


def _count_plain_lines(path: Path, separator: str, longest: int) -> int | None:
    """Return the number of lines, or None if one needs the row-by-row reader.

    Such a line holds a NUL, may be over `longest` bytes, or has spaces outside a cell's quotes, which DuckDB drops.
    """
    edge = re.escape(separator.encode())
    before_quote, after_quote = re.compile(rb'(?:%s|\n) +"' % edge), re.compile(rb'" +(?:%s|[\r\n])' % edge)
    quote_beside_a_space = re.compile(rb'"(?:(?<= ")| )')
    count, last = 0, b"\n"
    with path.open("rb") as file:
        while chunk := file.read(longest // 2 + 1):
            breaks = chunk.count(b"\n")
            if b"\0" in chunk or (not breaks and len(chunk) > longest // 2):
                return None
            text = last + chunk
            if quote_beside_a_space.search(text) and (before_quote.search(text) or after_quote.search(text)):
                return None
            count, last = count + breaks, chunk[-16:]
    return count + (not last.endswith(b"\n"))


def _thread_bytes(db: Database, path: Path) -> int:
    """Return the size of the pieces in which the cores read the file, or 0 if memory is short.

    To keep the rows in order, DuckDB copies small pieces a second time. And where quoted cells hold the separator, each
    cut between pieces has a chance of about one in twelve to make it give up, and start again on one core.
    """
    size, room = path.stat().st_size, db.settings.memory_mb * 1_000_000 * SHARE_OF_MEMORY
    cores = min(os.cpu_count() or 1, MOST_CORES)
    # The reader's buffer holds four pieces.
    rounds = math.ceil(3 * size / cores / room)
    return size // (cores * rounds) + 1 if size <= room else 0


def _load_in_bulk(db: Database, path: Path, syntax: Syntax, first_line: int, width: int) -> Grid | None:
    """Return the grid as DuckDB's parallel reader loads it, or None unless the file is large with one row a line."""
    if path.stat().st_size < BULK_FROM_BYTES or syntax != Syntax(syntax.separator) or syntax.separator == " ":
        return None
    longest = min(db.settings.max_cell_chars, 2_000_000)
    grid = Grid(width, line=f"(rowid + {first_line})")
    columns, thread_bytes = dict.fromkeys(grid.columns, "VARCHAR"), _thread_bytes(db, path)
    create, skip = partial(create_grid, db), first_line - 1
    with ThreadPoolExecutor(1) as meanwhile:
        counted = meanwhile.submit(_count_plain_lines, path, syntax.separator, longest)
        try:
            loaded = load_csv(create, path, columns, syntax.separator, longest, thread_bytes=thread_bytes, skip=skip)
        except duckdb.InvalidInputException:
            return None
    if counted.result() == skip + loaded:
        return grid
    db.run("DROP TABLE grid")
    return None
