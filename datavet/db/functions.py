"""Columns that Python computes, a batch of rows at a time, inside a query."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datavet.db.contents import digest
from datavet.db.frame import Column, Frame, computed
from datavet.db.types import SQL_TYPES


def python_columns(
    frame: Frame,
    function: Callable[..., NDArray[np.float64]],
    width: int,
    inputs: Sequence[Column],
    fitted: Iterable[NDArray[Any]],
) -> list[Column]:
    """Return the `width` columns of the matrix that `function` makes of the inputs' Arrow arrays.

    It must give a finite number for every row, from that row alone. `fitted` must hold all else that it reads,
    since the function is named after those values, and results are remembered by that name.
    """
    import pyarrow as pa

    key = digest(function.__qualname__, *(f"{array.shape} {sha256(array.tobytes()).hexdigest()}" for array in fitted))
    name, types = f"python_{key[:24]}", [SQL_TYPES[column.type] for column in inputs]

    @wraps(function)
    def lists(*arrays: Any) -> Any:
        numbers = function(*arrays).ravel()
        return pa.ListArray.from_arrays(np.arange(0, len(numbers) + 1, width, dtype=np.int32), numbers)

    def register() -> object:
        frame.db.connection.create_function(name, lists, types, "DOUBLE[]", type="arrow", null_handling="special")  # type: ignore[call-overload]
        # The database outlives this connection, and does not keep the function alive.
        return lists

    frame.db.remembered(name, register)
    arguments = ", ".join(f"{column}::{kind}" for column, kind in zip(inputs, types, strict=True))
    row = computed(f"{name}({arguments})", "text", *inputs)
    return [computed(f"{row}[{at}]", "float", row, never_null=True) for at in range(1, width + 1)]
