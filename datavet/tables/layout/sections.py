"""Handling what parts a table's rows: a section's title, a repeated header, or another table."""

from datavet.tables.layout.cell_kinds import heads_a_table, is_name, is_value, names_values, value_columns
from datavet.tables.layout.grid import Row
from datavet.tables.layout.grid_editor import GridEditor
from datavet.tables.layout.remarks import is_prose, is_remark
from datavet.text.formatting import counted
from datavet.text.translation import _

MOST_GAPS = 500
SAMPLED_ROWS = 30


def remove_sections(editor: GridEditor) -> None:
    """Delete the titles and headers that follow empty lines, and everything from another table's header on."""
    empty = editor.empty_lines
    starts = sorted(line + 1 for line in empty if line + 1 not in empty)
    if not starts or len(starts) > MOST_GAPS:
        return
    first_block = editor.fetch(f"WHERE {editor.grid.line} < {starts[0]} ORDER BY n LIMIT 30")
    columns = value_columns(first_block)
    rows = editor.fetch(f"WHERE {editor.on_lines(start + step for start in starts for step in range(3))} ORDER BY n")
    last = editor.db.value(f"SELECT max({editor.grid.line}) FROM grid")
    titles: list[Row] = []
    headers: list[Row] = []
    by_line = {row.line: row for row in rows}
    full = [row for row in rows if len(row.filled) > 1]
    sample = [*(row for row in first_block if len(row.filled) > 1), *full]
    double_spaced = sum({row.line - 1, row.line + 1} <= empty for row in full) > len(full) / 2
    for row in rows:
        titled = bool(titles) and all(line in empty for line in range(titles[-1].line + 1, row.line))
        if row.line - 1 not in empty and not titled:
            continue
        if len(row.filled) == 1 and row.texts[0]:
            following = by_line.get(row.line + 1)
            over_a_table = following and heads_a_table(following, by_line.get(row.line + 2))
            over_names = following and names_values(following, columns)
            if is_prose(row.texts[0]):
                alone = row.line + 1 in empty and not double_spaced
                if over_a_table or over_names or is_remark(editor, row, sample, set_apart=alone):
                    titles.append(row)
            elif over_a_table and over_names and not is_value(row.texts[0]):
                titles.append(row)
        elif len(row.filled) > 1 and row.line < last and row.texts[1:] == editor.header[1:]:
            headers += [row] if names_values(row, columns) else []
        elif heads_a_table(row, by_line.get(row.line + 1)) and (
            titled or _starts_another_table(editor, row, first_block)
        ):
            _cut_from(editor, row)
            break
    editor.remove(titles, "title")
    editor.remove(headers, "header")


def remove_titles_between_rows(editor: GridEditor) -> None:
    """Delete or offer the titles of sections that no empty line sets apart.

    A row with only its first cell filled may be data with gaps. It is taken for a title if the cell is a text in a
    column of values, or if such rows head the table's first section and further ones.
    """
    grid = editor.grid
    # Three columns rule most tables out, without a scan of the others.
    has_gaps = " AND ".join(f"coalesce(c{at}, '') = ''" for at in (1, 2, grid.width - 1))
    if grid.width < 3 or not editor.has(has_gaps):
        return
    is_alone = f"CASE WHEN {has_gaps} THEN concat({', '.join(grid.columns[1:])}) = '' END"
    taken = {line for group in editor.summary_rows for line in group.rows}
    alone = [row for row in editor.first(MOST_GAPS + 1, is_alone) if row.line not in taken]
    titles = [row for row in alone if is_name(row.texts[0])]
    if not titles or len(alone) > MOST_GAPS:
        return
    lines = {row.line for row in alone}
    first_rows = editor.fetch(f"ORDER BY n LIMIT {SAMPLED_ROWS}")
    data = [row for row in first_rows if row.line not in lines]
    last = editor.db.value(f"SELECT max({grid.line}) FROM grid")
    titles = [row for row in titles if row.line < last and row.line + 1 not in lines]
    if 0 in value_columns(data):
        editor.remove([row for row in titles if is_prose(row.texts[0])], "title")
        editor.offer([row for row in titles if not is_prose(row.texts[0])], "title")
    elif len(titles) == len(alone) > 1 and titles[0].line == first_rows[0].line:
        editor.offer(titles, "title")


def _starts_another_table(editor: GridEditor, row: Row, first_block: list[Row]) -> bool:
    """Whether an untitled row of words is another table's header, and not data such as `Ann,absent` among scores."""
    used = {at for other in first_block for at, text in enumerate(other.texts) if text}
    after = editor.fetch(f"WHERE {editor.grid.line} BETWEEN {row.line} AND {row.line + 20} ORDER BY n")
    columns = value_columns(first_block)
    if any(
        text and text == other.texts[at] for other in (*first_block, *after[1:]) for at, text in enumerate(row.texts)
    ):
        return False
    if not names_values(row, columns & {at for at, text in enumerate(row.texts) if text}):
        return False
    reshaped = used != {at for other in after for at, text in enumerate(other.texts) if text}
    is_unlike = len(columns) > 1 or len(first_block) >= len(after) or value_columns(after[1:]) > columns
    return reshaped or (not editor.header_is_known and is_unlike)


def _cut_from(editor: GridEditor, row: Row) -> None:
    """Delete the row and all below it, and note how to read them as a table of their own."""
    count = editor.db.value(f"DELETE FROM grid WHERE {editor.grid.line} >= {row.line}")
    count += sum(editor.grid.long.pop(line) is not None for line in list(editor.grid.long) if line > row.line)
    editor.grid.next_table = row.line
    editor.notes.append(
        _(
            "Another table starts on line {line}; the {rows} from there on were not read. Read it with "
            "--header-line {line}.",
            line=row.line,
            rows=counted(count, "row"),
        )
    )
