"""Offering the cells that break a dependency, with the value that the other rows vote for."""

from datavet.db.column_stats import tally
from datavet.db.frame import Column, Frame, as_text
from datavet.readiness.findings import Finding, by_share
from datavet.readiness.rules.dependencies.search import MANY_KEYS, Dependency, find_dependencies
from datavet.readiness.rules.examination import Examination, ExaminedColumn
from datavet.recipes.changes import measure
from datavet.recipes.steps import FollowDependency
from datavet.recipes.steps.base import NO_GOAL
from datavet.recipes.steps.dependencies import MOST_KEYS
from datavet.skipped_parts import skip_for_size
from datavet.text.formatting import counted, numeral, percent
from datavet.text.translation import _

NOTABLE_SHARE = 0.01
MOST_GAPS_ALONE = 0.2
"""Where no cell is wrong, a column with more gaps than this was probably left empty on purpose."""


def broken_dependencies(examination: Examination) -> list[Finding]:
    """An offer for each column that another settles, but for some cells.

    The target and the columns of the split take no part. Nor does a column settle others if it is kept from the
    features, as leaks and personal data are: it would feed them after all.
    """
    frame, choices = examination.frame, examination.choices
    skipped = {*examination.context.roles, *(name for name, read in examination.profiles.items() if read.option_needed)}
    unused = {name for name, correction in choices.columns.items() if correction.use is False}
    columns = [examination.column(name) for name, column in frame.columns.items() if column.origin not in skipped]
    # A part of a cell follows its cell, and has no place in the list of changes.
    columns = [column for column in columns if column.view.name == column.view.column.origin]
    barred = unused | examination.left_out
    keys = [column.view for column in columns if column.view.name not in barred and not column.meaning.personal]
    found = find_dependencies(frame, keys, [column.view for column in columns])
    return [finding for dependency in found if (finding := _offer(examination, dependency))]


def _offer(examination: Examination, dependency: Dependency) -> Finding | None:
    frame, column = examination.frame, examination.column(dependency.column)
    view, old = column.view, column.view.column
    step = _step(dependency)
    voted = _repaired(step, frame, frame)
    if column.meaning.personal and not examination.choices.unmasks(view.name):
        step = step.model_copy(update={"only": _keys_in_need(step, frame, voted)})
    wrong, examples = tally(frame, old, f"{old} <> {voted}", voted)
    gaps = frame.count(f"{old} IS NULL AND {voted} IS NOT NULL", old, voted)
    if not wrong and not (gaps and view.counts.missing <= MOST_GAPS_ALONE * view.counts.rows):
        return None
    change = measure(frame, frame.put(view.name, _repaired(step, frame.training(), frame)), (view.name,))
    key, votes = next(iter(dependency.votes.items()))
    if dependency.basis == "misspellings":
        contradiction = _(
            "A near spelling of that value stands in {cells}. Other exceptions stay.", cells=view.cells(wrong)
        )
    else:
        contradiction = _("The other rows contradict {cells}.", cells=view.cells(wrong))
    sentences = [
        _(
            "{key} settles this column: among rows that share one, {share} of the filled cells agree.",
            key=repr(key),
            share=percent(votes.agreement),
        ),
        contradiction if wrong else "",
        _("They would fill {cells}.", cells=view.cells(gaps)) if gaps else "",
    ]
    advice = [_("Check that these are not true exceptions.")] if wrong else []
    if len(votes.winners) > MANY_KEYS:
        advice.append(_("With so many keys, the recipe keeps only those that need a repair in this table."))
    if (left := wrong + gaps - change.cells_changed) > 0:
        advice.append(_("Only training rows vote, which leaves {cells} unsettled.", cells=counted(left, "cell")))
    return column.finding(
        "broken_dependency",
        by_share(wrong, view.counts.rows, medium=NOTABLE_SHARE),
        " ".join(filter(None, sentences)),
        examples,
        count=wrong + gaps,
        steps=[step],
        cells=_contradicted(column, step, voted),
        advice=" ".join(advice),
        preview=tuple((column.shown(before), column.shown(after)) for before, after in change.examples),
    )


def _step(dependency: Dependency) -> FollowDependency:
    """The repair. Of very many keys it holds only those with a wrong or an empty cell, and takes no second opinion."""
    key, votes = next(iter(dependency.votes.items()))
    step = FollowDependency(
        column=dependency.column,
        by=tuple(name for name, its_votes in dependency.votes.items() if len(its_votes.winners) <= MANY_KEYS) or (key,),
        plurality=dependency.basis == "reports",
        replaces=votes.misspellings if dependency.basis == "misspellings" else (),
    )
    if len(votes.winners) <= MANY_KEYS:
        return step
    if len(votes.troubled_keys) > MOST_KEYS:
        reason = _("it repairs the rows of {most} keys", most=numeral(MOST_KEYS))
        skip_for_size(_("Part of the repair of a dependency"), reason, [dependency.column])
    return step.model_copy(update={"by": (key,), "only": {key: tuple(votes.troubled_keys[:MOST_KEYS])}})


def _contradicted(column: ExaminedColumn, step: FollowDependency, voted: Column) -> list[tuple[str, str]]:
    """The filled cells that the vote would replace, each after its row's key."""
    frame, old = column.table.frame, column.view.column
    key, cell = as_text(frame.columns[step.by[0]]), as_text(old)
    rows = f"{frame.rows(key, cell, old, voted)} WHERE {old} <> {voted}"
    pairs = frame.db.rows(f"SELECT DISTINCT coalesce({key}, ''), {cell} FROM {rows} ORDER BY ALL")
    return [(key, str(column.shown(cell))) for key, cell in pairs]


def _repaired(step: FollowDependency, voters: Frame, frame: Frame) -> Column:
    return step.fit(voters, NO_GOAL).apply(frame).columns[step.column]


def _keys_in_need(step: FollowDependency, frame: Frame, voted: Column) -> dict[str, tuple[str, ...]]:
    """The keys of the rows that change or are in doubt, so that a recipe holds no other person's value."""
    old = frame.columns[step.column]
    keys = {name: as_text(frame.columns[name]) for name in step.by}
    rows = frame.rows(old, voted, *keys.values())
    needed: dict[str, tuple[str, ...]] = {}
    for name, key in keys.items():
        changing = f"SELECT DISTINCT {key} FROM {rows} WHERE {old} IS DISTINCT FROM {voted} AND {key} IS NOT NULL"
        needed[name] = tuple(frame.db.values(f"{changing} ORDER BY 1"))
    return needed
