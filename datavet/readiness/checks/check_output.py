"""Validating a run's own result, and writing the suite that guards later files."""

from datavet.readiness.checks.expectations import Expectation, learn_expectations
from datavet.readiness.checks.run_suite import Check, Validation, check_features, run_expectations, suite_content
from datavet.readiness.planning.preparation import Prepared
from datavet.readiness.target import Target
from datavet.records import Record
from datavet.setbacks import Setbacks
from datavet.storage.blobs import Blob, store_text
from datavet.storage.files import json_text
from datavet.tables.db.database import database
from datavet.tables.db.frame import PART, frame_of, open_frame
from datavet.tables.db.sql import parquet_source
from datavet.text.formatting import shortened
from datavet.text.translation import _


class Verified(Record):
    files: dict[str, Blob]
    expectations: int
    checks: int
    failures: tuple[tuple[str, str], ...]
    """Columns, each with what failed."""
    features_are_complete: bool
    setbacks: tuple[str, ...] = ()


def verify(prepared: Prepared, target: Target) -> Verified:
    """The suite and its results. It is learned without the test rows and run on all rows, so that it can fail."""
    with database() as db:
        clean = open_frame(db, prepared.clean_with_parts.path)
        parsed = prepared.read_as_features(clean).columns
        unparsed = [name for name, column in clean.columns.items() if parsed[name] is not column]
        untested = clean.where(f"{PART} IS DISTINCT FROM 'test'", PART)
        expectations: list[Expectation] = []
        checks: list[Check] = []
        setbacks = Setbacks()
        with setbacks.contained(_("Validation")):
            expectations = learn_expectations(untested, [*prepared.used, target.name], target, unparsed)
            checks = list(run_expectations(clean, expectations))
        parts = " UNION ALL ".join(
            f"FROM {parquet_source(prepared.files[f'{part}.parquet'].path)}" for part in ("train", "test")
        )
        features = frame_of(db, f"({parts})")
        complete = list(check_features(features, [name for name in features.columns if name != target.name]))
    validation = Validation(rows=prepared.rows["clean"], checks=(*checks, *complete))
    contents = {"suite.json": suite_content(expectations), "validation.json": validation.content()}
    return Verified(
        files={name: store_text(".json", json_text(content)) for name, content in contents.items()},
        expectations=len(expectations),
        checks=len(validation.checks),
        failures=tuple((check.column, shortened(check.explained(), 400)) for check in validation.failed),
        features_are_complete=all(check.success for check in complete),
        setbacks=tuple(setbacks),
    )
