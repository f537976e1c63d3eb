"""Preparing a later table with a recipe: each of its parts by itself, and then one output and one verdict for all."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from datavet.db.database import database, spilling_early
from datavet.db.sql import file_literal
from datavet.errors import DatavetError, InputError
from datavet.recipes.check import own_expectations, verdict
from datavet.recipes.contract.alarms import Alarm, Report
from datavet.recipes.contract.counting import count_part
from datavet.recipes.contract.counts import PartCounts
from datavet.recipes.contract.merging import merged
from datavet.recipes.later_table import later_table, reading_options
from datavet.recipes.recipe import Recipe, read_recipe
from datavet.recipes.related_tables import RelatedFiles
from datavet.recipes.suite.confirmation import Confirmation
from datavet.recipes.suite.run_suite import Check, Validation, run_expectations
from datavet.recipes.suite.suite_file import read_suite
from datavet.recipes.suite.whole_table import Expectation, columns_named
from datavet.recipes.user_checks import KeptColumns, kept_columns, put_together
from datavet.records import Record
from datavet.storage.blobs import Blob, store_text
from datavet.storage.run_folders import check_file, check_report
from datavet.system.progress import part
from datavet.tables.folders import Part, read_part
from datavet.tables.options import ReadOptions
from datavet.tables.stored import Input, Written, store_csv, store_query
from datavet.text.formatting import listed
from datavet.text.translation import _

Suffix = Literal[".parquet", ".csv"]
SAMPLED_ROWS = 5_000


class PreparedPart(Record):
    name: str
    rows: int
    output: Blob
    counts: Blob
    """Its `PartCounts`, as JSON. Those of many parts would not fit in memory together."""
    hashes: Blob | None
    """The file that those counts name, so that the cache keeps it."""
    kept: KeptColumns
    checks: tuple[Check, ...]
    """Those of the suite that restate the contract."""
    counted: Blob
    """What SQL counted for them, which `confirm` takes."""
    notes: tuple[str, ...]
    sample: Blob | None


class Judged(Record):
    report: Report
    checks: tuple[Check, ...]
    """Those of the suite. For a table in parts, only the ones that the contract does not judge by itself."""
    counts: tuple[Blob, ...]
    """What SQL counted, for `confirm`."""

    @property
    def validation(self) -> Validation:
        return Validation(rows=self.report.rows, checks=self.checks)

    def confirmed_by(self, confirmation: Confirmation) -> Self:
        """This result, in which each disagreement with Great Expectations is a failed check and an alarm."""
        alarms = [
            Alarm(kind="disagreement", column=check.column, level="broken", evidence=check.message, rows=check.rows)
            for check in confirmation.disagreements
        ]
        changes = {"alarms": (*alarms, *self.report.alarms), "notes": (*self.report.notes, *confirmation.skipped_parts)}
        checks = (*self.checks, *confirmation.disagreements)
        return self.model_copy(update={"report": self.report.model_copy(update=changes), "checks": checks})

    def content(self) -> dict[str, Any]:
        """What `run.json` says of the checks. The alarms decide which columns have failed."""
        failed = [alarm.column for alarm in self.report.alarms if alarm.level != "note" and alarm.column]
        outcome = {"success": not self.report.fails(), "failed_columns": list(dict.fromkeys(failed))}
        return {"check": self.report.content(), "validation": self.validation.content() | outcome}


class Replayed(Judged):
    file: Blob
    rows: int
    notes: tuple[str, ...]


class ContractBroken(DatavetError):
    """Its message quotes no cell."""

    def __init__(self, report: Report) -> None:
        keys = dict.fromkeys(alarm.key for alarm in report.alarms if alarm.level != "note")
        outcome = _("is broken") if report.status == "broken" else _("has drifted")
        super().__init__(
            _("The output was written, but the file {outcome}: {keys}.", outcome=outcome, keys=listed(keys, 50))
        )


def output_suffix(out: Path) -> Suffix:
    if out.suffix.lower() not in (".parquet", ".csv"):
        raise InputError(_("--out must end in .parquet or .csv, and {name} does not.", name=repr(out.name)))
    return ".csv" if out.suffix.lower() == ".csv" else ".parquet"


def check_outputs(out: Path, report: Path | None, overwrite: bool, inputs: Sequence[Path]) -> None:
    """Raise `InputError` unless the output and any report can be written. A report is replaced by the next one."""
    output_suffix(out)
    existing = [path for path in inputs if path.exists()]
    check_file(out, overwrite, existing)
    if report:
        check_report(report, existing)
    # The next run on a folder would take this run's files for its parts.
    for path in filter(None, [out, report]):
        if any(folder.resolve() in path.resolve().parents for folder in existing):
            raise InputError(_("{out} is inside the folder that is read. Name a place outside it.", out=path))


def recipe_files(readiness_dir: Path) -> tuple[Path, Path]:
    folder = readiness_dir.parent if readiness_dir.is_file() else readiness_dir
    recipe, suite = folder / "recipe.json", folder / "suite.json"
    read_recipe(folder)
    read_suite(suite)
    return recipe, suite


def prepare(
    recipe: Recipe,
    suite: Sequence[Expectation],
    source: Input,
    options: ReadOptions,
    related: RelatedFiles,
    with_sample: bool = False,
) -> PreparedPart:
    """Return a file's output and its counts. `with_sample` also keeps some clean rows, to set beside the run's."""
    with database() as db:
        with part(1, 3):
            later = later_table(db, recipe, source, options, related)
        own = own_expectations(recipe, suite)
        kept = kept_columns(recipe, own, later)
        due = [entry for entry in suite if entry not in own and set(kept.absent).isdisjoint(columns_named(entry))]
        with part(2, 3):
            counts = count_part(recipe, later)
        with part(3, 3):
            checks, counted = run_expectations(later.clean, due)
        return PreparedPart(
            name=source.name,
            rows=later.clean.size,
            output=store_query(db, later.output.query()),
            counts=store_text(".json", json.dumps(counts.model_dump())),
            hashes=counts.hashes,
            kept=kept,
            checks=tuple(checks),
            counted=counted,
            notes=counts.notes,
            sample=store_query(db, later.clean.sample(SAMPLED_ROWS).query()) if with_sample else None,
        )


def prepare_from_folder(
    recipe: Recipe, suite: Sequence[Expectation], file: Part, options: ReadOptions, related: RelatedFiles
) -> PreparedPart | None:
    """Return None for a file without rows. An error names the file."""
    if not (source := read_part(file, reading_options(recipe, options), recipe.dialect)):
        return None
    try:
        return prepare(recipe, suite, source, options, related)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None


def judge_parts(
    recipe: Recipe, suite: Sequence[Expectation], parts: Sequence[PreparedPart], further: Iterable[Alarm] = ()
) -> Judged:
    """Return one verdict on all the parts, as `check` gives it for one file. `further` alarms join the others."""
    with spilling_early(), database() as db:
        counts = merged(recipe, (PartCounts.model_validate(json.loads(prepared.counts.text())) for prepared in parts))
        counts = counts.model_copy(update={"notes": tuple(_notes(parts))})
        table = put_together(db, [prepared.kept for prepared in parts])
        report, counted, checks = verdict(recipe, suite, counts, table, further)
    return Judged(
        report=report,
        checks=(*(parts[0].checks if len(parts) == 1 else ()), *checks),
        counts=(*(prepared.counted for prepared in parts), *counted),
    )


def _notes(parts: Sequence[PreparedPart]) -> Iterator[str]:
    """A note that not every part has names its files."""
    files = defaultdict[str, list[str]](list)
    for prepared in parts:
        for note in dict.fromkeys(prepared.notes):
            files[note].append(prepared.name)
    for note, names in files.items():
        yield note if len(names) == len(parts) else f"{listed(names, 3)}: {note}"


def joined_output(outputs: Sequence[Blob], suffix: Suffix) -> Written:
    """Return the parts' rows in one file, in order. A part that lacks the target has gaps in it."""
    if len(outputs) == 1 and suffix == ".parquet":
        return Written(file=outputs[0])
    files = ", ".join(file_literal(output.path) for output in outputs)
    query = f"FROM read_parquet([{files}], union_by_name = true, hive_partitioning = false)"
    with spilling_early(), database() as db:
        return store_csv(db, query, _("the output")) if suffix == ".csv" else Written(file=store_query(db, query))


def replay(recipe_file: Path, suite_file: Path, source: Input, options: ReadOptions, suffix: Suffix) -> Replayed:
    """Return what the flow makes of one file, in this process."""
    recipe, suite = read_recipe(recipe_file), read_suite(suite_file)
    prepared = prepare(recipe, suite, source, options, {})
    judged, written = judge_parts(recipe, suite, [prepared]), joined_output([prepared.output], suffix)
    notes = (*judged.report.notes, *written.notes)
    return Replayed(**dict(judged), file=written.file, rows=prepared.rows, notes=notes)
