"""A report's tables: as text for its pages, and with all their digits as CSV files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from datavet.db.database import database
from datavet.db.export import write_csv
from datavet.db.names import unused
from datavet.research.descriptives import Listing
from datavet.research.hypotheses.wording import scale_of
from datavet.research.report.citations import cell_text
from datavet.research.results import HypothesisResult
from datavet.research.rounding import interval, p_text, rounded
from datavet.research.statistics.effects import Effect
from datavet.storage.blobs import Blob, store
from datavet.text.formatting import capitalised
from datavet.text.translation import _


@dataclass(frozen=True)
class ReportTable:
    name: str
    title: str
    shown: Listing
    exact: Listing
    is_folded: bool = False


def tables_of(result: HypothesisResult) -> Iterator[ReportTable]:
    found, test, context = result.found, result.planned.test, result.context
    weighted = _(" Means and percentages are weighted.") if test.weights else ""
    if groups := context.groups:
        absent = _("not reached") if test.duration else ""
        shown = Listing(
            columns=groups.columns,
            rows=tuple(tuple(absent if cell is None else cell_text(cell) for cell in row) for row in groups.rows),
        )
        yield ReportTable("groups", _("{name} in each group.", name=test.outcome) + weighted, shown, groups)
    if found.groups:
        title = _("Each group against {first}. These p-values are not corrected.", first=test.groups[0])
        yield ReportTable("comparisons", title, *_of_effects(str(test.exposure), scale_of(test), found.groups))
    if found.strata:
        title = _("The association in each group of {name}. These p-values are not corrected.", name=test.by)
        yield ReportTable("strata", title, *_of_effects(str(test.by), scale_of(test), found.strata))
    if baseline := context.baseline:
        yield ReportTable("baseline", _("Baseline characteristics.") + weighted, baseline, baseline, is_folded=True)
    if found.terms:
        scale = _("coefficient") if test.family == "gaussian" else _("exponentiated coefficient")
        yield ReportTable(
            "coefficients", _("The full model."), *_of_effects(_("Term"), scale, found.terms), is_folded=True
        )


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


def csv_files(results: Sequence[HypothesisResult]) -> dict[str, Blob]:
    """Return every table, and one of all results, by its path in the run's folder."""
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
    listings = {f"{result.id}_{table.name}": table.exact for result in results for table in tables_of(result)}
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
