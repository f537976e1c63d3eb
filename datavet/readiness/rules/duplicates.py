"""Rows that repeat an earlier one."""

from collections.abc import Iterator
from functools import partial

from datavet.meaning.roles import NEARLY_UNIQUE
from datavet.readiness.findings import Finding, by_share
from datavet.readiness.repeats import Repeats, find_repeats
from datavet.readiness.rules.examination import Examination
from datavet.recipes.steps import DropRows
from datavet.text.formatting import counted, numeral, percent
from datavet.text.translation import _

NOTABLE_SHARE = 0.01
HARMFUL_SHARE = 0.1
FEWEST_ANSWERS = 8
"""With fewer columns, equal rows at other times are ordinary, as a steady sensor's are."""


def duplicate_rows(table: Examination, exact: Repeats, alike: Repeats) -> Iterator[Finding]:
    """Copies are proven only where an identifier repeats with its row. Otherwise they may be separate events.

    `alike` are the rows that repeat an earlier one in all but their identifiers.
    """
    rows = table.frame.size
    repeats = exact if exact.count else alike
    if not repeats.count:
        yield from _sent_twice(table)
        return
    parts = _described(repeats, rows)
    finding = partial(Finding, kind="duplicate_rows", column=None, count=repeats.count)
    severity = by_share(exact.count, rows, medium=NOTABLE_SHARE, high=HARMFUL_SHARE)
    drop, is_notable = (DropRows(where="duplicate"),), repeats.count >= NOTABLE_SHARE * rows
    if exact.count and (key := _repeated_identifier(table, rows - exact.count)):
        evidence = _(
            "An earlier row is repeated exactly in {amount}: {example}. Otherwise no value of {name} occurs twice.",
            name=repr(key),
            **parts,
        )
        yield finding(severity=severity, evidence=evidence, steps=drop, certainty="proven")
    elif exact.count and not exact.by_chance:
        evidence = _(
            "An earlier row is repeated exactly in {amount}: {example}. Nothing identifies a row, so they may be "
            "copies, or separate events.",
            **parts,
        )
        yield finding(severity=severity, evidence=evidence, steps=drop)
    elif exact.count and is_notable:
        evidence = _(
            "{amount} equal an earlier row ({example}). With so few possible rows, chance explains that.", **parts
        )
        advice = _("They are probably different people or events.")
        yield finding(severity="low", evidence=evidence, steps=drop, advice=advice, incidental=True)
    elif is_notable and not alike.by_chance:
        evidence = _("{amount} repeat an earlier row in everything but its identifier: {example} otherwise.", **parts)
        advice = _("Kept. Were they entered twice?")
        yield finding(severity="medium", evidence=evidence, advice=advice)


def _sent_twice(table: Examination) -> Iterator[Finding]:
    """Rows that differ only in their time stamp, as a form that was sent twice does."""
    columns = {name: table.column(name) for name in table.frame.columns}
    is_unique = {
        name: column.view.counts.distinct >= NEARLY_UNIQUE * table.frame.size for name, column in columns.items()
    }
    stamps = [name for name, column in columns.items() if column.view.column.type == "datetime" and is_unique[name]]
    content = {
        name: column.view
        for name, column in columns.items()
        if name not in stamps and column.meaning.role.value != "identifier"
    }
    if not stamps or len(content) < FEWEST_ANSWERS:
        return
    repeats = find_repeats(table.frame, content, {name: view.counts.distinct for name, view in content.items()})
    if repeats.count and not repeats.by_chance:
        yield Finding(
            kind="duplicate_rows",
            column=None,
            severity="low",
            evidence=_(
                "{amount} repeat an earlier row in everything but {name}: {example} otherwise.",
                name=repr(stamps[0]),
                **_described(repeats, table.frame.size),
            ),
            count=repeats.count,
            advice=_("Kept. Were they sent twice?"),
            incidental=repeats.count < NOTABLE_SHARE * table.frame.size,
        )


def _described(repeats: Repeats, rows: int) -> dict[str, str]:
    first, last = repeats.example_lines
    return {
        "amount": f"{counted(repeats.count, 'row')} ({percent(repeats.count, rows)})",
        "example": _("line {last} equals line {first}", last=numeral(last), first=numeral(first)),
    }


def _repeated_identifier(table: Examination, distinct_rows: int) -> str | None:
    """A proven identifier that has a value of its own for each distinct row."""
    for name in table.frame.columns:
        column = table.column(name)
        role = column.meaning.role
        if column.view.counts.distinct == distinct_rows and (role.value, role.certainty) == ("identifier", "proven"):
            return name
    return None
