import pytest

from datavet.agents.evidence import SecondChance, evidence_of
from datavet.agents.messages import build_messages
from datavet.agents.tools.builtin import rows_text
from datavet.agents.transcript import Call, Transcript, Turn
from datavet.db.read_only import Rows
from datavet.errors import Refusal


def query(columns, *rows, sql="FROM data"):
    shown = rows_text(Rows(columns, list(rows)))
    return Call(id="a", name="query", arguments={"sql": sql}, observation=shown, ok=True)


CALLS = (
    query(["n", "gaps", "avg(fee)", "none"], [12300, 560, 25.61234, 0]),
    Call(id="b", name="query", observation="No such table."),
    query(["plan", "year", "n"], ["Basic", 2020, 459], ["Basic", 2021, 41], ["Plus, yearly", 2020, 264]),
    query(["n"], [37], sql="SELECT 37 AS n"),
    query(["top"], ["{{q1.n}}"]),
)
TRANSCRIPT = Transcript(
    agent="a", model="m", protocol="tools", system="", briefing="", turns=(Turn(calls=CALLS), Turn())
)
EVIDENCE = evidence_of(TRANSCRIPT)


@pytest.mark.parametrize(
    ("reference", "text"),
    [
        ("q1.n", "12,300"),
        ('q1."avg(fee)"', "25.61"),
        ("q1.gaps / q1.n %", "4.6%"),
        ("1 - q1.gaps/q1.n%", "95.4%"),
        ("(q3.n[#1] + q3.n[Basic, 2021]) / q3.n[Plus, yearly]", "1.89"),
        ("q3.year[#2]", "2021"),
        ("q3.plan[#1]", "Basic"),
        ("q5", "{{q1.n}}"),
    ],
)
def test_a_reference_is_filled_in(reference, text):
    assert EVIDENCE.faults(f"It is {{{{{reference}}}}}.") == []
    assert EVIDENCE.for_user(f"It is {{{{{reference}}}}}.") == f"It is {text}."


@pytest.mark.parametrize(
    ("reference", "fault"),
    [
        ("q2.n", "no result 'q2'"),
        ("q4.n", "no result 'q4'"),
        ("q1.gap", "Did you mean 'gaps'"),
        ("q1", "Name a column"),
        ("q3.n", "has 3 rows"),
        ("q3.n[Basic]", "has 2 rows for [Basic]"),
        ("q3.n[#4]", "has 0 rows"),
        ("q1.n / q1.none", "divides by zero"),
        ("q1.none + 37", "no number but 1 or 100"),
        ("100", "no number but 1 or 100"),
        ("q1.n ** q1.n", "holds cells"),
        ("q3.plan[#1] / q1.n", "no number"),
        ("q3.plan[#1] %", "no number"),
    ],
)
def test_a_failed_reference_is_explained_to_the_agent_and_marked_for_the_user(reference, fault):
    assert fault in EVIDENCE.faults(f"{{{{{reference}}}}}")[0]
    assert EVIDENCE.for_user(f"It is {{{{{reference}}}}}.") == "It is ? [unverified]."


def test_the_model_reads_each_result_with_its_name():
    results = [
        message["content"] for message in build_messages(TRANSCRIPT, [], None, 9_000) if "tool_call_id" in message
    ]
    assert [result.splitlines()[0] for result in results[::2]] == ["1 row. (q1)", "3 rows. (q3)", "1 row. (q5)"]


def test_the_agent_hears_of_a_failed_figure_once_and_never_on_its_last_step():
    faults, chance = EVIDENCE.faults("There are 560 gaps in 12,400 rows."), SecondChance()
    chance.offer(faults, TRANSCRIPT.with_new_turn(Turn(forced=True)))
    chance.offer([], TRANSCRIPT)
    with pytest.raises(Refusal, match="The figure 12,400 in"):
        chance.offer(faults, TRANSCRIPT)
    chance.offer(faults, TRANSCRIPT)


@pytest.mark.parametrize(
    ("text", "is_true"),
    [
        ("There are 560 gaps, or 4.6% of 12,300 rows.", True),
        ("Basic had 459 rows in 2020 and 41 in 2021.", True),
        ("Basic had 41 rows in 2020.", False),
        ("Basic had 264 rows.", False),
        ("The mean fee is 25.6.", True),
        ("The median fee is 25.6.", False),
        ("There are 37 rows.", False),
    ],
)
def test_a_typed_figure_must_be_of_the_right_row_and_column(text, is_true):
    assert (EVIDENCE.for_user(text) == text) == is_true
