"""Validating a run's own result, and writing the suite that guards later files."""

from collections.abc import Mapping, Sequence
from typing import Self

from datavet.db.database import Database, database
from datavet.db.frame import frame_of
from datavet.db.sql import parquet_source
from datavet.readiness.checks import comparison
from datavet.readiness.checks.contract import Contracted
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import Finding
from datavet.readiness.opinion import Opinion
from datavet.readiness.planning.preparation import PreparedTables
from datavet.readiness.policy import settled
from datavet.readiness.split import Split
from datavet.recipes.check import verdict
from datavet.recipes.contract.counting import count_part
from datavet.recipes.contract.merging import merged
from datavet.recipes.later_table import later_table
from datavet.recipes.suite.confirmation import Confirmation
from datavet.recipes.suite.expectations import expectations_of
from datavet.recipes.suite.run_suite import Check, Validation, check_features, run_expectations
from datavet.recipes.suite.suite_file import suite_content
from datavet.recipes.user_checks import whole_table
from datavet.records import Record
from datavet.skipped_parts import SkippedParts
from datavet.storage.blobs import Blob, store_text
from datavet.storage.files import json_text, read_json
from datavet.system.progress import part
from datavet.tables.options import ReadOptions
from datavet.tables.stored import store_query
from datavet.text.formatting import shortened
from datavet.text.translation import _


class ValidationResult(Record):
    files: dict[str, Blob]
    expectations: int
    checks: int
    failures: tuple[tuple[str, str], ...]
    """Columns, each with what failed."""
    features_are_complete: bool
    skipped_parts: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    """About the user's own test table. They have no numbers yet."""
    test_notes: tuple[str, ...] = ()
    counts: tuple[Blob, ...] = ()
    """What SQL counted in the clean table and in the user's test table, for `confirm`."""

    def confirmed_by(self, confirmation: Confirmation) -> Self:
        """This result, in which each disagreement with Great Expectations is a failed check."""
        if confirmation.skipped_parts:
            return self.model_copy(update={"skipped_parts": (*self.skipped_parts, *confirmation.skipped_parts)})
        if not confirmation.disagreements:
            return self
        stored = read_json(self.files["validation.json"].path, "validation")
        validation = Validation(rows=stored["rows"], checks=(*stored["results"], *confirmation.disagreements))
        files = self.files | {"validation.json": store_text(".json", json_text(validation.content(), "validation"))}
        failures = (*self.failures, *((check.column, check.message) for check in confirmation.disagreements))
        return self.model_copy(update={"files": files, "checks": len(validation.checks), "failures": failures})


def validate(
    prepared: PreparedTables,
    features: dict[str, Blob],
    contracted: Contracted,
    split: Split,
    evaluation: Evaluation,
    options: ReadOptions,
) -> ValidationResult:
    """The suite, and its results on the clean table.

    The user's own test table is prepared here, since it is held to the contract.
    """
    target, skipped_parts, parts = split.target, SkippedParts(contracted.skipped_parts), 2 if split.test else 1
    recipe, files = contracted.recipe(), {"recipe.json": contracted.file}
    expectations = expectations_of(recipe.contract)
    checks: list[Check] = []
    findings: list[Finding] = []
    notes: tuple[str, ...] = ()
    counts: list[Blob] = []
    with database() as db:
        clean = prepared.open_clean(db)
        with skipped_parts.on_error(_("Validation")):
            with part(1, parts):
                checks, counted = run_expectations(clean, expectations)
            counts.append(counted)
        if split.test:
            with part(2, parts):
                later = later_table(
                    db, recipe, split.test, options, prepared.context.files if prepared.context else None
                )
                whole = whole_table(later)
                report = verdict(recipe, expectations, merged(recipe, [count_part(recipe, later)]), whole)[0]
                due = [entry for entry in expectations if entry["kwargs"]["column"] not in whole.absent]
                counts.append(run_expectations(later.clean, due)[1])
            files["test.parquet"], notes = store_query(db, later.output.query()), later.notes
            with skipped_parts.on_error(_("Comparing the test table")):
                findings += comparison.shared_rows(clean, later.clean, prepared.used)
                findings += comparison.shared_subjects(clean, later.clean, evaluation.meanings)
                findings += comparison.drift(report, prepared.origins, evaluation.masked)
        complete = _feature_checks(db, features | files, prepared.recipe().features) if target.name else []
    validation = Validation(rows=prepared.rows["clean"], checks=(*checks, *complete))
    texts = {
        "suite.json": json_text(suite_content(expectations), "suite"),
        "validation.json": json_text(validation.content(), "validation"),
    }
    return ValidationResult(
        files=files | {name: store_text(".json", text) for name, text in texts.items()},
        expectations=len(expectations),
        checks=len(validation.checks),
        failures=tuple((check.column, shortened(check.explained(), 400)) for check in validation.failed),
        features_are_complete=all(check.success for check in complete),
        skipped_parts=tuple(skipped_parts),
        findings=tuple(settled([finding], evaluation.choices, Opinion())[0] for finding in findings),
        test_notes=notes,
        counts=tuple(counts),
    )


def _feature_checks(db: Database, files: Mapping[str, Blob], features: Sequence[str]) -> list[Check]:
    parts = (f"FROM {parquet_source(files[name].path)}" for name in ("train.parquet", "test.parquet"))
    return list(check_features(frame_of(db, f"({' UNION ALL BY NAME '.join(parts)})"), features))
