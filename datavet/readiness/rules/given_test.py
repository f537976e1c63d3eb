"""Columns that only one of the training table and the user's test table has."""

from collections.abc import Iterator

from datavet.db.names import match_name
from datavet.errors import InputError, nearest
from datavet.readiness.findings import Finding
from datavet.readiness.rules.examination import Examination
from datavet.readiness.split import Split
from datavet.recipes.steps import DropColumns
from datavet.tables.cells import Cells
from datavet.tables.stored import Table
from datavet.text.translation import _


def absent_from(cells: Cells, other: Cells) -> list[str]:
    """The names of `other` that `cells` lacks."""
    names = dict.fromkeys(cells.naming(other.names).names)
    return [name for name in other.names if not match_name(name, names)]


def check_shares_columns(train: Cells, test: Cells, target: str | None, test_name: str) -> None:
    if set(train.names) <= {*absent_from(test, train), target}:
        raise InputError(
            _("--test {name} has none of the training table's feature columns. Check its header.", name=test_name)
        )


def unshared_columns(examination: Examination, table: Table, split: Split) -> Iterator[Finding]:
    """A column that the test table lacks cannot be a feature. The target may be absent."""
    if not split.test:
        return
    test = split.test.text.cells
    extra = absent_from(table.cells, test)
    for name in absent_from(test, table.cells):
        if name != split.target.name:
            near = nearest(name, extra)
            parts = tuple(
                trained_name for trained_name, column in examination.frame.columns.items() if column.origin == name
            )
            yield Finding(
                kind="column_mismatch",
                column=name,
                severity="medium",
                evidence=_("The test table lacks this column."),
                count=test.rows,
                certainty="proven",
                steps=(DropColumns(columns=parts),),
                advice=_("If it is {name} there, give both the same name.", name=repr(near)) if near else "",
            )
    for name in extra:
        yield Finding(
            kind="column_mismatch",
            column=name,
            severity="low",
            evidence=_("Only the test table has this column."),
            count=test.rows,
            certainty="proven",
            advice=_("It is ignored."),
            incidental=True,
        )
