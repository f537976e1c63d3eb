"""Making an earlier answer's repairs in a later file, whose own values may be too few to prove them."""

from collections.abc import Callable, Iterator, Sequence

from datavet.answering.context.repairs.finding import open_table, repaired_query, with_steps
from datavet.answering.context.repairs.records import Repair
from datavet.db.database import Database
from datavet.db.frame import Frame
from datavet.recipes.steps import AnyStep, ParseNumbers
from datavet.text.translation import _


def with_carried_repairs(
    db: Database, table: str, earlier: Sequence[Repair], find: Callable[[str], list[Repair]]
) -> list[Repair]:
    """Return the repairs and offers that `find` gives for a stored table, with the earlier ones where they differ."""
    found = find(table)
    carried = list(_carried(open_table(db, table), earlier, found)) if earlier else []
    if not carried:
        return found
    columns = {repair.column for repair in carried}
    db.run(f"CREATE OR REPLACE TABLE with_carried AS {repaired_query(db, table, carried)}")
    further = [repair for repair in find("with_carried") if repair.column in columns]
    return [*(repair for repair in found if repair.column not in columns), *carried, *further]


def _carried(frame: Frame, earlier: Sequence[Repair], found: Sequence[Repair]) -> Iterator[Repair]:
    """Yield the earlier repairs that change cells, of the columns that would be repaired otherwise today."""
    for name in dict.fromkeys(repair.column for repair in earlier if repair.column in frame.columns):
        today = [step for repair in found if repair.taken and repair.column == name for step in repair.steps]
        repairs = [_for_today(repair, today) for repair in earlier if repair.column == name]
        if name is None or all(step in today for repair in repairs for step in repair.steps):
            continue
        for repair in repairs:
            after = with_steps(frame, [repair])
            old, new = frame.columns[name], after.columns[name]
            emptied = after.count(f"{new} IS NULL", new) - frame.count(f"{old} IS NULL", old)
            parses = any(step.effect == "parses" for step in repair.steps)
            if (new.type != old.type and not emptied) if parses else emptied:
                frame = after
                yield repair


def _for_today(repair: Repair, today: Sequence[AnyStep]) -> Repair:
    """Return the repair with the format that today's values prove, if they do, and with the earlier unit."""
    steps = []
    for step in repair.steps:
        own = next((other for other in today if other.op == step.op and other.effect == "parses"), None)
        if isinstance(step, ParseNumbers):
            steps.append(
                own.model_copy(update={"unit": step.unit}) if own else step.model_copy(update={"integer": False})
            )
        else:
            steps.append(own or step)
    wording = {"evidence": _("The earlier data proved it."), "action": " ".join(step.describe() for step in steps)}
    return repair.model_copy(update={"steps": tuple(steps), **wording})
