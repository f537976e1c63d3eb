from datavet.approval import Question
from tasks.pauses import resume_form


def test_a_single_offer_is_picked_from_a_list():
    question = Question(
        flow="readiness",
        subject="steps",
        text="Which?",
        choices=("job: 'unknown' → empty",),
        unticked=(1,),
        actions={"approve": "Apply."},
        keys=(("disguised_missing:job:guess",),),
    )
    fields = resume_form(question, "").model_json_schema()["properties"]
    for name in ("accept", "refuse"):
        assert fields[name]["items"] == {"type": "string", "enum": ["disguised_missing:job:guess"]}
    assert fields["choice"]["enum"] == ["approve"]
