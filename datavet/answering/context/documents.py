"""The text of documents, and finding passages in it."""

import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from datavet.db.database import Database
from datavet.errors import InputError
from datavet.tables.limits import check_size
from datavet.tables.readers.encoding import as_utf8
from datavet.text.translation import _

HEADING = re.compile(r"^(?:#{1,4} .+|第[一二三四五六七八九十百0-9]+[章节部].{0,40}|\[page [0-9]+\])$", re.MULTILINE)
HAN = "\u3400-\u9fff\u3040-\u30ff"
PASSAGE_CHARS = 700
_pdfium_lock = threading.Lock()


class Passage(NamedTuple):
    path: str
    start: int
    text: str


def read_text(db: Database, path: Path) -> str:
    """Return the text of a PDF or a text file."""
    check_size(path.stat().st_size * 5, "this document, once read,", "max_in_memory_mb", db.settings)
    with path.open("rb") as file:
        is_pdf = file.read(5) == b"%PDF-"
    return _pdf_text(path) if is_pdf else as_utf8(db, path, None, None).path.read_text(encoding="utf-8-sig")


def _pdf_text(path: Path) -> str:
    """Return a PDF's text, with a heading for each page."""
    import pypdfium2

    try:
        with _pdfium_lock, pypdfium2.PdfDocument(path) as document:
            pages = [page.get_textpage().get_text_bounded().replace("\r\n", "\n").strip() for page in document]
    except pypdfium2.PdfiumError as error:
        raise InputError(_("It is a damaged or locked PDF: {error}", error=error)) from None
    if not any(pages):
        raise InputError(_("It is a PDF without text, such as a scan. Run it through OCR first."))
    pages = [text or "(This page has no text.)" for text in pages]
    joined = "\n\n".join(f"[page {number}]\n{text}" for number, text in enumerate(pages, 1))
    # PDF fonts often map a Chinese character to the radical that looks the same.
    return re.sub("[\u2e80-\u2fdf\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), joined)


def headings(text: str) -> list[tuple[int, str]]:
    """Return the offset and the text of each heading."""
    return [(found.start(), found[0][:100]) for found in HEADING.finditer(text)]


def split_text(text: str, most_chars: int) -> Iterator[tuple[int, str]]:
    """Yield consecutive parts with their offsets, cut between paragraphs if possible, or else lines or sentences."""
    start = 0
    while start < len(text):
        end = start + most_chars
        if end < len(text):
            cuts = ((text.rfind(mark, start + most_chars // 4, end), mark) for mark in ("\n\n", "\n", "。", ". ", " "))
            end = next((at + len(mark) for at, mark in cuts if at >= 0), end)
        yield start, text[start:end]
        start = end


def _normalize(text: str) -> str:
    """Return the text without case, accents and extra spaces, for matching."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.sub(rf"(?<=[{HAN}]) (?=[{HAN}])", "", " ".join(plain.casefold().split()))


def _search_terms(query: str) -> set[str]:
    """Return a query's words. For Chinese, which has no spaces, they are pairs of characters."""
    runs = re.findall(rf"[{HAN}]+", query)
    pairs = {run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1))}
    return {*pairs, *re.findall(rf"[^\W{HAN}]+", query)}


def search(texts: Mapping[str, str], query: str) -> list[Passage]:
    """Return the matching passages: first those with the whole phrase, then by how rare their matching words are.

    If any passage holds all the words, only such passages are returned.
    """
    phrase = _normalize(query)
    patterns = [re.compile(rf"(?<![0-9]){term}(?![0-9])" if term.isdigit() else term) for term in _search_terms(phrase)]
    whole = re.compile(re.escape(phrase) + ("(?![0-9])" if phrase[-1:].isdigit() else ""))
    found = []
    for path, text in texts.items():
        for paragraph in re.finditer(r"(?:[^\n]+\n?)+", text):
            for start, piece in split_text(paragraph[0], PASSAGE_CHARS):
                folded = _normalize(piece)
                if matched := [pattern for pattern in patterns if pattern.search(folded)]:
                    found.append(
                        (Passage(path, paragraph.start() + start, piece.strip()), matched, whole.search(folded))
                    )
    frequency = Counter(term for hit in found for term in hit[1])
    total = len(found)
    found.sort(key=lambda hit: (not hit[2], -sum(math.log(1 + total / frequency[term]) for term in hit[1])))
    complete = [hit for hit in found if len(hit[1]) == len(patterns)]
    return [hit[0] for hit in complete or found]
