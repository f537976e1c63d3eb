"""`datavet export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from datavet_cli.console.terminal import inert, results
from datavet_cli.options import Verbose


def export(
    readiness_dir: Annotated[Path, Argument(metavar="READINESS_DIR", help="The folder of a readiness run.")],
    out: Annotated[Path, Option(metavar="FILE.sql", help="Where to write the SELECT.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")] = False,
    verbose: Verbose = False,
) -> None:
    """Write a run's repairs as one SELECT, for DuckDB and dbt."""
    from datavet.errors import InputError
    from datavet.recipes.export import export_sql, left_out
    from datavet.recipes.recipe import read_recipe
    from datavet.storage.files import replacing
    from datavet.storage.permissions import restrict
    from datavet.storage.run_folders import check_file

    if out.suffix.lower() != ".sql":
        raise InputError(f"--out must end in .sql, and {out.name!r} does not.")
    recipe = read_recipe(readiness_dir)
    sql = export_sql(recipe)
    check_file(out, overwrite, [])
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as draft:
        draft.touch()
        restrict(draft, [readiness_dir], out)
        draft.write_text(sql, encoding="utf-8", newline="")
    results.print(inert(f"Wrote {out}. It reads a table named raw, whose columns are the file's, as text."))
    for sentence in left_out(recipe):
        results.print(inert(sentence))
