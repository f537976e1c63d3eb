"""`vet`: readiness as a function."""

from __future__ import annotations

from collections.abc import Hashable
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from datavet.learners.running import SCIKIT_LEARN
from datavet.system.garbage import collecting_seldom

if TYPE_CHECKING:
    from datavet.python.inputs import Keys
    from datavet.python.result import Result


def vet(
    data: Any,
    /,
    target: Hashable | None = None,
    *,
    task: Literal["classification", "regression"] | None = None,
    goal: str | None = None,
    group: Hashable | None = None,
    time: Hashable | None = None,
    test: Any = None,
    related: Any = None,
    as_of: Hashable | None = None,
    horizon: str | int | None = None,
    accept: Keys = None,
    refuse: Keys = None,
    choices: str | PathLike[str] | None = None,
    language: Literal["en", "pt-BR"] = "en",
    out: str | PathLike[str] | None = None,
    model: str | None = None,
    max_cost: float | None = None,
    fresh: bool = False,
    sheet: str | int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    header_line: int | None = None,
    table: str | None = None,
    query: str | None = None,
    fail_on: Literal["high", "medium", "low"] | None = None,
) -> Result:
    """Find a table's faults, fix those that its values prove, and with a `target` make its features.

    Parameters
    ----------
    data : pandas or Polars frame, Arrow table, path or postgresql:// address
        The table. It is never changed.
    target : column label, optional
        The column to predict. With none, the table is only cleaned.
    task : "classification" or "regression", optional
        By default, the target's values decide.
    goal : str, optional
        What the prediction is for, in your words. Only the agents read it.
    group : column label, optional
        Keep rows that share its value on one side of the split, or with a time, in one series.
    time : column label, optional
        Test on the latest rows by this column, and check the series.
    test : frame, path or address, optional
        Your own test table. It may lack the target.
    related : path, list of paths, or dict of frames, optional
        Further tables: a folder, a workbook, a database, files, or frames by name. Their keys and links are found.
    as_of : column label, optional
        The column with the moment of each row's prediction. By default, it is `time`.
    horizon : str or int, optional
        How long after that moment a row's target is known: a span such as "7d", or a number of steps.
    accept : str or list of str, optional
        The keys of offers to take, such as "duplicate_rows", or "all".
    refuse : str or list of str, optional
        The keys of findings to leave as they are.
    choices : path, optional
        A choices.yaml, such as an earlier run wrote.
    language : "en" or "pt-BR"
        The language of the report, the findings and the agents' prose.
    out : path, optional
        A new folder, to which the run's files are written at once. `Result.save` does that later.
    model : str, optional
        The model for all agents, such as "ollama:qwen3:8b". With none named anywhere, rules decide.
    max_cost : float, optional
        Stop before the run costs more than this, in US dollars.
    fresh : bool
        Do not continue from the steps of an agent that was interrupted.
    sheet : str or int, optional
        The workbook's sheet, or the JSON key that holds the records.
    separator : str, optional
        The character between cells, or "tab".
    encoding : str, optional
        The text encoding, such as "cp1252".
    decimal : "." or ",", optional
        The decimal mark, for numbers such as 1.234.
    date_order : "dmy", "mdy" or "ymd", optional
        For dates such as 03/04/24.
    header_line : int, optional
        The header's line, from 1, or 0 if there is no header.
    table : str, optional
        The table or view to read, if `data` is a database. For a frame, its name among the related tables.
    query : str, optional
        A SELECT whose rows are read, if `data` is a database.
    fail_on : "high", "medium" or "low", optional
        Raise `DatavetError`, after writing any `out`, if a finding of this severity or above is open.

    Returns
    -------
    Result

    Raises
    ------
    InputError
        If the table cannot be read, or an option does not fit it. The message names the cause.

    Examples
    --------
    >>> import pandas as pd
    >>> import datavet
    >>> parcels = pd.DataFrame({"weight": ["2 kg", "500 g", "1.5 kg", "3 kg"], "stops": [1, 3, 3, 2]})
    >>> datavet.vet(parcels).clean["weight"].tolist()
    [2.0, 0.5, 1.5, 3.0]
    """
    arguments = dict(locals())
    if target is not None:
        SCIKIT_LEARN.warm_up()
    # The worker imports scikit-learn while this process imports the rest.
    with collecting_seldom():
        from datavet.python.vet_call import run_vet

    return run_vet(arguments)
