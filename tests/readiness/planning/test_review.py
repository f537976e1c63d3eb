import pytest

from datavet.approval import parse_decision
from datavet.readiness.planning.plan import Plan
from datavet.readiness.planning.review import Draft, carried_over, items_of, question_about, with_decision
from datavet.readiness.rules.engine import detect
from datavet.recipes.steps import Scale
from tests.support.tables import Run, plain_table

PROVEN = "disguised_missing:job:proven_missing_words"


@pytest.fixture(scope="module")
def draft():
    def margin(table, chance):
        return (table["y"] == "yes") * 10 + chance.random(len(table))

    run = Run(plain_table(job=["cook", "nurse", "?", "unknown"], rent=[0, *range(800, 1100, 10)], margin=margin))
    return Draft(table=run.table, split=run.split, evaluation=run.evaluation, plan=run.plan)


def test_steps_are_ticked_and_offers_are_not(draft):
    lines = question_about(items_of(draft), with_values=True).lines()
    assert [line.partition(":")[0] for line in lines] == ["[x] job", "[x] margin", "[ ] job", "[ ] rent"]
    assert "unknown" not in question_about(items_of(draft), with_values=False).as_text()


@pytest.mark.parametrize(
    ("typed", "accept", "refuse"),
    [
        ("approve", [], []),
        ("approve with 4", ["disguised_missing:rent:guess"], []),
        ("approve except 4", [], ["disguised_missing:rent:guess"]),
        ("approve with 3 except 1", ["disguised_missing:job:missing_words"], [PROVEN]),
        ("approve except 2", [], ["target_leakage:margin:guess"]),
        ("approve 2 4", ["target_leakage:margin:guess", "disguised_missing:rent:guess"], [PROVEN]),
    ],
)
def test_a_decision_becomes_choices(draft, typed, accept, refuse):
    choices, _ = with_decision(draft, parse_decision(typed))
    assert (choices.accepted_keys, list(choices.refuse)) == (accept, refuse)


def test_a_models_own_steps_outlast_a_decision(draft):
    plan = Plan(steps=(*draft.plan.steps, Scale(column="x")), decided_by="a model")
    choices, plan = with_decision(draft.model_copy(update={"plan": plan}), parse_decision("approve with 5 except 2"))
    after = detect(draft.table, draft.split, choices, draft.evaluation)
    steps = carried_over(plan, draft.evaluation, after).steps
    assert [(step.op, step.column) for step in steps] == [
        ("codes_to_null", "job"),
        ("codes_to_null", "rent"),
        ("scale", "x"),
    ]
