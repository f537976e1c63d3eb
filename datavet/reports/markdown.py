"""Write Markdown in which cells and headers cannot act as markup."""

import re
from collections.abc import Iterable, Sequence


def escaped(text: object) -> str:
    """Return the text on one line, with all that Markdown would format or link escaped."""
    marks = r"[\\`*\[\]<>#|~&@$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+=]"
    return re.sub(marks, r"\\\g<0>", " ".join(str(text).split()))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table. Its cells are escaped, and its header is not."""
    lines = [header, ["---"] * len(header), *([escaped(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
