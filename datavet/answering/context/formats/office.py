"""Word and PowerPoint files as HTML."""

import zipfile
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path
from typing import Any

from datavet.errors import InputError
from datavet.settings import settings
from datavet.tables.limits import check_size
from datavet.text.translation import _

WORD_STYLES = "p[style-name='Title'] => h1:fresh\ncomment-reference => sup"


def office_html(path: Path, is_slides: bool) -> str:
    """Return the file's text and tables. Each picture leaves an empty `img`."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml"))
        check_size(size * 5, _("this document, once read,"), "max_in_memory_mb", settings())
        return "".join(_slides(path)) if is_slides else _word(path)
    except Exception as error:  # Neither library has an error type for a file that it cannot read.
        if isinstance(error, InputError | MemoryError):
            raise
        raise InputError(_("It is damaged, or locked with a password ({error}).", error=error)) from None


def _word(path: Path) -> str:
    import mammoth

    with path.open("rb") as file:
        pictures = mammoth.images.img_element(lambda picture: {})
        return str(mammoth.convert_to_html(file, style_map=WORD_STYLES, convert_image=pictures).value)


def _slides(path: Path) -> Iterator[str]:
    import pptx

    for number, slide in enumerate(pptx.Presentation(str(path)).slides, 1):
        yield f"<p>[slide {number}]</p>"
        if (title := slide.shapes.title) is not None and title.text.strip():
            yield f"<h1>{escape(' '.join(title.text.split()))}</h1>"
        yield from _shapes(shape for shape in slide.shapes if title is None or shape != title)
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            yield _paragraph(f"Notes: {notes.text}")


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    """Yield the shapes' content, from the top of the slide down."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes)
        elif shape.has_text_frame:
            yield _paragraph(shape.text_frame.text)
        elif getattr(shape, "has_table", False):
            rows = ("".join(_cell(cell) for cell in row.cells if not cell.is_spanned) for row in shape.table.rows)
            yield f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>"
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)
        elif hasattr(type(shape), "image"):
            yield "<img>"


def _paragraph(text: str) -> str:
    return f"<p>{'<br>'.join(map(escape, text.splitlines()))}</p>"


def _cell(cell: Any) -> str:
    spans = f" rowspan={cell.span_height} colspan={cell.span_width}" if cell.is_merge_origin else ""
    return f"<td{spans}>{_paragraph(cell.text)}</td>"


def _chart(chart: Any) -> Iterator[str]:
    """Yield the figures behind a chart, as a table with a row for each category."""
    title = chart.chart_title.text_frame.text if chart.has_title else ""
    try:
        plots = [(list(plot.categories), list(plot.series)) for plot in chart.plots]
    except (ValueError, NotImplementedError):
        plots = []
    if not any(categories for categories, __ in plots):
        yield f"{_paragraph(title)}<img>"
    for categories, series in plots:
        header = "".join(f"<th>{escape(name)}</th>" for name in ("category", *(one.name for one in series)))
        rows = (
            "".join(f"<td>{'' if cell is None else escape(str(cell).removesuffix('.0'))}</td>" for cell in row)
            for row in zip(categories, *(one.values for one in series), strict=False)
        )
        if categories:
            yield f"<table><caption>Chart {escape(title)}</caption><tr>{'</tr><tr>'.join([header, *rows])}</tr></table>"
