"""How often each library finds a table's encoding.

    uv run --group benchmarks python benchmarks/encodings_read.py

The tables are generated from the names of places, languages and currencies that Babel has for each language.
A guess is right if it decodes the whole file as it was written.
"""

import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import cchardet
import chardet
import chardetng_py
import charset_normalizer
from babel import Locale

from datavet.tables.readers.encoding import detect, sample

FILES = {
    "Western": {"cp1252": "pt es fr de sv it"},
    "Polish": {"cp1250": "pl", "iso8859-2": "pl"},
    "Czech, Hungarian, Lithuanian": {"cp1250": "cs hu", "cp1257": "lt"},
    "Turkish": {"cp1254": "tr"},
    "Greek": {"cp1253": "el", "iso8859-7": "el"},
    "Cyrillic": {"cp1251": "ru uk", "koi8-r": "ru"},
    "Hebrew, Arabic, Thai": {"cp1255": "he", "cp1256": "ar", "cp874": "th"},
    "Chinese, Japanese, Korean": {"gb18030": "zh", "cp950": "zh_Hant", "cp932": "ja", "euc_jp": "ja", "cp949": "ko"},
    "Unicode": {"utf-8": "pt ja", "utf-16": "pl", "utf-16-le": "pl"},
}
ROWS_BY_NAMES = {1: 5, 3: 30, 10: 100, 60: 1000}
"""The rows of a table that has so many distinct names outside ASCII."""
REPEATS = 10
LIBRARIES = {
    "chardet": lambda content: chardet.detect(content, compat_names=False, prefer_superset=True)["encoding"],
    "chardetng": lambda content: chardetng_py.detect(content, allow_utf8=True),
    "cchardet": lambda content: cchardet.detect(content)["encoding"],
    "charset-normalizer": lambda content: charset_normalizer.detect(content)["encoding"],
}
DETECTORS = {
    "datavet": detect,
    **{name: lambda path, find=find: find(path.read_bytes()) for name, find in LIBRARIES.items()},
    **{f"{name}, cells": lambda path, find=find: find(sample(path)) for name, find in LIBRARIES.items()},
}
"""Each library sees the whole file, and then the distinct cells that datavet gives to chardet."""


def names_in(language, encoding):
    locale = Locale.parse(language)
    cities = [zone["city"] for zone in locale.time_zones.values() if "city" in zone]
    names = {*locale.territories.values(), *locale.languages.values(), *locale.currencies.values(), *cities}
    return sorted(
        name for name in names if name.encode(encoding, "ignore").decode(encoding) == name and "," not in name
    )


def tables(language, encoding, chance):
    """Yield how many names outside ASCII a table has, and its text."""
    names = names_in(language, encoding)
    accented, plain = [name for name in names if not name.isascii()], [name for name in names if name.isascii()]
    for count, rows in ROWS_BY_NAMES.items():
        for repeat in range(REPEATS):
            chosen = chance.sample(accented, count) + chance.sample(plain, min(len(plain), count * (repeat % 3)))
            lines = (f"{row},{chosen[row % len(chosen)]},{chance.random() * 999:.2f}\n" for row in range(rows))
            yield count, "id,name,amount\n" + "".join(lines)


def is_right(encoding, path, text):
    try:
        return path.read_bytes().decode(encoding or "utf-8") == text
    except (LookupError, UnicodeError):
        return False


def main():
    chance, by_script, by_size = random.Random(0), defaultdict(Counter), defaultdict(Counter)
    cases = (
        (script, encoding, *table)
        for script, encodings in FILES.items()
        for encoding, languages in encodings.items()
        for language in languages.split()
        for table in tables(language, encoding, chance)
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for script, encoding, count, text in cases:
            path.write_bytes(text.encode(encoding))
            right = [name for name, find in DETECTORS.items() if is_right(find(path), path, text)]
            by_script[script].update(["files", *right])
            by_size[f"Distinct names: {count}"].update(["files", *right])
    print("| | Files |", " | ".join(DETECTORS), "|")
    print("| --- " * (len(DETECTORS) + 2) + "|")
    for title, counts in {**by_script, **by_size, "All": sum(by_script.values(), Counter())}.items():
        print(f"| {title} |", " | ".join(str(counts[name]) for name in ("files", *DETECTORS)), "|")


if __name__ == "__main__":
    main()
