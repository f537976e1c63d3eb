"""Data frames of pandas, Polars and Arrow: reading them as text cells, and giving results their types back."""

import hashlib
import re
from collections.abc import Hashable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from datavet.db.database import Database, database
from datavet.db.names import distinct_names
from datavet.db.types import EXACT_IN_A_FLOAT
from datavet.errors import InputError
from datavet.tables.cells import Cells
from datavet.tables.readers.relation import Leaf, cells_from_leaves, columns_of, leaves_of
from datavet.tables.stored import Input, text_table

Series = Any
"""A pandas column of any type."""
NUMBERS = ("integer", "integer-na", "floating", "mixed-integer-float", "decimal")
"""What pandas infers for a column of Python's numbers."""
OPAQUE = (bytes, bytearray, memoryview, list, tuple, set, frozenset, dict, np.ndarray, UUID, complex, pd.Interval)


def as_pandas(table: Any) -> pd.DataFrame:
    """Return a pandas frame as it is, and a Polars frame or an Arrow table as one."""
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, pd.Series) or not hasattr(table, "__arrow_c_stream__"):
        remedy = " Call .collect() first." if hasattr(table, "collect") else ""
        raise InputError(
            f"Give a pandas or Polars frame, an Arrow table or a path, not {type(table).__name__}.{remedy}"
        )
    # Arrow has no type for Polars' integers of 128 bits, or for its Python objects.
    columns = table.get_columns() if hasattr(table, "get_columns") else ()
    foreign = [column for column in columns if re.search(r"\b(?:U?Int128|Object)\b", str(column.dtype))]
    if foreign:
        table = table.with_columns(column.is_null() for column in foreign)
    arrow = table.to_arrow() if hasattr(table, "to_arrow") else pa.table(table)
    frame: pd.DataFrame = arrow.to_pandas(types_mapper=_nullable)
    for column in foreign:
        frame[column.name] = pd.Series(column.to_list(), dtype=object)
    return frame


def _nullable(kind: pa.DataType) -> Any:
    """Return the pandas type in which an Arrow column loses nothing, or None where the default one does."""
    if pa.types.is_integer(kind):
        return types.pandas_dtype(str(kind).replace("uint", "UInt").replace("int", "Int"))
    if pa.types.is_boolean(kind):
        return pd.BooleanDtype()
    return pd.ArrowDtype(kind) if pa.types.is_nested(kind) else None


def header_of(label: Hashable) -> str:
    """Return a column's label as text. The levels of a tuple are joined by spaces."""
    return _text(" ".join(map(str, label)) if isinstance(label, tuple) else str(label))


def names_of(frame: pd.DataFrame) -> list[str]:
    """Return the names under which a frame's columns are read."""
    return distinct_names([header_of(column) for column in frame.columns])


def frame_cells(db: Database, frame: pd.DataFrame) -> Cells:
    """Return the description of the frame's rows, which are loaded as the view `cells`. Its index is not read."""
    if not len(frame):
        raise InputError("The frame has no rows.")
    if not frame.shape[1]:
        raise InputError("The frame has no columns.")
    arrow = pa.table({f"c{at}": _array(column) for at, (__, column) in enumerate(frame.items())})
    db.connection.register("given", arrow)
    leaves: list[Leaf] = []
    for (label, column), (sql, kind) in zip(frame.items(), columns_of(db, "given").items(), strict=True):
        if kind.id == "varchar":
            leaves.append(Leaf(header_of(label), sql, _holds_numbers(column), _is_opaque(column)))
        else:
            leaves += leaves_of(db, header_of(label), sql, kind, arrow[sql].type)
    cells = cells_from_leaves(db, "given", leaves)
    db.connection.unregister("given")
    return cells


def as_arrow(frame: pd.DataFrame) -> Any:
    """Return the frame as an Arrow table that Parquet can hold, whatever its labels and its objects are."""
    return pa.table([_array(column) for __, column in frame.items()], names=names_of(frame))


def read_frame(frame: pd.DataFrame, name: str) -> Input:
    with database() as db:
        text = text_table(db, frame_cells(db, frame))
    return Input(name=name, sha256=hashlib.sha256(text.model_dump_json().encode()).hexdigest(), text=text)


def _array(column: Series) -> Any:
    """Return a column for DuckDB. A duration is given in seconds, a period as its first moment, and bytes in hex."""
    kind = column.dtype
    if isinstance(kind, pd.CategoricalDtype):
        labels = pd.Series(kind.categories)
        labels = labels.convert_dtypes() if labels.dtype.kind == "f" else labels
        return _array(labels).take(pa.array(column.cat.codes, mask=column.isna().to_numpy()))
    if isinstance(kind, pd.SparseDtype):
        return _array(column.sparse.to_dense())
    if isinstance(kind, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif kind.kind == "m":
        column = column.dt.total_seconds()
    elif kind == "float16":
        column = column.astype("float32")
    elif _is_decimal(kind):
        return _texts(column)
    elif types.is_object_dtype(kind) and _fits_floats(column):
        column = column.astype("Float64")
    elif types.is_object_dtype(kind) and types.infer_dtype(column) == "bytes":
        column = column.map(bytes.hex, na_action="ignore").astype("string")
    elif types.is_object_dtype(kind) or kind.kind in "cS" or isinstance(kind, pd.IntervalDtype):
        return _texts(column)
    try:
        return pa.array(column)
    except UnicodeEncodeError:
        return _texts(column)


def _texts(column: Series) -> Any:
    """Return a column of any Python objects as Arrow text."""
    values = column.to_numpy(dtype=object)
    if types.infer_dtype(values) == "string":
        with suppress(UnicodeEncodeError):
            return pa.array(values, pa.large_string(), from_pandas=True)
    cells = [None if is_missing else _text(value) for value, is_missing in zip(values, pd.isna(values), strict=True)]
    return pa.array(cells, pa.large_string())


def _text(value: object) -> str:
    """Return a value with all its digits. Bytes and halves of characters that are not valid text are escaped."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Decimal):
        return re.sub(r"(\.[0-9]+?)0+$", r"\1", f"{value:f}")
    return str(value).encode(errors="backslashreplace").decode()


def _is_decimal(kind: Any) -> bool:
    return isinstance(kind, pd.ArrowDtype) and pa.types.is_decimal(kind.pyarrow_dtype)


def _fits_floats(column: Series) -> bool:
    """Whether a column of Python objects has floats, and nothing that a float cannot hold."""
    inferred = types.infer_dtype(column)
    if inferred == "mixed-integer-float":
        return all(isinstance(value, float) or abs(value) <= EXACT_IN_A_FLOAT for value in column.dropna())
    return inferred == "floating"


def _values(column: Series) -> Series:
    return column.cat.categories.to_series() if isinstance(column.dtype, pd.CategoricalDtype) else column


def _holds_numbers(column: Series) -> bool:
    values = _values(column)
    return _is_decimal(values.dtype) or types.infer_dtype(values) in NUMBERS


def _is_opaque(column: Series) -> bool:
    """Whether the column's objects are no numbers or dates, though the text of `(1, 25)` may look like one."""
    values = _values(column).dropna()
    return values.dtype.kind != "S" and len(values) > 0 and all(isinstance(value, OPAQUE) for value in values)


def in_type_of(original: Series, repaired: Series) -> Series:
    """Return a repaired column in the type that it was given in, as far as that holds its values."""
    kind = original.dtype
    if isinstance(kind, pd.CategoricalDtype):
        values = in_type_of(pd.Series(kind.categories), repaired)
        seen, merged = pd.Index(values.dropna().unique()), set(original.dropna()) - set(values.dropna())
        if values.dtype.kind != kind.categories.dtype.kind and not seen.isin(kind.categories).all():
            return values
        kept = kind.categories[~kind.categories.isin(merged)]
        return values.astype(pd.CategoricalDtype(kept.append(seen[~seen.isin(kept)]), kind.ordered))
    if has_zone(original) and repaired.dtype.kind == "M":
        instants = repaired.dt.tz_localize("UTC").dt.tz_convert(original.dt.tz).astype(kind)
        if not original.index.equals(repaired.index):
            return instants
        # The stored table has microseconds, so a time that was not repaired takes its nanoseconds from the frame.
        is_same = (original - instants).abs() < pd.Timedelta(microseconds=1)
        return instants.mask(is_same.fillna(False).to_numpy(dtype=bool), original.array)
    if isinstance(kind, pd.PeriodDtype) and repaired.dtype.kind == "M":
        return repaired.dt.to_period(kind.freq)
    if kind.kind == "m" and types.is_numeric_dtype(repaired):
        return pd.to_timedelta(repaired.astype(float), unit="s").astype(kind)
    if _holds_numbers(original) and (_family(original) == "text" or _family(repaired) == "text"):
        return _exact_numbers(original, repaired)
    if types.is_object_dtype(kind) and _family(repaired) == "text" and not _is_plain_text(original):
        given = dict(zip(_array(original).to_pylist(), original, strict=True))
        return _objects([given.get(cell, cell) if pd.notna(cell) else None for cell in repaired], repaired)
    if _family(original) == _family(repaired):
        candidates: list[Any] = [kind]
        if types.is_integer_dtype(kind) and not isinstance(kind, pd.ArrowDtype):
            candidates.append(kind.name.replace("uint", "UInt").replace("int", "Int"))
        for candidate in candidates:
            with suppress(TypeError, ValueError, OverflowError):
                converted = repaired.astype(candidate)
                if converted.isna().equals(repaired.isna()) and (kind.kind == "f" or (converted == repaired).all()):
                    return converted
    return repaired


def has_zone(column: Series) -> bool:
    """Whether the column's type holds a time zone."""
    values = _values(column)
    return (
        values.dtype.kind == "M"
        and getattr(getattr(values.dtype, "pyarrow_dtype", values.dtype), "tz", None) is not None
    )


def _exact_numbers(original: Series, repaired: Series) -> Series:
    """Return a repaired column as the frame's decimals, integers or floats, by way of no type that loses digits."""
    given = {Decimal(_text(value)): value for value in original.dropna()}
    try:
        numbers = [None if pd.isna(cell) else Decimal(str(cell)) for cell in repaired]
    except InvalidOperation:
        return repaired
    has_decimals = any(isinstance(value, Decimal) for value in given.values())

    def as_given(number: Decimal) -> object:
        if number in given or has_decimals:
            return given.get(number, number)
        return int(number) if number.is_finite() and number == number.to_integral_value() else float(number)

    values = _objects([None if number is None else as_given(number) for number in numbers], repaired)
    kind = original.dtype
    if isinstance(kind, np.dtype) and kind.kind in "iu" and values.hasnans:
        kind = types.pandas_dtype(kind.name.replace("uint", "UInt").replace("int", "Int"))
    with suppress(TypeError, ValueError, OverflowError):
        converted = values.astype(kind)
        if converted.dropna().tolist() == values.dropna().tolist():
            return converted
    return values


def _objects(values: list[Any], like: Series) -> Series:
    return pd.Series(values, like.index, object, like.name)


def _is_plain_text(column: Series) -> bool:
    """Whether a column of objects holds only strings, all of which are read as they are."""
    return types.infer_dtype(column) == "string" and not re.search("[\ud800-\udfff]", "".join(column.dropna()))


def _family(column: Series) -> str:
    return {"i": "number", "u": "number", "f": "number", "M": "date", "b": "boolean"}.get(column.dtype.kind, "text")
