"""Reading the text in pictures, with the program Tesseract."""

import io
import os
import shutil
import subprocess
from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from datavet.db.names import word_set
from datavet.errors import InputError
from datavet.records import Record
from datavet.settings import settings
from datavet.system.threads import in_threads
from datavet.text.formatting import listed, numeral
from datavet.text.translation import _

if TYPE_CHECKING:
    from PIL.Image import Image

IMAGES = word_set("""png jpg jpeg tif tiff bmp gif webp""")
MOST_LANGUAGES = 4
"""Each one slows the reading. With more installed than these, the user says which to use."""
PAGE_SECONDS = 120
PAGES_AT_ONCE = 4
SMALL_PIXELS = 1_500
"""A picture that is no larger, such as a screenshot, has letters too small for Tesseract."""


def installed_languages() -> list[str]:
    """Return Tesseract's languages, English first, or none if it is not installed."""
    if not shutil.which("tesseract"):
        return []
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, check=False).stdout
    return sorted({*listing.splitlines()[1:]} - {"osd", "equ"}, key=lambda language: (language != "eng", language))


class OcrSetUp(Record):
    """All that decides what OCR gives, besides the files."""

    installed: tuple[str, ...] = ()
    chosen: str | None = None
    most_pages: int = 0


def current_set_up() -> OcrSetUp:
    current = settings()
    return OcrSetUp(
        installed=tuple(installed_languages()), chosen=current.ocr_languages, most_pages=current.max_ocr_pages
    )


class Ocr:
    """Reads the pages of one question's files, up to the limit for them all."""

    def __init__(self, set_up: OcrSetUp) -> None:
        self._set_up, self._pages_left = set_up, set_up.most_pages

    def _languages(self) -> str:
        installed, chosen = self._set_up.installed, self._set_up.chosen
        if not installed:
            raise InputError(
                _(
                    "Scans and images need Tesseract, which is not installed. Run `apt install tesseract-ocr`, "
                    "`brew install tesseract` or `conda install -c conda-forge tesseract`."
                )
            )
        if lacking := [language for language in (chosen or "").split("+") if language and language not in installed]:
            raise InputError(
                _(
                    "DATAVET_OCR_LANGUAGES names {lacking}, and Tesseract has only {installed}.",
                    lacking=listed(lacking),
                    installed=listed(installed, 10),
                )
            )
        return chosen or "+".join(installed if len(installed) <= MOST_LANGUAGES else installed[:1])

    def read(self, pages: Iterable["Image"], count: int) -> list[str]:
        """Return the text of each page. Raises `InputError` if they cannot be read."""
        languages = self._languages()
        if count > self._pages_left:
            raise InputError(
                _(
                    "OCR reads {limit} pages for one question. Raise DATAVET_MAX_OCR_PAGES to read more.",
                    limit=numeral(self._set_up.most_pages),
                )
            )
        self._pages_left -= count
        texts, waiting = [], iter(pages)
        while batch := list(islice(waiting, PAGES_AT_ONCE)):
            texts += in_threads(*(partial(_text_in, page, languages) for page in batch))
        return texts


def _text_in(page: "Image", languages: str) -> str:
    picture = io.BytesIO()
    if max(page.size) <= SMALL_PIXELS:
        page = page.resize((2 * page.width, 2 * page.height))
    page.save(picture, "PNG", compress_level=1)
    # Mode 6 reads straight across the page, which keeps a table's row on one line.
    command = ["tesseract", "stdin", "stdout", "-l", languages, "--psm", "6", "-c", "preserve_interword_spaces=1"]
    try:
        done = subprocess.run(
            command,
            input=picture.getvalue(),
            capture_output=True,
            check=True,
            timeout=PAGE_SECONDS,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        )
    except (OSError, subprocess.SubprocessError) as error:
        said = getattr(error, "stderr", None) or b""
        raise InputError(_("Tesseract failed: {error}", error=said.decode(errors="replace").strip() or error)) from None
    return done.stdout.decode(errors="replace").strip()
