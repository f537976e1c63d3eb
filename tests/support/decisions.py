"""Pressing a result's buttons, as the page does, without the page."""

from datavet.readiness.choices.file import choices_text, read_choices
from datavet.readiness.report.buttons import buttons_of
from datavet.readiness.report.verdict import judged_findings
from datavet.readiness.vetting import Vetting
from tests.support.tables import Run, parquet, saved


class Result:
    def __init__(self, vetting):
        self.vetting, self.choices, prepared = vetting, vetting.choices.choices, vetting.prepared
        self.findings = judged_findings(vetting.evaluation, vetting.plan, prepared)
        self.clean, self.recipe = parquet(vetting.clean.file.path), prepared.recipe()
        self.masked = vetting.evaluation.masked

    def __getitem__(self, key):
        [judged] = [judged for judged in self.findings if key in judged.finding.all_keys]
        return judged

    def under(self, choices):
        """The result of these choices, after a trip through their file."""
        choices = read_choices(saved(choices_text(choices, (), (), ()), "choices.yaml"))
        resolved = self.vetting.choices.model_copy(update={"choices": choices, "in_options": ()})
        return Result(self.vetting.with_choices(resolved))

    def buttons(self, key):
        return {button.label: button for button in buttons_of(self[key], self.findings)}

    def press(self, label, key):
        return self.under(self.buttons(key)[label].pressed(self.choices))

    def uses(self, column):
        return column in self.recipe.required

    def judged(self, finding):
        """What has become of another result's finding, or None if it is gone."""
        return next((judged for judged in self.findings if judged.finding.suffixed_key == finding.suffixed_key), None)

    @property
    def content(self):
        told = {judged.finding.key: (judged.outcome.state, judged.outcome.action) for judged in self.findings}
        return told, self.vetting.clean.file.sha256, self.recipe.features, self.masked


def result_of(table, **options):
    run = Run(table, **options)
    return Result(Vetting(run.inputs, run.options, run.run_stage))
