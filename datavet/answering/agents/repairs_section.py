"""What the analyst is told of the repairs and the open offers."""

from collections.abc import Sequence

from datavet.agents.quoting import page, quote
from datavet.answering.context.context_map import TableInfo
from datavet.answering.context.repairs.records import Repair
from datavet.db.names import words_in
from datavet.text.formatting import shortened

MOST_CHARS = 260
ABOUT_REPAIRS = (
    "A table's name gives it with the repairs marked DONE, so don't repeat them. raw.NAME is as the file has it: use "
    "that to quote a cell as stored. OPEN faults are unproven, and still in the table. The user is told their effect."
)


def _line(table: TableInfo, repair: Repair, send_values: bool) -> str:
    place = f"{table.name}.{repair.column}" if repair.column else table.name
    told = " ".join(filter(None, [repair.action, repair.examples, repair.evidence])) if send_values else ""
    return (
        f"{'DONE' if repair.taken else 'OPEN'} {place}: {quote(shortened(told, MOST_CHARS)) if told else repair.kind}"
    )


def repair_lines(table: TableInfo, send_values: bool) -> list[str]:
    return [_line(table, repair, send_values) for repair in table.repairs]


def repairs_section(question: str, tables: Sequence[TableInfo], send_values: bool, room: int) -> list[str]:
    """Return the briefing's section, if any table has a fault. Those that the question names come first."""
    asked = {word[:5] for word in words_in(question)}

    def shared_words(found: tuple[TableInfo, Repair]) -> int:
        return len(asked & {word[:5] for word in words_in(f"{found[0].name} {found[1].column or ''}")})

    faults = sorted(((table, repair) for table in tables for repair in table.repairs), key=shared_words, reverse=True)
    lines = [_line(table, repair, send_values) for table, repair in faults]
    rest = "`describe` gives a table's."
    return [f"# Repairs\n{ABOUT_REPAIRS}\n{page(lines, len(lines), room, rest)}"] if lines else []
