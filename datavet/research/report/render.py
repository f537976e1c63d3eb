"""The research report, as a page and as Markdown, and `results.json`."""

import re
import warnings
from functools import cached_property, partial
from pathlib import Path

from datavet.agents.figures import marked
from datavet.records import Record
from datavet.reports.html import render_markdown, render_page
from datavet.research.confirmation import Confirmed, rows_column
from datavet.research.literature.works import Work
from datavet.research.report import figures
from datavet.research.report.citations import cell_text, citation_texts, cited_works, fill_citations
from datavet.research.report.facts import given_by, known_facts, subjects_of
from datavet.research.results import Result, interval, number
from datavet.research.sealing import load
from datavet.research.study import Study
from datavet.research.team_state import TeamState
from datavet.storage.blobs import Blob, store, store_text
from datavet.storage.files import json_text
from datavet.text.formatting import counted, listed

TEMPLATES = Path(__file__).with_name("templates")
QUOTED_TASK = re.compile(r"(?s)(?<=^The task ).*(?= of \w+_agent )")
REASONS = {"missing": "with a missing value", "other_groups": "in other groups", "where": "outside the condition"}
MEANINGS = {
    "supported": "The data support this.",
    "contradicted": "The data show the opposite.",
    "negligible": "Any association is smaller than the least that matters.",
    "inconclusive": "The data neither show this nor rule it out.",
}


class ReportInput(Record):
    """All that the report is written from."""

    file_name: str
    notes_on_reading: tuple[str, ...]
    study: Study
    confirmed: Confirmed
    state: TeamState
    search: bool
    warnings: tuple[str, ...]
    decided_by: dict[str, str]


class Reported(Record):
    """The written report."""

    headline: str
    markdown: str
    """The report without its figures, which are among `files`."""
    files: dict[str, Blob]
    unfinished: tuple[str, ...] = ()


class _ReportText:
    """The sentences that both forms of the report share."""

    def __init__(self, given: ReportInput) -> None:
        self.given, self.results, self.state = given, given.confirmed.results, given.state

    @property
    def headline(self) -> str:
        verdicts, count = [each.verdict for each in self.results], len(self.results)
        if not any(each.found.adjusted for each in self.results):
            return "Nothing could be tested"
        if set(verdicts) == {"inconclusive"}:
            return "Nothing was confirmed"
        if count == 1:
            return f"The {'association' if verdicts[0] == 'negligible' else 'hypothesis'} is {verdicts[0]}"
        parts = [f"{verdicts.count(each)} {each}" for each in MEANINGS if each in verdicts]
        return (
            f"Of {count} hypotheses, {listed(parts)}" if len(parts) > 1 else f"All {count} hypotheses are {verdicts[0]}"
        )

    @cached_property
    def references(self) -> list[Work]:
        """The works that the team cites or, without a team, all that the search found."""
        state, works = self.state, {each.id: each for each in self.state.works or ()}
        texts = [*(dict(state.draft).values() if state.draft else ()), *(text for _, text in state.summaries)]
        texts += [*(each.caption for each in state.figures), *(each.title for each in state.explorations)]
        return [works[key] for key in dict.fromkeys(cited_works(" ".join(texts)))] if texts else list(works.values())

    @cached_property
    def unfinished(self) -> list[str]:
        """What was not finished. A sentence may quote the task that the supervisor gave."""
        return [QUOTED_TASK.sub(lambda found: self.checked(found[0]), each) for each in self.state.unfinished]

    def checked(self, text: str) -> str:
        """Return an agent's text with a mark after each figure that no result, and no work that it cites, bears out."""
        sources = (f"{each.reference} {each.abstract}" for each in self.references if each.id in cited_works(text))
        facts = known_facts(self.results, self.state, [*given_by(self.given.study), *sources])
        return marked(text, facts, subjects_of(self.results))

    def prose(self, text: str) -> list[str]:
        """Return the paragraphs of an agent's text, with its figures checked and its citations filled in."""
        text = self.checked(text)
        marks = {each.id: f"{at}{', retracted' * each.retracted}" for at, each in enumerate(self.references, 1)}
        return [
            each.strip()
            for each in fill_citations(text, citation_texts(self.results, self.state), marks).split("\n")
            if each.strip()
        ]

    def meaning(self, result: Result) -> str:
        """Return what the result's verdict means, with its estimate."""
        if not result.found.adjusted:
            return "It could not be tested."
        summary = result.summary()
        return f"{MEANINGS[result.verdict]} {summary[0].upper()}{summary[1:]}."

    def facts(self, result: Result) -> dict[str, str]:
        """Return the lines under the result's heading, by label."""
        found, test = result.found, result.planned.test
        left_out = [f"{count:,} {REASONS[why]}" for why, count in found.left_out.items() if count]
        source = "the confirmation rows" if result.planned.sealed_by else "all rows, since it was stated beforehand"
        facts = {
            "Estimate": found.adjusted and result.summary(),
            "Crude": test.adjust_for
            and found.crude
            and f"{number(found.crude.estimate)} ({interval(found.crude)}), without adjusting",
            "Negligible if": (smallest := result.planned.hypothesis.smallest_effect)
            and f"between {number(1 / smallest if result.no_effect else -smallest)} and {number(smallest)}",
            "By group": "; ".join(
                f"{level}: {number(each.estimate)} ({interval(each)})" for level, each in found.strata.items()
            ),
            "Rows": not result.planned.objection
            and f"{found.n:,} of {source}" + f". Left out: {listed(left_out)}" * bool(left_out),
            "Method": result.planned.method + f"; {listed(test.labels, 12)} taken as labels" * bool(test.labels),
        }
        return {label: f"{text}." for label, text in facts.items() if text}

    @property
    def method(self) -> list[str]:
        confirmed, sealed = self.given.confirmed, self.given.study.sealed
        earlier, own = (
            len(confirmed.earlier_p_values),
            len({each.planned.key for each in self.results if each.found.adjusted}),
        )
        rules = dict.fromkeys(str(each.planned.sealed_by) for each in self.results if each.planned.sealed_by)
        total = sealed.exploration_rows + sealed.confirmation_rows
        return [
            *[
                f"Of {total:,} rows, {listed(rules)} was sealed before anything looked at the values. Hypotheses "
                f"that came from the other rows were tested on the sealed ones only."
            ]
            * bool(rules),
            f"The plan was frozen before testing, under the hash {confirmed.plan_hash[:16]}.",
            f"p-values are two-sided, and corrected by Holm's method for this run's {counted(own, 'test')}"
            + f" and {counted(earlier, 'different test')} that earlier runs made on this file" * bool(earlier)
            + ". A claim needs a corrected p-value under 0.05. Each 95% interval is for its own test alone.",
            self.literature,
            *self.given.notes_on_reading,
        ]

    @property
    def literature(self) -> str:
        if (works := self.state.works) is not None:
            return f"A literature search returned {counted(len(works), 'work')}."
        return (
            f"No literature search was made: "
            f"{'no service answered, or none was asked' if self.given.search else '--search was off'}."
        )

    @property
    def limits(self) -> list[str]:
        explored = self.state.explorations or self.state.figures or self.state.requests
        return [
            *self.given.warnings,
            "These are associations. Unless the exposure was assigned at random, something that was not allowed "
            "for may explain them.",
            *[
                "An inconclusive result is no evidence that there is no association: its interval shows what "
                "remains possible."
            ]
            * any(each.verdict == "inconclusive" for each in self.results),
            *[
                "Exploratory work used the exploration rows after the results were known. It is not corrected "
                "for the number of looks, and confirms nothing."
            ]
            * bool(explored),
        ]


def _charts(confirmed: Confirmed) -> dict[str, Blob]:
    data = load(confirmed.data)
    # A font may lack a label's characters.
    with warnings.catch_warnings(action="ignore"):
        return {
            f"figures/{each.id}.png": store(".png", partial(figures.draw, each, data[data[rows_column(at)]]))
            for at, each in enumerate(confirmed.results, 1)
            if each.found.adjusted
        }


def write_report(given: ReportInput) -> Reported:
    """Return the report as HTML and Markdown, with its figures and `results.json`."""
    confirmed, state, text = given.confirmed, given.state, _ReportText(given)
    images = _charts(confirmed) | {
        f"figures/exploratory_{at}.png": each.file for at, each in enumerate(state.figures, 1)
    }
    values = {**dict(given), "text": text, "results": confirmed.results, "cell_text": cell_text}
    inline = {name: each.image_uri() for name, each in images.items()}
    results = {
        "results": [each.content() for each in confirmed.results],
        "plan_hash": confirmed.plan_hash,
        "earlier_tests": len(confirmed.earlier_p_values),
        "exploratory": [each.model_dump() for each in state.explorations],
        "references": [each.model_dump(exclude={"abstract"}) for each in text.references],
        "unfinished": text.unfinished,
        "warnings": given.warnings,
        "decided_by": given.decided_by,
    }
    files = {
        "results.json": store_text(".json", json_text(results)),
        "report.html": store_text(".html", render_page(TEMPLATES / "research.html", **values, images=inline)),
        "report.md": store_text(
            ".md", render_markdown(TEMPLATES / "research.md", **values, images={name: name for name in images})
        ),
    }
    markdown = render_markdown(TEMPLATES / "research.md", **values, images={})
    return Reported(headline=text.headline, markdown=markdown, files=files | images, unfinished=tuple(text.unfinished))
