"""Removing rows that are not data: empty rows, repeated headers, section titles, totals and footers."""

import math
import re
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from datavet.tables.db.database import Database
from datavet.tables.db.sql import literal, literals, matches, trimmed
from datavet.tables.layout.grid import Grid, Row
from datavet.tables.layout.header import heads_a_table, is_value, names_values, value_columns
from datavet.tables.names import tidy
from datavet.tables.parsing.numbers import rough_number
from datavet.text.formatting import counted, examples, listed
from datavet.text.translation import _

TOTAL = (
    r"(?i)(?:(?:grand|overall) )?(?:totals?|totais|sum|summe|soma|gesamt|insgesamt|totale?|合计|总计)"
    r"(?: geral| general| général| all| \(.*\))? ?:?"
)
GROUP_TOTAL = r"(?i)(?:.* )?totals?\b.*"
SUBTOTAL = r"(?i)sub-? ?totals?\b.*|小计"
SUMMARY = re.compile(rf"{TOTAL}|total\b.*|.* total|average|mean|média|all")
REMARK = re.compile(
    r"(?i)(?:sources?|notes?|fontes?|notas?|quelle|generated|exported|printed|created|updated|copyright"
    r"|confidential|page +[0-9]+|end of|last updated|data as of)\b|[*†‡©¹²³]|#\s|[-=_`]{3}|\x1a"
    r"|资料来源|数据来源|注[:：]|\(?[0-9,]+ (?:rows?|records?|row\(s\))\b"
)
TAIL_ROWS = 100
MOST_GAPS = 500


@dataclass
class Margins:
    db: Database
    grid: Grid
    header: list[str]
    header_is_known: bool
    """The user said where the table is, so only plain evidence of another one ends it."""
    notes: list[str] = field(default_factory=list)

    def fetch(self, clause: str) -> list[Row]:
        found = self.db.rows(f"SELECT {self.grid.line} AS n, {', '.join(self.grid.columns)} FROM grid {clause}")
        return [Row(line, [cell or "" for cell in cells]) for line, *cells in found]

    def lines(self, condition: str) -> list[int]:
        return self.db.values(f"SELECT {self.grid.line} FROM grid WHERE {condition} ORDER BY 1")

    def among(self, lines: Iterable[int]) -> str:
        return f"{self.grid.line} IN (SELECT unnest([{literals(lines)}]::BIGINT[]))"

    def tail(self) -> list[Row]:
        last = f"SELECT {self.grid.line} AS n FROM grid ORDER BY n DESC LIMIT {TAIL_ROWS}"
        first = self.db.value(f"SELECT coalesce(min(n), 0) FROM ({last})")
        return self.fetch(f"WHERE {self.grid.line} >= {first} ORDER BY n")

    def remove(self, rows: Collection[Row], what: str) -> None:
        if rows:
            self.db.run(f"DELETE FROM grid WHERE {self.among(row.line for row in rows)}")
            texts = examples(dict.fromkeys(" ".join(row.filled) for row in rows), 2)
            self.notes.append(
                _(
                    "Skipped {what} on {lines}: {texts}.",
                    what=what,
                    lines=lines_named([row.line for row in rows]),
                    texts=texts,
                )
            )


def lines_named(lines: Collection[int]) -> str:
    numbers = listed(sorted(lines), 10)
    return _("line {numbers}", numbers=numbers) if len(lines) == 1 else _("lines {numbers}", numbers=numbers)


def remove_margins(db: Database, grid: Grid, header: list[str], header_is_known: bool) -> list[str]:
    """Delete the rows of `grid` that are not data, and return notes that account for them."""
    margins = Margins(db, grid, header, header_is_known)
    empty = _remove_empty_rows(margins)
    _remove_repeated_headers(margins)
    if grid.width > 1:
        _remove_sections(margins, empty)
    _remove_footer(margins, empty)
    if grid.width > 1:
        _remove_totals(margins)
    _report_ragged(margins)
    return margins.notes


def _remove_empty_rows(margins: Margins) -> set[int]:
    grid, db = margins.grid, margins.db
    blank = [f"({name} IS NULL OR {trimmed(name)} = '')" for name in grid.columns]
    whole_row = trimmed(f"concat({', '.join(grid.columns)})")
    condition = f"CASE WHEN {blank[0]} THEN {whole_row} = '' ELSE false END"
    empty = margins.lines(condition)
    if grid.width == 1:
        last = db.value(f"SELECT coalesce(max({grid.line}), 0) FROM grid WHERE NOT {blank[0]}")
        if empty and empty[0] < last:
            margins.notes.append(_("The table has one column, so empty lines inside it are missing values."))
        empty = [line for line in empty if line > last]
        condition = f"{grid.line} > {last}"
    if empty:
        db.run(f"DELETE FROM grid WHERE {condition}")
        margins.notes.append(
            _("Skipped {rows}, from line {line}.", rows=counted(len(empty), "empty row"), line=empty[0])
        )
    return set(empty)


def _remove_repeated_headers(margins: Margins) -> None:
    named = [(at, tidy(name).lower()) for at, name in enumerate(margins.header) if name]
    if len(named) < 2:
        return
    at, name = named[-1]
    similar = f"CASE WHEN strlen(c{at}) >= {len(name)} THEN contains(lower(c{at}), {literal(name.split()[0])}) END"
    alike = " AND ".join(f"contains(lower(c{at}), {literal(name.split()[0])})" for at, name in named[1:4])
    found = margins.fetch(f"WHERE {similar} AND {alike} ORDER BY n LIMIT 100000")
    repeated = [row for row in found if all(tidy(row.cells[at]).lower() == name for at, name in named)]
    margins.remove(repeated, _("a repeat of the header"))


def _remove_sections(margins: Margins, empty: set[int]) -> None:
    """What follows an empty row may be a title, a remark, or another table."""
    starts = sorted(line + 1 for line in empty if line + 1 not in empty)
    if not starts or len(starts) > MOST_GAPS:
        return
    first_block = margins.fetch(f"WHERE {margins.grid.line} < {starts[0]} ORDER BY n LIMIT 30")
    columns = value_columns(first_block)
    rows = margins.fetch(f"WHERE {margins.among(start + step for start in starts for step in range(3))} ORDER BY n")
    last = margins.db.value(f"SELECT max({margins.grid.line}) FROM grid")
    titles: list[Row] = []
    headers: list[Row] = []
    by_line = {row.line: row for row in rows}
    for row in rows:
        titled = bool(titles) and all(line in empty for line in range(titles[-1].line + 1, row.line))
        if row.line - 1 not in empty and not titled:
            continue
        if len(row.filled) == 1 and row.texts[0]:
            following = by_line.get(row.line + 1)
            over_a_table = following and heads_a_table(following, by_line.get(row.line + 2))
            apart = row.line + 1 in empty or REMARK.match(row.texts[0]) or 0 in columns or row.line == last
            if _is_prose(row.texts[0]):
                titles += [row] if apart or over_a_table or (following and names_values(following, columns)) else []
            elif following and over_a_table and not is_value(row.texts[0]) and names_values(following, columns):
                titles.append(row)
        elif len(row.filled) > 1 and row.line < last and row.texts[1:] == margins.header[1:]:
            headers += [row] if names_values(row, columns) else []
        elif heads_a_table(row, by_line.get(row.line + 1)) and (titled or _stands_out(margins, row, first_block)):
            _cut_from(margins, row)
            break
    margins.remove(titles, _("a title or remark"))
    margins.remove(headers, _("the header of a further table with the same columns, whose rows are kept,"))


def _stands_out(margins: Margins, row: Row, first_block: list[Row]) -> bool:
    """Without a title, a row of words may be data: `Ann,absent` among scores."""
    used = {at for each in first_block for at, text in enumerate(each.texts) if text}
    after = margins.fetch(f"WHERE {margins.grid.line} BETWEEN {row.line} AND {row.line + 20} ORDER BY n")
    columns = value_columns(first_block)
    if any(text and text == each.texts[at] for each in (*first_block, *after[1:]) for at, text in enumerate(row.texts)):
        return False
    if not names_values(row, columns & {at for at, text in enumerate(row.texts) if text}):
        return False
    reshaped = used != {at for each in after for at, text in enumerate(each.texts) if text}
    return reshaped or (not margins.header_is_known and (len(columns) > 1 or len(first_block) >= len(after)))


def _cut_from(margins: Margins, row: Row) -> None:
    count = margins.db.value(f"DELETE FROM grid WHERE {margins.grid.line} >= {row.line}")
    count += sum(margins.grid.long.pop(line) is not None for line in list(margins.grid.long) if line > row.line)
    margins.grid.next_table = row.line
    margins.notes.append(
        _(
            "Another table starts on line {line}; the {rows} from there on were not read. Read it with "
            "--header-line {line}.",
            line=row.line,
            rows=counted(count, "row"),
        )
    )


def _is_prose(text: str) -> bool:
    return bool(REMARK.match(text)) or (len(text.split()) > 1 and not is_value(text))


def _remove_footer(margins: Margins, empty: set[int]) -> None:
    tail = margins.tail()
    full = [row for row in tail if len(row.filled) > 1 or margins.grid.width == 1]
    first_is_value = 0 in value_columns(full)
    longest = max((len(row.texts[0]) for row in full), default=0)
    sparse: list[Row] = []
    for row in reversed(tail[1:]):
        split = row.line in margins.grid.short or bool(REMARK.match(row.filled[0] if row.filled else ""))
        if len(row.filled) > 1 and not (split and len(row.filled) <= 2 < margins.grid.width):
            break
        if margins.grid.width == 1 and not (row.filled and first_is_value and REMARK.match(row.filled[0])):
            break
        sparse.insert(0, row)
    for at, row in enumerate(sparse):
        text = "".join(row.filled[:1])
        apart = row.line - 1 in empty or (row.line in margins.grid.short and len(row.filled) == 1)
        stands_out = row.texts[0] and (first_is_value or len(text) > max(2 * longest, 30))
        if REMARK.match(text) or (_is_prose(text) and (apart or stands_out)):
            margins.remove(sparse[at:], _("the footer"))
            return


def _remove_totals(margins: Margins) -> None:
    starts = f"CASE WHEN unicode(c0) IN (unicode('s'), unicode('S'), unicode('小')) THEN {matches('c0', SUBTOTAL)} END"
    margins.remove(margins.fetch(f"WHERE {starts} ORDER BY n LIMIT 100000"), _("a subtotal"))
    labelled = f"CASE WHEN contains(c0, 'otal') OR contains(c0, 'OTAL') THEN {matches('c0', GROUP_TOTAL)} END"
    candidates = margins.fetch(f"WHERE {labelled} ORDER BY n LIMIT {MOST_GAPS}")
    subtotals = [
        row
        for after, row in zip([0, *(each.line for each in candidates)], candidates, strict=False)
        if not re.fullmatch(TOTAL, row.texts[0])
        and "" in row.texts
        and _sums(margins, _numbers(row), after, row.line, 1)
    ]
    margins.remove(subtotals, _("a subtotal"))
    while len(tail := margins.tail()) > 2 and _is_total(margins, tail[-1], tail[:-1]):
        margins.remove(tail[-1:], _("a row of totals"))
    if len(totals := [row for row in candidates if re.fullmatch(TOTAL, row.texts[0])]) == 1:
        is_first = not margins.db.rows(f"SELECT 1 FROM grid WHERE {margins.grid.line} < {totals[0].line} LIMIT 1")
        if is_first and _sums(margins, _numbers(totals[0]), totals[0].line, sys.maxsize):
            margins.remove(totals, _("a row of totals"))
    if totals and (kept := margins.lines(margins.among(row.line for row in totals))):
        margins.notes.append(
            _("Kept a row labelled as a total on {lines}. Leave it out of any sum.", lines=lines_named(kept))
        )


def _numbers(row: Row) -> dict[int, float]:
    return {at: value for at, text in enumerate(row.texts) if (value := rough_number(text)) is not None}


def _is_total(margins: Margins, row: Row, body: list[Row]) -> bool:
    columns = value_columns(body)
    numbers = {at: value for at, value in _numbers(row).items() if at in columns}
    labels = {at: text for at, text in enumerate(row.texts) if text and not is_value(text)}
    gaps = [at for at, text in enumerate(row.texts) if not text and all(each.texts[at] for each in body)]
    if not labels:
        return bool(gaps and numbers) and _sums(margins, numbers, 0, row.line) >= max(1, len(numbers) / 2)
    at, label = next(iter(labels.items()))
    if not SUMMARY.fullmatch(label) or any(each.texts[at] == label for each in body):
        return False
    if at in columns or _sums(margins, numbers, 0, row.line):
        return True
    largest = any(
        all((rough_number(each.texts[column]) or 0) < value for each in body) for column, value in numbers.items()
    )
    return bool(re.fullmatch(TOTAL, label)) and (bool(gaps) or largest or not numbers)


def _sums(margins: Margins, numbers: dict[int, float], after: int, before: int, fewest_terms: int = 2) -> int:
    """In how many columns the number is the sum of those between two lines."""
    between = f"{margins.grid.line} > {after} AND {margins.grid.line} < {before}"
    agreeing = 0
    for at, value in list(numbers.items())[:20]:
        counts = margins.db.rows(f"SELECT c{at}, count(*) FROM grid WHERE {between} AND c{at} <> '' GROUP BY 1")
        terms = [(rough_number(text.strip()) or 0) * count for text, count in counts]
        agreeing += (
            sum(map(bool, terms)) >= fewest_terms and value != 0 and math.isclose(sum(terms), value, rel_tol=1e-4)
        )
    return agreeing


def _report_ragged(margins: Margins) -> None:
    grid = margins.grid
    last = margins.db.value(f"SELECT coalesce(max({grid.line}), 0) FROM grid")
    if remarks := [line for line, start in grid.long.items() if line > last and REMARK.match(start)]:
        margins.notes.append(_("Skipped the footer on {lines}.", lines=lines_named(remarks)))
        grid.long = {line: start for line, start in grid.long.items() if line not in remarks}
    if short := margins.lines(margins.among(grid.short)) if grid.short else []:
        margins.notes.append(
            _(
                "Ragged rows: fewer cells than the header's {width} on {lines}; the last columns are taken as "
                "missing there.",
                width=grid.width,
                lines=lines_named(short),
            )
        )
    if grid.long:
        margins.notes.append(
            _(
                "Ragged rows: left out {lines}, with more cells than the header's {width}. Quote the cells that "
                "hold the separator.",
                lines=lines_named(grid.long),
                width=grid.width,
            )
        )
