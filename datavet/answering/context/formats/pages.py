"""The text of PDF files and of pictures, page by page."""

import re
import threading
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pypdfium2
from PIL import Image, ImageOps, ImageSequence

from datavet.answering.context.formats.column_gaps import with_gaps
from datavet.answering.context.formats.converted import Converted
from datavet.answering.context.formats.ocr import Ocr
from datavet.answering.masks.labels import labelled_values
from datavet.answering.masks.text_tables import may_head_personal_data
from datavet.errors import InputError
from datavet.text.formatting import listed
from datavet.text.translation import _

DPI = 300
MOST_PIXELS_ACROSS = 6_000
STAMP_CHARS = 200
"""A scanned page may have this much real text, such as a stamp or a page number."""
BY_OCR = "It was read by OCR, so letters and digits may be wrong."
_pdfium_lock = threading.Lock()


def convert_pdf(path: Path, ocr: Ocr) -> Converted:
    """Return a PDF's text. Pages that are scans go through OCR."""
    unread, scans = "", []
    try:
        with _pdfium_lock, pypdfium2.PdfDocument(path) as document:
            pages = _texts_of(document)
            scans = [at for at, text in enumerate(pages) if len(text) <= STAMP_CHARS and _is_a_scan(document[at], text)]
            read = ocr.read((_picture_of(document[at]) for at in scans), len(scans)) if scans else []
    except pypdfium2.PdfiumError as error:
        raise InputError(_("It is a damaged or locked PDF: {error}", error=error)) from None
    except InputError as error:
        if not any(pages):
            raise
        numbers = listed((at + 1 for at in scans), 10)
        unread, read = _("These pages are scans: {numbers}. {why}", numbers=numbers, why=error), []
    for at, text in zip(scans, read, strict=False):
        pages[at] = max(pages[at], text, key=len)
    some = f"These pages were read by OCR, and may have errors: {listed((at + 1 for at in scans), 20)}."
    notes = [BY_OCR if len(scans) == len(pages) else some] if read else []
    # PDF fonts often map a Chinese character to the radical that looks the same.
    text = re.sub("[\u2e80-\u2fdf\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), _paged(pages))
    return Converted(text, notes=notes, unread=unread)


def _texts_of(document: Any) -> list[str]:
    """Return each page's text. From a label such as `Name` on, it keeps the gaps by which the masks tell columns."""
    texts, has_people = [], False
    for page in (page.get_textpage() for page in document):
        text = page.get_text_bounded()
        has_people = has_people or any(map(may_head_personal_data, text.splitlines())) or any(labelled_values(text))
        texts.append((with_gaps(page, text) if has_people else text).replace("\r\n", "\n").strip())
    return texts


def _is_a_scan(page: Any, text: str) -> bool:
    """Return whether the page shows something and has no text, or is mostly pictures."""
    if not text:
        return any(True for __ in page.get_objects())
    bounds = (picture.get_bounds() for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(area > page.get_width() * page.get_height() / 2)


def _picture_of(page: Any) -> Image.Image:
    scale = min(DPI / 72, MOST_PIXELS_ACROSS / max(*page.get_size(), 1))
    picture: Image.Image = page.render(scale=scale, grayscale=True).to_pil().copy()
    return picture


def convert_image(path: Path, ocr: Ocr) -> Converted:
    """Return the text in a picture. A TIFF file may have several pages."""
    try:
        with Image.open(path) as image:
            frames = ImageSequence.Iterator(image) if image.format == "TIFF" else [image]
            pages = ocr.read(map(_on_white, frames), getattr(image, "n_frames", 1) if image.format == "TIFF" else 1)
    except InputError:
        raise
    except (OSError, ValueError, Image.DecompressionBombError):
        raise InputError(_("It is a damaged image, or too large a one.")) from None
    text = _paged(pages)
    return Converted(text if pages[1:] else pages[0], notes=[BY_OCR])


def _on_white(frame: Image.Image) -> Image.Image:
    """Return the picture upright, as its camera noted, and with white where it is transparent."""
    upright = ImageOps.exif_transpose(frame).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("L")


def _paged(pages: Sequence[str]) -> str:
    if not any(pages):
        raise InputError(_("No text was found in it."))
    return "\n\n".join(f"[page {number}]\n{text or '(This page has no text.)'}" for number, text in enumerate(pages, 1))
