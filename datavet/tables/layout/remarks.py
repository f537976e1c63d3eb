"""Telling a remark from a row of data that is mostly empty, and removing a table's footer."""

import re
from collections.abc import Sequence

from datavet.db.sql import literal, trimmed
from datavet.tables.layout.cell_kinds import NO_VALUE, is_value, value_columns
from datavet.tables.layout.grid import Row
from datavet.tables.layout.grid_editor import GridEditor
from datavet.values.numbers.grammar import NUMBER

OPENING_WORD = (
    r"(?:sources?|notes?|fontes?|notas?|quelle|generated|exported|printed|created|updated|copyright"
    r"|confidential|end of|last updated)\b"
)
REMARK = re.compile(
    rf"(?i){OPENING_WORD}(?:.*[:：©]| (?:by|on|at|from|with|em) |.* [0-9]{{4}}|.*[0-9][-/.][0-9])"
    r"|(?:page +[0-9]+|data as of|end of (?:report|file|data|table|list))\b|[*†‡©¹²³]|#\s|[-=_`]{3}|\x1a"
    r"|资料来源|数据来源|注[:：]|\(?[0-9,]+ (?:rows?|records?|row\(s\))\b"
)
"""Text in the form of a remark, such as `Source: a census`. An opening word alone is not enough: `Source code`."""
OPENS_LIKE_A_REMARK = re.compile(f"(?i){OPENING_WORD}")
RULE = re.compile("[-=_]{3,}")
SENTENCE_WORDS = 4
LONG_TEXT_CHARS = 30


def is_prose(text: str) -> bool:
    """Whether the text could be a title or a remark: several words, or a remark's opening."""
    several_words = len(text.split()) > 1 and not is_value(text) and text.lower() not in NO_VALUE
    return several_words or bool(REMARK.match(text) or OPENS_LIKE_A_REMARK.match(text))


def is_remark(editor: GridEditor, row: Row, data: Sequence[Row], set_apart: bool) -> bool:
    """Whether a row with one or two cells filled is a remark, and cannot be one more row like those in `data`.

    `set_apart` says that empty lines separate it from the table, as they do not separate the table's own rows.
    """
    text = row.filled[0]
    at = row.texts.index(text)
    column = [other.texts[at] for other in data]
    if not is_prose(text) or _labels_a_full_row(editor, row, at):
        return False
    if REMARK.match(text) and not any(map(REMARK.match, column)):
        return True
    if set_apart or (at in value_columns(data) and (at == 0 or OPENS_LIKE_A_REMARK.match(text))):
        return True
    long = len(text) > 2 * max(map(len, column), default=0)
    if row.line in editor.grid.short or row.line - 1 in editor.empty_lines:
        most_words = max((len(cell.split()) for cell in column), default=0)
        words = len(text.split())
        if (words > most_words and (long or words >= SENTENCE_WORDS)) or OPENS_LIKE_A_REMARK.match(text):
            return True
    return at == 0 and long and len(text) > LONG_TEXT_CHARS


def _labels_a_full_row(editor: GridEditor, row: Row, at: int) -> bool:
    """Whether another row, with more cells filled, has the same text in this column."""
    same = editor.fetch(f"WHERE {trimmed(f'c{at}')} = {literal(row.texts[at])} ORDER BY n LIMIT 20")
    return any(len(other.filled) > len(row.filled) for other in same)


def remove_footer(editor: GridEditor) -> None:
    """Delete the remarks below the last row of data, and the lines that rule its totals off."""
    tail = editor.tail()
    rules = [row for row in tail if len(row.filled) == editor.grid.width > 1 and all(map(RULE.fullmatch, row.filled))]
    editor.remove(rules, "title")
    tail = [row for row in tail if row not in rules]
    full = [row for row in tail if len(row.filled) > 1 or editor.grid.width == 1]
    columns = value_columns(full)
    sparse: list[Row] = []
    for row in reversed(tail[1:]):
        if not _could_be_a_footer(editor, row, columns):
            break
        sparse.insert(0, row)
    data = [row for row in full if row not in sparse]
    in_groups = any(row.line - 1 in editor.empty_lines for row in data[1:])
    for at, row in enumerate(sparse):
        if is_remark(editor, row, data, set_apart=row.line - 1 in editor.empty_lines and not in_groups):
            editor.remove(sparse[at:], "footer")
            break
    _skip_long_remarks(editor)


def _could_be_a_footer(editor: GridEditor, row: Row, columns: set[int]) -> bool:
    """Whether the row holds one text, or a remark that a separator has split in two. `columns` hold values."""
    if not row.filled:
        return False
    opens = bool(REMARK.match(row.filled[0]) or OPENS_LIKE_A_REMARK.match(row.filled[0]))
    if editor.grid.width == 1:
        return opens and (0 in columns or row.filled[0] == "```")
    if len(row.filled) == 1:
        return True
    short = row.line in editor.grid.short
    has_data = any(at in columns and NUMBER.fullmatch(text) for at, text in enumerate(row.texts))
    if has_data and not (REMARK.match(row.filled[0]) and (short or re.search("[:：]", row.filled[0]))):
        return False
    return len(row.filled) == 2 < editor.grid.width and (opens or short)


def _skip_long_remarks(editor: GridEditor) -> None:
    """Count remarks below the table that have too many separators as its footer, and not as ragged rows."""
    grid = editor.grid
    last = editor.db.value(f"SELECT coalesce(max({grid.line}), 0) FROM grid")
    below = [Row(line, [", ".join(Row(line, cells).filled)]) for line, cells in grid.long.items() if line > last]
    remarks = [row for row in below if REMARK.match(row.cells[0][:60])]
    editor.remove(remarks, "footer")
    for row in remarks:
        del grid.long[row.line]
