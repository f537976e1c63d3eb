"""Alarms about a column's labels: new ones, absent ones, their patterns and their mix."""

from typing import Any

import numpy as np

from datavet.recipes.contract.alarms import Level
from datavet.recipes.contract.chance import MARGIN, SURE, exceeds, surprise_beside
from datavet.recipes.contract.counts import Tally
from datavet.recipes.contract.judges.numbers import LEAST_MOVE, harmless, usual_move
from datavet.recipes.contract.later_column import Alarms, LaterColumn
from datavet.recipes.contract.limits import is_past_a_limit
from datavet.recipes.contract.wording import cells_text, with_examples
from datavet.recipes.steps.encoding import MOST_ONE_HOT
from datavet.text.formatting import examples, percent, shown
from datavet.text.translation import _


def other_pattern(column: LaterColumn) -> Alarms:
    tally, labels = column.tally("format"), column.known.labels
    if labels and tally.count:
        is_sure = exceeds(tally.count, tally.among, 0.01, labels.cells) and not column.known.is_calendar
        usual = examples(labels.shapes)
        evidence = _("Codes that are not written like {shapes} in {cells}.", shapes=usual, cells=cells_text(tally))
        after = _("{share} otherwise", share=percent(tally.count, tally.among))
        yield column.alarm(
            "format", "broken" if is_sure else "note", with_examples(evidence, tally), tally, usual, after
        )


def cut_short(column: LaterColumn) -> Alarms:
    """The longer texts are gone, and about as many now end at one length. A cut after a space is one shorter."""
    labels = column.known.labels
    if not labels or not labels.lengths or column.wanders or column.known.is_calendar or not column.is_present.any():
        return
    usual, lengths = np.array(labels.lengths), np.array([len(cell) for cell in set(column.cells) - {None}])
    longest = int(lengths.max())
    count, longer, as_long = int((lengths >= longest - 1).sum()), (usual > longest).mean(), (usual == longest).mean()
    as_long += (usual == longest - 1).mean()
    is_piled_up = exceeds(count, len(lengths), as_long + 1 / len(usual), labels.cells)
    if is_piled_up and exceeds(len(lengths), len(lengths), 1 - longer, labels.cells):
        tally = column.tally_of(np.array([cell is not None and len(cell) >= longest - 1 for cell in column.cells]))
        evidence = _(
            "The text seems to be cut off at {length} characters in {cells}.", length=longest, cells=cells_text(tally)
        )
        before, after = (_("{share} are longer", share=percent(share)) for share in (longer, 0))
        # Where the lengths hardly vary, as those of numbered codes do, a file may well have only the shorter ones.
        level: Level = "broken" if usual.max() >= longest + 5 else "note"
        yield column.alarm("format", level, with_examples(evidence, tally), tally, before, after)


def new_labels(column: LaterColumn) -> Alarms:
    tally, labels = column.tally("new_labels"), column.known.labels
    if not labels or not tally.count:
        return
    usual, share = max(labels.unlisted, column.habit("outside")), tally.count / tally.among
    level: Level = "note"
    if not labels.is_whole:
        # Most cells may always have had rare labels. It is news only if the common ones are gone.
        if (
            column.known.is_calendar
            or column.wanders
            or not exceeds(tally.count, tally.among, 1 - (1 - usual) / 4, labels.cells)
        ):
            return
        level, evidence = "drifted", _("Labels that were rare or unknown in {cells}.", cells=cells_text(tally))
    else:
        evidence = _("Labels that the first table never had in {cells}.", cells=cells_text(tally))
        is_past = is_past_a_limit(column.file.contract, column.known, "new_labels", tally.count, tally.among)
        is_sure = share >= 0.05 and exceeds(tally.count, tally.among, 2 * usual, labels.cells)
        if is_past or (is_sure and not column.may_be_anything):
            # Many labels may be those of customers or products, which come and go.
            is_fixed = len(labels.counts) <= MOST_ONE_HOT and usual < 0.1 and not column.wanders
            level = "broken" if is_fixed and is_sure and share >= 0.5 else "drifted"
    before, after = (_("{share} new", share=percent(part)) for part in (labels.unlisted, share))
    yield column.alarm("new_labels", level, with_examples(evidence, tally), tally, before, after)


def absent_labels(column: LaterColumn) -> Alarms:
    """A label that every period had, such as a region, is missing altogether. So may one of a few numbers be."""
    labels, numbers, (usual, counts) = column.known.labels, column.known.numbers, column.bins
    if column.may_be_anything or column.wanders:
        return
    values: list[Any]
    if labels and labels.is_whole:
        values, usual, counts = list(labels.counts), usual[1:], counts[1:]
    elif numbers and "distance" not in column.known.habits and sum(dict(numbers.common).values()) >= 0.99 * usual.sum():
        values, usual = [value for value, __ in numbers.common], np.array([count for __, count in numbers.common])
        counts = np.array([(column.numbers == value).sum() for value in values])
    else:
        return
    cells, before = column.counts.present if labels else int(column.is_present.sum()), usual.sum()
    least = max(0.005, MARGIN * column.habit("absent")) * before
    # Labels that come in bursts are absent more often than chance would have it.
    sure = SURE * max(column.known.clump, 2 if "distance" in column.known.habits else 1)
    gone = [
        (value, count)
        for value, count, now in zip(values, usual, counts, strict=True)
        if not now and count >= least and surprise_beside(cells, cells, before - count, before) >= sure
    ]
    if gone:
        share, names = sum(count for __, count in gone) / before, examples(value for value, __ in gone)
        evidence = _("No row has {labels}, which {share} of the rows had before.", labels=names, share=percent(share))
        tally = Tally(count=round(share * column.counts.present), among=column.counts.present)
        yield column.alarm("absent_labels", "drifted", evidence, tally, percent(share), percent(0))


def moved_labels(column: LaterColumn) -> Alarms:
    (distance, surprise), labels = column.distance, column.known.labels
    if not labels or not labels.counts or surprise < SURE or distance < LEAST_MOVE:
        return
    if labels.is_whole and column.tally("new_labels").count >= distance * column.counts.present / 2:
        return
    usual, counts = (found[1:] / found.sum() for found in column.bins)
    # Rare labels were listed partly by luck, so their sum differs in any fresh rows.
    if not labels.is_whole and np.abs(counts - usual).max() < LEAST_MOVE:
        return
    at = int(np.argmax(counts - usual) if (counts > usual).any() else np.argmin(counts - usual))
    label = list(labels.counts)[at]
    chance = 0.4 * np.sqrt(usual * (1 - usual)).sum() * np.sqrt(1 / column.counts.present + 1 / labels.cells)
    level: Level = "note"
    if column.known.is_calendar:
        reason = _("It follows the calendar or the split.")
    elif column.may_be_anything or distance - chance < max(LEAST_MOVE, MARGIN * column.habit("distance") + 0.05):
        reason = usual_move(column)
    else:
        reason = harmless(column) if (level := column.level_of_a_move(distance)) == "note" else ""
    if level == "note" and not labels.is_whole:
        return
    evidence = _(
        "Its mix of labels moved, by {share} of the rows. {label} has {after}, and had {before}.",
        share=percent(distance),
        label=shown(label),
        before=percent(usual[at]),
        after=percent(counts[at]),
    )
    tally = column.tally_of(np.array([cell == label for cell in column.cells]))
    tally = tally.model_copy(update={"count": round(distance * column.counts.present)})
    before, after = (_("{share} are {value}", share=percent(part[at]), value=shown(label)) for part in (usual, counts))
    yield column.alarm("drift", level, f"{evidence} {reason}".rstrip(), tally, before, after)
