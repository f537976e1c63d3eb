"""A report's tables: as text for its pages, and with all their digits as CSV files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat

import pandas as pd

from datavet.db.database import database
from datavet.db.export import write_csv
from datavet.db.names import unused
from datavet.research.descriptives import Listing
from datavet.research.hypotheses.wording import scale_of
from datavet.research.report.citations import cell_text
from datavet.research.report.titles import Titles, titled
from datavet.research.results import HypothesisResult
from datavet.research.rounding import interval, p_text, rounded
from datavet.research.statistics.design import as_numbers, usable_rows
from datavet.research.statistics.effects import Effect
from datavet.storage.blobs import Blob, store
from datavet.text.formatting import capitalised, numeral, shortened
from datavet.text.translation import N_, _

NEARLY_ALL = 0.9
MOST_UNFOLDED_ROWS = 15
SENSITIVITY = {"imputation": N_("With missing values imputed"), "mixed_model": N_("By a mixed model")}


@dataclass(frozen=True)
class ReportTable:
    name: str
    title: str
    shown: Listing
    exact: Listing
    note: str = ""
    is_folded: bool = False
    is_shown: bool = True
    """If not, it is only a CSV file."""


def other_estimates(result: HypothesisResult) -> dict[str, Effect]:
    """Return the estimates that check a result's own, on its scale, by their labels."""
    found = result.found
    slopes = (
        {_("Within subjects"): found.slopes.within, _("Between subjects"): found.slopes.between} if found.slopes else {}
    )
    return slopes | {_(SENSITIVITY[name]): analysis.effect for name, analysis in found.sensitivity.items()}


def between_the_strata(result: HypothesisResult) -> str:
    """Return what the estimate of a test with `by` compares, as the arithmetic that gives it."""
    levels = result.planned.test.by_levels
    ends = {"last": shortened(levels[-1], 16), "first": shortened(levels[0], 16)}
    return _("{last} divided by {first}", **ends) if result.no_effect else _("{last} minus {first}", **ends)


def tables_of(result: HypothesisResult, given: pd.DataFrame, title_of: Titles) -> Iterator[ReportTable]:
    """Yield a result's tables. `given` has the rows that it was given."""
    found, test = result.found, titled(result, title_of).planned.test
    if groups := result.context.groups:
        absent = _("not reached") if test.duration else ""
        names = filter(None, (result.planned.test.exposure, result.planned.test.by))
        titles = {f"{name}: ": f"{title_of(name)}: " for name in names}
        rows = (
            (_with_titles(str(group), titles), *(absent if cell is None else cell_text(cell) for cell in cells))
            for group, *cells in groups.rows
        )
        title = _("{name} in each group.", name=test.outcome)
        note = _weighted(result) + (_(" Means are over all visits.") if test.visit and test.subject else "")
        shown = Listing(columns=groups.columns, rows=tuple(rows))
        yield ReportTable("groups", title, shown, groups, note.strip(), is_shown=len(groups.rows) > 1)
    if found.groups:
        title = _("Each group against {first}. These p-values are not corrected.", first=test.groups[0])
        yield ReportTable("comparisons", title, *_of_effects(str(test.exposure), scale_of(test), found.groups))
    if found.strata:
        title = _("The association in each group of {name}. These p-values are not corrected.", name=test.by)
        yield ReportTable("strata", title, *_of_effects(str(test.by), scale_of(test), found.strata))
    if others := other_estimates(result):
        title = _("Other estimates of the same association. They claim nothing.")
        yield ReportTable(
            "sensitivity",
            title,
            *_of_effects(_("Analysis"), result.measure if test.by else scale_of(test), others),
            is_folded=True,
            is_shown=not test.is_joint,
        )
    if baseline := baseline_of(result, title_of):
        yield replace(baseline, is_shown=False)
    if found.terms:
        scale = _("coefficient") if test.family == "gaussian" else _("exponentiated coefficient")
        note, listings = " ".join(_centring(result, given, title_of)), _of_effects(_("Term"), scale, found.terms)
        yield ReportTable("coefficients", _("The full model."), *listings, note=note, is_folded=True)


def _weighted(result: HypothesisResult) -> str:
    return _(" Means and percentages are weighted.") if result.planned.test.weights else ""


def _with_titles(text: str, titles: dict[str, str]) -> str:
    """Return the text with the titles in place of the names that begin it, or follow a comma."""
    if not titles:
        return text
    return re.sub(f"(?:^|(?<=, ))(?:{'|'.join(map(re.escape, titles))})", lambda name: titles[name[0]], text)


def _centring(result: HypothesisResult, given: pd.DataFrame, title_of: Titles) -> Iterator[str]:
    """Yield what `by` does to the meaning of the terms: each quantity in the interaction is centred."""
    test = result.planned.test
    if not test.by:
        return
    for name in filter(None, (None if test.contrast else test.exposure, None if test.by_levels else test.by)):
        mean = numeral(as_numbers(usable_rows(given, test)[0][name]).mean(), ".5g")
        yield _(
            "{name} is centred at its mean, {mean}, so the other terms are for that value.",
            name=title_of(name),
            mean=mean,
        )
    if test.by_levels:
        names = {"name": title_of(str(test.exposure)), "first": test.by_levels[0]}
        yield _("The term for {name} alone is its association in the group {first}.", **names)


def baseline_of(result: HypothesisResult, title_of: Titles) -> ReportTable | None:
    if not (exact := result.context.baseline):
        return None
    exposure = str(result.planned.test.exposure)
    rows = (
        (title_of(name) + str(label).removeprefix(name), *cells)
        for name, (label, *cells) in zip(exact.about or repeat(""), exact.rows, strict=False)
    )
    columns = (_with_titles(header, {f"{exposure}: ": f"{title_of(exposure)}: "}) for header in exact.columns)
    title, shown = (
        _("Baseline characteristics, in the rows of {id}.", id=result.id),
        Listing(columns=tuple(columns), rows=tuple(rows)),
    )
    return ReportTable(
        "baseline", title, shown, exact, (exact.note + _weighted(result)).strip(), len(exact.rows) > MOST_UNFOLDED_ROWS
    )


def study_baseline(results: Sequence[HypothesisResult], title_of: Titles) -> ReportTable | None:
    """Return the one table that describes the study's rows: by the randomised, the primary or any groups."""

    described = [result for result in results if result.context.baseline]
    most_rows = max((result.found.n for result in described), default=0)

    def rank(result: HypothesisResult) -> tuple[int, ...]:
        stated, has_nearly_all = result.planned.hypothesis, result.found.n >= NEARLY_ALL * most_rows
        return stated.randomised, stated.primary, has_nearly_all, bool(result.planned.test.arms), not stated.sensitivity

    return baseline_of(max(described, key=rank), title_of) if described else None


def _of_effects(what: str, scale: str, effects: dict[str, Effect]) -> tuple[Listing, Listing]:
    shown = (
        (name, rounded(effect)[0], interval(effect), p_text(effect.p).removeprefix("= "))
        for name, effect in effects.items()
    )
    exact = ((name, effect.estimate, *effect.ci, effect.p) for name, effect in effects.items())
    return (
        Listing(columns=(what, capitalised(scale), _("95% interval"), "p"), rows=tuple(shown)),
        Listing(columns=(what, "estimate", "low", "high", "p"), rows=tuple(exact)),
    )


def csv_files(results: Sequence[HypothesisResult], tables: dict[str, list[ReportTable]]) -> dict[str, Blob]:
    """Return each result's `tables`, and one of all results, by its path in the run's folder."""
    contents = [result.content() for result in results]
    rows = tuple(
        (
            content["id"],
            content["in_words"],
            content["n"],
            content["scale"],
            content["estimate"],
            *(content["ci"] or (None, None)),
            content["p"],
            content["p_adjusted"],
            content["verdict"],
            " ".join(content["warnings"]),
        )
        for content in contents
    )
    columns = ("id", "hypothesis", "n", "scale", "estimate", "low", "high", "p", "p_adjusted", "verdict", "warning")
    listings = {f"{result.id}_{table.name}": table.exact for result in results for table in tables[result.id]}
    listings["results"] = Listing(columns=columns, rows=rows)
    files = {}
    with database() as db:
        for name, listing in listings.items():
            header: list[str] = []
            for column in listing.columns:
                header.append(unused(column, [heading.lower() for heading in header]))
            frame = pd.DataFrame(list(listing.rows), columns=header)
            for column in header:
                if any(isinstance(cell, str) for cell in frame[column]):
                    frame[column] = frame[column].astype("string")
            db.connection.register("listing", frame)
            files[f"tables/{name}.csv"] = store(".csv", partial(write_csv, db, "FROM listing"))
    return files
