"""A notebook that reproduces every confirmatory number. It carries its own copy of the statistics."""

import inspect
import re
from pathlib import Path
from pprint import pformat

import nbformat
from nbformat import v4

from datavet.reports.markdown import escaped
from datavet.research.confirmation import Confirmed, cases_column, gate_of, rows_column
from datavet.research.statistics import (
    assumptions,
    dependence,
    design,
    effects,
    estimation,
    follow_up,
    generalised_mixed,
    holm,
    imputation,
    linear_mixed,
    matrix,
    mixed,
    models,
    pooling,
    random_effects,
    uncertainty,
    whitening,
)
from datavet.storage.blobs import Blob, store_text

STATISTICS = (
    *(design, matrix, whitening, models, random_effects, linear_mixed, generalised_mixed, mixed, dependence),
    *(uncertainty, effects, assumptions, follow_up, imputation, pooling, estimation, holm),
)
DATA_FILE = "analysis_data.parquet"
OPENING = f"""# The confirmatory analysis

This needs duckdb, pandas, scipy and statsmodels, and no model. `{DATA_FILE}` holds the columns that were
tested, and for each hypothesis a column that marks the rows that its test was given."""
LOADING = """from dataclasses import asdict
from pathlib import Path

import duckdb

folder = Path() if Path({file!r}).exists() else Path({folder!r})
data = duckdb.connect().read_parquet(str(folder / {file!r})).df()
estimates = {{}}


def _(message, **values):
    return message.format(**values)"""
CORRECTING = """primary, before_primary, gate = {primary}, {before}, {gate}
others, earlier_p_values = {others}, {earlier}
picked_among = {picked_among}

p_values = {{name: min(1, fit.adjusted.p * picked_among[name]) for name, fit in estimates.items() if fit.adjusted}}
corrected = holm_correction({{name: p_values[name] for name in primary}}, before_primary)
gate = max([gate, *corrected.values()])
corrected |= holm_correction({{name: p_values[name] for name in others}}, earlier_p_values, gate)
results = [
    {{"id": name, "n": fit.n, **vars(fit.adjusted), "p_adjusted": corrected.get(name),
     "crude_estimate": fit.crude and fit.crude.estimate,
     "within": fit.slopes and vars(fit.slopes.within), "between": fit.slopes and vars(fit.slopes.between),
     "dropout": fit.dropout and asdict(fit.dropout),
     "sensitivity": {{method: vars(other.effect) for method, other in fit.sensitivity.items()}}}}
    for name, fit in estimates.items() if fit.adjusted
]
for result in results:
    print(result)"""


def notebook_files(confirmed: Confirmed, folder: Path) -> dict[str, Blob]:
    """Return the notebook and its data, by file name. `folder` is where the run will put them."""
    return {"analysis.ipynb": store_text(".ipynb", _notebook(confirmed, folder)), DATA_FILE: confirmed.data}


def _notebook(confirmed: Confirmed, folder: Path) -> str:
    sources = (
        re.sub(r"(?m)^from datavet\S* import (?:\([^)]*\)|.*)\n", "", inspect.getsource(statistic))
        for statistic in STATISTICS
    )
    cells = [
        v4.new_markdown_cell(OPENING),
        v4.new_code_cell(LOADING.format(file=DATA_FILE, folder=str(folder.absolute()))),
    ]
    cells += [v4.new_markdown_cell("## The statistics"), *(v4.new_code_cell(source.strip()) for source in sources)]
    for number, result in enumerate(confirmed.results, 1):
        cells.append(
            v4.new_markdown_cell(f"## {result.id}\n\n{escaped(result.planned.objection or result.planned.in_words())}")
        )
        if not result.planned.objection:
            rows = f"data[data[{rows_column(number)!r}]]"
            if frequency := result.planned.test.frequency:
                rows += f".assign(**{{{frequency!r}: data[{cases_column(number)!r}]}})"
            fit = f"estimates[{result.id!r}] = estimate({rows}, test)\nestimates[{result.id!r}]"
            cells.append(v4.new_code_cell(f"test = {pformat(result.planned.test)}\n{fit}"))
    cells += [
        v4.new_markdown_cell("## Holm's correction, over these and the file's earlier tests"),
        v4.new_code_cell(_correcting(confirmed)),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return str(nbformat.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})))


def _correcting(confirmed: Confirmed) -> str:
    """Return the code that corrects the p-values. Its gate is 1 if a primary hypothesis failed for more than its p."""
    claims = {result.planned.key: result.id for result in confirmed.results if result.p_adjusted is not None}
    first = [result for result in confirmed.results if result.planned.hypothesis.primary]
    primary = [result.id for result in first if claims.pop(result.planned.key, None)]
    return CORRECTING.format(
        primary=primary,
        picked_among={result.id: result.planned.picked_among for result in confirmed.results},
        before=list(confirmed.before_primary),
        gate=int(any(gate_of(result) == 1 for result in first)),
        others=list(claims.values()),
        earlier=list(confirmed.earlier_p_values),
    )
