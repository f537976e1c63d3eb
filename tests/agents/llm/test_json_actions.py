import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datavet.agents.llm.json_actions import parse_action
from datavet.errors import Refusal

awkward = st.lists(
    st.sampled_from(["```", "```json\n", "{", "}", '"', "'", "\\", "\n", "</think>", "<think>", '{"action": "x"}'])
    | st.text(max_size=8),
    max_size=6,
).map("".join)
values = st.recursive(awkward | st.integers() | st.booleans() | st.none(), st.lists, max_leaves=4)
arguments = st.dictionaries(st.text("abc_", min_size=1), values, max_size=3)
prose = st.text("abc .,:`\n'()", max_size=30)
fences = st.sampled_from(["{}", "```json\n{}\n```", "```\n{}\n```", "```json{}```", "<tool_call>{}</tool_call>"])
thinking = st.sampled_from(["", '<think>Maybe {"action": "no", "action_input": {}}</think>', "Hm.</think>\n"])


def written(name, given_arguments, indent=None):
    return json.dumps({"thought": "t", "action": name, "action_input": given_arguments}, indent=indent)


@given(arguments, thinking, prose, fences, prose, st.sampled_from([None, 2]))
def test_one_action_is_found_however_it_is_wrapped(given_arguments, thought, before, fence, after, indent):
    reply = thought + before + fence.format(written("run", given_arguments, indent)) + after
    assert parse_action(reply) == ("run", given_arguments)


@given(arguments, arguments, fences, prose)
def test_two_actions_are_rejected(first, second, fence, between):
    with pytest.raises(Refusal, match="2 actions"):
        parse_action(fence.format(written("one", first)) + between + fence.format(written("two", second)))


@given(arguments, st.data())
def test_an_action_that_was_cut_off_never_runs(given_arguments, data):
    whole = written("run", given_arguments)
    with pytest.raises(Refusal):
        parse_action(whole[: data.draw(st.integers(0, len(whole) - 1))])


@given(awkward | st.text())
def test_any_reply_gives_an_action_or_a_refusal(reply):
    try:
        name, found = parse_action(reply)
    except Refusal:
        return
    assert (type(name), type(found)) == (str, dict)


@pytest.mark.parametrize(
    "reply",
    [
        "{'action': 'run', 'action_input': {'code': 'a\\nb'},}",
        '{"action": "run", "action_input": {"code": "a\nb"}}',
        '{"name": "run", "arguments": "{\\"code\\": \\"a\\\\nb\\"}"}',
    ],
)
def test_usual_slips_are_mended(reply):
    assert parse_action(reply) == ("run", {"code": "a\nb"})
