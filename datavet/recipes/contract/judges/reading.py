"""Alarms about the cells that the recipe could not read, or that its repairs replaced."""

from collections.abc import Iterator

from datavet.recipes.contract.alarms import Alarm, AlarmKind
from datavet.recipes.contract.counts import Counts, Tally
from datavet.recipes.contract.wording import with_examples
from datavet.recipes.recipe import Recipe
from datavet.recipes.suite.expectations import most_tolerated
from datavet.text.formatting import counted, percent
from datavet.text.translation import _


def reading_alarms(recipe: Recipe, counts: Counts) -> Iterator[Alarm]:
    for key, tally in counts.tallies.items():
        kind, __, name = key.partition(":")
        if not tally.count:
            continue
        cells = counted(tally.count, "cell")
        if kind in ("unreadable", "unparsed"):
            usual = recipe.unparsed.get(name, 0) if kind == "unparsed" else 0
            evidence = _("Unreadable text in {cells} was taken as missing.", cells=cells)
            is_broken = kind == "unreadable" or _is_beyond(tally, usual)
            yield _alarm("unreadable", name, is_broken, evidence, tally, usual)
        elif kind == "overruled":
            # The repair would hide a true change, such as a new price list, from every other check.
            usual = recipe.overruled.get(name, 0)
            evidence = _("The training rows' vote replaced {cells}.", cells=cells)
            yield _alarm("overruled", name, _is_beyond(tally, usual), evidence, tally, usual)
        elif kind == "respelled":
            evidence = _("Another case or spacing of a known label was read as that label, in {cells}.", cells=cells)
            yield _alarm("respelled", name, False, evidence, tally, 0)


def _is_beyond(tally: Tally, usual_share: float) -> bool:
    return tally.count > most_tolerated(tally.among, min(1, 2 * usual_share + 0.002))


def _alarm(kind: AlarmKind, name: str, is_broken: bool, evidence: str, tally: Tally, usual_share: float) -> Alarm:
    return Alarm(
        kind=kind,
        column=name,
        level="broken" if is_broken else "note",
        evidence=with_examples(evidence, tally),
        rows=tally.count,
        examples=tally.examples,
        before=percent(usual_share),
        after=percent(tally.count, tally.among),
    )
