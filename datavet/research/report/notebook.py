"""A notebook that reproduces every confirmatory number. It carries its own copy of the statistics."""

import inspect
import re
from pathlib import Path
from pprint import pformat

import nbformat
from nbformat import v4

from datavet.reports.markdown import escaped
from datavet.research.confirmation import Confirmed, rows_column
from datavet.research.statistics import dependence, design, estimation, holm
from datavet.storage.blobs import Blob, store_text

DATA_FILE = "analysis_data.parquet"
OPENING = f"""# The confirmatory analysis

This needs duckdb, pandas, scipy and statsmodels, and no model. `{DATA_FILE}` holds the columns that were
tested, and for each hypothesis a column that marks the rows that its test was given."""
LOADING = """from pathlib import Path

import duckdb

folder = Path() if Path({file!r}).exists() else Path({folder!r})
data = duckdb.connect().read_parquet(str(folder / {file!r})).df()
estimates = {{}}"""
CORRECTING = """earlier_p_values = {earlier}
different_tests = {different}

p_values = [estimates[name].adjusted.p for name in different_tests]
corrected = dict(zip(different_tests, holm_correction([*p_values, *earlier_p_values])))
results = [
    {{"id": name, "n": estimates[name].n, **vars(estimates[name].adjusted), "p_adjusted": p,
     "crude_estimate": estimates[name].crude.estimate}}
    for name, p in corrected.items()
]
for each in results:
    print(each)"""


def notebook_files(confirmed: Confirmed, folder: Path) -> dict[str, Blob]:
    """Return the notebook and its data, by file name. `folder` is where the run will put them."""
    return {"analysis.ipynb": store_text(".ipynb", _notebook(confirmed, folder)), DATA_FILE: confirmed.data}


def _notebook(confirmed: Confirmed, folder: Path) -> str:
    sources = (
        re.sub(r"(?m)^from datavet.*\n", "", inspect.getsource(each)) for each in (design, dependence, estimation, holm)
    )
    cells = [
        v4.new_markdown_cell(OPENING),
        v4.new_code_cell(LOADING.format(file=DATA_FILE, folder=str(folder.absolute()))),
    ]
    cells += [v4.new_markdown_cell("## The statistics"), *(v4.new_code_cell(each.strip()) for each in sources)]
    for number, each in enumerate(confirmed.results, 1):
        cells.append(
            v4.new_markdown_cell(f"## {each.id}\n\n{escaped(each.planned.objection or each.planned.in_words())}")
        )
        if not each.planned.objection:
            fit = (
                f"estimates[{each.id!r}] = estimate(data[data[{rows_column(number)!r}]], test)\nestimates[{each.id!r}]"
            )
            cells.append(v4.new_code_cell(f"test = {pformat(each.planned.test)}\n{fit}"))
    different = {each.planned.key: each.id for each in confirmed.results if each.found.adjusted}
    correcting = CORRECTING.format(earlier=list(confirmed.earlier_p_values), different=list(different.values()))
    cells += [
        v4.new_markdown_cell("## Holm's correction, over these and the file's earlier tests"),
        v4.new_code_cell(correcting),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return str(nbformat.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})))
