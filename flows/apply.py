"""The apply flow."""

from functools import partial
from pathlib import Path
from typing import Annotated

from prefect import flow
from pydantic import Field

from datavet.recipes.apply import ExpectationsBroken, Replayed, output_suffix, recipe_files
from datavet.recipes.later_table import reading_options
from datavet.recipes.recipe import read_recipe
from datavet.storage.run_folders import RunRecord, check_file, default_folder, publish_file
from datavet.tables.options import read_options
from datavet.tables.stored import source_file
from datavet.text.formatting import counted
from datavet.text.translation import _
from flows.parameters import AnyPath, DatabaseTable, DateOrder, Decimal, Encoding, HeaderLine, Query, Separator, Sheet
from tasks import artifacts, tables
from tasks import recipes as tasks
from tasks.results import RunResult, conclude
from tasks.run_context import is_deployed, own_place, shown_in_prefect, tracked, writing_to
from tasks.run_names import run_name


class ApplyRun(RunResult, Replayed):
    """`out` is the file that was written."""

    @property
    def folder(self) -> Path:
        return self.out.parent

    @property
    def summary(self) -> str:
        total = len(self.validation.checks)
        return _(
            "Wrote {rows} to {path}. {passed} of {total} checks pass.",
            rows=counted(self.rows, "row"),
            path=self.out,
            passed=total - len(self.validation.failed),
            total=total,
        )


@flow(name="apply", flow_run_name=run_name("file"), persist_result=False)
@shown_in_prefect
def apply(
    readiness_dir: Annotated[AnyPath, Field(description="The folder of a readiness run.")],
    file: Annotated[AnyPath, Field(description="A new table with the same columns. The target may be absent.")],
    out: Annotated[
        AnyPath | None, Field(description="The .parquet or .csv file to write. By default, one under artifacts/.")
    ] = None,
    overwrite: Annotated[bool, Field(description="Replace the output if it exists.")] = False,
    sheet: Sheet = None,
    separator: Separator = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    header_line: HeaderLine = None,
    table: DatabaseTable = None,
    query: Query = None,
) -> ApplyRun:
    """Prepare a new file with a recipe. The run fails, after writing the output, if the file has drifted."""
    with tracked() as run_id:
        recipe, suite = map(source_file, recipe_files(Path(readiness_dir)))
        location = tables.location_of(file)
        target = Path(out) if out else default_folder("apply", location.stem, run_id) / "features.parquet"
        target = own_place(target.parent) / target.name if out and not overwrite else target
        has_own_folder = not out or target != Path(out)
        options = read_options(sheet, separator, encoding, decimal, date_order, header_line, table, query)
        record, known = RunRecord("apply", run_id), read_recipe(recipe.path)
        with writing_to(target, run_id, is_shared=not has_own_folder):
            check_file(target, overwrite, [location] if isinstance(location, Path) and location.exists() else [])
            source = tables.load(location, reading_options(known, options), known.dialect)
            replayed = tasks.apply_recipe(recipe, suite, source, options, output_suffix(target))
            record.sources += [location, recipe.path]
            publish_file(replayed.file, target, record.sources)
        replayed = replayed.confirmed_by(tasks.confirm(replayed.counts))
        if has_own_folder or is_deployed():
            record.write(
                target.with_name("run.json" if has_own_folder else f"{target.name}.run.json"),
                "failed" if replayed.validation.failed else "completed",
                [target.name],
                settings=options.as_typed(),
                inputs=[{"name": given.name, "sha256": given.sha256} for given in (source, recipe, suite)],
                rows=replayed.rows,
                notes=replayed.notes,
                validation=replayed.validation.content(),
            )
        result = ApplyRun(**dict(replayed), out=target)
        failure = ExpectationsBroken(result) if replayed.validation.failed else None
        return conclude(result, partial(artifacts.show_validation, replayed), failure)
