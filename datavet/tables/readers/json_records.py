"""Reading JSON and JSON Lines. Nested objects become dotted columns, and lists stay JSON text."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ijson

from datavet.db.database import Database
from datavet.db.names import LINE, distinct_names, tidy
from datavet.errors import InputError, suggestion
from datavet.settings import Settings
from datavet.tables.cells import Cells, Dialect
from datavet.tables.layout.grid import Row, load_rows, nul_in_records
from datavet.tables.limits import MB, check_size, long_cell, too_deep
from datavet.text.formatting import examples, numeral
from datavet.text.translation import N_, _

STREAM_FROM_BYTES = 20 * MB
START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[{"\]]|[-0-9.]+\s*(?:,[-0-9.,\s]*)?(?:\]\s*)?$))')
REMARKS = re.compile(r"(?:\s*(?://|#|/\*|```).*\n)+")
NO_TABLE = N_("It is JSON, but holds no table: no list of records, and no columns of equal length.")


@dataclass
class _Layout:
    """Where a file's records were found, and the notes that say so."""

    key: str | None = None
    """The dotted key of the list that was read. None if the whole file is the table."""
    other_keys: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def looks_like_json(path: Path) -> bool:
    """Whether the file starts as JSON does. JSON below a comment or a code fence is refused."""
    with path.open(encoding="utf-8-sig") as file:
        start = file.read(4096)
    if (remarks := REMARKS.match(start)) and START.match(start, remarks.end()):
        raise InputError(
            _("It is JSON, but line 1 is a comment or a code fence, which JSON does not allow. Remove it.")
        )
    return bool(START.match(start))


def read_json_table(db: Database, path: Path, key: str | None) -> Cells:
    """Return the table in a JSON or JSON Lines file. `key` chooses among several lists of records."""
    layout = _Layout()
    paths: dict[tuple[str, ...], int] = {}
    textual: set[int] = set()
    with_lists: set[int] = set()

    def rows(records: Iterable[tuple[int, Any]]) -> Iterator[Row]:
        for number, record in records:
            cells = [""] * len(paths)
            for where, value in _leaves(record if isinstance(record, dict) else {"value": record}, db.settings):
                at = paths.setdefault(where, len(paths))
                if at == len(cells):
                    cells.append("")
                if isinstance(value, str):
                    textual.add(at)
                elif isinstance(value, list):
                    with_lists.add(at)
                cells[at] = _text(value, db.settings.max_nesting - len(where), db.settings)
            yield Row(number, cells)

    try:
        grid = load_rows(db, rows(_records(path, key, layout, db.settings)), None)
    except RecursionError:
        raise too_deep(db.settings) from None
    except (json.JSONDecodeError, ijson.JSONError) as error:
        raise InputError(_("It is not valid JSON: {reason}.", reason=str(error).splitlines()[0])) from None
    parents = {where[:depth] for where in paths for depth in range(1, len(where))}
    kept = {
        where: at for where, at in paths.items() if where not in parents or db.value(f"SELECT count(c{at}) FROM grid")
    }
    if not grid.width:
        raise InputError(_(NO_TABLE))
    notes = [*layout.notes, *nul_in_records(grid.with_nul)]
    if parents:
        deepest = max(kept, key=len)
        notes.append(_("Nested objects became columns such as {name}.", name=repr(".".join(deepest))))
    columns = "".join(f", c{at} AS c{position}" for position, at in enumerate(kept.values()))
    db.run(f"CREATE OR REPLACE VIEW cells AS SELECT line AS {LINE}{columns} FROM grid")
    headers = tuple(tidy(".".join(where).encode(errors="replace").decode()) for where in kept)
    names = distinct_names(headers)
    native = [name for name, at in zip(names, kept.values(), strict=True) if at not in textual]
    count = db.value("SELECT count(*) FROM grid")
    return Cells(
        names=tuple(names),
        headers=headers,
        rows=count,
        notes=tuple(notes),
        dialect=Dialect(sheet=layout.key),
        native=tuple(native),
        verbatim=tuple(name for name, at in zip(names, kept.values(), strict=True) if at in with_lists),
        has_nulls=True,
        other_sheets=tuple(layout.other_keys),
    )


def _leaves(
    record: dict[str, Any], settings: Settings, above: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield each value that is no object, with the keys that lead to it."""
    if len(above) >= settings.max_nesting:
        raise too_deep(settings)
    for key, value in record.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, settings, (*above, key))
        else:
            yield (*above, key), value


def _text(value: Any, depth_left: int, settings: Settings) -> str:
    """Return a value as a cell. A list stays JSON text."""
    if not isinstance(value, list | dict):
        return "" if value is None else str(value)
    level = [value]
    for __ in range(depth_left + 1):
        children = (container.values() if isinstance(container, dict) else container for container in level)
        if not (level := [item for siblings in children for item in siblings if isinstance(item, list | dict)]):
            return json.dumps(value, ensure_ascii=False, default=float) if value != {} else ""
    raise too_deep(settings)


def _integer(digits: str) -> int | str:
    """Return the integer, or its digits if it is so long that Python may refuse to convert it."""
    return int(digits) if len(digits) < 100 else digits


def _records(path: Path, key: str | None, layout: _Layout, settings: Settings) -> Iterator[tuple[int, Any]]:
    """Return the numbered records, and fill in `layout`."""
    if _has_record_per_line(path, settings):
        return _lines(path, settings)
    if path.stat().st_size >= STREAM_FROM_BYTES and (prefix := _first_list(path, key, settings)) is not None:
        if prefix:
            layout.key = prefix
            layout.notes.append(_("Read the records under {name}.", name=repr(prefix)))
        return _streamed(path, f"{prefix}.item".lstrip("."))
    check_size(path.stat().st_size * 5, _("this JSON, once parsed,"), "max_in_memory_mb", settings)
    document = json.loads(path.read_text(encoding="utf-8-sig"), parse_int=_integer, strict=False)
    return enumerate(_records_in(document, key, layout), 1)


def _has_record_per_line(path: Path, settings: Settings) -> bool:
    with path.open(encoding="utf-8-sig") as file:
        lines = (line for line in iter(lambda: file.readline(8 * settings.max_cell_chars), "") if line.strip())
        first, second = next(lines, "").strip(), next(lines, "").strip()
    return first.startswith("{") and first.endswith("}") and bool(second)


def _lines(path: Path, settings: Settings) -> Iterator[tuple[int, Any]]:
    longest = 8 * settings.max_cell_chars
    decode = json.JSONDecoder(parse_int=_integer, strict=False).decode
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(iter(lambda: file.readline(longest), ""), 1):
            if len(line) == longest:
                raise long_cell(_("on line {line}", line=numeral(number)), settings)
            if line.strip():
                try:
                    yield number, decode(line)
                except json.JSONDecodeError as error:
                    raise InputError(
                        _("Line {number} is not valid JSON: {msg}.", number=numeral(number), msg=error.msg)
                    ) from None


def _open_after_bom(path: Path) -> Any:
    file = path.open("rb")
    if file.read(3) != b"\xef\xbb\xbf":
        file.seek(0)
    return file


def _first_list(path: Path, key: str | None, settings: Settings) -> str | None:
    """Return the dotted key of a large file's first long list of objects, or else of its longest, or None."""
    counts: dict[str, int] = {}
    depth = 0
    with _open_after_bom(path) as file:
        for prefix, event, __ in ijson.parse(file):
            depth += (event in ("start_map", "start_array")) - (event in ("end_map", "end_array"))
            if depth > settings.max_nesting + 3:
                raise too_deep(settings)
            *above, last = prefix.split(".")
            where = ".".join(above)
            if event == "start_map" and last == "item" and "item" not in above and key in (None, where):
                counts[where] = counts.get(where, 0) + 1
                if counts[where] >= 1000 or not where:
                    return where
    return max(counts, key=counts.__getitem__, default=None)


def _streamed(path: Path, prefix: str) -> Iterator[tuple[int, Any]]:
    with _open_after_bom(path) as file:
        yield from enumerate(ijson.items(file, prefix), 1)


def _records_in(document: Any, key: str | None, layout: _Layout) -> list[Any]:
    """Return the records of a parsed document, which may hold rows, columns or keyed records."""
    if isinstance(document, list):
        if document and all(isinstance(row, list) for row in document):
            return _as_records(document[0], document[1:])
        return document
    if isinstance(document.get("columns"), list) and isinstance(document.get("data", document.get("rows")), list):
        rows = document.get("data", document.get("rows"))
        if all(isinstance(row, list) for row in rows):
            index = document.get("index")
            if isinstance(index, list) and len(index) == len(rows) and any(isinstance(label, str) for label in index):
                return _as_records(
                    ["index", *document["columns"]], [[at, *row] for at, row in zip(index, rows, strict=True)]
                )
            return _as_records(document["columns"], rows)
    if lists := dict(_lists_of_records(document)):
        if key is not None and key not in lists:
            raise InputError(
                _("There is no list of records under {key}. {hint}", key=repr(key), hint=suggestion(key, lists))
            )
        chosen = key or max(lists, key=lambda name: (len(lists[name]) * len(lists[name][0]), name == "data"))
        others = [name for name in lists if name != chosen]
        layout.key, layout.other_keys = chosen, others
        more = " " + _("For {examples}, set --sheet.", examples=examples(others)) if others else ""
        layout.notes.append(_("Read the records under {name}.", name=repr(chosen)) + more)
        return lists[chosen]
    values = list(document.values())
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if all(label.isdigit() for label in values[0]) and not all(name.isdigit() for name in document):
            labels = dict.fromkeys(label for value in values for label in value)
            return [{name: column.get(label) for name, column in document.items()} for label in labels]
        kinds = [{isinstance(cell, str) for cell in value.values() if cell is not None} for value in values]
        if all(len(kind) == 1 for kind in kinds) and len(set().union(*kinds)) > 1:
            layout.notes.append(_("Each top-level key is a column; the rows' names are in the column 'index'."))
            labels = dict.fromkeys(label for value in values for label in value)
            return [{"index": at, **{name: column.get(at) for name, column in document.items()}} for at in labels]
        layout.notes.append(_("Each top-level key is a row; the keys are in the column 'key'."))
        return [{"key" if "key" not in record else "": name, **record} for name, record in document.items()]
    if any(isinstance(value, list) for value in values):
        raise InputError(_(NO_TABLE))
    return [document]


def _as_records(header: list[Any], rows: list[list[Any]]) -> list[dict[str, Any]]:
    """Return rows as records with the header's names."""
    if not all(isinstance(name, str) for name in header):
        raise InputError(_("It is a JSON list of lists, but its first row does not name the columns."))
    if ragged := next((at for at, row in enumerate(rows, 1) if len(row) != len(header)), None):
        raise InputError(
            _(
                "Row {ragged} does not have the {header} cells of the header.",
                ragged=numeral(ragged),
                header=len(header),
            )
        )
    names = distinct_names(header)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _lists_of_records(document: dict[str, Any], above: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Yield each list of objects in the document, with its dotted key."""
    for name, value in document.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield above + name, value
        elif isinstance(value, dict):
            yield from _lists_of_records(value, f"{above}{name}.")
