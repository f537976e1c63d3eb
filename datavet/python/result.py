"""What `vet` returns."""

import json
import uuid
import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from datavet.agents.definitions.loading import model_settings, warnings_of
from datavet.db.frame import PART
from datavet.db.names import LINE
from datavet.db.types import EXACT_IN_A_FLOAT
from datavet.python.findings import Findings, findings_from
from datavet.python.inputs import Keys, Workspace, key_list
from datavet.readiness.choices.resolve import accepts_late_findings, check_feasible
from datavet.readiness.report.verdict import Verdict, published
from datavet.readiness.vetting import Vetting
from datavet.reports.html import in_a_frame
from datavet.storage.blobs import Blob
from datavet.storage.claims import claiming
from datavet.storage.files import json_text
from datavet.storage.run_folders import RunRecord, check_folder
from datavet.system.paths import typed_path
from datavet.tables.frames import has_zone, in_type_of, names_of
from datavet.text.formatting import listed
from datavet.values.dates.format import offset_name

if TYPE_CHECKING:
    from datavet.recipes.estimator import RecipeTransformer


class Result:
    """A vetted table, as `vet` returns it.

    Each attribute is worked out when it is first read. `clean` and `changes` are quick. `findings` also scores the
    baseline, and `status`, `summary` and the report also validate. If the table was a frame, the tables here have
    its index and its column labels, and `clean` has its types. In a notebook, a result shows as the report.

    Attributes
    ----------
    status : "ready", "ready_with_issues" or "not_ready"
    summary : str
        The verdict in a few sentences.
    findings : Findings
    score : dict or None
        The baseline's score, as `findings.json` has it. None if there is no target.
    notes : tuple of str
        What was skipped or assumed when the table was read.
    clean, changes : pandas.DataFrame
        The repaired table, and a row for each cell that changed.
    train, test : pandas.DataFrame or None
        The features and the target. None if there is no target.
    schema : dict or None
        The keys, links and times of the related tables.
    recipe : scikit-learn transformer
        The fitted steps, which prepare later rows alike, and the contract, which checks them.

    Examples
    --------
    >>> import pandas as pd
    >>> import datavet
    >>> result = datavet.vet(pd.DataFrame({"city": ["Lima", "lima", "Lima", "Quito"], "shops": [4, 2, 7, 1]}))
    >>> result.status
    'ready'
    >>> result.changes[["row", "before", "after"]].values.tolist()
    [[1, 'lima', 'Lima']]
    """

    def __init__(
        self,
        vetting: Vetting,
        workspace: Workspace,
        record: RunRecord,
        frame: pd.DataFrame | None,
        test_frame: pd.DataFrame | None,
        stacklevel: int = 3,
    ) -> None:
        self._vetting, self._workspace, self._record = vetting, workspace, record
        self._frame, self._test_frame = frame, test_frame
        with workspace.entered():
            vetting.check_feasible()
            if accepts_late_findings(vetting.choices):
                check_feasible(vetting.choices, [judged.finding for judged in vetting.findings])
            self._cautions = [*warnings_of(vetting.team.agents), *vetting.choices.warnings]
        for caution in (*self._cautions, *vetting.evaluation.unused_choices):
            warnings.warn(caution, stacklevel=stacklevel)

    def choose(self, accept: Keys = None, refuse: Keys = None, choices: str | PathLike[str] | None = None) -> "Result":
        """Return a new result with these choices on top of the earlier ones. This result stays as it is.

        Only the work that the choices touch is repeated, and the table is not read again. What a model said still
        holds, unless it goes against a choice, and the model is not asked again.

        Parameters
        ----------
        accept : key, Finding or a list of them, optional
            The offers to take. "all" takes every offer that you have not refused.
        refuse : key, Finding or a list of them, optional
            The findings to leave as they are. Refusing a proven repair undoes it.
        choices : path, optional
            A choices.yaml, which can also say what a column is.

        Examples
        --------
        >>> import pandas as pd
        >>> import datavet
        >>> result = datavet.vet(pd.DataFrame({"city": ["Lima", "lima", "Lima", "Quito"], "shops": [4, 2, 7, 1]}))
        >>> result.choose(refuse="inconsistent_categories:city").clean["city"].tolist()
        ['Lima', 'lima', 'Lima', 'Quito']
        """
        with self._workspace.entered():
            vetting = self._vetting.choose(
                key_list(accept), key_list(refuse), None if choices is None else typed_path(choices)
            )
        record = RunRecord("readiness", str(uuid.uuid4()))
        record.sources += self._record.sources
        return Result(vetting, self._workspace, record, self._frame, self._test_frame)

    @property
    def status(self) -> Literal["ready", "ready_with_issues", "not_ready"]:
        return self._verdict.status

    @property
    def summary(self) -> str:
        return self._verdict.summary

    @property
    def score(self) -> dict[str, Any] | None:
        with self._workspace.entered():
            score: dict[str, Any] | None = self._verdict.content()["score"]
        return score

    @cached_property
    def findings(self) -> Findings:
        with self._workspace.entered():
            return findings_from(published(self._vetting.findings, self._vetting.first_score))

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped or assumed when the table was read."""
        return self._vetting.reading_notes

    @property
    def schema(self) -> dict[str, Any] | None:
        """The keys, links and times of the tables, as `schema.json` has them. None if there are no related tables."""
        with self._workspace.entered():
            related = self._vetting.related
        return json.loads(json_text(related.schema_.content())) if related else None

    @cached_property
    def clean(self) -> pd.DataFrame:
        """The repaired table, with nothing imputed or encoded."""
        with self._workspace.entered():
            clean = self._vetting.clean
            if self._frame is None:
                return _with_every_digit(clean.file)
            stored = _with_nullable_types(clean.file)
        rows = self._frame.iloc[self._parts.index]
        given = dict(zip(self._names, (column for __, column in rows.items()), strict=True))
        offsets = {offset_name(name) for name, column in given.items() if has_zone(column)} - set(given)
        columns = {}
        for name, column in stored.drop(columns=list(offsets), errors="ignore").set_axis(rows.index).items():
            if (original := given.get(str(name))) is None:
                columns[name] = column
            elif name in clean.repaired or _holds_text(original):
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
        if not self._vetting.split.test:
            return self._part("test")
        with self._workspace.entered():
            table = _with_every_digit(self._vetting.validation.files["test.parquet"])
        table = table if self._test_frame is None else table.set_axis(self._test_frame.index)
        return self._labelled(table, self._target)

    @cached_property
    def changes(self) -> pd.DataFrame:
        """Each changed cell and dropped row. `row` is a position in the table that was given, from 0."""
        with self._workspace.entered():
            return pd.read_parquet(self._vetting.clean.changes.file.path)

    @cached_property
    def recipe(self) -> "RecipeTransformer":
        """The fitted steps and the contract, as `load_recipe` gives them."""
        from datavet.recipes.estimator import RecipeTransformer

        with self._workspace.entered():
            return RecipeTransformer(self._vetting.contracted.recipe())

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the run's files, as the command does, and return their folder.

        Parameters
        ----------
        folder : path
            It must be new or empty.
        """
        with self._workspace.entered():
            vetting, meter = self._vetting, self._vetting.supervision.meter
            check_folder(typed_path(folder))
            files = vetting.files
            asked = {"models": model_settings(vetting.team.agents), "max_cost": meter.max_cost}
            self._record.content |= {
                "settings": vetting.inputs.settings(vetting.options) | asked | {"fresh": vetting.options.fresh},
                "inputs": [{"name": name, "sha256": digest} for name, digest in vetting.inputs.hashes.items()],
                "warnings": [*self._cautions, *vetting.warnings, *vetting.report.skipped_parts],
                "decisions": [],
                **meter.usage.content(),
            }
            with claiming(typed_path(folder), self._record.content["id"]):
                self._record.publish(typed_path(folder), "completed", files, **vetting.record)
        return typed_path(folder)

    def __repr__(self) -> str:
        with self._workspace.entered():
            lines = [f"{self._verdict.headline}. {self.summary}"]
            for point in self._verdict.main_points():
                lines.append(f"  [{point.first.outcome.state}] {point.first.title_in(listed(point.columns, 4))}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        with self._workspace.entered():
            return in_a_frame(self._vetting.report.files["report.html"].text())

    def __reduce__(self) -> Any:
        raise TypeError("A result's files are temporary. Keep it with result.save(folder), or pickle result.recipe.")

    @cached_property
    def _verdict(self) -> Verdict:
        with self._workspace.entered():
            return self._vetting.verdict

    @cached_property
    def _parts(self) -> "pd.Series[Any]":
        """The part of each row of the clean table, by its position in the frame that was given."""
        with self._workspace.entered():
            rows = pd.read_parquet(self._vetting.clean.parts.path, columns=[LINE, PART.alias])
        return rows[PART.alias].set_axis(rows[LINE] - 1)

    @cached_property
    def _names(self) -> list[str]:
        """The names under which the frame's columns were read."""
        renamed = dict(zip(self._vetting.inputs.source.text.cells.names, self._vetting.cells.names, strict=True))
        return [] if self._frame is None else [renamed.get(name, name) for name in names_of(self._frame)]

    def _part(self, part: str) -> pd.DataFrame | None:
        with self._workspace.entered():
            if not (file := self._vetting.features.get(f"{part}.parquet")):
                return None
            table = _with_every_digit(file)
        if self._frame is None:
            return table
        return self._labelled(table.set_axis(self._frame.index[self._parts.index[self._parts == part]]), self._target)

    @property
    def _target(self) -> str:
        return self._vetting.split.target.goal.target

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


@contextmanager
def vetting_of(result: Result) -> Iterator[Vetting]:
    """Yield the vetting behind a result, for datavet's own front ends. Its files can be read only meanwhile."""
    with result._workspace.entered():
        yield result._vetting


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
