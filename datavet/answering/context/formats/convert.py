"""Choosing how a document is read. Each library is imported only for its kind of file."""

import re
from dataclasses import replace
from pathlib import Path

from datavet.answering.context.formats.converted import Converted
from datavet.answering.context.formats.ocr import IMAGES, Ocr
from datavet.db.database import Database
from datavet.db.names import word_set
from datavet.errors import InputError
from datavet.tables.limits import check_size
from datavet.tables.readers.archives import kind_of
from datavet.tables.readers.encoding import as_utf8
from datavet.text.translation import _

MARKDOWN = word_set("""md markdown""")
WEB_PAGES = word_set("""html htm xhtml""")
SLIDES = word_set("""pptx pptm""")
OFFICE = SLIDES | word_set("""docx docm dotx""")
CONVERTED = word_set("""pdf""") | WEB_PAGES | OFFICE | IMAGES
"""The kinds whose text is not the file's own content."""
DOCUMENTS = CONVERTED | MARKDOWN | word_set("""txt text rst xml yaml yml sql log""")


def read_text(db: Database, path: Path) -> str:
    """Return the content of a text file."""
    _check_size(db, path)
    return as_utf8(db, path, None, None).path.read_text(encoding="utf-8-sig")


def is_plain_text(path: Path) -> bool:
    """Return whether the file starts with text. Tables in a binary format have control characters, as archives do."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(4_096)
    return bool(start.strip()) and not re.search(rb"[\x00-\x08\x0e-\x19]", start) and not kind_of(path)


def _check_size(db: Database, path: Path) -> None:
    check_size(path.stat().st_size * 5, _("this document, once read,"), "max_in_memory_mb", db.settings)


def convert(db: Database, path: Path, extension: str, ocr: Ocr) -> Converted:
    """Return a document's text and tables. Raises `InputError` if it cannot be read."""
    _check_size(db, path)
    if extension == "pdf" or extension in IMAGES:
        from datavet.answering.context.formats.pages import convert_image, convert_pdf

        return convert_pdf(path, ocr) if extension == "pdf" else convert_image(path, ocr)
    if extension in WEB_PAGES or extension in OFFICE:
        return _convert_markup(path, extension)
    text = read_text(db, path)
    if extension in MARKDOWN:
        from datavet.answering.context.formats.markdown import markdown_tables

        return Converted(text, markdown_tables(text))
    return Converted(text)


def _convert_markup(path: Path, extension: str) -> Converted:
    from datavet.answering.context.formats.office import office_html
    from datavet.answering.context.formats.web_pages import convert_html

    markup = office_html(path, extension in SLIDES) if extension in OFFICE else path.read_bytes()
    try:
        converted = convert_html(markup)
    except RecursionError:
        raise InputError(_("Its elements are nested too deeply.")) from None
    if not converted.text:
        raise InputError(_("No text was found in it."))
    pictures = markup.count("<img") if isinstance(markup, str) else 0
    return replace(converted, notes=[f"Pictures in it, which were not read: {pictures}."] if pictures else [])
