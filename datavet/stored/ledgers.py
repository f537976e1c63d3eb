"""Migrations of the research ledgers."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

Content = dict[str, Any]


def to_format_2(ledger: Content) -> Content:
    """A ledger of format 2 is complete: it needs no other file. `complete_ledger` makes it so."""
    return {"origins": [], "explored": [], "tests": {}, "variants": {}, "before_primary": {}} | ledger


def give_visitor_ledgers(visitor: Path, shared: Path) -> Path:
    """Return the folder of a visitor's ledgers. A new one starts with those of the files that they have studied.

    The page of 0.1.0 kept its ledgers in the `shared` folder.
    """
    if not (own := visitor / "ledgers").exists():
        own.mkdir(mode=0o700, exist_ok=True)
        for record in visitor.glob("research/run-*/out/run.json"):
            for file in json.loads(record.read_text(encoding="utf-8")).get("inputs", ()):
                for ledger in shared.glob(f"{file['sha256']}*.json"):
                    shutil.copy(ledger, own)
    return own


def complete_ledger(path: Path, read: Callable[[Path], Content]) -> Content:
    """Return the stored content of the ledger at `path`, which need not exist. `read` parses a JSON file.

    Format 1 could keep one ledger for all the sheets of a file, without saying which sheet an entry was about. Those
    entries count against every sheet, so they are copied into a sheet's ledger when it leaves format 1.
    """
    own: Content = read(path) if path.exists() else {"format": 1}
    shared_path = path.with_stem(path.stem.partition("-")[0])
    if own.get("format") != 1 or shared_path == path or not shared_path.exists():
        return own
    shared = read(shared_path)
    # "Stated first" may be about another sheet, so it gives this one no right to all rows.
    proposed = [origin for origin in shared.get("origins", ()) if origin.get("sealed_by")]
    return own | {
        "origins": [*proposed, *own.get("origins", ())],
        "explored": [*shared.get("explored", ()), *own.get("explored", ())],
        "tests": shared.get("tests", {}) | own.get("tests", {}),
    }
