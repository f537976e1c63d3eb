"""The sentences that both forms of the research report share."""

from collections.abc import Iterator
from functools import cached_property

from datavet.agents.figures import marked
from datavet.research.hypotheses.wording import scale_of
from datavet.research.literature.works import Work
from datavet.research.report.citations import RESULT, cell_text, citation_texts, cited_works, fill_citations
from datavet.research.report.facts import given_by, known_facts, subjects_of
from datavet.research.report.methods import checks_in_words
from datavet.research.report.report_input import ReportInput
from datavet.research.report.row_flow import reasons_left_out
from datavet.research.results import VERDICTS, HypothesisResult, Verdict
from datavet.research.rounding import number, p_text, with_interval
from datavet.text.formatting import capitalised, listed, numeral, percent
from datavet.text.translation import N_, _

MOST_GROUPS_IN_WORDS = 4
MEANINGS = {
    "supported": N_("The data support this."),
    "contradicted": N_("The data show the opposite."),
    "negligible": N_("Any association is smaller than the least that matters."),
    "inconclusive": N_("The data neither show this nor rule it out."),
}
ALONE = {
    "supported": N_("The hypothesis is supported"),
    "contradicted": N_("The hypothesis is contradicted"),
    "negligible": N_("The association is negligible"),
}
ALL = {
    "supported": N_("All {count} hypotheses are supported"),
    "contradicted": N_("All {count} hypotheses are contradicted"),
    "negligible": N_("All {count} associations are negligible"),
}


class ReportText:
    def __init__(self, given: ReportInput) -> None:
        self.given, self.results, self.state = given, given.confirmed.results, given.state
        self._titled = given.with_titles().confirmed.results

    @property
    def headline(self) -> str:
        claims = [result for result in self.results if not result.planned.hypothesis.sensitivity]
        if not any(result.found.adjusted for result in self.results):
            return _("Nothing could be tested")
        doubt = _(", but heed the warning") if any(result.warnings for result in claims) else ""
        return self._tally([result.verdict for result in claims]) + doubt

    @staticmethod
    def _tally(verdicts: list[Verdict]) -> str:
        if set(verdicts) <= {"inconclusive"}:
            return _("Nothing was confirmed")
        if len(set(verdicts)) == 1:
            return _((ALL if verdicts[1:] else ALONE)[verdicts[0]], count=len(verdicts))
        parts = [
            _("{count} {verdict}", count=verdicts.count(verdict), verdict=_(verdict))
            for verdict in VERDICTS
            if verdict in verdicts
        ]
        return _("Of {count} hypotheses, {parts}", count=len(verdicts), parts=listed(parts))

    @cached_property
    def references(self) -> list[Work]:
        """The works that the team cites or, without a team, all that the search found."""
        state, works = self.state, {work.id: work for work in self.state.works or ()}
        texts = [*(dict(state.draft).values() if state.draft else ()), *(text for __, text in state.summaries)]
        texts += [
            *(figure.caption for figure in state.figures),
            *(exploration.title for exploration in state.explorations),
        ]
        return [works[key] for key in dict.fromkeys(cited_works(" ".join(texts)))] if texts else list(works.values())

    @cached_property
    def unfinished(self) -> list[str]:
        """What was not finished. A sentence may quote the task that the supervisor gave."""
        return [part.in_words(self.checked) for part in self.state.unfinished]

    @property
    def decided_by(self) -> list[tuple[str, str]]:
        """What was decided, each with who did. A model's name stays as it is."""
        return [(capitalised(_(what)), _(who)) for what, who in self.given.decided_by.items()]

    def checked(self, text: str) -> str:
        """Return an agent's text with a mark after each figure that no result, and no work that it cites, bears out."""
        sources = (
            f"{reference.reference} {reference.abstract}"
            for reference in self.references
            if reference.id in cited_works(text)
        )
        facts = known_facts(self.results, self.state, [*given_by(self.given.study), *sources])
        return marked(text, facts, subjects_of(self.results))

    def prose(self, text: str) -> list[str]:
        """Return the paragraphs of an agent's text, with its figures checked and its citations filled in."""
        marks = {
            reference.id: f"{at}, {_('retracted')}" if reference.retracted else str(at)
            for at, reference in enumerate(self.references, 1)
        }
        filled = fill_citations(self.checked(text), citation_texts(self._titled, self.state), marks)
        return [filled_line.strip() for filled_line in filled.split("\n") if filled_line.strip()]

    def is_in_the_answer(self, result: HypothesisResult) -> bool:
        """Whether the team's answer gives the result's figures, so that the list under it need not."""
        return result.id in RESULT.findall(self.state.draft.answer if self.state.draft else "")

    @staticmethod
    def qualifiers(result: HypothesisResult) -> Iterator[tuple[str, str]]:
        """Yield the few words that stand beside a verdict, each with its tone. The result's notes explain them."""
        found = result.found
        if result.planned.hypothesis.primary:
            yield _("primary"), "neutral"
        if result.reversal:
            yield _("reversal"), "bad"
        if result.estimate_for and found.adjusted:
            yield _("for a subject") if result.estimate_for == "subject" else _("for the population"), "neutral"
        if found.steps_down:
            yield _("by a simpler model than planned"), "warn"
        if found.imputed:
            yield _("missing values imputed"), "neutral"
        if (dropout := found.dropout) and dropout.left:
            share = _("{share} not followed to the end", share=percent(dropout.left, dropout.subjects))
            yield (
                (_("{share}, depending on their outcome", share=share), "warn")
                if dropout.depends_on_outcome
                else (share, "neutral")
            )
        if found.sensitivity and not any(analysis.disagrees for analysis in found.sensitivity.values()):
            yield _("sensitivity analysis agrees"), "neutral"

    def meaning(self, result: HypothesisResult) -> str:
        """Return what the result's verdict means, with its estimate."""
        stated, summary = result.planned.hypothesis, f"{capitalised(self._estimate(result))}."
        if not result.found.adjusted:
            untested = _("It could not be tested.")
            return untested if result.found.point is None else f"{untested} {summary}"
        if stated.sensitivity:
            return f"{_('This variant claims nothing.')} {summary}"
        if result.held_back:
            return f"{_('This could be supported only if the primary hypothesis were, and it is not.')} {summary}"
        is_an_effect = stated.randomised and result.verdict in ("supported", "contradicted")
        cause = (
            _("{name} was randomised, so this is its effect.", name=result.planned.test.exposure)
            if is_an_effect
            else ""
        )
        return f"{_(MEANINGS[result.verdict])} {summary} {cause}".strip()

    def facts(self, result: HypothesisResult) -> dict[str, str]:
        """Return the lines under the result's heading, by label."""
        found, test, effect = result.found, result.planned.test, result.found.adjusted
        smallest = result.planned.hypothesis.smallest_effect
        named = next(own.planned.test for own in self.results if own.id == result.id)
        described = (f"{name}: {title}" for name in named.columns if (title := self.given.title_of(name)) != name)
        facts = {
            _("Estimate"): (effect or found.point is not None) and self._estimate(result),
            _("Unit"): effect
            and not (test.arms or test.curve)
            and named.exposure
            and self.given.unit_of_slope(named.exposure),
            _("Uncorrected"): effect and result.p_adjusted not in (None, effect.p) and f"p {p_text(effect.p)}",
            _("Risks"): "; ".join(self._risks(result)),
            _("Crude"): test.adjust_for
            and result.single
            and found.crude
            and _("{figures}, without adjusting", figures=with_interval(found.crude)),
            _("On all rows"): result.on_all_rows,
            _("Negligible if"): smallest
            and _(
                "between {low} and {high}",
                low=number(1 / smallest if result.no_effect else -smallest),
                high=number(smallest),
            ),
            _("Rows"): not result.planned.objection and self._rows(result),
            _("Outcome"): self._outcome(result),
            _("Variables"): "; ".join(described),
            _("Method"): result.method
            + (_("; {names} taken as labels", names=listed(test.labels, 12)) if test.labels else ""),
            _("Checks"): " ".join(checks_in_words(result)).removesuffix("."),
        }
        return {
            label: f"{text if label == _('Variables') or str(text).startswith('p ') else capitalised(str(text))}."
            for label, text in facts.items()
            if text
        }

    @staticmethod
    def _estimate(result: HypothesisResult) -> str:
        """Return the result's summary. Where that is only a p-value, a few groups' own estimates follow."""
        found, test = result.found, result.planned.test
        effects = found.groups or found.strata
        if not 0 < len(effects) <= MOST_GROUPS_IN_WORDS:
            return result.summary()
        figures = "; ".join(f"{label} {with_interval(effect)}" for label, effect in effects.items())
        names = {"scale": capitalised(scale_of(test)), "first": test.groups[0] if test.groups else ""}
        lead = (
            _("{scale} against {first}", **names)
            if found.groups
            else _("{scale} within each group", scale=names["scale"])
        )
        return f"{result.summary()}. {lead}: {figures}"

    @staticmethod
    def _outcome(result: HypothesisResult) -> str:
        """Return the outcome's figures where no groups are compared, since a table would have one row."""
        groups = result.context.groups
        if not groups or len(groups.rows) > 1:
            return ""
        cells = zip(groups.columns, groups.rows[0], strict=True)
        return "; ".join(
            f"{name} {cell_text(cell)}" for name, cell in list(cells)[2:] if cell is not None and name != _("Subjects")
        )

    @staticmethod
    def _risks(result: HypothesisResult) -> Iterator[str]:
        if risks := result.found.risks:
            yield _("risk difference {figures}", figures=with_interval(risks["risk_difference"]))
            yield _("risk ratio {figures}", figures=with_interval(risks["risk_ratio"]))

    @staticmethod
    def _rows(result: HypothesisResult) -> str:
        count = numeral(result.found.n)
        if result.planned.sealed_by:
            used = _("{count} of the confirmation rows", count=count)
        else:
            used = _("{count}, from the whole table, since it was stated beforehand", count=count)
        left_out = reasons_left_out(result)
        return used + (_(". Left out: {reasons}", reasons=listed(left_out)) if left_out else "")
