"""The functions that the host calls inside the sandbox. Each takes the code's variables, and returns plain JSON."""

import math
import re
import runpy
import sys
import warnings
from collections.abc import Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from typing import Any

Variables = dict[str, Any]


class Tables(Mapping[str, Any]):
    """Each table becomes a DataFrame when it is first asked for."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._loaded: dict[str, Any] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(name for (name,) in self._connection.execute("SHOW TABLES").fetchall()))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> Any:
        if name not in self._loaded:
            known, plain = set(map(str.lower, self)), name.removeprefix("raw.")
            if name.lower() not in known and plain.lower() not in known:
                raise KeyError(f"{name}. The tables are {self!r}")
            table = _quoted(name) if name.lower() in known else f"raw.{_quoted(plain)}"
            self._loaded[name] = self._connection.execute(f"FROM {table}").df()
        return self._loaded[name]

    def __repr__(self) -> str:
        return repr(list(self))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def open_tables(variables: Variables, catalog: str, memory_mb: int) -> None:
    """Attach the catalog, and define `tables`, `sql`, `pd` and `np` for the model's code."""
    import duckdb
    import numpy as np
    import pandas as pd

    warnings.simplefilter("ignore", FutureWarning)
    pd.set_option("display.width", 250, "display.max_columns", 60, "display.max_colwidth", 100)
    pd.set_option("display.precision", 10)
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "threads": 2,
            "memory_limit": f"{memory_mb // 2}MB",
        }
    )
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    connection.execute(f"ATTACH '{catalog}' AS inputs (READ_ONLY); SET search_path = 'memory.main,inputs.main'")
    if connection.execute("FROM duckdb_schemas() WHERE schema_name = 'raw'").fetchall():
        connection.execute("SET search_path = 'memory.main,inputs.main,inputs.raw'")

    def sql(query: str) -> Any:
        """Return a query's result. A DataFrame counts as a table, unless a table has its name."""
        words = set(re.findall(r"\w+", query)) - set(Tables(connection))
        frames = [name for name in words if isinstance(variables.get(name), pd.DataFrame)]
        for name in frames:
            connection.register(name, variables[name])
        try:
            return connection.execute(query).df()
        finally:
            for name in frames:
                connection.unregister(name)

    variables.update(display=print, pd=pd, np=np, sql=sql, tables=Tables(connection), __connection__=connection)


def add_table(variables: Variables, name: str, file: str) -> None:
    variables["__connection__"].execute(f"CREATE OR REPLACE TABLE memory.{_quoted(name)} AS FROM '{file}'")
    variables["tables"]._loaded.pop(name, None)


def run_script(variables: Variables, file: str, arguments: list[str]) -> None:
    """Run a skill's script as `__main__`, with `sql` and `tables` defined."""
    sys.argv = [file, *arguments]
    shared: Variables = {name: variables[name] for name in ("sql", "tables") if name in variables}
    try:
        runpy.run_path(file, shared, "__main__")
    except SystemExit as ending:
        if ending.code:
            raise


def table_of(variables: Variables, name: str, most_cells: int) -> dict[str, Any]:
    """Return the columns and rows of a DataFrame, Series or scalar. A named index becomes columns."""
    import pandas as pd

    if name not in variables:
        frames = [key for key, value in variables.items() if isinstance(value, pd.DataFrame | pd.Series)]
        raise NameError(f"There is no variable {name!r}. DataFrames: {', '.join(frames) or 'none'}.")
    value = variables[name]
    if isinstance(value, pd.Series):
        value = value.to_frame(name if value.name is None else value.name)
    elif pd.api.types.is_scalar(value):
        value = pd.DataFrame({name: [value]})
    elif not isinstance(value, pd.DataFrame):
        raise TypeError(f"{name} is a {type(value).__name__}. Make it a DataFrame.")
    if labels := [level for level in value.index.names if level is not None and level not in value.columns]:
        value = value.reset_index(labels)
    if value.size > most_cells:
        raise ValueError(f"{name} has {value.size:,} cells, and at most {most_cells:,} can leave the sandbox.")
    columns = [value.iloc[:, at] for at in range(value.shape[1])]
    return {
        "columns": [" ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label) for label in value],
        "kinds": [column.dtype.kind for column in columns],
        "rows": [list(row) for row in zip(*map(_json_values, columns), strict=True)],
    }


def _json_values(column: Any) -> list[Any]:
    """Return a column's values for JSON. Timestamps that are all at midnight become dates."""
    present = column.dropna()
    if column.dtype.kind == "M" and column.dt.tz is None and (present == present.dt.normalize()).all():
        column = column.dt.date
    return [None if absent else _json_value(cell) for cell, absent in zip(column.tolist(), column.isna(), strict=True)]


def _json_value(value: Any) -> Any:
    if isinstance(value, date | time):
        return str(value)
    if isinstance(value, bytes):
        return value.hex()
    if getattr(value, "shape", None) == ():
        value = value.item()
    if isinstance(value, Decimal):
        value = float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if isinstance(value, int | str) else str(value)
