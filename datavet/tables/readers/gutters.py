"""Finding the columns of a text that spaces lay out, by its gutters: the positions that no line fills."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise, product, takewhile, zip_longest

from datavet.tables.layout.cell_kinds import NO_VALUE
from datavet.tables.layout.header import UNIT
from datavet.tables.readers.aligned import COMMENT, PHRASE, WORD, Alignment, is_figure, is_prose, uncommented, widened
from datavet.tables.readers.empty_columns import with_empty_columns

RULE = re.compile(r"[-=_+ ]*[-=_]{3}[-=_+ ]*")
YEAR = re.compile("(?:19|20)[0-9]{2}")
TOUCHING_SIGN = re.compile(r"(\.[0-9]+(?:[EeDd][-+][0-9]+)?)-(?=[0-9]*\.[0-9])")
"""The minus in `2.00-1020.5`, which fills the gutter before its number."""
SAMPLE_LINES = 2_000
MOST_TRIED = 200
FEWEST_ROWS = 2
TABLE_SHARE = 0.6
"""Of the lines that are no comments. The rest may be titles and notes."""


def alignment_of(sample: str) -> Alignment | None:
    """Return the columns of a text that starts with `sample`, or None if it is no such table."""
    lines = [line.rstrip() for line in re.split(r"\r\n|\r|\n", sample)[:SAMPLE_LINES]]
    on_screen = list(map(widened, lines))
    is_wide = on_screen != lines and _count_edges(on_screen) < _count_edges(lines)
    lines = on_screen if is_wide else lines
    found = _alignment(lines)
    if not found and (parted := [TOUCHING_SIGN.sub(r"\1 ", line) for line in lines]) != lines:
        # Only a name above each number tells two of them from a range.
        other = _alignment(parted)
        found = other if other and other.header and other.spans else None
    if not found:
        return None
    if found.header and found.spans:
        found = _with_empty_columns(found, found.header, lines)
    return replace(found, upper_header=_upper_header(found, lines), is_wide=is_wide)


def _with_empty_columns(found: Alignment, header: str, lines: list[str]) -> Alignment:
    names = uncommented(header)
    if found.placed(names) != found.names(header):
        return found
    below = lines[lines.index(header) + 1 :]
    rule = below[0] if RULE.fullmatch(below[0]) else ""
    rows = [line for line in below if not RULE.fullmatch(line) and sum(map(bool, found.placed(line) or ())) > 1]
    spans = with_empty_columns(found.spans, names, rows, rule)
    with_numbers = [found.spans[at] for at in found.numeric]
    numeric = (
        at
        for at, span in enumerate(spans)
        if any(span.start in whole for whole in with_numbers) and _cells_in(span, rows)
    )
    return Alignment(len(spans), spans, frozenset(numeric), header)


def seems_aligned(sample: str) -> bool:
    """Return whether a text's first line has the wide gaps that part columns, and half its lines have or end early."""
    lines = [line.rstrip() for line in sample.split("\n", MOST_TRIED)[:MOST_TRIED] if line.strip()]
    if not lines or "  " not in lines[0].strip():
        return False
    return sum("  " in line.strip() or len(line) <= lines[0].rindex("  ") for line in lines) >= len(lines) / 2


def _count_edges(lines: Sequence[str]) -> int:
    """Return at how many positions words start or end. They are the fewer, the better the lines are aligned."""
    return len({edge for line in lines for word in WORD.finditer(line) for edge in word.span()})


def _upper_header(found: Alignment, lines: list[str]) -> str | None:
    if not found.header or not (at := lines.index(found.header)):
        return None
    names, above = found.names(found.header), lines[at - 1]
    are_units = bool(found.numeric) and all(
        UNIT.fullmatch(name) for at, name in enumerate(names) if at in found.numeric
    )
    is_cut = sum(map(bool, found.placed(above) or ())) > 1 and not is_prose(above) and not COMMENT.match(above)
    return above if is_cut and (are_units or len(set(names)) < len(names)) else None


def _has_values(line: str) -> bool:
    return any(map(is_figure, line.split()))


def _lacks_its_values(line: str, above: str) -> bool:
    """Return whether a line with no values is a row below the header: a label alone, or beside `NA`."""
    words = line.split()
    is_alone = len(PHRASE.findall(line)) == 1 and len(words) < len(PHRASE.findall(above))
    has_gaps = any(word.lower() in NO_VALUE for word in words) and len(words) <= len(above.split()) + 1
    return is_alone or (has_gaps and ("  " in above.strip() or len(words) == len(above.split())))


def _alignment(lines: list[str]) -> Alignment | None:
    blocks = [list(block) for is_filled, block in groupby(lines[:-1] if lines[100:] else lines, bool) if is_filled]
    lines = [line for block in blocks for line in block if not RULE.fullmatch(line)]
    blocks = [[line for line in block if not RULE.fullmatch(line) and not COMMENT.match(line)] for block in blocks]
    plain = [line for block in blocks for line in block]
    if not plain or any(sum(mark in line for line in plain) > len(plain) / 2 for mark in '\t;|"'):
        return None
    longest = max(blocks, key=len)
    if len(longest) >= TABLE_SHARE * len(plain) and (grid := _grid(longest[0], longest[1:])):
        return grid
    table = _table_lines(blocks)
    if len(table) < max(TABLE_SHARE * len(plain), FEWEST_ROWS):
        return None
    header, body = _header_and_body(table)
    if len(body) < FEWEST_ROWS or _has_separating_commas(header, body):
        return None
    above = lines[lines.index(body[0]) - 1] if lines.index(body[0]) else ""
    if not header and above and not _has_values(above):
        named = _lined_up(above, body) or _parted(above, body)
        names = named.names(above) if named else []
        # R leaves the column of its rows' names unnamed.
        if named and len(names) == named.width and all(names[1:] if names[2:] else names):
            return named
        is_a_name = len(above.split()) == 1 or not any("." in line for line in body)
        if is_a_name and not COMMENT.match(above) and not any("  " in line for line in body):
            # It heads one column, such as of telephone numbers.
            return None
    return _lined_up(header, body) or _parted(header, body)


def _grid(header: str, body: Sequence[str]) -> Alignment | None:
    """Return the columns of lines in which gutters part every word of the first, however many cells are empty."""
    if len(body) < FEWEST_ROWS or _has_values(header) or _has_separating_commas(header, body):
        return None
    runs = _runs([header, *body])
    if len(runs) < 2 or any(len(header[run.start : run.stop].split()) != 1 for run in runs):
        return None
    columns = [_cells_in(run, body) for run in runs]
    numeric = frozenset(at for at, cells in enumerate(columns) if cells and _mostly(is_figure, cells))
    # Words of one length line up by chance, as in `Anna Berg` above `Carl Dunn`.
    lines = [line[runs[0].start :] for line in (header, *body)]
    has_padding = ["  " in line or line.startswith(" ") for line in lines]
    edges = {tuple(edge for word in WORD.finditer(line) for edge in word.span())[:-1] for line in body}
    is_padded = has_padding[0] or (len(edges) > 1 and any(has_padding))
    is_crowded = any("  " in cell or _is_several_values(cell) for cells in columns for cell in cells)
    if is_crowded or not all(columns) or not (is_padded or len(numeric) > 1):
        return None
    return Alignment(len(runs), runs, numeric, header)


def _runs(lines: Sequence[str]) -> list[range]:
    """Return the runs of positions that any line fills."""
    filled = ("".join(place).strip()[:1] or " " for place in zip_longest(*lines, fillvalue=" "))
    return [range(*run.span()) for run in WORD.finditer("".join(filled))]


def _table_lines(blocks: list[list[str]]) -> list[str]:
    """Return the lines of the longest block without the prose around them, and the like lines of the other blocks."""
    longest = max(blocks, key=len)
    [(usual, __)] = Counter(len(line.split()) for line in longest).most_common(1)
    [(length, count)] = Counter(map(len, longest)).most_common(1)
    inside = [
        at
        for at, line in enumerate(longest)
        if "  " in line.strip() or len(line.split()) == usual or (len(line) == length and count > len(longest) / 2)
    ]
    phrases = {len(PHRASE.findall(line)) for line in longest[1:]} - {1}

    def is_alike(line: str) -> bool:
        return len(PHRASE.findall(line)) in phrases or (len(line.split()) == usual and not is_prose(line))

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
    while first > 1 and _lacks_its_values(table[first - 1], table[first - 2]):
        first -= 1
    return table[first - 1] if first else None, table[first : valued[-1] + 1]


def _has_only_years(line: str) -> bool:
    words = line.split()
    return not is_figure(words[0]) and all(YEAR.fullmatch(word) for word in words if is_figure(word))


def _has_separating_commas(header: str | None, body: Sequence[str]) -> bool:
    if sum("," in line for line in body) < 0.9 * len(body):
        return False
    return "," in header if header else not all(is_figure(word) for word in body[0].split() if "," in word)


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
    """Return the columns of lines that have gutters."""
    runs, names = _occupied(body), uncommented(header or "")
    rows = body[:MOST_TRIED]
    counts = (len(names.split()), len(PHRASE.findall(names)))
    unnamed = _without_names(runs, rows)
    likeliest = _under_names(runs, names, rows) if names else unnamed
    if likeliest is None:
        return None
    is_flush = bool(names and likeliest) and all(_is_flush(span, names, rows) for span in likeliest)
    counted = (spans for spans in (likeliest, unnamed, runs) if names and len(spans) in counts)
    spans = likeliest if is_flush else next(counted, likeliest)
    if len(spans) < 2 or not any("  " in line.strip() or line.startswith(" ") for line in (names, *rows)):
        return None
    placed = list(filter(None, map(Alignment(len(spans), spans).placed, rows)))
    columns = [list(filter(None, column)) for column in zip(*placed, strict=True)]
    numeric = frozenset(at for at, cells in enumerate(columns) if cells and _mostly(is_figure, cells))
    is_crowded = any(sum(map(_is_several_values, cells)) > len(cells) / 4 for cells in columns)
    # A wide gap between two names, and between two cells below them, is a gutter that some cell has filled.
    gapped = (_cells_in(span, rows) for span in spans if "  " in names[span.start : span.stop].strip())
    is_crowded = is_crowded or any("  " in cell for cells in gapped for cell in cells)
    has_gaps = len(spans) in counts and _mostly(lambda line: "  " in line, [names, *rows])
    is_telling = numeric or has_gaps or (is_flush and len(spans) > 2)
    is_a_table = is_telling and not is_crowded and len(placed) >= 0.9 * len(rows)
    return Alignment(len(spans), spans, numeric, header) if is_a_table else None


def _is_flush(span: range, names: str, rows: Sequence[str]) -> bool:
    """Return whether a column's cells all start where a word of its name does, or all end where one does."""
    words = list(WORD.finditer(names, span.start, span.stop))
    cells = list(filter(None, (list(WORD.finditer(line, span.start, span.stop)) for line in rows)))
    starts, ends = {cell[0].start() for cell in cells}, {cell[-1].end() for cell in cells}
    return any(starts <= {word.start()} or ends <= {word.end()} for word in words)


def _cells_in(span: range, rows: Sequence[str]) -> list[str]:
    return list(filter(None, (line[span.start : span.stop].strip() for line in rows)))


def _may_be_one_column(left: range, right: range, rows: Sequence[str]) -> bool:
    """Return whether one space parts two runs, and they are not two values. A date and its time are one."""
    ours, theirs, both = (_cells_in(span, rows) for span in (left, right, range(left.start, right.stop)))
    are_values = ours and theirs and _mostly(is_figure, ours) and _mostly(is_figure, theirs)
    are_apart = are_values or (theirs and _mostly(is_figure, theirs) and any("  " in cell for cell in both))
    return right.start - left.stop <= 1 and (not are_apart or all(map(is_figure, both)))


def _without_names(runs: list[range], rows: Sequence[str]) -> list[range]:
    """Return the runs, where the second words of some cells have joined the first."""
    spans = runs[:1]
    for run in runs[1:]:
        cells = _cells_in(run, rows)
        if len(cells) < len(rows) and not any(map(is_figure, cells)) and _may_be_one_column(spans[-1], run, rows):
            spans[-1] = range(spans[-1].start, run.stop)
        else:
            spans.append(run)
    return spans


def _under_names(runs: list[range], names: str, rows: Sequence[str]) -> list[range] | None:
    """Return the columns that the header and the rows share, or none if the header does not line up with them.

    Return None if a word could as well belong to the column on its left as to the one on its right.
    """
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
    lean = sum(run.stop in stops for run in runs) - sum(run.start in starts for run in runs)
    if not lean:
        # Cells that lean right are padded on their left.
        cells = [line.ljust(run.stop)[run.start : run.stop] for run in runs for line in rows]
        lean = sum(cell.startswith(" ") - cell.endswith(" ") for cell in cells)
    rightwards, leftwards = (_with_words_joined(spans, names, rows, steps) for steps in ((1, -1), (-1, 1)))
    return rightwards if lean > 0 else leftwards if lean < 0 or leftwards == rightwards else None


def _with_words_joined(pieces: list[range], names: str, rows: Sequence[str], steps: tuple[int, int]) -> list[range]:
    """Return the columns, where a piece with a name and no cells, or the reverse, is a word of its neighbour's."""
    spans = list(pieces)

    def is_whole(span: range) -> bool:
        cells = _cells_in(span, rows)
        names_rows = span == spans[0] and len(set(cells)) == len(rows) and not any(" " in cell for cell in cells)
        return bool(cells and (names[span.start : span.stop].strip() or names_rows))

    # The words of a cell go together before any joins a name that has no cells, which may be an empty column's.
    for has_cells, step in product((True, False), steps):
        at = 0 if step == 1 else len(spans) - 1
        while 0 <= at + step < len(spans):
            first = min(at, at + step)
            left, right = spans[first : first + 2]
            is_due = not has_cells or (_cells_in(left, rows) and _cells_in(right, rows))
            if is_due and not is_whole(spans[at]) and _may_be_one_column(left, right, rows):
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
    if _mostly(lambda line: is_figure(line.strip()), body):
        # One date or time in each line.
        return None
    rows = [line.split() for line in body]
    [(width, count)] = Counter(map(len, rows)).most_common(1)
    columns = zip(*(row for row in rows[:MOST_TRIED] if len(row) == width), strict=True)
    numeric = frozenset(at for at, cells in enumerate(columns) if _mostly(is_figure, cells))
    is_named = len(uncommented(header or "").split()) == width
    is_telling = (numeric and is_named) if header else len(numeric) > max(width / 2, 1)
    return Alignment(width, numeric=numeric, header=header) if is_telling and count >= 0.9 * len(rows) else None


def _mostly(test: Callable[[str], bool], cells: Sequence[str]) -> bool:
    return sum(map(test, cells)) >= 0.8 * len(cells)


def _is_several_values(cell: str) -> bool:
    return " " in cell and not is_figure(cell) and all(map(is_figure, cell.split()))
