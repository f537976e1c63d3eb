"""The user's answer: the analyst's query or code, run again on the real data. No model sees any of this run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from datavet.agents.references import cited_results, query_names
from datavet.answering.agents.tool_context import AnalystToolContext
from datavet.answering.answer import Answer, Table
from datavet.answering.explanation import ANSWER
from datavet.answering.masks.stand_ins import PREFIX, StandIns
from datavet.answering.masks.view import View
from datavet.answering.replay import Replayer, data_doubts, replayed, totals_in_code
from datavet.answering.rewriting import in_sql, rewritten_citation, rewritten_table, with_code_rewritten
from datavet.answering.script import script_of
from datavet.errors import Refusal
from datavet.records import Scalar
from datavet.text.translation import N_, _

COMPARED_ROWS = 200
FROM_MASKED_VALUES = N_(
    "It uses a value from an earlier query that the masks had changed, such as the day of a "
    "birth. Ask again with --unmask."
)
OTHER_ON_REAL_TEXT = N_(
    "The code gave another result on the real text than on the masked text that the model saw. "
    "Check it, or ask again with --unmask."
)
ON_STAND_INS = N_(
    "The query or code ran only on the masked data. Whatever it takes from the spelling or order "
    "of a masked value, or from the day of a birth, is wrong."
)


class Difference(NamedTuple):
    """A result as the model saw it, and as it is on the real data."""

    name: str
    seen: Table
    true: Table


def real_answer(masked: Answer, context: AnalystToolContext, real: Replayer, results: Mapping[str, Table]) -> Answer:
    """Return the answer with real values. `results` has the real rows of the earlier answers.

    Putting values back would not be enough, since a query may sort names or take an address's domain. That is done
    only for typed values, and for code that works on nothing but stand-ins.
    """
    found = _restored(masked, context.view.stand_ins)
    differing = list(_differing_results(context, real, results))
    seen = found.table
    again = _run_again(found, real, results) if found.source in ("sql", "variable") else None
    if again:
        doubts = [_(FROM_MASKED_VALUES)] if _was_misled(found.code, differing) else []
        if _reads_masked_text(found, context.view) and _texts(again.rows) != _texts(seen.rows):
            doubts.append(_(OTHER_ON_REAL_TEXT))
        found = again.with_doubts(*totals_in_code(again, real, results), *doubts)
    else:
        if found.source in ("sql", "variable"):
            found = found.with_doubts(_(ON_STAND_INS)).with_method(obstacle="stand-ins")
        if copied := [one.true for one in differing if _texts(one.seen.rows) == _texts(seen.rows)]:
            found = found.with_method(typed=seen).model_copy(update={"rows": copied[-1].rows})
        elif found.source == "typed" and _was_misled(str(_texts(seen.rows)), differing):
            found = found.with_doubts(_(FROM_MASKED_VALUES))
    if _texts(seen.rows) != _texts(found.rows):
        differing.append(Difference(ANSWER, seen, found.table))
    return _without_false_prose(found, differing)


def _restored(answer: Answer, stand_ins: StandIns) -> Answer:
    """Return the answer with the real value for each stand-in, and a record of those values."""
    restored, method, chart = stand_ins.restored, answer.method, answer.chart
    typed_text = answer.model_dump_json(include={"code", "method", *(["rows"] if answer.source == "typed" else [])})
    if chart:
        names = {"x": restored(chart.x), "y": tuple(map(restored, chart.y)), "by": chart.by and restored(chart.by)}
        chart = chart.model_copy(update=names)
    answer = with_code_rewritten(answer, restored).with_method(
        explanation=restored(method.explanation),
        assumptions=tuple(map(restored, method.assumptions)),
        copied=tuple(map(restored, method.copied)),
        personal=stand_ins.behind(typed_text),
    )
    citations = tuple(rewritten_citation(citation, restored) for citation in answer.citations)
    table = rewritten_table(answer.table, restored)
    return answer.with_table(table, reason=restored(answer.reason), chart=chart, citations=citations)


def _run_again(found: Answer, real: Replayer, results: Mapping[str, Table]) -> Answer | None:
    """Return the answer from the real data, or None if it looks for stand-ins, or a step fails there."""
    sql = found.code if found.source == "sql" else None
    if PREFIX in f"{script_of([step for step in found.method.steps if step.ok])}{sql}".lower():
        return None
    with suppress(Refusal), real.workspace(results) as workspace:
        table = replayed(workspace, found)
        return found.with_table(table, doubts=(*data_doubts(workspace, sql, table), *found.method.doubts))
    return None


def _reads_masked_text(found: Answer, view: View) -> bool:
    """Whether the code names a masked file, in which a stand-in has moved the words that follow it."""
    return found.source == "variable" and any(name in view.files and name in found.code for name in view.masked)


def _texts(rows: Sequence[Sequence[Scalar]]) -> list[list[str]]:
    return [list(map(str, row)) for row in rows]


def _differing_results(
    context: AnalystToolContext, real: Replayer, results: Mapping[str, Table]
) -> Iterator[Difference]:
    """Yield each query of the model's whose result the masks changed."""
    assert context.transcript
    stand_ins, turns = context.view.stand_ins, context.transcript.turns
    with real.workspace(results) as workspace:
        for (step, at), name in query_names(context.transcript).items():
            if (call := turns[step].calls[at]).ok:
                with suppress(Refusal):
                    masked = context.workspace.query(call.arguments["sql"], COMPARED_ROWS)
                    true = workspace.query(stand_ins.restored(call.arguments["sql"], in_sql), COMPARED_ROWS)
                    seen = rewritten_table(Table(rows=masked.rows), stand_ins.restored)
                    if not true.truncated and sorted(_texts(seen.rows)) != sorted(_texts(true.rows)):
                        yield Difference(name, seen, Table(rows=true.rows))


def _was_misled(text: str, differing: Sequence[Difference]) -> bool:
    """Whether the text has a value that a query gave only because of the masks."""
    for __, seen, true in differing:
        false = {*chain(*_texts(seen.rows))} - {*chain(*_texts(true.rows))}
        if any(re.search(rf"(?<![\w.])(?<!BY )(?<!LIMIT ){re.escape(cell)}(?![\w.])", text) for cell in false if cell):
            return True
    return False


def _without_false_prose(answer: Answer, differing: Sequence[Difference]) -> Answer:
    """Return the answer without the prose that describes a result which the masks had changed."""
    changed, method = {difference.name for difference in differing}, answer.method

    def holds(text: str) -> bool:
        cited = set(cited_results(text))
        # A value may end a sentence, where code would go on with its decimals.
        return not (cited & changed - {ANSWER} or _was_misled(re.sub(r"\.(?=\s|$)", " ", text), differing))

    follows_the_rows = ANSWER not in changed or ANSWER in cited_results(method.explanation)
    explanation = method.explanation if follows_the_rows and holds(method.explanation) else ""
    assumptions = tuple(filter(holds, method.assumptions))
    if (explanation, assumptions) == (method.explanation, method.assumptions):
        return answer
    note = _("Some of the model's explanation is left out: it described masked data, and the real data differs.")
    answer = answer.with_method(explanation=explanation, assumptions=assumptions)
    return answer.model_copy(update={"notes": (*answer.notes, note)})
