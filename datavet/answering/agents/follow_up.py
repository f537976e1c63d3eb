"""What the analyst gets of the earlier answers: their questions, their code, and their rows as tables."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from datavet.agents.quoting import quote
from datavet.answering.answer import EarlierAnswer, Table
from datavet.answering.masks.lifting import EVERYTHING, is_lifted
from datavet.answering.masks.stand_ins import StandIns
from datavet.answering.replay import Replayer, all_code, results_used
from datavet.answering.rewriting import Escape, rewritten_table, with_code_rewritten
from datavet.answering.tables import column_types
from datavet.db.names import distinct_names
from datavet.errors import Refusal
from datavet.meaning.records import PersonalKind
from datavet.text.formatting import counted, shortened

DETAILED_TURNS = 3
LATEST_CODE_CHARS, OLDER_CODE_CHARS, COLUMNS_CHARS = 2_000, 200, 600
STRING = re.compile(r"""'((?:[^'\n]|'')*)'|"([^"\n]*)\"""")


@dataclass(frozen=True)
class ShownTurn:
    """An earlier answer, as the model may see it."""

    name: str
    question: str
    code: str
    table: Table | None
    """None if the data held no answer."""
    has_rows: bool = True
    """False if its rows could not be masked, and so are left out."""


def plain_turns(earlier: Sequence[EarlierAnswer], send_values: bool) -> list[ShownTurn]:
    """Return the earlier answers as they are. If values are withheld, their code loses its strings."""
    turns = []
    for turn in earlier:
        code = all_code(turn.answer).strip()
        code = code if send_values else STRING.sub(lambda found: found[0] if found[1] is None else "'…'", code)
        turns.append(ShownTurn(turn.name, turn.question, code, turn.answer.table if turn.answer.columns else None))
    return turns


def masked_turns(
    earlier: Sequence[EarlierAnswer], stand_ins: StandIns, masked: Replayer, unmask: Collection[str]
) -> list[ShownTurn]:
    """Return the earlier answers under the masks.

    Their rows are computed again on the masked data. Masking the real rows would miss what a query has made of a
    personal value, such as an address in capitals or a birth date under another name.
    """
    turns, results = [], dict[str, Table]()
    for at, turn in enumerate(earlier):
        mask = partial(_masked_text, stand_ins, turn.answer.method.personal)
        answer = with_code_rewritten(turn.answer, mask)
        table = None
        # What a model wrote down while it saw personal data may hold that data in any form.
        saw_more = not all(is_lifted([name, EVERYTHING], unmask) for name in turn.unmask)
        if answer.source == "typed" and not saw_more:
            table = rewritten_table(answer.method.typed or answer.table, mask)
        elif answer.source in ("sql", "variable") and not (saw_more and answer.method.extractions):
            with suppress(Refusal):
                table = masked.table(
                    answer, {used.name: results[used.name] for used in results_used(answer, earlier[:at])}
                )
        if answer.columns:
            results[turn.name] = table or Table(
                columns=tuple(map(mask, answer.columns)), types=tuple(column_types(answer))
            )
        turns.append(ShownTurn(turn.name, turn.question, all_code(answer).strip(), results.get(turn.name), bool(table)))
    return turns


def _masked_text(stand_ins: StandIns, personal: Mapping[str, PersonalKind], text: str, escape: Escape = str) -> str:
    """Return a cell or some code with stand-ins for the values that had them before, and for those that have now."""
    if known := stand_ins.known(text):
        return known
    for value in sorted(personal, key=len, reverse=True):
        if escape(value) in text:
            stand_in = stand_ins.of(value, personal[value]).replace("\\", r"\\")
            text = re.sub(rf"(?<!\w){re.escape(escape(value))}(?!\w)", stand_in, text)

    def masked_string(found: re.Match[str]) -> str:
        known = stand_ins.known(found[2] if found[1] is None else found[1].replace("''", "'"))
        return f"{found[0][0]}{known}{found[0][0]}" if known else found[0]

    return stand_ins.in_text(STRING.sub(masked_string, text))


def question_in_context(question: str, turns: Sequence[ShownTurn]) -> str:
    """Return the question for the first message, after the conversation that it follows."""
    if not turns:
        return question
    lines = ["This is a follow-up. Each earlier result is a table that you can query."]
    for at, turn in enumerate(turns):
        lines.append(f"{at + 1}. {turn.question}")
        if turn.table is None:
            lines.append("   The files held no answer.")
            continue
        columns = zip(map(quote, distinct_names(turn.table.columns)), column_types(turn.table), strict=True)
        size = counted(len(turn.table.rows), "row") if turn.has_rows else "empty here, and whole in your answer"
        lines.append(f"   Table {turn.name} ({size}): {shortened(', '.join(map(' '.join, columns)), COLUMNS_CHARS)}")
        most = LATEST_CODE_CHARS if at >= len(turns) - DETAILED_TURNS else OLDER_CODE_CHARS
        lines.append(f"   From: {quote(shortened(turn.code, most))}" if turn.code else "   Its values were typed.")
    return "\n".join([*lines, "", f"Now answer: {question}"])
