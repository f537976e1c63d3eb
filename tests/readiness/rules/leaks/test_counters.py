import numpy as np
import pandas as pd
import pytest

from tests.support.tables import Run, plain_table

pytestmark = pytest.mark.usefixtures("shared_work")

DOSE = np.arange(1, 121)
NOISE = np.random.default_rng(1).normal(size=120)
OUTCOMES = {
    "rises": DOSE / 3 + 5 * NOISE,
    "rises closely": DOSE + NOISE,
    "peaks": 20 * np.sin(DOSE / 38) + 2 * NOISE,
    "classes": np.where(DOSE + 15 * NOISE > 60, "cured", "ill"),
}


@pytest.mark.parametrize(
    ("outcome", "name", "is_shuffled"),
    [
        ("rises", "dose_mg", False),
        ("rises", "dose_mg", True),
        ("rises closely", "trial_no", False),
        ("peaks", "dose_mg", False),
        ("classes", "dose_mg", False),
        ("classes", "dose_mg", True),
    ],
)
def test_a_counter_that_predicts_stays_a_feature(outcome, name, is_shuffled):
    table = pd.DataFrame({name: DOSE, "x": NOISE[::-1].round(2), "y": OUTCOMES[outcome]})
    run = Run(table.sample(frac=1, random_state=0) if is_shuffled else table)
    assert name in run.output("train")
    assert run.states[f"identifier_column:{name}"] == {"open"}
    assert ("target_leakage", name) not in run.found


@pytest.mark.parametrize("name", ["n", "id"])
@pytest.mark.parametrize(("target", "rows"), [("y", 400), ("x", 400), ("y", 50)])
def test_the_row_number_of_a_sorted_table_is_a_leak(name, target, rows):
    table = plain_table(rows).sort_values(target, ascending=False).assign(**{name: range(rows)})
    run = Run(table, target)
    assert name not in run.output("train")
    assert run.states[f"target_leakage:{name}"] == {"open"}


def test_a_counter_that_is_named_as_a_key_is_one():
    run = Run(pd.DataFrame({"patient_no": DOSE, "x": NOISE[::-1].round(2), "y": DOSE + 40 * NOISE}))
    assert run.states["identifier_column:patient_no"] == {"fixed"}
