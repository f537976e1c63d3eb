"""HTML as Markdown, and its tables."""

import re
from collections.abc import Iterable
from dataclasses import replace
from uuid import uuid4

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from datavet.answering.context.formats.converted import Converted, InnerTable
from datavet.settings import settings
from datavet.tables.limits import check_columns
from datavet.tables.readers.sheets.markup import Range

UNSEEN = ["head", "script", "style", "template", "svg"]
NOT_DISPLAYED = re.compile(r"display\s*:\s*none", re.IGNORECASE)
TABLE_PARTS = ["table", "thead", "tbody", "tfoot", "tr", "td", "th", "caption"]
BLOCKS = ["br", "p", "div", "li"]


def convert_html(markup: str | bytes) -> Converted:
    """Return what a reader of the page sees. Tables that only lay the page out are text."""
    page = BeautifulSoup(markup, "lxml")
    # A page may keep whole tables folded away, as in tabs. Other hidden text is a sort key or a menu.
    # No CSS selectors here: soupsieve cannot parse any with the `re` of Python 3.11.2, which Debian 12 has.
    unseen = (*page.find_all(UNSEEN), *page.find_all(hidden=True), *page.find_all(style=NOT_DISPLAYED))
    hidden = [tag for tag in unseen if not _holds_rows(tag)]
    for tag in (*hidden, *(raised for raised in page.find_all("sup") if raised.find("a"))):
        tag.extract()
    for raised in page.find_all("sup"):
        raised.insert(0, "^")
    for struck in [tag for tag in page.find_all(["s", "del", "strike"]) if tag.find_parent("td")]:
        struck.replace_with(f"~~{struck.get_text()}~~")
    for tag in reversed([tag for tag in page.find_all("table") if tag.find_parent("table")]):
        outer = tag.find_parent("table")
        if outer and not (tag.find("table") or outer.find(["h1", "h2", "h3"]) or _table(tag)):
            _as_text([tag, *tag.find_all(TABLE_PARTS)])
    mark, found = uuid4().hex, []
    for tag in [tag for tag in page.find_all("table") if not tag.find("table")]:
        if (tag.get("role") != "presentation" or tag.find("th")) and (table := _table(tag)):
            found.append(table)
            tag.replace_with(page.new_tag("p", string=mark))
    _as_text(page.find_all(TABLE_PARTS))
    converter = MarkdownConverter(
        strip=["a", "img", "b", "strong", "i", "em"],
        heading_style="atx",
        escape_asterisks=False,
        escape_underscores=False,
    )
    text, *rest = converter.convert_soup(page).strip().split(mark)
    tables = []
    for table, after in zip(found, rest, strict=True):
        start = len(text)
        text += "\n".join(filter(None, [table.caption, *(f"| {' | '.join(row)} |" for row in table.rows)]))
        tables.append(replace(table, start=start, end=len(text)))
        text += after
    return Converted(text, tables)


def _as_text(tags: Iterable[Tag]) -> None:
    for tag in tags:
        tag.name = "div"


def _holds_rows(tag: Tag) -> bool:
    return tag.name not in ("head", "template") and bool(tag.name in ("tr", "tbody") or tag.find("tr"))


def _text(tag: Tag) -> str:
    for block in tag.find_all(BLOCKS):
        block.insert_before(" ")
        block.insert_after(" ")
    return " ".join(tag.get_text().split())


def _span(cell: Tag, attribute: str) -> int:
    digits = re.match(r"\s*([0-9]{1,5})", str(cell.get(attribute, "")))
    return int(digits[1]) if digits else 1


def _table(tag: Tag) -> InnerTable | None:
    """Return the table, or None if it has less than two rows of two cells."""
    # A footer is shown last, wherever it is written.
    in_order = sorted(tag.find_all("tr"), key=lambda row: bool(row.parent and row.parent.name == "tfoot"))
    lines = [row.find_all(["td", "th"], recursive=False) for row in in_order]
    texts: dict[tuple[int, int], str] = {}
    merged: list[Range] = []
    for top, cells in enumerate(lines):
        left = 0
        for cell in cells:
            while (top, left) in texts:
                left += 1
            bottom = min(top + (_span(cell, "rowspan") or len(lines)), len(lines))
            right = left + (_span(cell, "colspan") or 1)
            check_columns(right, settings())
            texts |= {(row, column): "" for row in range(top, bottom) for column in range(left, right)}
            texts[top, left] = _text(cell)
            if (bottom, right) != (top + 1, left + 1):
                merged.append(((top, left), (bottom - 1, right - 1)))
    width = max((column + 1 for (__, column), text in texts.items() if text), default=0)
    rows = [[texts.get((row, column), "") for column in range(width)] for row in range(len(lines))]
    counts = [sum(map(bool, row)) for row in rows]
    headers = [at for at, cells in enumerate(lines) if cells and all(cell.name == "th" for cell in cells)]
    is_a_list = width == 1 and headers == [0] and sum(counts) > 2
    if sum(count > 1 for count in counts) < 2 and not is_a_list:
        return None
    caption = tag.find("caption")
    is_marked = headers == [0] and counts[0] >= width - 1 and all(first[0] for first, __ in merged)
    return InnerTable(rows, merged, 1 if is_marked else None, _text(caption) if caption else "")
