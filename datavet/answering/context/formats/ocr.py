"""Reading the text in pictures, with the program Tesseract."""

import csv
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from datavet.db.names import word_set
from datavet.errors import InputError
from datavet.records import Record
from datavet.settings import settings
from datavet.storage.scratch import scratch_folder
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
ACROSS_THE_PAGE, TURNED_UPRIGHT = "6", "1"
"""Tesseract's modes. The first keeps a table's row on one line, and the second finds which way is up."""
SURE_FROM, LEGIBLE_FROM = 70, 50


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
    """Return a page's text, or nothing if Tesseract only guesses at it, as in a photograph."""
    if max(page.size) <= SMALL_PIXELS:
        page = page.resize((2 * page.width, 2 * page.height))
    with scratch_folder() as folder:
        page.save(folder / "page.png", compress_level=1)
        confidence, text = _run(folder, languages, ACROSS_THE_PAGE)
        if text and confidence < SURE_FROM:
            confidence, text = max((confidence, text), _run(folder, languages, TURNED_UPRIGHT))
    return re.sub("   +", "  ", text) if confidence >= LEGIBLE_FROM else ""


def _run(folder: Path, languages: str, mode: str) -> tuple[float, str]:
    """Return Tesseract's mean confidence in the letters of `page.png`, and its text."""
    switches = ("preserve_interword_spaces", "tessedit_create_txt", "tessedit_create_tsv")
    command = ["tesseract", "page.png", "read", "-l", languages, "--psm", mode]
    command += [argument for switch in switches for argument in ("-c", f"{switch}=1")]
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True, timeout=PAGE_SECONDS)
    except (OSError, subprocess.SubprocessError) as error:
        said = getattr(error, "stderr", None) or b""
        raise InputError(_("Tesseract failed: {error}", error=said.decode(errors="replace").strip() or error)) from None
    with (folder / "read.tsv").open(encoding="utf-8", newline="") as file:
        words = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
        confidences = [float(word["conf"]) for word in words for __ in word["text"].strip()]
    return fmean(confidences or [0]), (folder / "read.txt").read_text(encoding="utf-8").strip()
