"""The apply flow."""

import hashlib
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from prefect import flow
from pydantic import Field

from datavet.errors import InputError
from datavet.recipes.apply import ContractBroken, Judged, PreparedPart, check_outputs, output_suffix, recipe_files
from datavet.recipes.apply_report import report_page
from datavet.recipes.history import History, history_alarms, history_file, read_history, remember
from datavet.recipes.later_related import check_suits_parts, related_inputs
from datavet.recipes.later_table import reading_options
from datavet.recipes.recipe import Recipe, read_recipe, recipe_text
from datavet.recipes.related_tables import RelatedFiles
from datavet.recipes.suite.suite_file import read_suite
from datavet.recipes.suite.whole_table import Expectation
from datavet.records import Record
from datavet.settings import cache_folder
from datavet.storage.blobs import Blob, store_text
from datavet.storage.run_folders import RunRecord, default_folder, publish_file
from datavet.tables.databases.address import Location
from datavet.tables.folders import parts_in
from datavet.tables.options import ReadOptions, read_options
from datavet.tables.stored import source_file
from datavet.text.formatting import counted, listed
from datavet.text.translation import N_, _
from flows.parameters import AnyPath, DatabaseTable, DateOrder, Decimal, Encoding, HeaderLine, Query, Separator, Sheet
from tasks import artifacts, tables
from tasks import recipes as tasks
from tasks.caching import as_it_is
from tasks.parallel import task_runner
from tasks.reporting import progress, warn
from tasks.results import RunResult, conclude
from tasks.run_context import is_deployed, own_place, shown_in_prefect, tracked, writing_to
from tasks.run_names import run_name


class ApplyRun(RunResult, Judged):
    """`out` is the file that was written."""

    rows: int
    history: History
    sample: Blob | None = None
    """Some rows in their clean form, to set beside those of the run."""

    @property
    def folder(self) -> Path:
        return self.out.parent

    @property
    def summary(self) -> str:
        wrote = _("Wrote {rows} to {path}.", rows=counted(self.rows, "row"), path=self.out)
        return f"{wrote} {self.report.summary}"


class Prepared(Record):
    """A file, or all the files of a folder."""

    name: str
    sha256: str
    parts: tuple[PreparedPart, ...]
    hashes: dict[str, str]
    """Those of its files, by name."""
    notes: tuple[str, ...] = ()


@flow(name="apply", flow_run_name=run_name("file"), persist_result=False)
@shown_in_prefect
def apply(
    readiness_dir: Annotated[AnyPath, Field(description="The folder of a readiness run.")],
    file: Annotated[
        AnyPath, Field(description="A new table with the same columns, or a folder of them. The target may be absent.")
    ],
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
    fail_on: Annotated[
        Literal["drifted", "broken"], Field(description="The mildest status that fails the run.")
    ] = "drifted",
    dask: Annotated[
        str | None, Field(description="A Dask scheduler's address, to prepare a folder's files on its workers.")
    ] = None,
    report: Annotated[
        AnyPath | None, Field(description="An HTML report to write. A deployed run writes one beside its output.")
    ] = None,
    related: Annotated[
        list[AnyPath] | None,
        Field(description="The folders, files or databases with the tables that the recipe joins."),
    ] = None,
) -> ApplyRun:
    """Prepare a new table with a recipe. The run fails, after writing the output, if it has drifted or is broken."""
    with tracked() as run_id:
        recipe_file, suite_file = recipe_files(Path(readiness_dir))
        recipe, suite, location = read_recipe(recipe_file.parent), read_suite(suite_file), tables.location_of(file)
        target = Path(out) if out else default_folder("apply", location.stem, run_id) / "features.parquet"
        target = own_place(target.parent) / target.name if out and not overwrite else target
        has_own_folder = not out or target != Path(out)
        keeps_a_record, prefix = has_own_folder or is_deployed(), "" if has_own_folder else f"{target.name}."
        page = Path(report) if report else target.with_name(f"{prefix}report.html") if keeps_a_record else None
        options = read_options(sheet, separator, encoding, decimal, date_order, header_line, table, query)
        record, inputs = RunRecord("apply", run_id), [location] if isinstance(location, Path) else []
        record.sources += [location, recipe_file]
        with writing_to(target, run_id, is_shared=not has_own_folder):
            check_outputs(target, Path(report) if report else None, overwrite, inputs)
            others = related_inputs(recipe, related, tables.load)
            record.sources += [tables.location_of(path) for path in related or ()]
            joined = tasks.repair_related(as_it_is(recipe), others) if others else {}
            prepared = _prepared(recipe, suite, location, options, joined, dask)
            record.sources += [Path(file) / name for name in prepared.hashes if inputs and inputs[0].is_dir()]
            kept_in, rows = history_file(recipe_file, recipe), sum(part.rows for part in prepared.parts)
            earlier = _history_in(kept_in)
            progress(N_("Checking the contract"))
            alarms = list(history_alarms(earlier or History(), prepared.name, prepared.sha256, rows))
            judged = tasks.judge(as_it_is(recipe), as_it_is(suite), as_it_is(prepared.parts), alarms)
            written = tasks.write_output(tuple(part.output for part in prepared.parts), output_suffix(target))
            publish_file(written.file, target, record.sources)
        judged = judged.confirmed_by(tasks.confirm(judged.counts))
        history = remember(kept_in, prepared.name, prepared.sha256, judged.report) if earlier else History()
        notes, fails = (*prepared.notes, *judged.report.notes, *written.notes), judged.report.fails(fail_on)
        if page:
            html = report_page(judged.report.model_copy(update={"notes": notes}), history)
            publish_file(store_text(".html", html), page, record.sources)
        if keeps_a_record:
            terms = filter(Path.exists, [recipe_file, suite_file, recipe_file.with_name("choices.yaml")])
            hashes = prepared.hashes | {path.name: source_file(path).sha256 for path in terms}
            hashes |= {other.name: other.sha256 for other in others.values()}
            record.write(
                target.with_name(f"{prefix}run.json"),
                "failed" if fails else "completed",
                [target.name, *([page.name] if page and not report else [])],
                settings=options.as_typed() | {"fail_on": fail_on, "dask": dask},
                inputs=[{"name": name, "sha256": digest} for name, digest in hashes.items()],
                rows=rows,
                notes=notes,
                **judged.content(),
            )
        sample = prepared.parts[0].sample
        result = ApplyRun(**dict(judged), out=target, rows=rows, notes=notes, history=history, sample=sample)
        show = partial(artifacts.show_check, judged.report, history)
        return conclude(result, show, ContractBroken(judged.report) if fails else None)


def _prepared(
    recipe: Recipe,
    suite: list[Expectation],
    location: Location,
    options: ReadOptions,
    related: RelatedFiles,
    dask: str | None,
) -> Prepared:
    if isinstance(location, Path) and location.is_dir():
        check_suits_parts(recipe)
        return _prepared_folder(recipe, suite, location, options, related, dask)
    if dask:
        warn(_("--dask shares out the files of a folder. This is one table, so it is prepared here."))
    source = tables.load(location, reading_options(recipe, options), recipe.dialect)
    part = tasks.apply_recipe(as_it_is(recipe), as_it_is(suite), source, options, related)
    return Prepared(name=source.name, sha256=source.sha256, parts=(part,), hashes={source.name: source.sha256})


def _prepared_folder(
    recipe: Recipe,
    suite: list[Expectation],
    folder: Path,
    options: ReadOptions,
    related: RelatedFiles,
    dask: str | None,
) -> Prepared:
    files, store = parts_in(folder), cache_folder("files")
    shared = {"recipe_json": recipe_text(recipe), "user": recipe.user, "suite": suite, "options": options}
    calls = [{**shared, "part": file, "related": related, "store": store} for file in files]
    with task_runner(dask, 1) if dask else nullcontext() as runner:
        results = [result.prepared for result in tasks.apply_to_part.map(calls, runner)]
    if not (parts := tuple(filter(None, results))):
        raise InputError(_("No file in {path} has rows of data.", path=folder))
    if not all(part.output.path.exists() for part in parts):
        raise InputError(_(tasks.NOT_SHARED, path=store))
    empty = [file.name for file, result in zip(files, results, strict=True) if not result]
    hashes = {file.name: file.source.sha256 for file in files}
    return Prepared(
        name=folder.resolve().name,
        sha256=hashlib.sha256(repr(hashes).encode()).hexdigest(),
        parts=parts,
        hashes=hashes,
        notes=(_("Skipped files with no rows of data: {names}.", names=listed(empty, 10)),) if empty else (),
    )


def _history_in(file: Path) -> History | None:
    """A history that cannot be read is left as it is, and does not stop the run."""
    try:
        return read_history(file)
    except InputError as error:
        warn(_("{error} This run neither uses nor extends that history. Delete the file to start anew.", error=error))
        return None
