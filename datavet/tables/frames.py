"""Data frames of pandas, Polars and Arrow: reading them as text cells, and giving results their types back."""

import hashlib
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
from pandas.api import types

from datavet.db.database import Database, database
from datavet.db.names import distinct_names
from datavet.errors import InputError
from datavet.tables.cells import Cells
from datavet.tables.readers.parquet import cells_from_relation
from datavet.tables.stored import Input, text_table

Series = Any
"""A pandas column of any type."""


def as_pandas(table: Any) -> pd.DataFrame:
    """Return a pandas frame as it is, and a Polars frame or an Arrow table as one."""
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, pd.Series) or not hasattr(table, "__arrow_c_stream__"):
        remedy = " Call .collect() first." if hasattr(table, "collect") else ""
        raise InputError(
            f"Give a pandas or Polars frame, an Arrow table or a path, not {type(table).__name__}.{remedy}"
        )
    arrow = table.to_arrow() if hasattr(table, "to_arrow") else pa.table(table)
    frame: pd.DataFrame = arrow.to_pandas(types_mapper=_nullable)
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
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def names_of(frame: pd.DataFrame) -> list[str]:
    """Return the names under which a frame's columns are read."""
    return distinct_names([header_of(each) for each in frame.columns])


def frame_cells(db: Database, frame: pd.DataFrame) -> Cells:
    """Return the description of the frame's rows, which are loaded as the view `cells`. Its index is not read."""
    if not len(frame):
        raise InputError("The frame has no rows.")
    if not frame.shape[1]:
        raise InputError("The frame has no columns.")
    db.connection.register("given", pa.table({f"c{at}": _array(each) for at, (__, each) in enumerate(frame.items())}))
    cells = cells_from_relation(db, "given", [header_of(each) for each in frame.columns])
    db.connection.unregister("given")
    return cells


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
    elif types.is_object_dtype(kind) and types.infer_dtype(column) in ("floating", "mixed-integer-float"):
        column = column.astype("Float64")
    elif types.is_object_dtype(kind) and types.infer_dtype(column) == "bytes":
        column = column.map(bytes.hex, na_action="ignore").astype("string")
    elif types.is_object_dtype(kind) or kind.kind in "cS" or isinstance(kind, pd.IntervalDtype):
        column = column.astype("string")
    return pa.array(column)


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
    if isinstance(kind, pd.DatetimeTZDtype) and repaired.dtype.kind == "M":
        return repaired.dt.tz_localize("UTC").astype(kind)
    if isinstance(kind, pd.PeriodDtype) and repaired.dtype.kind == "M":
        return repaired.dt.to_period(kind.freq)
    if kind.kind == "m" and types.is_numeric_dtype(repaired):
        return pd.to_timedelta(repaired.astype(float), unit="s").astype(kind)
    if _family(original) == _family(repaired):
        is_whole = types.is_integer_dtype(kind) and not isinstance(kind, pd.ArrowDtype)
        for each in (kind, *[kind.name.replace("uint", "UInt").replace("int", "Int")] * is_whole):
            with suppress(TypeError, ValueError, OverflowError):
                converted = repaired.astype(each)
                if converted.isna().equals(repaired.isna()) and (kind.kind == "f" or (converted == repaired).all()):
                    return converted
    return repaired


def _family(column: Series) -> str:
    return {"i": "number", "u": "number", "f": "number", "M": "date", "b": "boolean"}.get(column.dtype.kind, "text")
