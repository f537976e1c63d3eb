"""Formatting data for a model: quoted, and in pages."""

import json
from collections.abc import Iterable


def quote(value: object) -> str:
    """Return the value as compact JSON, so that a model reads it as data."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def page(lines: Iterable[str], total: int, most_chars: int, how_to_go_on: str) -> str:
    """Return as many whole lines as fit, and a note on the rest. `how_to_go_on` may hold `{shown}`."""
    kept: list[str] = []
    for line in lines:
        most_chars -= len(line.encode()) + 1
        if most_chars < 0 and kept:
            break
        kept.append(line)
    if len(kept) < total:
        kept.append(f"[{total - len(kept)} more are not shown. {how_to_go_on.format(shown=len(kept))}]")
    return "\n".join(kept) or "None."
