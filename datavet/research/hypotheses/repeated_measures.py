"""Choose a hypothesis's random effects, and find the columns that order its visits and help to impute its gaps."""

from typing import Any

import numpy as np
import pandas as pd

from datavet.errors import Refusal
from datavet.research.dependent_rows import names_a_cluster, names_a_unit
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.hypotheses.study_design import NUMBERS
from datavet.research.hypotheses.variables import MOST_LABELS, Columns
from datavet.research.statistics.design import FEWEST_CLUSTERS, Specification, as_labels, as_numbers, as_visits
from datavet.research.statistics.estimation import IMPUTE_ABOVE
from datavet.research.statistics.follow_up import years_in_a_step
from datavet.text.translation import _
from datavet.values.vocabulary import suggests

MOST_SEARCHED = 60
TIME_WORDS = ("period", "tick", "unit_of_time", "occasion", "age")
MOST_AUXILIARY = 5
UNITS_FOR_AN_AUXILIARY = 10
LEAST_CORRELATION = 0.3


def random_effects(
    test: Specification, given: Hypothesis, columns: Columns, subject: str | None, has_chosen: bool
) -> dict[str, Any]:
    """Return the specification's fields for a mixed model. `has_chosen` says that the hypothesis named its cluster."""
    table, cluster = columns.table, test.cluster
    if given.random is not None:
        return _as_stated(test, given.random, columns, subject)
    if not cluster or cluster in (test.exposure, test.by, *test.adjust_for):
        return {}
    slopes = tuple(name for name in (test.exposure, test.by) if name and _changes_within(table, name, cluster))
    is_possible = test.is_linear and not (test.weights or test.frequency or test.gls or has_chosen)
    if not is_possible or not _changes_within(table, test.outcome, cluster):
        # These are for a sensitivity analysis. Events say so little of a subject's slope that Laplace's method errs.
        return {"random": slopes} if test.family == "poisson" else {}
    return {"levels": _levels_around(cluster, test, columns), "random": slopes}


def _as_stated(test: Specification, slopes: list[str], columns: Columns, subject: str | None) -> dict[str, Any]:
    table, cluster = columns.table, test.cluster
    if not cluster:
        raise Refusal(_("`random` needs the subject. Give `cluster`, or name the subject with --group."))
    if cluster in (test.exposure, test.by):
        raise Refusal(_("{name} cannot be compared and have random effects too.", name=repr(cluster)))
    for name in slopes:
        if name == cluster:
            raise Refusal(
                _(
                    "`random` lists the columns with random slopes, and {name} is the subject. For its random "
                    "intercept alone, give `random: []`.",
                    name=repr(name),
                )
            )
        if name not in (test.exposure, test.by, *test.adjust_for):
            raise Refusal(_("{name} has a random slope, so put it in `adjust_for` too.", name=repr(name)))
        if not _changes_within(table, name, cluster):
            raise Refusal(
                _(
                    "{name} does not vary within any {subject}, so it can have no random slope.",
                    name=repr(name),
                    subject=repr(cluster),
                )
            )
    levels: tuple[str, ...] = (cluster,)
    if subject and subject != cluster and subject not in test.columns:
        pairs = ((subject, cluster), (cluster, subject))
        levels = next((pair for pair in pairs if _is_nested(table, *pair)), levels)
    elif test.is_linear:
        levels = _levels_around(cluster, test, columns)
    # The random intercept takes the place of a term for each subject.
    terms = {key: tuple(name for name in getattr(test, key) if name != cluster) for key in ("adjust_for", "labels")}
    return {"levels": levels, "random": tuple(slopes), "is_as_stated": True, **terms}


def _changes_within(table: pd.DataFrame, name: str, unit: str) -> bool:
    return bool((table.groupby(unit)[name].nunique() > 1).any())


def _is_nested(table: pd.DataFrame, inner: str, outer: str) -> bool:
    """Whether each repeated value of `inner` lies in one of `outer`, which has fewer, but enough for a variance."""
    count = table[inner].nunique()
    return FEWEST_CLUSTERS <= table[outer].nunique() <= count / 1.3 <= len(table) / 1.3**2 and not _changes_within(
        table, outer, inner
    )


def _levels_around(cluster: str, test: Specification, columns: Columns) -> tuple[str, ...]:
    """Return the cluster with the nearest level that holds it, or else that it holds: a pupil's school, say."""
    table = columns.table
    known = table[cluster].notna()
    units = [
        name
        for name in columns.kinds
        if name not in test.columns and names_a_unit(columns, name) and table.loc[known, name].notna().all()
    ]
    units.sort(key=lambda name: (table[name].nunique(), name))
    pairs = [*((cluster, name) for name in units[::-1]), *((name, cluster) for name in units)]
    return next((pair for pair in pairs if _is_nested(table, *pair)), (cluster,))


def visit_column(test: Specification, columns: Columns) -> str | None:
    """Return the time over which the subjects are followed, if they are.

    It is the study's time, holds dates, is named as a time, or is a schedule that some subjects leave early.
    """
    if not (subject := test.subject):
        return None
    table, found = columns.table, []
    parts = (test.outcome, test.before, test.offset, test.duration, *test.levels, test.cluster)
    for name in [test.time] if test.time else dict.fromkeys([*test.columns, *list(columns.kinds)[:MOST_SEARCHED]]):
        is_named = name == test.time or columns.kinds[name] == "date" or suggests(name, *TIME_WORDS)
        is_ordered = columns.is_numeric(name) or (is_named and _are_numbered_visits(table[name]))
        if name in parts or not is_ordered or table[name].isna().mean() > 0.2:
            continue
        rows = pd.DataFrame({"subject": pd.factorize(table[subject])[0], "time": as_visits(table[name])})
        sizes = rows[rows["subject"] >= 0].value_counts()
        visits = sizes.index.to_frame(index=False)
        # A subject has one row at each visit, or one for each condition. A clinic's patients may be of any ages.
        if len(visits) < 1.3 * visits["subject"].nunique() or sizes.value_counts().max() < 0.8 * len(sizes):
            continue
        if _is_followed(visits, may_enter_late=not names_a_cluster(subject)) if is_named else _is_left_early(visits):
            found.append((not is_named, -len(visits), name not in test.columns, name))
    return min(found)[-1] if found else None


def calendar_column(test: Specification, columns: Columns) -> str | None:
    """Return the dates that place the visits on the calendar.

    Dates that rise with the visits are theirs. Else a subject's earliest date is taken for its entry, if it is no
    birth's and the visits have a unit of time.
    """
    if not (test.subject and test.visit):
        return None
    if columns.kinds[test.visit] == "date":
        return test.visit
    rows = columns.table.sort_values(test.visit, key=as_visits, kind="stable")
    dates = [name for name, kind in columns.kinds.items() if kind == "date" and rows[name].notna().mean() > 0.8]
    for name in dates:
        if (rows.groupby(test.subject)[name].diff().dropna() > pd.Timedelta(0)).mean() > 0.9:
            return name
    fixed = [name for name in dates if not (_changes_within(rows, name, test.subject) or suggests(name, "birth"))]
    return min(fixed, key=lambda name: rows[name].median()) if fixed and years_in_a_step(test.visit) else None


def _is_followed(visits: pd.DataFrame, may_enter_late: bool) -> bool:
    """Whether the subjects start together, keep to a common schedule, or each cover a stretch of the time."""
    times, places = visits.groupby("subject")["time"], visits["time"].rank(method="dense").groupby(visits["subject"])
    start_together = (times.min() == visits["time"].min()).mean() > 0.5
    keep_a_schedule = (places.size() / (places.max() - places.min() + 1))[places.size() > 1].median() > 0.75
    are_staggered = times.var().mean() < visits["time"].var() / 2
    return bool(start_together or (keep_a_schedule and times.size().mean() > 2) or (may_enter_late and are_staggered))


def _is_left_early(visits: pd.DataFrame) -> bool:
    """Whether all subjects go through the same three values or more, from the first, and some stop."""
    attended = visits["time"].value_counts().sort_index()
    is_a_schedule = (visits.groupby("subject")["time"].rank() == visits["time"].rank(method="dense")).all()
    return bool(is_a_schedule and len(attended) > 2 and attended.iloc[-1] < attended.iloc[0])


def _are_numbered_visits(cells: "pd.Series[Any]") -> bool:
    """Whether each label has a number of its own, but for one at most that no other outnumbers, such as `baseline`."""
    counts = as_labels(cells).value_counts()
    labels = counts.index.to_series().astype(str)
    is_numbered = labels.str.contains(r"\d")
    if not is_numbered.any() or len(counts) > MOST_LABELS or (counts[~is_numbered] < counts.max()).any():
        return False
    return len(np.unique(as_visits(labels))) == len(counts)


def auxiliary_columns(test: Specification, columns: Columns) -> tuple[str, ...]:
    """Return the other columns that say most about the test's missing values, or about which are missing."""
    table = columns.table
    gaps = table[test.columns].isna()
    if not gaps.any(axis=None) or (not test.impute and gaps.any(axis=1).mean() <= IMPUTE_ABOVE / 2):
        return ()

    def ranks(name: str) -> "pd.Series[float]":
        cells = table[name]
        return pd.Series(as_numbers(cells.rank(method="average" if columns.is_numeric(name) else "dense")), cells.index)

    incomplete, strengths = [name for name in test.columns if gaps[name].any()], {}
    targets = {name: ranks(name) for name in incomplete}
    for name in list(columns.kinds)[:MOST_SEARCHED]:
        if name in (*test.columns, test.visit) or columns.kinds[name] not in (*NUMBERS, "two values"):
            continue
        helped, values = (
            [other for other in incomplete if table.loc[gaps[other], name].notna().mean() > 0.5],
            ranks(name),
        )
        with np.errstate(all="ignore"):
            found = [abs(values.corr(target)) for other in helped for target in (targets[other], 1.0 * gaps[other])]
        strengths[name] = max(np.nan_to_num(found), default=0)
    units = table[test.subject].nunique() if test.subject else len(table)
    least = max(LEAST_CORRELATION, 2.5 / np.sqrt(len(table)))
    useful = sorted((name for name in strengths if strengths[name] > least), key=lambda name: (-strengths[name], name))
    return tuple(useful[: min(MOST_AUXILIARY, max(1, units // UNITS_FOR_AN_AUXILIARY))])
