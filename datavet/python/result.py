"""What `vet` returns."""

from collections.abc import Hashable
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from datavet.db.frame import PART
from datavet.db.names import LINE
from datavet.db.types import EXACT_IN_A_FLOAT
from datavet.python.findings import Findings, findings_from
from datavet.python.inputs import TemporaryStore
from datavet.readiness.report.verdict import Verdict
from datavet.readiness.stages import Completion
from datavet.reports.html import for_a_frame
from datavet.storage.blobs import Blob
from datavet.storage.claims import claiming
from datavet.storage.run_folders import RunRecord, check_folder
from datavet.tables.frames import has_zone, in_type_of, names_of
from datavet.text.formatting import listed
from datavet.values.dates.format import offset_name

if TYPE_CHECKING:
    from datavet.recipes.estimator import RecipeTransformer

FRAME_STYLE = "width: 100%; height: 720px; border: 0; resize: vertical; overflow: auto"


class Result:
    """A vetted table. Validation and the baseline run when something that needs them is first asked for.

    If the table was a frame, the tables here have its index and its column labels, and `clean` has its types.
    """

    def __init__(
        self,
        completion: Completion,
        workspace: TemporaryStore,
        record: RunRecord,
        frame: pd.DataFrame | None,
        test_frame: pd.DataFrame | None,
    ) -> None:
        self._completion, self._workspace, self._record = completion, workspace, record
        self._frame, self._test_frame = frame, test_frame

    @property
    def status(self) -> Literal["ready", "ready_with_issues", "not_ready"]:
        return self._verdict.status

    @property
    def summary(self) -> str:
        return self._verdict.summary

    @cached_property
    def findings(self) -> Findings:
        with self._workspace.entered():
            return findings_from(self._verdict.content()["findings"])

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped or assumed when the table was read."""
        return self._completion.draft.table.profile.notes

    @cached_property
    def clean(self) -> pd.DataFrame:
        """The repaired table, with nothing imputed or encoded."""
        with self._workspace.entered():
            prepared = self._completion.prepared
            if self._frame is None:
                return _with_every_digit(prepared.files["clean.parquet"])
            stored = _with_nullable_types(prepared.files["clean.parquet"])
        rows = self._frame.iloc[self._parts.index]
        given = dict(zip(self._names, (column for __, column in rows.items()), strict=True))
        repaired = {
            name for step in prepared.steps if step.repairs and step.change.cells_changed for name in step.origins
        }
        repaired.update(self.changes["column"].dropna())
        offsets = {offset_name(name) for name, column in given.items() if has_zone(column)} - set(given)
        columns = {}
        for name, column in stored.drop(columns=list(offsets), errors="ignore").set_axis(rows.index).items():
            if (original := given.get(str(name))) is None:
                columns[name] = column
            elif name in repaired or _holds_text(original):
                columns[name] = in_type_of(original, column)
            else:
                columns[name] = original
        return self._labelled(pd.concat(columns, axis=1))

    @cached_property
    def train(self) -> pd.DataFrame | None:
        """The training rows' features and target. None if there is no target."""
        return self._part("train")

    @cached_property
    def test(self) -> pd.DataFrame | None:
        """The test rows' features, and their target if it is known. None if there is no target."""
        if not self._completion.draft.split.test:
            return self._part("test")
        with self._workspace.entered():
            table = _with_every_digit(self._completion.verified.files["test.parquet"])
        table = table if self._test_frame is None else table.set_axis(self._test_frame.index)
        return self._labelled(table, self._target)

    @cached_property
    def changes(self) -> pd.DataFrame:
        """Each changed cell and dropped row. `row` is a position in the table that was given, from 0."""
        with self._workspace.entered():
            return pd.read_parquet(self._completion.prepared.files["changes.parquet"].path)

    @cached_property
    def recipe(self) -> "RecipeTransformer":
        """The fitted steps, as `load_recipe` gives them."""
        from datavet.recipes.estimator import RecipeTransformer

        with self._workspace.entered():
            return RecipeTransformer(self._completion.prepared.recipe())

    def save(self, folder: str | PathLike[str]) -> Path:
        """Return `folder`, having written the run's files to it. It must be new or empty."""
        with self._workspace.entered():
            completion = self._completion
            warnings = [*self._record.content["warnings"], *completion.unmatched, *completion.reported.skipped_parts]
            check_folder(Path(folder))
            with claiming(Path(folder), self._record.content["id"]):
                self._record.publish(
                    Path(folder), "completed", completion.files, **completion.record, warnings=warnings
                )
        return Path(folder)

    def __repr__(self) -> str:
        with self._workspace.entered():
            lines = [f"{self._verdict.headline}. {self.summary}"]
            for point in self._verdict.main_points():
                lines.append(f"  [{point.first.outcome.state}] {point.first.title_in(listed(point.columns, 4))}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        """The report, in a frame of its own, so that its styles and the notebook's stay apart."""
        with self._workspace.entered():
            page = self._completion.reported.files["report.html"].text()
        return f'<iframe title="datavet" sandbox style="{FRAME_STYLE}" srcdoc="{escape(for_a_frame(page))}"></iframe>'

    def __reduce__(self) -> Any:
        raise TypeError("A result's files are temporary. Keep it with result.save(folder), or pickle result.recipe.")

    @property
    def _verdict(self) -> Verdict:
        with self._workspace.entered():
            return self._completion.reported.verdict

    @cached_property
    def _parts(self) -> "pd.Series[Any]":
        """The part of each row of the clean table, by its position in the frame that was given."""
        with self._workspace.entered():
            rows = pd.read_parquet(self._completion.prepared.parts.path, columns=[LINE, PART.alias])
        return rows[PART.alias].set_axis(rows[LINE] - 1)

    @cached_property
    def _names(self) -> list[str]:
        """The names under which the frame's columns were read."""
        job = self._completion.job
        renamed = dict(zip(job.source.text.cells.names, job.cells.names, strict=True))
        return [] if self._frame is None else [renamed.get(each, each) for each in names_of(self._frame)]

    def _part(self, part: str) -> pd.DataFrame | None:
        with self._workspace.entered():
            if not (file := self._completion.prepared.files.get(f"{part}.parquet")):
                return None
            table = _with_every_digit(file)
        if self._frame is None:
            return table
        return self._labelled(table.set_axis(self._frame.index[self._parts.index[self._parts == part]]), self._target)

    @property
    def _target(self) -> str:
        return self._completion.draft.split.target.goal.target

    def _labelled(self, table: pd.DataFrame, only: str | None = None) -> pd.DataFrame:
        """The table with the frame's labels in place of their names: all of them, or `only` one."""
        if self._frame is None:
            return table
        if not only and list(table.columns) == self._names:
            return table.set_axis(self._frame.columns, axis=1)
        labels: dict[str, Hashable] = dict(zip(self._names, self._frame.columns, strict=True))
        labels = {only: labels.get(only, only)} if only else labels
        return table.set_axis(
            pd.Index([labels.get(column, column) for column in table.columns], tupleize_cols=False), axis=1
        )


def _with_every_digit(file: Blob) -> pd.DataFrame:
    """The table as pandas reads it, except that integers which floats would round stay integers beside their gaps."""
    arrow = pq.read_table(file.path)
    table: pd.DataFrame = arrow.to_pandas()
    for name, column in zip(arrow.column_names, arrow.columns, strict=True):
        if column.type == pa.int64() and column.null_count and table[name].abs().max() >= EXACT_IN_A_FLOAT:
            table[name] = column.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return table


def _with_nullable_types(file: Blob) -> pd.DataFrame:
    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    table: pd.DataFrame = pq.read_table(file.path).to_pandas(types_mapper=nullable.get, date_as_object=False)
    return table


def _holds_text(column: "pd.Series[Any]") -> bool:
    values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    return pd.api.types.infer_dtype(values) in ("string", "mixed-integer") or (
        pd.api.types.infer_dtype(values) == "mixed" and any(isinstance(value, str) for value in values)
    )
