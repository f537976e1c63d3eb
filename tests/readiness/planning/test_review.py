import pytest

from datavet.approval import Decision, parse_decision
from datavet.errors import InputError
from datavet.readiness.planning.carrying_over import carried_over
from datavet.readiness.planning.plan import Plan
from datavet.readiness.planning.review import Draft, items_of, question_about, with_decision
from datavet.readiness.rules.engine import detect
from datavet.readiness.vetting import Vetting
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


def test_approving_other_numbers_lets_no_leak_in(draft):
    choices, plan = with_decision(draft, parse_decision("approve 4"))
    assert (choices.refuse, [step.op for step in plan.steps]) == ((PROVEN,), ["drop_columns"])


def test_an_offer_shows_its_cells_before_and_after(draft):
    assert "'unknown' → empty" in question_about(items_of(draft), with_values=True).choices[2]
    assert "→" not in question_about(items_of(draft), with_values=False).as_text()


@pytest.fixture(scope="module")
def shop():
    emails, weights = [f"p{number}@example.com" for number in range(150)], ["500 g", *(f"{n} kg" for n in range(2, 30))]
    sizes = [f"{width}x{width + 7}" for width in range(100, 140)]
    return Run(plain_table(150, email=emails, weight=weights, size=sizes, income=[None, *range(800, 840)]))


def test_each_step_that_is_listed_can_be_refused(shop):
    question = question_about(items_of(shop.draft), with_values=True)
    assert sorted(line.partition(":")[0] for line in question.choices) == ["email", "size", "weight"]
    assert "Refusing this also unmasks" in question.as_text()
    with pytest.raises(InputError, match="No choice of this question has the key 'missing_values:income'"):
        question.in_numbers(Decision(choice="approve", refuse=("missing_values:income",)))

    keys = ("personal_data:email", "mixed_units:weight", "compound_values:size")
    choices, plan = with_decision(shop.draft, question.in_numbers(Decision(choice="approve", refuse=keys)))
    prepared = Vetting(shop.inputs, shop.options, shop.run_stage).reviewed(choices, plan).prepared
    assert "email" in prepared.used
    assert not [step.op for step in prepared.steps if step.repairs]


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
