import pytest

from datavet.db.database import database
from datavet.db.frame import open_frame
from datavet.meaning.corrections import Correction, Stated
from datavet.meaning.infer import Context, infer
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_text_table, source_file, type_table
from tests.support.tables import plain_table, saved

COLUMNS = {
    "row": range(400),
    "weight_kg": [-999, *range(50, 90)],
    "load": [f"{number} lb" for number in range(20)],
    "zip": range(1000, 1080),
    "contact": [f"user{number}@example.org" for number in range(20)],
    "last_y": [1, 2, 3],
}


def meanings(**context):
    table = type_table(read_text_table(source_file(saved(plain_table(**COLUMNS))), ReadOptions()), ReadOptions())
    with database() as db:
        known = Context(open_frame(db, table.file.path), roles={"y": "target"}, **context)
        return {name: infer(known.view(name), known) for name in known.as_read.columns}


@pytest.fixture(scope="module")
def inferred():
    return meanings()


@pytest.mark.parametrize(
    ("column", "field", "expected"),
    [
        ("y", "role", ("target", "confirmed", "user")),
        ("row", "role", ("identifier", "proven", "values")),
        ("load", "kind", ("quantity", "proven", "values")),
        ("load", "unit", ("lb", "proven", "values")),
        ("weight_kg", "unit", ("kg", "guess", "name")),
        ("zip", "kind", ("code", "guess", "name")),
        ("contact", "personal", ("email", "proven", "values")),
        ("last_y", "timing", ("before_outcome", "guess", "name")),
    ],
)
def test_a_claim_has_its_certainty_and_its_source(inferred, column, field, expected):
    claim = getattr(inferred[column], field)
    assert (claim.value, claim.certainty, claim.source) == expected


def test_a_code_comes_with_its_evidence(inferred):
    [code] = inferred["weight_kg"].missing
    assert (code.value, code.certainty, code.evidence) == (-999, "proven", "The other values run from 50 to 89.")


def test_the_stronger_correction_wins_field_by_field():
    user = Stated(correction=Correction(missing=("50",)), source="user")
    model = Stated(correction=Correction(missing=(), kind="category"), source="model")
    meaning = meanings(corrections={"weight_kg": [user, model]})["weight_kg"]
    assert [(claim.value, claim.source) for claim in meaning.missing] == [(50, "user")]
    assert (meaning.kind.value, meaning.kind.source) == ("category", "model")
