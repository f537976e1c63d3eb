"""Which numbers a column of units belongs to."""

import pytest

from datavet.db.database import database
from datavet.db.frame import frame_of
from datavet.meaning.infer import Context


@pytest.mark.parametrize(
    ("header", "labels", "served"),
    [
        ("weight unit height", "kg lb", "weight"),
        ("dose unit visits", "mg ml", "dose"),
        ("age unit weight", "kg lb", "weight"),
        ("visits currency salary", "USD EUR", "salary"),
        ("salary currency age", "USD EUR", "salary"),
        ("age salary bonus currency", "USD EUR", "salary bonus"),
        ("salary fee fee_currency", "USD EUR", "fee"),
        ("rating price currency", "USD EUR", "price"),
        ("weight length width unit", "cm in", "length width"),
        ("weight quantity unit", "kg g", "quantity"),
        ("height weight_unit weight", "kg lb", "weight"),
        ("quantity unit price", "box each", "quantity"),
        ("id unit value", "kg g", "value"),
        ("age unit visits", "ICU ER", ""),
    ],
)
def test_a_column_of_units_serves_only_its_own_numbers(header, labels, served):
    names = header.split()
    cells = [f"{labels.split()}[i % 2 + 1]" if name.endswith(("unit", "currency")) else "i" for name in names]
    with database() as db:
        db.run(f"CREATE TABLE t (__line, {', '.join(names)}) AS SELECT i, {', '.join(cells)} FROM range(6) r(i)")
        context = Context(frame_of(db, "t"))
        assert [name for name in names if context.view(name).is_numeric and context.unit_column(name)] == served.split()
