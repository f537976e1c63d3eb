"""Migrations of `suite.json`."""

import math
from typing import Any

Content = dict[str, Any]
ENDLESS = 10**15
"""More rows than any file has."""


def to_format_2(suite: Content) -> Content:
    """In format 2, every learned expectation says how many rows its allowance for sampling error suits."""
    if not isinstance(expectations := suite.get("expectations"), list):
        return suite
    return suite | {"expectations": [_with_allowance(expectation) for expectation in expectations]}


def _with_allowance(expectation: Content) -> Content:
    """An expectation with no allowance suits an endless file, so that every real one is shorter and gets its own."""
    meta, arguments = expectation.get("meta", {}), expectation.get("kwargs", {})
    if "check" not in meta or "from_rows" in meta or arguments.get("mostly", 1) == 1:
        return expectation
    share = 1 - arguments["mostly"]
    mostly = math.floor((1 - min(1, share + 3 * math.sqrt(share * (1 - share) / ENDLESS))) * 1e6) / 1e6
    return expectation | {
        "kwargs": arguments | {"mostly": mostly},
        "meta": meta | {"share": share, "from_rows": ENDLESS},
    }
