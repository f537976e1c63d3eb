"""All that a research report is written from."""

from datavet.records import Record
from datavet.research.confirmation import Confirmed
from datavet.research.report.titles import titled
from datavet.research.study import Study
from datavet.research.team_state import TeamState
from datavet.text.translation import _


class ReportInput(Record):
    file_name: str
    notes_on_reading: tuple[str, ...]
    study: Study
    confirmed: Confirmed
    state: TeamState
    search: bool
    warnings: tuple[str, ...]
    decided_by: dict[str, str]
    repairs: tuple[str, ...] = ()
    units: dict[str, str] = {}
    labels: dict[str, str] = {}
    """By column, the variable label of a Stata, SPSS or SAS file."""

    @property
    def titles(self) -> dict[str, str]:
        """The title of each column that has a label or a unit."""
        return {name: self.title_of(name) for name in {**self.labels, **self.units}}

    def title_of(self, name: str) -> str:
        """Return a column's label or name, with the unit that its cells had. No two columns get the same title."""
        title, unit = self.labels.get(name, name), self.units.get(name)
        if name in self.labels and [*self.labels.values(), *(self.study.kinds.keys() - {name})].count(title) > 1:
            title += f" [{name}]"
        elif name in self.labels and {*title} & {*",?"}:
            # A survey's question would break the sentence around it.
            title = f"“{title}”"
        return f"{title} ({unit})" if unit and f"({unit})" not in title else title

    def unit_of_slope(self, exposure: str) -> str:
        """Return the step of an exposure that its slope is for."""
        if self.study.kinds.get(exposure) == "date":
            return _("per year of {name}", name=self.title_of(exposure))
        return _("per unit of {name}", name=self.title_of(exposure))

    def with_titles(self) -> "ReportInput":
        """Return a copy whose results are worded with their columns' titles."""
        results = tuple(titled(result, self.title_of) for result in self.confirmed.results)
        return self.model_copy(update={"confirmed": self.confirmed.model_copy(update={"results": results})})
