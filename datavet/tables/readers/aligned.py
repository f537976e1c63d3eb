"""Text whose columns are lined up with spaces, as instruments and Fortran programs write it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise, takewhile

from datavet.tables.layout.cell_kinds import is_name, is_value
from datavet.tables.layout.grid import Row

WORD = re.compile(r"\S+")
PHRASE = re.compile(r"\S+(?: \S+)*")
RULE = re.compile(r"[-=_+ ]*[-=_]{3}[-=_+ ]*")
COMMENT = re.compile(r"\s*(?:#(?![0-9])|%|!|//)")
YEAR = re.compile("(?:19|20)[0-9]{2}")
FORTRAN = re.compile(r"[-+]?[0-9]*\.(?:(?<=[0-9]\.)(?!\S)|[0-9]+(?P<power>[Dd][-+][0-9]+))")
SAMPLE_LINES = 2_000
MOST_TRIED = 200
FEWEST_ROWS = 2
TABLE_SHARE = 0.6
"""Of the lines that are no comments. The rest may be titles and notes."""


@dataclass(frozen=True)
class Alignment:
    width: int
    spans: Sequence[range] = ()
    """The character positions of each column. There are none if spaces part the cells without lining them up."""
    numeric: frozenset[int] = frozenset()
    """The columns of numbers, in which two words are never one cell."""
    header: str | None = None

    def rows(self, lines: Iterable[Row]) -> Iterator[Row]:
        """Yield the lines, each of which is given as one cell, cut into their cells."""
        is_above, is_set_apart = self.header is not None, False
        for number, cells in lines:
            line = "".join(cells).rstrip()
            is_set_apart = not line or (is_set_apart and _is_prose(line))
            if line == self.header:
                is_above = False
                yield Row(number, self.names(line))
            else:
                is_whole = is_above or is_set_apart or COMMENT.match(line)
                yield Row(number, [line.strip()] if is_whole else self._with_plain_numbers(self.cells(line), line))

    def _with_plain_numbers(self, cells: list[str], line: str) -> list[str]:
        """Fortran writes 306.0 as `306.`, and 1.5E+03 as `1.5D+03`."""
        if len(cells) == self.width and FORTRAN.search(line):
            for at in self.numeric:
                cells[at] = _plain_number(cells[at])
        return cells

    def names(self, header: str) -> list[str]:
        """Return the names in a header, which need not line up with its columns."""
        line = _uncommented(header)
        placed = self.placed(line) or []
        readings = (placed if all(placed) else [], PHRASE.findall(line), line.split(), placed)
        return next((names for names in readings if len(names) == self.width), line.split())

    def cells(self, line: str) -> list[str]:
        """Return a line's cells. One that fits no columns, such as a footer, is one cell."""
        words, phrases = line.split(), PHRASE.findall(line)
        placed = None if len(words) == self.width == len(self.numeric) else self.placed(line)
        readings = [cells for cells in (placed, phrases, words) if cells and len(cells) == self.width]
        if fitting := [
            cells for cells in readings if not any(is_name(_plain_number(cells[at])) for at in self.numeric)
        ]:
            return next(filter(all, fitting), fitting[0]) if len(phrases) == self.width else fitting[0]
        if readings and (not _is_prose(line) or words == placed):
            return readings[0]
        return words if len(words) > self.width and not _is_prose(line) else [line.strip()]

    def placed(self, line: str) -> list[str] | None:
        """Return the text that stands in each column, or None if some of it belongs to no one column."""
        cells = [""] * len(self.spans)
        for phrase in PHRASE.finditer(line):
            is_one = len(_touched(self.spans, phrase)) == 1
            for piece in [phrase] if is_one else WORD.finditer(line, *phrase.span()):
                if len(touched := _touched(self.spans, piece)) != 1:
                    return None
                cells[touched[0]] = f"{cells[touched[0]]} {piece[0]}".lstrip()
        return cells


def _plain_number(cell: str) -> str:
    found = FORTRAN.fullmatch(cell)
    return cell if not found else cell.upper().replace("D", "E") if found["power"] else f"{cell}0"


def _touched(spans: Sequence[range], piece: re.Match[str]) -> list[int]:
    start, end = piece.span()
    return [at for at, span in enumerate(spans) if start < span.stop and span.start < end]


def _is_value(text: str) -> bool:
    return is_value(_plain_number(text))


def _uncommented(line: str) -> str:
    return COMMENT.sub(lambda mark: " " * len(mark[0]), line, count=1) if COMMENT.match(line) else line


def _is_prose(line: str) -> bool:
    words = line.split()
    return "  " not in line.strip() and sum(map(_is_value, words)) < len(words) / 2


def _has_values(line: str) -> bool:
    return any(map(_is_value, line.split()))


def alignment_of(sample: str) -> Alignment | None:
    """Return the columns of a text that starts with `sample`, or None if it is no such table."""
    lines = [line.rstrip() for line in re.split(r"\r\n|\r|\n", sample)[:SAMPLE_LINES]]
    blocks = [list(block) for is_filled, block in groupby(lines[:-1] if lines[100:] else lines, bool) if is_filled]
    lines = [line for block in blocks for line in block if not RULE.fullmatch(line)]
    blocks = [[line for line in block if not RULE.fullmatch(line) and not COMMENT.match(line)] for block in blocks]
    plain = [line for block in blocks for line in block]
    if not plain or any(sum(mark in line for line in plain) > len(plain) / 2 for mark in '\t;|"'):
        return None
    table = _table_lines(blocks)
    if len(table) < max(TABLE_SHARE * len(plain), FEWEST_ROWS):
        return None
    header, body = _header_and_body(table)
    if len(body) < FEWEST_ROWS or _has_separating_commas(header, body):
        return None
    above = lines[lines.index(body[0]) - 1] if lines.index(body[0]) else ""
    if not header and above and not _has_values(above):
        named = _lined_up(above, body) or _parted(above, body)
        if named and all(named.names(above)) and len(named.names(above)) == named.width:
            return named
        if len(above.split()) == 1 and not COMMENT.match(above) and not any("  " in line for line in body):
            # One name heads one column, such as of telephone numbers.
            return None
    return _lined_up(header, body) or _parted(header, body)


def _table_lines(blocks: list[list[str]]) -> list[str]:
    """Return the lines of the longest block without the prose around them, and the like lines of the other blocks."""
    longest = max(blocks, key=len)
    [(usual, __)] = Counter(len(line.split()) for line in longest).most_common(1)
    inside = [at for at, line in enumerate(longest) if "  " in line.strip() or len(line.split()) == usual]
    phrases = {len(PHRASE.findall(line)) for line in longest[1:]} - {1}

    def is_alike(line: str) -> bool:
        return len(PHRASE.findall(line)) in phrases or (len(line.split()) == usual and not _is_prose(line))

    parts = (block[inside[0] : inside[-1] + 1] if block is longest else filter(is_alike, block) for block in blocks)
    return [line for part in parts for line in part] if usual > 1 else []


def _header_and_body(table: list[str]) -> tuple[str | None, list[str]]:
    """Return the last line of names above the values, and the lines of values. Years may be names."""
    valued = [at for at, line in enumerate(table) if _has_values(line)]
    if len(valued) < len(table) / 2:
        return table[0], table[1:]
    # A title may have a number too, but then the header parts it from the rows.
    first = next((at for at, then in pairwise(valued[:6]) if then == at + 1), valued[0])
    years = sum(1 for __ in takewhile(_has_only_years, table[first:]))
    if not first and 0 < years <= 2 and not any(map(_has_only_years, table[years : years + 10])):
        first = years
    return table[first - 1] if first else None, table[first : valued[-1] + 1]


def _has_only_years(line: str) -> bool:
    words = line.split()
    return not _is_value(words[0]) and all(YEAR.fullmatch(word) for word in words if _is_value(word))


def _has_separating_commas(header: str | None, body: Sequence[str]) -> bool:
    if sum("," in line for line in body) < 0.9 * len(body):
        return False
    return "," in header if header else not all(_is_value(word) for word in body[0].split() if "," in word)


def _occupied(body: Sequence[str]) -> list[range]:
    """Return the runs of positions that hold text. A few cells that overflow do not join two columns."""
    steps = [0] * (max(map(len, body)) + 1)
    for word in (word for line in body for word in WORD.finditer(line)):
        steps[word.start()] += 1
        steps[word.end()] -= 1
    few, most = 0.05 * len(body), 0.5 * len(body)
    levels = "".join(
        " " if not count else "." if count <= few else "X" if count >= most else "x" for count in accumulate(steps)
    )
    parted = re.sub(r"(?<=X)(x*)(\.+)(?=x*X)", lambda found: found[1] + " " * len(found[2]), levels)
    return [range(*run.span()) for run in WORD.finditer(parted)]


def _lined_up(header: str | None, body: Sequence[str]) -> Alignment | None:
    """Return the columns of lines that have gutters, which are positions that no line fills."""
    runs, names = _occupied(body), _uncommented(header or "")
    rows = body[:MOST_TRIED]
    counts = (len(names.split()), len(PHRASE.findall(names)))
    unnamed = _without_names(runs, rows)
    likeliest = _under_names(runs, names, rows) if names else unnamed
    spans = next((spans for spans in (likeliest, unnamed, runs) if names and len(spans) in counts), likeliest)
    if len(spans) < 2 or not any("  " in line.strip() or line.startswith(" ") for line in (names, *rows)):
        return None
    placed = list(filter(None, map(Alignment(len(spans), spans).placed, rows)))
    columns = [list(filter(None, column)) for column in zip(*placed, strict=True)]
    numeric = frozenset(at for at, cells in enumerate(columns) if cells and _mostly(_is_value, cells))
    is_crowded = any(sum(map(_is_several_values, cells)) > len(cells) / 4 for cells in columns)
    is_telling = numeric or (len(spans) in counts and _mostly(lambda line: "  " in line, [names, *rows]))
    is_a_table = is_telling and not is_crowded and len(placed) >= 0.9 * len(rows)
    return Alignment(len(spans), spans, numeric, header) if is_a_table else None


def _cells_in(span: range, rows: Sequence[str]) -> list[str]:
    return list(filter(None, (line[span.start : span.stop].strip() for line in rows)))


def _may_be_one_column(left: range, right: range, rows: Sequence[str]) -> bool:
    """Return whether one space parts two runs, and they are not two values. A date and its time are one."""
    ours, theirs, both = (_cells_in(span, rows) for span in (left, right, range(left.start, right.stop)))
    are_values = ours and theirs and _mostly(_is_value, ours) and _mostly(_is_value, theirs)
    return right.start - left.stop <= 1 and (not are_values or all(map(_is_value, both)))


def _without_names(runs: list[range], rows: Sequence[str]) -> list[range]:
    """Return the runs, where the second words of some cells have joined the first."""
    spans = runs[:1]
    for run in runs[1:]:
        cells = _cells_in(run, rows)
        if len(cells) < len(rows) and not any(map(_is_value, cells)) and _may_be_one_column(spans[-1], run, rows):
            spans[-1] = range(spans[-1].start, run.stop)
        else:
            spans.append(run)
    return spans


def _under_names(runs: list[range], names: str, rows: Sequence[str]) -> list[range]:
    """Return the columns that the header and the rows share, or none if the header does not line up with them."""
    words = [range(*word.span()) for word in WORD.finditer(names)]
    for left, right in pairwise(runs):
        is_bridged = any(word.start <= left.stop and right.start <= word.stop for word in words)
        if is_bridged and not _may_be_one_column(left, right, rows):
            return []
    spans: list[range] = []
    for piece in sorted([*runs, *words], key=lambda piece: piece.start):
        if spans and piece.start <= spans[-1].stop:
            spans[-1] = range(spans[-1].start, max(spans[-1].stop, piece.stop))
        else:
            spans.append(piece)
    starts, stops = {word.start for word in words}, {word.stop for word in words}
    leans_right = sum(run.stop in stops for run in runs) > sum(run.start in starts for run in runs)

    def is_whole(span: range) -> bool:
        cells = _cells_in(span, rows)
        names_rows = span == spans[0] and len(set(cells)) == len(rows) and not any(" " in cell for cell in cells)
        return bool(cells and (names[span.start : span.stop].strip() or names_rows))

    # A run with a name and no cells, or the reverse, is a word of its neighbour's.
    for step in (1, -1) if leans_right else (-1, 1):
        at = 0 if step == 1 else len(spans) - 1
        while 0 <= at + step < len(spans):
            first = min(at, at + step)
            left, right = spans[first : first + 2]
            if not is_whole(spans[at]) and _may_be_one_column(left, right, rows):
                spans[first : first + 2] = [range(left.start, right.stop)]
                at = first
            else:
                at += step
    return spans


def _parted(header: str | None, body: Sequence[str]) -> Alignment | None:
    """Return the columns of lines that do not line up: cells between wide gaps, or values between any spaces."""
    width = len(PHRASE.findall(header or ""))
    if width > 1 and all(len(PHRASE.findall(line)) == width for line in body):
        return Alignment(width, header=header)
    rows = [line.split() for line in body]
    [(width, count)] = Counter(map(len, rows)).most_common(1)
    columns = zip(*(row for row in rows[:MOST_TRIED] if len(row) == width), strict=True)
    numeric = frozenset(at for at, cells in enumerate(columns) if _mostly(_is_value, cells))
    is_named = len(_uncommented(header or "").split()) == width
    is_telling = (numeric and is_named) if header else len(numeric) > max(width / 2, 1)
    return Alignment(width, numeric=numeric, header=header) if is_telling and count >= 0.9 * len(rows) else None


def _mostly(test: Callable[[str], bool], cells: Sequence[str]) -> bool:
    return sum(map(test, cells)) >= 0.8 * len(cells)


def _is_several_values(cell: str) -> bool:
    return " " in cell and not _is_value(cell) and all(map(_is_value, cell.split()))
