"""What the analyst gets of the earlier answers: their questions, their code, and their rows as tables."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from datavet.agents.quoting import quote
from datavet.answering.answer import EarlierAnswer, Table
from datavet.answering.context.context_map import ContextMap
from datavet.answering.literals import outline, without_comments
from datavet.answering.masks.lifting import EVERYTHING, is_lifted
from datavet.answering.masks.stand_ins import STAND_IN, StandIns
from datavet.answering.replay import Replayer, all_code, results_used
from datavet.answering.rewriting import Escape, rewritten_table, with_code_rewritten
from datavet.answering.script import mentions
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


def plain_turns(
    earlier: Sequence[EarlierAnswer], asked: str, context: ContextMap, send_values: bool
) -> list[ShownTurn]:
    """Return the earlier answers as they are. If values are withheld, their code loses them."""
    turns = []
    for turn in earlier:
        code = all_code(turn.answer).strip()
        code = code if send_values else outline(code, _public_in(asked, context))
        turns.append(ShownTurn(turn.name, turn.question, code, turn.answer.table if turn.answer.columns else None))
    return turns


def _public_in(asked: str, context: ContextMap) -> Callable[[str], bool]:
    """Return the test for a text that tells the model nothing new: a name, a stand-in, or words of a question."""
    names = {name.casefold() for table in context.tables for name in (*table.names, *table.files)}
    names |= {column.name.casefold() for table in context.tables for column in table.columns}
    return lambda text: text.casefold() in names or bool(STAND_IN.fullmatch(text)) or mentions(asked, text)


def masked_turns(
    earlier: Sequence[EarlierAnswer], asked: str, masked: Replayer, unmask: Collection[str]
) -> list[ShownTurn]:
    """Return the earlier answers under the masks.

    Their rows are computed again on the masked data. Masking the real rows would miss what a query has made of a
    personal value, such as an address in capitals or a birth date under another name.
    """
    turns, results, stand_ins = [], dict[str, Table](), masked.view.stand_ins
    without_values = partial(
        outline,
        is_public=_public_in(asked, masked.view.context_map),
        is_private=lambda word: word.lower() in stand_ins.first_words,
    )

    def header(name: str) -> str:
        """A pivot's headers are cells."""
        is_a_name = re.fullmatch(r"[\w ()*]+", name) and without_values(name) == name
        return name if is_a_name else stand_ins.of(name, "name")

    for at, turn in enumerate(earlier):
        mask = partial(_masked_text, stand_ins, turn.answer.method.personal)
        answer = with_code_rewritten(turn.answer, mask)
        code, table, may_be_shown = all_code(answer).strip(), None, True
        # What a model wrote down while it saw personal data may hold that data in any form.
        if not all(is_lifted([name, EVERYTHING], unmask) for name in turn.unmask):
            written, code = without_comments(code), without_values(code)
            may_be_shown = code == written and answer.source != "typed" and not answer.method.extractions
        if may_be_shown and answer.source == "typed":
            table = rewritten_table(answer.method.typed or answer.table, mask)
        elif may_be_shown and answer.source in ("sql", "variable"):
            with suppress(Refusal):
                table = masked.table(
                    answer, {used.name: results[used.name] for used in results_used(answer, earlier[:at])}
                )
        if answer.columns:
            results[turn.name] = table or Table(
                columns=tuple(map(header, answer.columns)), types=tuple(column_types(answer))
            )
        turns.append(ShownTurn(turn.name, turn.question, code, results.get(turn.name), bool(table)))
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
